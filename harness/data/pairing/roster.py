"""Which items a task has, and which item each row of a table belongs to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from harness.core.arrays import Array
from harness.core.errors import Problem, Problems, bad, listing, quote, suggest
from harness.data.sources.table import BARE, Cells, Table, loose

LEFT_OUT, UNKNOWN = -1, -2
_REFERENCES = "Several references go in one list, or in several files."
FILTER = "filter"  # lm-eval logs each item once for each


@dataclass
class Roster:
    ids: list[str]  # in the order of the files
    anchor: Table  # what a table without ids is paired with, row for row
    numbered: bool  # the ids are line numbers
    tables: list[Table] = field(default_factory=list)  # those that describe items
    left_out: set[str] = field(default_factory=set)  # by a source's own filter
    first_line_id: int = 1

    def __post_init__(self) -> None:
        self.index = {id: position for position, id in enumerate(self.ids)}
        self._located: dict[int, Array] = {}

    @staticmethod
    def of(defining: Sequence[Table], describing: Sequence[Table], first_line_id: int) -> "Roster":
        """The items of the defining tables. If those have no ids, a describing table may lend them its own."""
        named = [(table, ids) for table in defining if (ids := table.ids()) is not None]
        named = named or [(table, ids) for table in describing if (ids := table.ids()) is not None][:1]
        if named:
            ids = list(dict.fromkeys(chain.from_iterable(ids for _, ids in named)))
            left_out = {id for table, _ in named for id in _dropped_ids(table)}
            return Roster(ids, named[0][0], False, list(describing), left_out.difference(ids))
        anchor = defining[0]
        anchor = _cut(anchor, max(_filled_length(table) for table in defining))
        numbers = anchor.positions or range(len(anchor))
        dropped = anchor.dropped.positions or () if anchor.dropped else ()
        ids = [str(each + first_line_id) for each in numbers]
        left_out = {str(each + first_line_id) for each in dropped}
        return Roster(ids, anchor, True, list(describing), left_out, first_line_id)

    def locate(self, table: Table) -> Array:
        """Each row's item, LEFT_OUT or UNKNOWN."""
        if id(table) not in self._located:
            ids = table.ids()
            self._located[id(table)] = self.by_position(table) if ids is None else self.by_id(ids)
        return self._located[id(table)]

    def by_id(self, ids: list[str]) -> Array:
        if ids == self.ids:
            return np.arange(len(ids))
        index = dict.fromkeys(self.left_out, LEFT_OUT) | self.index if self.left_out else self.index
        items = np.array([index.get(id, UNKNOWN) for id in ids], np.int64)
        for row in np.flatnonzero(items == UNKNOWN).tolist():
            # pandas writes whole numbers as 7.0 once their column has had a gap.
            if (whole := ids[row].removesuffix(".0")).isdecimal():
                items[row] = index.get(whole, index.get(f"{whole}.0", UNKNOWN))
            elif ids[row].rpartition("/")[0] in self.left_out:  # a turn of a conversation
                items[row] = LEFT_OUT
        return items

    def by_position(self, table: Table) -> Array:
        anchor = self.anchor
        if (items := self._by_index(table)) is not None:
            return items
        if (anchor.dropped or table.dropped) and _whole_length(table) == _whole_length(anchor):
            # Both files line up as they stand, whatever their filters have left of them.
            items = np.full(_whole_length(anchor), LEFT_OUT)
            items[anchor.positions or slice(None)] = self.by_id(anchor.ids() or self.ids)
            return items[table.positions or slice(None)]
        count = len(self.ids)
        if not _filled_length(table) <= count <= len(table):
            raise bad(
                f"it has {len(table):,} rows, but {anchor.name} has {count:,}",
                "Files without ids pair line by line, so keep a blank line for an empty answer, or add ids.",
                table.name,
            )
        return np.append(np.arange(count), np.full(len(table) - count, LEFT_OUT))

    def _by_index(self, table: Table) -> Array | None:
        """Where pandas' index shows that the rows are the anchor's, in another order or only some of them."""
        keys, own = self.anchor.index or self.anchor.ids(), table.index
        if not own or not keys or own == keys or table.dropped or self.anchor.dropped:
            return None
        places = dict(zip(keys, self.by_id(self.anchor.ids() or self.ids).tolist(), strict=False))
        fresh = own == list(map(str, range(len(own))))  # it may only count the rows
        if len(set(own)) < len(own) or len(places) < len(keys) or (fresh and not self.anchor.index):
            return None
        if (
            self.anchor.index
            and not places.keys() >= set(own)
            and not fresh
            and keys != list(map(str, range(len(keys))))
        ):
            cause = (
                f"its index has labels that {self.anchor.name} lacks, such as {quote(min(set(own) - places.keys()))}"
            )
            raise bad(cause, "Take the same rows of both, or pair by position with reset_index(drop=True).", table.name)
        if not places.keys() >= set(own) or (fresh and len(own) < len(keys)):
            return None
        if fresh:
            cause = f"its index counts from 0, while {self.anchor.name} has the same labels in another order"
            raise bad(
                cause,
                "To pair by the index, call sort_index() on both; by position, reset_index(drop=True).",
                table.name,
            )
        return np.array([places[label] for label in own])

    def spread(self, table: Table, cells: Cells, what: str) -> Cells:
        """The table's cells by item, and None for an item that it lacks. Rows of one item must agree."""
        items = self.locate(table)
        if len(items) == len(self.ids) and (items == np.arange(len(items))).all():
            return cells
        spread: Cells = [None] * len(self.ids)
        first: dict[int, int] = {}
        clashes = []
        for row, item in enumerate(items.tolist()):
            if item >= 0 and cells[first.setdefault(item, row)] != cells[row]:
                clashes.append(repeated(table, self.ids[item], first[item], row, f"with another {what}"))
            elif item >= 0:
                spread[item] = cells[row]
        with Problems() as problems:
            problems.add_some(clashes)
        return spread

    def column(self, name: str, key: str, *, tidy: bool = True) -> list[str]:
        """A column of the tables that describe items, which the task's `key` names. "" where it is blank."""
        merged: list[str] | None = None
        for table in self.tables:
            cells = table.find(name)
            if cells is None and name in table.roles:
                cells = table.role(name)
            if cells is not None:
                texts = table.names(cells, name, required=False) if tidy else table.texts(cells, name)
                found = [text or "" for text in self.spread(table, texts, name)]
                merged = [old or new for old, new in zip(merged, found, strict=True)] if merged else found
        if merged is None and loose(name) != "id":
            known = [column for table in self.tables for column in table.columns if column != BARE]
            remedy = suggest(name, known) if known else "Give `metadata` that has it."
            raise bad(f"`{key}` names the column {quote(name)}, which no references, inputs or metadata have", remedy)
        return merged or self.ids

    def unknown_ids(self, table: Table, ids: Sequence[Any], items: Array) -> Iterator[Problem]:
        for count, row in enumerate(np.flatnonzero(items == UNKNOWN).tolist()):
            remedy = suggest(ids[row], self.ids, most=3) if count < 5 else ""
            if self.numbered:
                last = self.ids[-1]
                remedy = f"Items are numbered by line from {self.first_line_id} to {last}; see `first_line_id`."
            yield Problem(f"the id {quote(ids[row])} is not in {self.anchor.name}", remedy, table.place(row))


