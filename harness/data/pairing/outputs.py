"""Each model's outputs, by item."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from harness.core import limits
from harness.core.arrays import Array, factorize
from harness.core.errors import Problem, Problems, bad, quote
from harness.core.names import refuse_lookalikes
from harness.data.pairing.roster import REPEAT_MARKS, UNKNOWN, Roster, repeated
from harness.data.sources.table import ANSWER, Cells, Table
from harness.text.replies import ABORTED

_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length")


@dataclass
class Placed:
    """One model's rows of one table."""

    table: Table
    items: Array  # for each row; negative for a row that is left out
    positional: bool


@dataclass
class ModelOutputs:
    name: str
    size: int  # of the roster
    parts: list[Placed] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def gather(self, columns: list[Cells | None]) -> Cells:
        """One column of each part, by item. None where the model has no row."""
        if len(columns) == 1 and columns[0] and np.array_equal(self.parts[0].items, np.arange(self.size)):
            return columns[0]
        cells: Cells = [None] * self.size
        for part, column in zip(self.parts, columns, strict=True):
            for item, cell in zip(part.items.tolist(), column or (), strict=False):
                if item >= 0:
                    cells[item] = cell
        return cells

    def gather_numbers(self, columns: list[Array | None]) -> Array:
        width = next((column.shape[1:] for column in columns if column is not None), ())
        numbers = np.full((self.size, *width), np.nan)
        for part, column in zip(self.parts, columns, strict=True):
            if column is not None:
                numbers[part.items[part.items >= 0]] = column[part.items >= 0]
        return numbers

    def place(self, item: int) -> str:
        for part in self.parts:
            if len(rows := np.flatnonzero(part.items == item)):
                return part.table.place(rows[0])
        return self.parts[0].table.name

    def cut_off(self) -> Array:
        reasons = self.gather([part.table.role("finish_reason") for part in self.parts])
        return np.array([reason in _CUT_OFF for reason in reasons]) if any(reasons) else np.zeros(self.size, bool)


def split_by_model(table: Table) -> dict[str, Table]:
    if table.model is not None or table.role("model") is None:
        return {table.model or table.stem: table}
    names, codes = factorize(table.models())
    check_model_count(len(names), table.name)
    return {name: table.take(np.flatnonzero(codes == code).tolist()) for code, name in enumerate(names)}


def check_model_count(count: int, place: str) -> None:
    if count > limits.MODELS:
        raise bad(f"there are {count:,} models; the limit is {limits.MODELS}", "Check the `model` column.", place)


def place_outputs(roster: Roster, tables: list[Table], kept: list[int]) -> dict[str, ModelOutputs]:
    """By model name, in sorted order. Rows of items that are not kept are left out."""
    used = np.zeros(len(roster.ids) + 2, bool)  # LEFT_OUT and UNKNOWN index the last two
    used[kept] = True
    models: dict[str, ModelOutputs] = {}
    with Problems() as problems:
        parts = [(name, part) for table in tables for name, part in split_by_model(_without_aborted(table)).items()]
        order = _shared_order(roster, [part for _, part in parts])
        for name, part in parts:
            with problems.gather():
                ids = part.ids()
                positional = ids is None or order is not None
                items = roster.by_position(part) if ids is None else _by_id(roster, ids, order)
                problems.add_some(roster.unknown_ids(part, ids or (), items))
                placed = Placed(part, np.where(used[items], items, -1), positional)
                models.setdefault(name, ModelOutputs(name, len(roster.ids))).parts.append(placed)
        check_model_count(len(models), tables[0].name)
        limits.check_room(len(models) * len(roster.ids), limits.ROWS, "its models need {} outputs", tables[0].name)
        refuse_lookalikes(models, "model", lambda name: models[name].parts[0].table.place(0))
        for model in models.values():
            _forget_retried_failures(model)
            problems.add_some(_repeats(roster, model))
        problems.add_some(_other_documents(roster, models))
    return dict(sorted(models.items()))


