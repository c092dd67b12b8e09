"""Rows of one file, held by column, as typed."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from harness.config.fields import tidy_name
from harness.core import limits
from harness.core.arrays import Array
from harness.core.errors import InputError, Problem, Problems, bad, listing, quote, suggest
from harness.text.cleaning import is_broken, repair
from harness.text.numbers import AmbiguousNumberError, half_width, read_numbers

Cells = list[Any]  # text, None, a nested list or dict, or a Problem, which is raised if the cell is ever used
BARE = ""  # the one column of a file that has no columns
ANSWER = "answer in the output"  # a column of a log that knows which part of an output that is


def loose(name: str) -> str:
    """A column's name without differences of letter case, width and spacing."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().strip("\ufeff\u200b").split())


@dataclass
class Table:
    name: str
    columns: dict[str, Cells]
    lines: Sequence[int]
    unit: str = "line"
    semicolons: bool = False
    roles: Mapping[str, str] = field(default_factory=dict)
    model: str | None = None  # from the path or the source's `model`
    file: Path | None = None
    stem: str = ""
    identity: str = ""  # in a log: a column that is the same wherever the item is
    log: str | None = None  # the tool whose log it seems to be, if it was read as plain JSON
    digest: str | None = None
    index: list[str] | None = None  # pandas' label of each row
    label_codes: dict[str, str] = field(default_factory=dict)  # the numbers that a data set gives its labels
    fills_in_keys: bool = False  # its records have a null for each key that only others have
    positions: Sequence[int] | None = None  # among the file's rows, once some are filtered out
    dropped: "Table | None" = None

    @staticmethod
    def of_records(name: str, records: Sequence[Any], lines: Sequence[int], unit: str = "line") -> "Table":
        if not any(isinstance(record, dict) for record in records):
            return Table(name, {BARE: list(records)} if records else {}, lines, unit)
        for record, line in zip(records, lines, strict=True):
            if not isinstance(record, dict):
                cause = "this is a bare value, while other rows are records"
                raise bad(cause, 'Write it as {"id": …, …} like the others.', f"{name}, {unit} {line}")
        keys = dict.fromkeys(chain.from_iterable(records))
        what = f"its records have {len(keys):,} different keys, which makes {{}} cells"
        limits.check_room(len(keys) * len(records), limits.CELLS, what, name)
        return Table(name, {key: [record.get(key) for record in records] for key in keys}, lines, unit)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def take(self, rows: Sequence[int]) -> "Table":
        positions = self.positions or range(len(self))
        return replace(
            self,
            columns={name: [cells[row] for row in rows] for name, cells in self.columns.items()},
            lines=[self.lines[row] for row in rows],
            index=self.index and [self.index[row] for row in rows],
            positions=[positions[row] for row in rows],
        )

    def with_roles(self, cells: Mapping[str, Cells]) -> "Table":
        """With these cells in place of whatever played their roles."""
        columns = {name: own for name, own in self.columns.items() if loose(name) not in cells}
        roles = {role: name for role, name in self.roles.items() if role not in cells}
        return replace(self, columns=columns | dict(cells), roles=roles)

    def unfolded(self, counts: Sequence[int], roles: Iterable[str]) -> tuple["Table", list[int]]:
        """Each row so many times, and which time each is. In the roles, a list of that length is dealt out."""
        rows = [row for row, count in enumerate(counts) for _ in range(count)]
        times = [time for count in counts for time in range(count)]
        dealt = {
            role: [
                cell[time] if isinstance(cell := cells[row], list) and len(cell) == counts[row] else cell
                for row, time in zip(rows, times, strict=True)
            ]
            for role in roles
            if (cells := self.role(role)) is not None
        }
        return self.take(rows).with_roles(dealt), times

    def find(self, name: str) -> Cells | None:
        """A column by its name, in any letter case; dots reach into nested records and lists."""
        if name in self.columns:
            return self.columns[name]
        alike = [column for column in self.columns if column and loose(column) == loose(name)]
        if len(alike) > 1:
            remedy = "Rename one, or give the exact name under `columns`."
            raise bad(f"the columns {listing(alike)} could each be {quote(name)}", remedy, self.name)
        if alike:
            return self.columns[alike[0]]
        parent, dot, key = name.rpartition(".")
        if dot and (records := self.find(parent)) is not None:
            cells = [_child(record, key) for record in records]
            return cells if cells.count(None) < len(cells) else None
        return None

    def column(self, name: str) -> Cells:
        if (cells := self.find(name)) is None:
            raise self._lacks(name, suggest(name, self.columns) if len(self.columns) > 3 else "Check the name.")
        return cells

    def role(self, role: str) -> Cells | None:
        return self.column(self.roles[role]) if role in self.roles else self.find(role)

    def need(self, role: str, *, main: bool = False) -> Cells:
        """A role's column. The main role is also played by the lines of a plain text file."""
        if main and BARE in self.columns:
            return self.columns[BARE]
        if (cells := self.role(role)) is None:
            remedy = f"Name the right one with `columns: {{{role}: NAME}}`, or give a `header` if it has none."
            raise self._lacks(role, f"If this is a {self.log} file, say `format: {self.log}`." if self.log else remedy)
        return cells

    def _lacks(self, name: str, remedy: str) -> InputError:
        has = "it is plain text" if BARE in self.columns else f"it has {listing(self.columns, 30)}"
        return bad(f"there is no column {quote(name)}; {has}", remedy, self.name)

    def texts(self, cells: Cells, what: str) -> list[str | None]:
        """The cells as single texts within the length limit."""
        if not set(map(type, cells)) <= {str, type(None)}:
            cells = [self.text(cell, row, what) for row, cell in enumerate(cells)]
        if max(map(len, filter(None, cells)), default=0) > limits.TEXT_CHARACTERS:
            for row, cell in enumerate(cells):
                self.text(cell, row, what)
        return cells

    def text(self, cell: Any, row: int, what: str) -> str | None:
        if isinstance(cell, Problem):
            raise bad(cell.cause, cell.remedy, self.place(row))
        if isinstance(cell, list | dict):
            inner = next(iter(cell), "KEY") if isinstance(cell, dict) else 0
            remedy = f"Reach into it with dots under `columns`, such as COLUMN.{inner}."
            raise bad(f"the {what} is a list or record, not text", remedy, self.place(row))
        if isinstance(cell, str) and len(cell) > limits.TEXT_CHARACTERS:
            cause = f"the {what} has {len(cell):,} characters; the limit is {limits.TEXT_CHARACTERS:,}"
            raise bad(cause, "Shorten it or leave the item out.", self.place(row))
        return as_text(cell)

    def names(self, cells: Cells, what: str, *, required: bool = True) -> list[str]:
        """The cells as ids or names: trimmed, and "" where blank."""
        texts = self.texts(cells, what)
        if (joined := "".join(filter(None, texts))).isascii() and "\0" not in joined:
            names = [text.strip() if text else "" for text in texts]
        else:
            tidy = {text: tidy_cell(text or "") for text in set(texts)}
            names = [tidy[text] for text in texts]
        if required and "" in names:
            with Problems() as problems:
                blank = (self.place(row) for row, name in enumerate(names) if not name)
                problems.add_some(Problem(f"the {what} is blank", "Fill it in.", place) for place in blank)
        return names

    def ids(self) -> list[str] | None:
        return None if (cells := self.role("id")) is None else self.names(cells, "id")

    def models(self) -> list[str]:
        if self.model is None and (cells := self.role("model")) is not None:
            return self.names(cells, "model")
        return [self.model or self.stem] * len(self)

    def numbers(self, cells: Cells, what: str, *, percent: bool = False) -> Array:
        """The cells as numbers, and NaN where blank. Other text is an error."""
        texts = [text or "" for text in self.texts(cells, what)]
        try:
            values = read_numbers(texts, semicolons=self.semicolons, percent=percent)
        except AmbiguousNumberError as error:
            raise error.at(self.place(texts.index(error.cell)), what) from None
        if unread := {text for text, value in values.items() if math.isnan(value) and not is_no_value(text)}:
            self.refuse((row for row, text in enumerate(texts) if text in unread), texts, what, "is no number")
        return np.fromiter(map(values.__getitem__, texts), float, len(texts))

    def refuse(self, rows: Iterable[int], cells: Cells, what: str, fault: str, remedy: str = "") -> None:
        """Raise a problem for each of these rows, if there are any."""
        with Problems() as problems:
            problems.add_some(
                Problem(f"the {what} {quote(cells[row])} {fault}", remedy or "Correct it.", self.place(row))
                for row in rows
            )


def is_no_value(text: str) -> bool:
    """In a column of numbers: a blank, or what R, pandas and databases write for one."""
    return text.strip().lower() in ("", "na", "n/a", "nan", "null")


def as_text(cell: Any) -> str | None:
    """A value from a typed format, as a person would type it."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, Problem):
        raise InputError(cell)
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | np.floating):
        return None if math.isnan(cell) else str(cell).removesuffix(".0")
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def tidy_cell(name: str) -> str:
    name = tidy_name(repair(name) if is_broken(name) else name)
    return half_width(name) if name.isdecimal() else name


def _child(record: Any, key: str) -> Any:
    if isinstance(record, dict):
        return record.get(key)
    if isinstance(record, list) and key.isdecimal() and int(key) < len(record):
        return record[int(key)]
    return None