def repeated(table: Table, id: str, first: int, row: int, detail: str, several: str = _REFERENCES) -> Problem:
    remedy = f"Keep one row, or give each its own id. {several}"
    if (cells := table.columns.get(FILTER)) and cells[first] != cells[row]:
        values = listing(dict.fromkeys(map(str, cells)))
        remedy = f"Choose one with `where: {{{FILTER}: {cells[first]}}}` on the source; it has {values}."
    cause = f"the id {quote(id)} is repeated from {table.unit} {table.lines[first]}, {detail}"
    return Problem(cause, remedy, table.place(row))


def _dropped_ids(table: Table) -> list[str]:
    cells = table.dropped and table.dropped.role("id")
    return table.dropped.names(cells, "id", required=False) if table.dropped and cells else []


def _whole_length(table: Table) -> int:
    return len(table) + (len(table.dropped) if table.dropped else 0)


def _filled_length(table: Table) -> int:
    """Without the blank lines that editors leave at the end of a text file."""
    lines, length = table.columns.get(BARE), len(table)
    while (
        table.unit == "line"
        and lines
        and length > 1
        and isinstance(last := lines[length - 1], str)
        and not last.strip()
    ):
        length -= 1
    return length


def _cut(table: Table, length: int) -> Table:
    return table if length >= len(table) else table.take(range(length))