def _without_aborted(table: Table) -> Table:
    """What a server broke off is no answer."""
    reasons, outputs = table.role("finish_reason") or (), table.role("output")
    for row, reason in enumerate(reasons):
        for cells in (outputs, table.columns.get(ANSWER)) if reason in ABORTED else ():
            if cells:
                cells[row] = None
    return table


def _shared_order(roster: Roster, parts: list[Table]) -> dict[str, int] | None:
    """Where only outputs have ids, and those are not line numbers, the references pair with their rows."""
    named = [(part, ids) for part in parts if (ids := part.ids()) is not None] if roster.numbered else []
    if all(UNKNOWN not in roster.by_id(ids) for _, ids in named):
        return None
    part, ids = named[0]
    if all(id.isdecimal() and len(id) < 19 for id in ids) and ids != sorted(ids, key=int):
        return None  # numbers out of order were meant to be joined, and are reported as unknown ids
    for other, other_ids in named:
        roster.by_position(other)
        if other_ids != ids:
            cause = f"its ids are not in the order of {part.name}, and {roster.anchor.name} has none to join by"
            raise bad(cause, "Give the references an id column.", other.name)
    return dict(zip(ids, roster.by_position(part).tolist(), strict=True))


def _by_id(roster: Roster, ids: list[str], order: Mapping[str, int] | None) -> Array:
    return roster.by_id(ids) if order is None else np.array([order[id] for id in ids])


def _has_repeats(model: ModelOutputs) -> bool:
    items = np.concatenate([part.items for part in model.parts])
    return bool(np.bincount(items[items >= 0]).max(initial=0) > 1)


def _forget_retried_failures(model: ModelOutputs) -> None:
    """A row without an output is not a second answer beside the row that has one."""
    if _has_repeats(model) and not any(mark in part.table.columns for part in model.parts for mark in REPEAT_MARKS):
        failed = [
            np.array([cell is None for cell in part.table.role("output") or [""] * len(part.items)])
            for part in model.parts
        ]
        answered = np.concatenate([part.items[~flags] for part, flags in zip(model.parts, failed, strict=True)])
        for part, flags in zip(model.parts, failed, strict=True):
            part.items[flags & np.isin(part.items, answered)] = -1


def _repeats(roster: Roster, model: ModelOutputs) -> Iterator[Problem]:
    if not _has_repeats(model):
        return
    seen: dict[int, tuple[Table, int]] = {}
    for part in model.parts:
        for row, item in enumerate(part.items.tolist()):
            table, first = seen.setdefault(item, (part.table, row))
            if item >= 0 and table is not part.table:
                cause = f"{quote(model.name)} already answers {quote(roster.ids[item])} in {table.place(first)}"
                remedy = "If these are two models, name them with `model`, or with {model} in the path."
                yield Problem(cause, remedy, part.table.place(row))
                break
            if item >= 0 and first != row:
                yield repeated(table, roster.ids[item], first, row, f"so {quote(model.name)} has two answers")


def _other_documents(roster: Roster, models: Mapping[str, ModelOutputs]) -> Iterator[Problem]:
    """Other tools' ids are often positions, so two logs can give one id to different documents."""
    placed = [(table, roster.locate(table)) for table in roster.tables]
    placed += [(part.table, part.items) for model in models.values() for part in model.parts]
    known: dict[tuple[str, int], tuple[object, str]] = {}
    for table, items in placed:
        for row, mark in enumerate(table.columns[table.identity] if table.identity else ()):
            first, name = known.setdefault((table.identity, items[row]), (mark, table.name))
            if items[row] >= 0 and mark != first:
                cause = f"item {quote(roster.ids[items[row]])} is another in {name} (its {table.identity} differs)"
                yield Problem(cause, "Use logs of the same task and data set.", table.place(row))
