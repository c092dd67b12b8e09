"""Each model's outputs, by item."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from harness.core.arrays import Array
from harness.data.sources.table import Cells, Table

_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length")


@dataclass
class Placed:
    """One model's rows of one table."""

    table: Table
    items: Array  # for each row; negative for a row that is left out
    positional: bool

    @cached_property
    def samples(self) -> list[str]:
        """Of each row. One that has no name is the first."""
        cells = self.table.role("sample")
        return (
            [name or "1" for name in self.table.names(cells, "sample", required=False)]
            if cells
            else ["1"] * len(self.items)
        )

    def answers(self) -> Iterator[tuple[int, str]]:
        return zip(self.items.tolist(), self.samples, strict=True)


@dataclass
class ModelOutputs:
    name: str
    size: int  # of the roster
    parts: list[Placed] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    slot: int = 0  # which of each item's samples these are
    own: Array | None = None  # the items that have so many samples. The others repeat their first

    @property
    def key(self) -> str:
        return f"{self.name}\0{self.slot}" if self.slot else self.name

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
