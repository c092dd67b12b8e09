"""A conversation's turns, each as an item: 81/1, 81/2 and so on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from harness.config.sources import OUTPUT_ROLES
from harness.core.arrays import Array
from harness.core.errors import bad
from harness.data.pairing.roster import LEFT_OUT, Roster
from harness.data.pairing.testset import ItemTables
from harness.data.sources.table import BARE, Table
from harness.text.literals import written_lists

_BY_TURN = (BARE, "input", "reference", "output", *OUTPUT_ROLES[1:])


def split_turns(tables: ItemTables, outputs: Sequence[Table], first_line_id: int) -> tuple[ItemTables, list[Table]]:
    """As they are if no input is a list of texts, or if the outputs answer such a list with one text."""
    inputs = [(table, tables.input_cells(table) or []) for table in tables.all or outputs]
    if not (inputs := [(table, cells) for table, cells in inputs if list in set(map(type, cells))]):
        return tables, list(outputs)
    roster = tables.roster(outputs, first_line_id)
    counts = np.zeros(len(roster.ids) + 2, int)  # LEFT_OUT and UNKNOWN index the last two
    for table, cells in inputs:
        np.maximum.at(counts, roster.locate(table), list(map(_turns_in, cells)))
    counts[-2:] = 0
    whole = [table for table in outputs if not _has_a_row_for_each_turn(table, roster)]
    if not counts.any() or any(_answers_as_one(table, counts[roster.locate(table)]) for table in whole):
        return tables, list(outputs)

    def split(table: Table, role: str) -> Table:
        return _split(table, role, roster, np.maximum(counts, 1))

    previous = {
        f"{id}/{turn + 1}": f"{id}/{turn}"
        for id, count in zip(roster.ids, counts, strict=False)
        for turn in range(1, count)
    }
    by_turn = ItemTables(
        [split(each, "reference") for each in tables.references],
        [split(each, "input") for each in tables.inputs],
        [split(each, "") for each in tables.metadata],
        previous,
    )
    return by_turn, [
        split(each, "output") if any(each is other for other in whole) else with_turn_ids(each, by_turn)
        for each in outputs
    ]


def with_turn_ids(table: Table, tables: ItemTables) -> Table:
    """For rows that name their conversation and have a `turn` column."""
    if not tables.previous or (cells := table.role("turn")) is None or (ids := table.ids()) is None:
        return table
    named = zip(ids, table.names(cells, "turn"), strict=True)
    return table.with_roles({"id": [f"{id}/{turn}" if f"{id}/2" in tables.previous else id for id, turn in named]})


def _turns_in(cell: Any) -> int:
    return len(cell) if isinstance(cell, list) and all(isinstance(each, str) for each in cell) else 0


def _has_a_row_for_each_turn(table: Table, roster: Roster) -> bool:
    return table.role("turn") is not None or (table.role("id") is None and len(table) > len(roster.ids))


def _answers_as_one(table: Table, counts: Array) -> bool:
    cells = written_lists(table.columns.get(BARE) or table.role("output") or [])
    return any(count > 1 and isinstance(cell, str) for cell, count in zip(cells, counts.tolist(), strict=False))


def _split(table: Table, role: str, roster: Roster, counts: Array) -> Table:
    items = roster.locate(table)
    table = table.with_roles({name: written_lists(cells) for name in _BY_TURN if (cells := table.role(name))})
    given = table.ids() or [roster.ids[item] for item in items.tolist()]
    ids = [roster.ids[item] if item >= 0 else id for item, id in zip(items.tolist(), given, strict=True)]
    own = np.where((items == LEFT_OUT) & (table.role("id") is None), 0, counts[items]).tolist()
    for row, cell in enumerate(table.need(role, main=True) if role else ()):
        if own[row] > 1 and cell is not None and not (isinstance(cell, list) and len(cell) == own[row]):
            cause = f"this conversation has {own[row]} turns, but not as many {role}s"
            raise bad(cause, f"Give a list with the {role} of each turn.", table.place(row))
    split, turns = table.unfolded(own, _BY_TURN)
    conversations = [id for id, count in zip(ids, own, strict=True) for _ in range(count)]
    named = [
        f"{id}/{turn + 1}" if count > 1 else id
        for id, turn, count in zip(conversations, turns, np.repeat(own, own).tolist(), strict=True)
    ]
    more = {"conversation": conversations, "turn": [str(turn + 1) for turn in turns]}
    split = split.with_roles({"id": named} | {name: cells for name, cells in more.items() if table.find(name) is None})
    return replace(split, index=None)
