"""Numbers that come with outputs: tokens, cost, latency, probabilities and scores made elsewhere."""

from collections.abc import Mapping

import numpy as np

from harness.core.arrays import Array
from harness.core.errors import Problems
from harness.data.pairing.outputs import ModelOutputs
from harness.data.sources.table import Cells, Table

_EXPENSE_ROLES = ("input_tokens", "output_tokens", "latency", "cost")
_ROUNDING = 1e-6


def checked_numbers(table: Table, cells: Cells, what: str, ends: tuple[float, float], **how: bool) -> Array:
    values = table.numbers(cells, what, **how)
    fault = "is negative" if ends == (0, np.inf) else f"is outside {ends[0]:g} to {ends[1]:g}"
    table.refuse(np.flatnonzero((values < ends[0]) | (values > ends[1] + _ROUNDING)), cells, what, fault)
    return values


def read_figures(models: list[ModelOutputs], columns: Mapping[str, tuple[float, float]]) -> dict[str, Array]:
    """Each [model, item]. `columns` are those that metrics ask for, with their ranges."""

    def read(table: Table, name: str) -> Array | None:
        if column := name.partition("column:")[2]:
            return checked_numbers(table, table.column(column), column, columns[column])
        if (cells := table.role(name)) is None:
            return None
        values = checked_numbers(table, cells, name, (0, np.inf))
        if name.endswith("tokens"):  # 1.200 may be meant as 1200
            table.refuse(np.flatnonzero(values % 1 > 0), cells, name, "is no whole number", "Write it in digits alone.")
        return values

    figures = {}
    with Problems() as problems:
        for name in (*_EXPENSE_ROLES, *(f"column:{column}" for column in columns)):
            with problems.gather():
                found = [[read(part.table, name) for part in model.parts] for model in models]
                if any(each is not None for own in found for each in own):
                    figures[name] = np.stack(list(map(ModelOutputs.gather_numbers, models, found)))
    return {name: values for name, values in figures.items() if name not in _EXPENSE_ROLES or np.isfinite(values).any()}
