"""The one table model that every format renders."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from operator import attrgetter
from typing import NamedTuple

from harness.core.display import UNDEFINED, figure, rank_range, span
from harness.reports.voice import Voice


@dataclass(slots=True)
class Number:
    value: float | None
    digits: int = 0

    def __str__(self) -> str:
        return figure(self.value, self.digits)


@dataclass(slots=True)
class PValue(Number):
    digits: int = 3

    def __str__(self) -> str:
        return "<0.001" if self.value is not None and self.value < 0.001 else figure(self.value, self.digits)


@dataclass(slots=True)
class Exact(Number):
    """For a figure that is applied again, and so must not be rounded."""

    @staticmethod
    def of(value: float | None) -> "Exact":
        return Exact(value, len(f"{Decimal(repr(value or 0.0)):f}".partition(".")[2]))

    def __str__(self) -> str:
        return UNDEFINED if self.value is None else repr(self.value)


@dataclass(slots=True)
class Rank:
    range: tuple[int, int] | None

    def __str__(self) -> str:
        return rank_range(self.range)


@dataclass(slots=True)
class ScoreCell:
    value: float | None
    low: float | None = None
    high: float | None = None
    digits: int = 3
    top: bool = False
    coverage: int | None = None  # its items, where those are not all of the task's
    signed: bool = False

    @property
    def figure(self) -> str:
        return figure(self.value, self.digits, signed=self.signed)

    @property
    def interval(self) -> str:
        return "" if self.low is None else span(self.low, self.high, self.digits, signed=self.signed)

    @property
    def rest(self) -> str:
        """What follows the figure and its star, with a space before each part."""
        return "".join(f" {part}" for part in (self.interval, self.coverage and f"n={self.coverage:,}") if part)

    def __str__(self) -> str:
        return UNDEFINED if self.value is None else self.figure + "*" * self.top + self.rest


@dataclass(slots=True)
class ModelCell:
    name: str
    remark: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.remark})" if self.remark else self.name


Cell = str | Number | Rank | ScoreCell | ModelCell


@dataclass
class ReportTable:
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    caption: str = ""
    keys: int = 1  # the leading columns that name a row
    lower_is_better: frozenset[int] = frozenset()  # columns
    footer: list[list[Cell]] = field(default_factory=list)  # rows that are no competitors

    @property
    def all_rows(self) -> list[list[Cell]]:
        return self.rows + self.footer

    @property
    def headings(self) -> list[str]:
        return [f"{name} ↓" if index in self.lower_is_better else name for index, name in enumerate(self.columns)]

    def holds(self, column: int, *kinds: type) -> bool:
        return any(isinstance(row[column], kinds) for row in self.all_rows)

    def split(self, width_of: Callable[[int], int], room: int) -> Iterator["ReportTable"]:
        """Tables that each fit the room, and each repeat the key columns."""
        # A rank belongs to the first score, so it is not repeated beside later ones.
        repeated = [column for column in range(self.keys) if not self.holds(column, Rank)]
        parts = [list(range(self.keys))]
        for column in range(self.keys, len(self.columns)):
            if parts[-1][-1] >= self.keys and sum(map(width_of, [*parts[-1], column])) > room:
                parts.append(repeated.copy())
            parts[-1].append(column)
        for part in parts:
            footer = [row for row in self.footer if any(row[column] for column in part if column >= self.keys)]
            yield ReportTable(
                self.title,
                [self.columns[column] for column in part],
                [[row[column] for column in part] for row in self.rows],
                keys=sum(column < self.keys for column in part),
                lower_is_better=frozenset(at for at, column in enumerate(part) if column in self.lower_is_better),
                footer=[[row[column] for column in part] for row in footer],
            )

    def flat(self, say: Voice) -> list["FlatColumn"]:
        """For spreadsheets: one text or number in each cell."""
        flat = []
        for name, cells in zip(self.headings, zip(*self.all_rows, strict=True), strict=False):
            kinds = set(map(type, cells))
            if ScoreCell in kinds:
                scores = [cell if isinstance(cell, ScoreCell) else ScoreCell(None) for cell in cells]
                digits = [score.digits for score in scores]
                titles = {"value": name, "low": say("low"), "high": say("high")}
                flat += [
                    FlatColumn(title, list(map(attrgetter(part), scores)), digits) for part, title in titles.items()
                ]
                if any(counts := [score.coverage for score in scores]):
                    flat.append(FlatColumn(say("items"), counts))
            elif Rank in kinds:
                ranges = [cell.range if isinstance(cell, Rank) and cell.range else (None, None) for cell in cells]
                flat += map(FlatColumn, (say("rank_from"), say("rank_to")), zip(*ranges, strict=True))
            else:
                values = [cell.value if isinstance(cell, Number) else str(cell) for cell in cells]
                flat.append(
                    FlatColumn(name, values, [cell.digits if isinstance(cell, Number) else 0 for cell in cells])
                )
        return flat


class FlatColumn(NamedTuple):
    heading: str
    values: Sequence[str | float | None]
    digits: Sequence[int] = ()  # of each number, where they have any


@dataclass
class Section:
    title: str
    subtitle: str = ""
    sentences: list[str] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    small_print: list[str] = field(default_factory=list)
    listed: tuple[str, Sequence[str]] = ("", ())  # a heading and its points, which follow the sentences

    @property
    def prose(self) -> list[str]:
        heading, points = self.listed
        return [*self.sentences, *([f"{heading}:"] if points else []), *(f"- {point}" for point in points)]
