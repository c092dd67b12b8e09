"""A task's items before any model's answers: references, inputs, groups and slices."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from harness.config.task import TaskConfig
from harness.core import limits
from harness.core.errors import Problem, Problems, bad, quote
from harness.core.languages import Language
from harness.core.messages import Note, note
from harness.data.pairing.roster import Roster
from harness.data.pairing.written_lists import with_lists
from harness.data.sources.filters import apply_filters
from harness.data.sources.reader import Reader
from harness.data.sources.table import BARE, Cells, Table, as_text
from harness.text.cleaning import Cleaner


@dataclass
class ItemTables:
    references: list[Table]
    inputs: list[Table]
    metadata: list[Table]

    @staticmethod
    def read(config: TaskConfig, reader: Reader) -> "ItemTables":
        tables: dict[str, list[Table]] = {}
        with Problems() as problems:
            for key, roles in (("references", ["reference", "input"]), ("inputs", ["input"]), ("metadata", [])):
                with problems.gather():
                    tables[key] = reader.read(getattr(config, key), ["id", *config.named_columns, *roles])
        return ItemTables(**tables)

    @property
    def all(self) -> list[Table]:
        return [*self.metadata, *self.references, *self.inputs]


def item_files(config: TaskConfig, reader: Reader, tables: ItemTables) -> set[Path]:
    """Files that a pattern for outputs must not take for a model's: the task's others, unless they hold outputs too."""
    sources = (*config.references, *config.inputs, *config.metadata, *config.ratings)
    columns = [source.columns.get("output", "output") for source in config.outputs]
    both = {table.file for table in tables.all if any(table.find(column) is not None for column in columns)}
    return {
        path.resolve() for source in sources if source.path for path, _ in reader.matches(source) if path not in both
    }


@dataclass
class TestSet:
    """Lists hold every item of the roster; `kept` says which of them the task uses."""

    roster: Roster
    kept: list[int]
    references: list[tuple[str, ...]]
    inputs: list[str]
    groups: list[str]  # each item alone, until its groups are chosen
    slices: dict[str, list[str]]
    changes: Counter[str]
    notices: list[Note] = field(default_factory=list)


def cleaner_of(config: TaskConfig) -> Cleaner:
    return Cleaner(config.unicode == "nfc", config.reasoning == "drop", config.extract, config.markup == "drop")


def build_test_set(
    config: TaskConfig, tables: ItemTables, fallback: Sequence[Table] = (), *, in_words: bool = False
) -> TestSet:
    """Where a task has no tables of items, its outputs or ratings stand in as `fallback`.

    References `in_words` must be written in the script of the task's language.
    """
    describing = tables.all or list(fallback)
    roster = Roster.of(tables.references or tables.inputs or describing, describing, config.first_line_id)
    limits.check_room(len(roster.ids), limits.ITEMS, "the task has {} items", roster.anchor.name)
    with Problems() as problems:
        for table in describing:
            with problems.gather():
                roster.locate(table)
    flags, idle = apply_filters(config, roster.column, len(roster.ids), roster.anchor.name)
    kept, notices = np.flatnonzero(flags).tolist(), [note("excludes_nothing", column=name) for name in idle]
    changes: Counter[str] = Counter()
    # References are cleaned as outputs are, so that a copy of one scores in full.
    cleaner = replace(cleaner_of(config), extract=None, unwraps=config.markup == "drop" and not config.extract)
    with Problems() as problems:
        with problems.gather():
            cells = [with_lists(each.need("reference", main=True), fallback, notices) for each in tables.references]
            references = _references(roster, tables.references, cells, kept, cleaner, changes)
            if in_words and config.language:
                _check_script(config.language, [each for item in kept for each in references[item]], roster)
        with problems.gather():
            inputs = Cleaner(cleaner.nfc).clean(_inputs(roster, tables), Counter())
        slices = {}
        for name in config.slices:
            with problems.gather():
                slices[name] = _slice_values(name, roster, kept)
    return TestSet(roster, kept, references, inputs, roster.ids, slices, +changes, notices)


def _references(
    roster: Roster, tables: list[Table], cells: list[Cells], kept: list[int], cleaner: Cleaner, changes: Counter[str]
) -> list[tuple[str, ...]]:
    if not tables:
        return [()] * len(roster.ids)
    columns = [
        roster.spread(table, _reference_cells(table, own), "reference")
        for table, own in zip(tables, cells, strict=True)
    ]
    found = columns[0] if len(columns) == 1 else [sum(filter(None, own), ()) for own in zip(*columns, strict=True)]
    used = set(kept)
    found = [own or () if item in used else () for item, own in enumerate(found)]
    rows = {item: row for row, item in enumerate(roster.locate(tables[0]).tolist())}
    with Problems() as problems:
        problems.add_some(
            Problem(
                f"item {quote(roster.ids[item])} has no reference",
                "Give it one, or leave it out with `exclude`.",
                tables[0].place(rows[item]) if item in rows else tables[0].name,
            )
            for item in kept
            if not found[item]
        )
    plain = list(chain.from_iterable(found))
    if (cleaned := cleaner.clean(plain, changes)) == plain:
        return found
    remaining = (new or old for new, old in zip(cleaned, plain, strict=True))
    return [tuple(islice(remaining, len(own))) for own in found]


def _reference_cells(table: Table, cells: Cells) -> list[tuple[str, ...]]:
    if not any(isinstance(cell, list) for cell in cells):
        return [(text,) if text and not text.isspace() else () for text in table.texts(cells, "reference")]

    def texts(row: int, cell: Any) -> tuple[str, ...]:
        own = (table.text(each, row, "reference") for each in (cell if isinstance(cell, list) else [cell]))
        return tuple(text for text in own if text and not text.isspace())

    return [texts(row, cell) for row, cell in enumerate(cells)]


def _check_script(tag: str, references: list[str], roster: Roster) -> None:
    if letters := Language.parse(tag).foreign_sample(references):
        cause = f"`language` is {tag}, but the references are written in another script ({letters})"
        remedy = "Set `language` to the language of the outputs; it decides how text is split into words."
        raise bad(cause, remedy, roster.anchor.name)


def _inputs(roster: Roster, tables: ItemTables) -> list[str]:
    inputs = [""] * len(roster.ids)
    for table in [*tables.inputs, *tables.references, *tables.metadata] or roster.tables:
        named = any(table is each for each in tables.inputs)
        cells = table.need("input", main=True) if named else None if BARE in table.columns else table.role("input")
        if cells is not None:
            # An input is only shown and sent, so a list of chat messages may stand as it is written.
            texts = table.texts([as_text(cell) for cell in cells], "input")
            first = dict(zip(roster.locate(table).tolist()[::-1], texts[::-1], strict=True))
            inputs = [text or first.get(item) or "" for item, text in enumerate(inputs)]
    return inputs


def _slice_values(name: str, roster: Roster, kept: list[int]) -> list[str]:
    values = roster.column(name, "slices")
    if (count := len({values[item] for item in kept})) > limits.SLICE_VALUES:
        cause = f"the column {quote(name)} would make {count:,} slices; the limit is {limits.SLICE_VALUES}"
        raise bad(cause, "Slice by a coarser column.")
    return values
