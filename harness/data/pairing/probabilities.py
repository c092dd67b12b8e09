"""Each label's probability, in the shapes that outputs give it."""

from typing import Any

import numpy as np

from harness.core.arrays import Array, divide
from harness.core.errors import bad, quote, suggest
from harness.data.sources.table import Cells, Table, as_text, loose
from harness.text.labels import LabelMatcher

_ROUNDING, _SUMMED_ROUNDING = 1e-6, 0.02


def has_probabilities(table: Table) -> bool:
    return bool(_label_columns(table)) or table.role("probability") is not None


def _label_columns(table: Table) -> dict[str, Cells]:
    """Columns such as probability_spam, by their label."""
    prefix = loose(table.roles.get("probability", "probability"))
    return {
        name.strip()[len(prefix) + 1 :]: cells
        for name, cells in table.columns.items()
        if loose(name).startswith((f"{prefix}_", f"{prefix}.", f"{prefix}:"))
    }


def read_probabilities(table: Table, matcher: LabelMatcher, positive: int | None, listed: bool) -> Array | None:
    """[rows, labels], and NaN for a label that the table says nothing of."""
    labels, by_name = matcher.labels, _label_columns(table)
    cells = None if by_name else table.role("probability")
    if cells is not None:
        shape = next((cell for cell in cells if cell is not None), None)
        if isinstance(shape, dict | list):
            by_name = _unnest(table, cells, labels, listed)
        elif positive is None:
            remedy = "Name that label with `positive`, or give a probability for every label."
            raise bad("its `probability` does not say which label it is for", remedy, table.name)
        else:
            by_name = {labels[positive]: cells}
    if not by_name:
        return None
    codes = {name: matcher.match(name) for name in by_name}
    # A model's likeliest tokens include others than labels. Where a label is never among them, it may be misspelt.
    if (unknown := [name for name in codes if codes[name] < 0]) and len(set(codes.values())) <= len(labels):
        remedy = f"{suggest(unknown[0], labels)} Or list it in `labels`."
        raise bad(f"it has a probability for {quote(unknown[0])}, which is no label", remedy, table.name)
    known = {name: code for name, code in codes.items() if code >= 0}
    given = np.stack([table.numbers(by_name[name], "probability", percent=True) for name in known], axis=1)
    several, said = len(set(known.values())) > 1, ~np.isnan(given)
    if several and ((given < 0).any() or not (given > 0).any()):
        given = _from_logarithms(given)
    values = np.full((len(table), len(labels)), np.nan)
    for column, label in enumerate(known.values()):  # spellings of one label add up
        values[said[:, column], label] = np.nan_to_num(values[said[:, column], label]) + given[said[:, column], column]
    if not several:
        return np.where(np.isnan(values), 1 - values[:, ::-1], values) if len(labels) == 2 else values
    # A map of the likeliest labels leaves out those with next to no chance.
    answered = np.array([[cell is not None] for cell in cells]) if unknown and cells else said.any(1, keepdims=True)
    return np.where(np.isnan(values) & answered, 0, values)


def _from_logarithms(given: Array) -> Array:
    """Log-probabilities, or logits if any is above 0."""
    if not (given > _ROUNDING).any():
        return np.exp(given)
    weights = np.exp(given - np.fmax.reduce(given, axis=1, keepdims=True))
    return divide(weights, np.nansum(weights, 1, keepdims=True))


def outside_0_to_1(values: Array) -> bool:
    return bool(((values < -_ROUNDING) | (values > 1 + _SUMMED_ROUNDING)).any())


def refuse_confidence(positive: Array, others: Array, place: str) -> None:
    """The probabilities of the rows that a model calls positive, and of the rest."""
    both = np.append(positive, others)
    if len(positive) and len(others) > 1 and ((both > 0.5) & (both <= 1)).all() and others.max() > positive.min():
        cause = "its `probability` is above a half whichever label it answers, so it seems to be that answer's"
        raise bad(cause, "Give the `positive` label's, or a map from the answer to its probability.", place)


def _unnest(table: Table, cells: Cells, labels: list[str], listed: bool) -> dict[str, Cells]:
    def as_map(row: int, cell: Any) -> dict[str, Any]:
        if cell is None or isinstance(cell, dict):
            return cell or {}
        if isinstance(cell, list) and cell and all(isinstance(pair, tuple) for pair in cell):  # Parquet's maps
            return {str(as_text(key)): value for key, value in cell}
        if not (isinstance(cell, list) and listed and len(cell) == len(labels)):
            remedy = "Give a map from label to probability, or a list in the order of the task's `labels`."
            raise bad("this `probability` cannot be matched to the labels", remedy, table.place(row))
        return dict(zip(labels, cell, strict=True))

    maps = [as_map(row, cell) for row, cell in enumerate(cells)]
    return {name: [each.get(name) for each in maps] for name in dict.fromkeys(key for each in maps for key in each)}


def likeliest_labels(probabilities: Array, labels: list[str], positive: int | None) -> list[str | None]:
    """For a model that gives only probabilities. Between two labels, a tie counts as positive."""
    best = np.nan_to_num(probabilities).argmax(1)
    if positive is not None and len(labels) == 2:
        best = np.where(probabilities[:, positive] >= probabilities[:, 1 - positive], positive, 1 - positive)
    return [
        labels[label] if known else None
        for label, known in zip(best, ~np.any(np.isnan(probabilities), axis=1), strict=True)
    ]
