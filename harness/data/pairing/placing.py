"""Finding each output row's model, item and sample."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise, repeat

import numpy as np

from harness.config.sources import OUTPUT_ROLES
from harness.core import limits
from harness.core.arrays import Array, bounds_of, codes_of, factorize
from harness.core.errors import Problem, Problems, bad, quote
from harness.core.names import refuse_lookalikes
from harness.data.pairing.outputs import ModelOutputs, Placed
from harness.data.pairing.roster import FILTER, UNKNOWN, Roster, repeated
from harness.data.sources.table import ANSWER, BARE, Table
from harness.text.literals import written_lists
from harness.text.replies import ABORTED

_SAMPLES = "Several samples of one model need a `sample` column that tells them apart."


def split_by_model(table: Table) -> dict[str, Table]:
    if table.model is not None or table.role("model") is None:
        return {table.model or table.stem: table}
    names, codes = factorize(table.models())
    check_model_count(len(names), table.name)
    return {name: table.take(np.flatnonzero(codes == code).tolist()) for code, name in enumerate(names)}


def check_model_count(count: int, place: str) -> None:
    if count > limits.MODELS:
        raise bad(f"there are {count:,} models; the limit is {limits.MODELS}", "Check the `model` column.", place)


def place_outputs(
    roster: Roster, tables: list[Table], kept: list[int], *, listed_samples: bool = False, written: bool = False
) -> list[ModelOutputs]:
    """By model name and slot. Rows of items that are not kept are left out.

    With `listed_samples`, a list of outputs is samples; with `written`, also where a cell's text spells it.
    """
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
                placed = _a_row_for_each_sample(placed, written) if listed_samples else placed
                models.setdefault(name, ModelOutputs(name, len(roster.ids))).parts.append(placed)
        check_model_count(len(models), tables[0].name)
        limits.check_room(len(models) * len(roster.ids), limits.ROWS, "its models need {} outputs", tables[0].name)
        refuse_lookalikes(models, "model", lambda name: models[name].parts[0].table.place(0))
        for model in models.values():
            if _has_repeats(model) and not _has_distinct_samples(model):
                _forget_retried_failures(model)
                problems.add_some(_repeats(roster, model))
        problems.add_some(_other_documents(roster, models))
    slots = [slot for _, model in sorted(models.items()) for slot in _by_sample(model)]
    limits.check_room(len(slots) * len(roster.ids), limits.ROWS, "its samples need {} outputs", tables[0].name)
    return slots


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


def _sample_codes(model: ModelOutputs) -> Array:
    """For each row. They rise as the samples' numbers do."""
    names = [name for part in model.parts for name in part.samples]
    return codes_of(names, sorted(set(names), key=lambda name: (len(name), name)))


def _has_distinct_samples(model: ModelOutputs) -> bool:
    items, codes = np.concatenate([part.items for part in model.parts]), _sample_codes(model)
    answers = np.sort((items * (codes.max() + 1) + codes)[items >= 0])
    return bool(np.diff(answers).all())


def _forget_retried_failures(model: ModelOutputs) -> None:
    """A row without an output is not a second answer beside the row that has one."""
    if any(FILTER in part.table.columns for part in model.parts):
        return
    rows = [
        (part, row, key, output is None)
        for part in model.parts
        for row, (key, output) in enumerate(zip(part.answers(), part.table.role("output") or repeat(""), strict=False))
    ]
    taken = {key for *_, key, failed in rows if not failed}
    for part, row, key, failed in rows:
        if failed and key in taken:
            part.items[row] = -1
        taken.add(key)


def _repeats(roster: Roster, model: ModelOutputs) -> Iterator[Problem]:
    seen: dict[tuple[int, str], tuple[Table, int]] = {}
    for part in model.parts:
        for row, (item, sample) in enumerate(part.answers()):
            table, first = seen.setdefault((item, sample), (part.table, row))
            if item >= 0 and table is not part.table:
                cause = f"{quote(model.name)} already answers {quote(roster.ids[item])} in {table.place(first)}"
                remedy = "If these are two models, name them with `model`, or with {model} in the path."
                yield Problem(cause, f"{remedy} {_SAMPLES}", part.table.place(row))
                break
            if item >= 0 and first != row:
                yield repeated(table, roster.ids[item], first, row, f"so {quote(model.name)} has two answers", _SAMPLES)


def _a_row_for_each_sample(part: Placed, written: bool) -> Placed:
    """Where an output is a list of texts."""
    role = BARE if BARE in part.table.columns else "output"
    if (cells := part.table.role(role) or []) and written and (lists := written_lists(cells)) is not cells:
        part, cells = replace(part, table=part.table.with_roles({role: lists})), lists
    if list not in set(map(type, cells)) or part.table.role("sample") is not None:
        return part
    counts = [len(cell) or 1 if isinstance(cell, list) and dict not in map(type, cell) else 1 for cell in cells]
    table, times = part.table.unfolded(counts, (BARE, ANSWER, "output", *OUTPUT_ROLES[1:]))
    samples = [str(time + 1) for time in times]
    return Placed(table.with_roles({"sample": samples}), np.repeat(part.items, counts), part.positional)


def _by_sample(model: ModelOutputs) -> Iterator[ModelOutputs]:
    """Every item's first sample, then its second, and so on."""
    if not _has_repeats(model):
        yield model
        return
    items = np.concatenate([part.items for part in model.parts])
    order = np.lexsort((_sample_codes(model), items))[np.count_nonzero(items < 0) :]
    answered, starts, counts = np.unique(items[order], return_index=True, return_counts=True)
    limits.check_room(int(counts.max()) * model.size, limits.ROWS, "its samples need {} outputs", model.place(0))
    bounds = bounds_of(len(part.items) for part in model.parts)
    for slot in range(counts.max()):
        chosen = np.sort(order[starts + slot * (counts > slot)])
        by_part = (chosen[(chosen >= start) & (chosen < stop)] - start for start, stop in pairwise(bounds))
        parts = [
            Placed(part.table.take(rows.tolist()), part.items[rows], part.positional)
            for part, rows in zip(model.parts, by_part, strict=True)
            if len(rows)
        ]
        own = np.isin(np.arange(model.size), answered[counts > slot]) if slot else None
        yield ModelOutputs(model.name, model.size, parts, model.counts, slot, own)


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
