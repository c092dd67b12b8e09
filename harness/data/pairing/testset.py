"""A task's items before any model's answers: references, inputs, groups and slices."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from harness.config.sources import Source
from harness.config.task import TaskConfig
from harness.core import limits
from harness.core.errors import Problem, Problems, bad, quote
from harness.core.languages import Language
from harness.core.messages import Note, note
from harness.data.pairing.roster import Roster
from harness.data.sources.filters import apply_filters
from harness.data.sources.reader import Reader
from harness.data.sources.table import BARE, Cells, Table
from harness.text.chat import Messages, as_messages, as_prose, transcript
from harness.text.cleaning import Cleaner
from harness.text.literals import written_lists

if TYPE_CHECKING:
    from harness.data.pairing.reading import Reading

MESSAGE_FORM = 'Write each message as {"role": "user", "content": "…"}.'


@dataclass
class ItemTables:
    references: list[Table]
    inputs: list[Table]
    metadata: list[Table]
    previous: dict[str, str] = field(default_factory=dict)  # for each later turn of a conversation, by id

    @staticmethod
    def read(config: TaskConfig, reader: Reader) -> "ItemTables":
        tables: dict[str, list[Table]] = {}
        with Problems() as problems:
            for key, roles in (("references", ["reference", "input"]), ("inputs", ["input"]), ("metadata", [])):
                with problems.gather():
                    tables[key] = reader.read(getattr(config, key), ["id", *config.named_columns, *roles])
        return ItemTables(tables["references"], tables["inputs"], tables["metadata"])

    @property
    def all(self) -> list[Table]:
        return [*self.metadata, *self.references, *self.inputs]

    def input_cells(self, table: Table) -> Cells | None:
        if any(table is each for each in self.inputs):
            return written_lists(table.need("input", main=True))
        return None if BARE in table.columns or (cells := table.role("input")) is None else written_lists(cells)

    def roster(self, fallback: Sequence[Table], first_line_id: int) -> Roster:
        describing = self.all or list(fallback)
        return Roster.of(self.references or self.inputs or describing, describing, first_line_id)


def item_files(config: TaskConfig, reader: Reader, tables: ItemTables) -> set[Path]:
    """Files that a pattern for outputs must not take for a model's: the task's others, unless they hold outputs too."""
    sources = (*config.references, *config.inputs, *config.metadata, *config.ratings)
    both = {table.file for table in tables.all if any(_holds_outputs(table, source) for source in config.outputs)}
    return {
        path.resolve() for source in sources if source.path for path, _ in reader.matches(source) if path not in both
    }


def _holds_outputs(table: Table, outputs: Source) -> bool:
    """A file without a header may be given other names as outputs. Their column must then be one that it has spare."""
    column, header = outputs.columns.get("output", "output"), outputs.header or []
    if column in header and len(header) == len(table.columns):
        used = {table.roles.get(role, role) for role in ("id", "input", "reference")}
        return list(table.columns)[header.index(column)] not in used
    return table.find(column) is not None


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
    messages: dict[int, Messages] = field(default_factory=dict)  # of the items whose input is a list of them
    previous: dict[int, int] = field(default_factory=dict)  # for each later turn of a conversation

    def conversation(self, item: int, asked: Callable[[int], str], answered: Callable[[int], str]) -> Messages:
        """Up to and with this turn."""
        messages = [{"role": "user", "content": asked(item)}]
        while item in self.previous:
            item = self.previous[item]
            messages[:0] = [{"role": "user", "content": asked(item)}, {"role": "assistant", "content": answered(item)}]
        return messages


def cleaner_of(config: TaskConfig) -> Cleaner:
    return Cleaner(config.unicode == "nfc", config.reasoning == "drop", config.extract, config.markup == "drop")


def build_test_set(
    config: TaskConfig, tables: ItemTables, reading: type["Reading"], fallback: Sequence[Table] = ()
) -> TestSet:
    """Where a task has no tables of items, its outputs or ratings stand in as `fallback`."""
    roster = tables.roster(fallback, config.first_line_id)
    limits.check_room(len(roster.ids), limits.ITEMS, "the task has {} items", roster.anchor.name)
    with Problems() as problems:
        for table in roster.tables:
            with problems.gather():
                roster.locate(table)
    flags, idle = apply_filters(config, roster.column, len(roster.ids), roster.anchor.name)
    kept, notices = np.flatnonzero(flags).tolist(), [note("excludes_nothing", column=name) for name in idle]
    changes: Counter[str] = Counter()
    # References are cleaned as outputs are, so that a copy of one scores in full.
    cleaner = replace(cleaner_of(config), extract=None, unwraps=config.markup == "drop" and not config.extract)
    with Problems() as problems:
        with problems.gather():
            cells = [reading.references_in(each, fallback, notices) for each in tables.references]
            references = _references(roster, tables.references, cells, kept, cleaner, changes)
            if reading.in_words and config.language and not config.answer:
                _check_script(config.language, [each for item in kept for each in references[item]], roster)
        with problems.gather():
            inputs, messages = _inputs(roster, tables)
            inputs = Cleaner(cleaner.nfc).clean(inputs, Counter())
        slices = {}
        for name in config.slices:
            with problems.gather():
                slices[name] = _slice_values(name, roster, kept)
    previous = {roster.index[later]: roster.index[earlier] for later, earlier in tables.previous.items()}
    return TestSet(roster, kept, references, inputs, roster.ids, slices, +changes, notices, messages, previous)


def _references(
    roster: Roster, tables: list[Table], cells: list[Cells], kept: list[int], cleaner: Cleaner, changes: Counter[str]
) -> list[tuple[str, ...]]:
    if not tables:
        return [()] * len(roster.ids)
    columns = [roster.spread(table, own, "reference") for table, own in zip(tables, cells, strict=True)]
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


def _check_script(tag: str, references: list[str], roster: Roster) -> None:
    # A choice's letter is at home in any language.
    worded = [each for each in references if len(each.strip("(). ")) > 1]
    if letters := Language.parse(tag).foreign_sample(worded):
        cause = f"`language` is {tag}, but the references are written in another script ({letters})"
        remedy = "Set `language` to the language of the outputs; it decides how text is split into words."
        raise bad(cause, remedy, roster.anchor.name)


def _inputs(roster: Roster, tables: ItemTables) -> tuple[list[str], dict[int, Messages]]:
    inputs, messages = [""] * len(roster.ids), {}
    for table in [*tables.inputs, *tables.references, *tables.metadata] or roster.tables:
        if (cells := tables.input_cells(table)) is None:
            continue
        items, cells = roster.locate(table).tolist(), list(cells)
        for row, cell in enumerate(cells):
            if isinstance(cell, list | dict) or (isinstance(cell, str) and cell.startswith("[")):
                chat = _messages_at(table, row, cell)
                cells[row] = transcript(chat) if chat else as_prose(cell)
                if chat and items[row] >= 0 and not inputs[items[row]]:
                    messages[items[row]] = chat
        first = dict(zip(items[::-1], table.texts(cells, "input")[::-1], strict=True))
        inputs = [text or first.get(item) or "" for item, text in enumerate(inputs)]
    return inputs, messages


def _messages_at(table: Table, row: int, cell: Any) -> Messages | None:
    try:
        return as_messages(cell)
    except ValueError as error:
        raise bad(f"the input's {error}", MESSAGE_FORM, table.place(row)) from None


def _slice_values(name: str, roster: Roster, kept: list[int]) -> list[str]:
    values = roster.column(name, "slices")
    if (count := len({values[item] for item in kept})) > limits.SLICE_VALUES:
        cause = f"the column {quote(name)} would make {count:,} slices; the limit is {limits.SLICE_VALUES}"
        raise bad(cause, "Slice by a coarser column.")
    return values
