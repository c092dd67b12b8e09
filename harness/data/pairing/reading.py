"""How a task's answers are read. Each task type chooses or brings its own way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from harness.config.task import TaskConfig
from harness.core.arrays import Array
from harness.core.errors import Problem, Problems, quote
from harness.core.items import ByAnswer, Items
from harness.core.languages import Language
from harness.core.messages import Note, note
from harness.data.pairing.alignment import check_alignment
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.testset import TestSet
from harness.data.pairing.written_lists import with_lists
from harness.data.sources.table import ANSWER, BARE, Cells, Table
from harness.text.find_choice import ChoiceFinder, labels_among
from harness.text.find_number import NumberFinder

Outputs = Mapping[str, list[str]]  # by model, for every item of the roster


@dataclass
class Reading:
    """Takes answers as the texts that they are. Its steps are called in the order in which they stand."""

    config: TaskConfig
    test: TestSet
    references: list[Table]
    fields: dict[str, ByAnswer] = field(default_factory=dict)  # what `parse` adds to the items'

    has_texts: ClassVar[bool] = True
    in_words: ClassVar[bool] = False  # references are written in the task's language
    unparsed_is_missing: ClassVar[str] = ""  # if an answer that cannot be parsed is no answer: why not
    finds: ClassVar[tuple[str, ...]] = ()  # what `answer` may be
    structured: ClassVar[bool] = False  # a list is one answer, not several samples
    typed: ClassVar[bool] = False  # JSON's numbers are not texts

    @classmethod
    def references_in(cls, table: Table, outputs: Sequence[Table], notices: list[Note]) -> list[tuple[str, ...]]:
        return reference_texts(table, with_lists(table.need("reference", main=True), outputs, notices))

    def read_references(self) -> None:
        if find := self.finder():
            test = self.test
            found = [tuple(text and find(text) for text in own) for own in test.references]
            unread = np.array([None in own for own in found])
            first = [own[0] if own else "" for own in test.references]
            self.refuse_references(unread, first, f"holds no one {self.config.answer}", "Correct it, or `exclude` it.")
            test.references = [tuple(text or "" for text in own) for own in found]

    def finder(self) -> Callable[[str], str | None] | None:
        """What finds the task's `answer` in a longer text."""
        if self.config.answer == "choice":
            return ChoiceFinder(self.config.labels or labels_among(chain(*self.test.references)))
        return NumberFinder(Language.parse(self.config.language or "en")) if self.config.answer else None

    def find_answers(self, outputs: list[str]) -> list[str]:
        if not (find := self.finder()):
            return outputs
        found = {text: find(text) or "" for text in set(outputs)}
        return list(map(found.__getitem__, outputs))

    def output_columns(self, model: ModelOutputs) -> list[Cells]:
        """The answers in each of the model's tables."""
        return [self.answers_in(part.table) for part in model.parts]

    def answers_in(self, table: Table) -> Cells:
        """What a log takes for the answer, unless the task has a way of its own."""
        whole = self.config.extract or self.config.reasoning == "keep" or "output" in table.roles
        cells = (not whole and table.columns.get(ANSWER)) or table.need("output", main=True)
        return table.texts(self.spelt(cells), "output")

    def spelt(self, outputs: Cells) -> Cells:
        """With text in place of the lists and records that it takes for answers."""
        return outputs

    def parse(self, models: list[ModelOutputs], outputs: Outputs) -> tuple[dict[str, Array], Array]:
        """What the answers add to `Items.numbers`, and which of them could not be parsed."""
        if self.config.answer:
            return {}, np.array([[not text for text in own] for own in outputs.values()])
        return {}, np.zeros((len(models), len(self.test.roster.ids)), bool)

    def review(self, models: list[ModelOutputs], outputs: Outputs, unparsed: Array) -> None:
        """Refuse or remark on what the answers show, once the items to keep are settled."""

    def describe(self, items: Items) -> Items:
        return items

    def single_references(self) -> list[str]:
        """One for each item of the roster; "" for those left out."""
        test = self.test
        several = {
            item: f"item {quote(test.roster.ids[item])} has several references"
            for item in test.kept
            if len(test.references[item]) > 1 and len({each.strip() for each in test.references[item]}) > 1
        }
        self._refuse(
            several,
            "A label or number has one right value. For sets of labels use `type: multilabel`, and for spellings `qa`.",
        )
        return [own[0].strip() if own else "" for own in test.references]

    def refuse_references(self, unread: Array, texts: list[str], fault: str, remedy: str) -> None:
        causes = {item: f"the reference {quote(texts[item])} {fault}" for item in self.test.kept if unread[item]}
        self._refuse(causes, remedy)

    def reference_places(self) -> dict[int, str]:
        """By item: the first row that gives it a reference."""
        places: dict[int, str] = {}
        for table in self.references:
            for row, item in enumerate(self.test.roster.locate(table).tolist()):
                places.setdefault(item, table.place(row))
        return places

    def _refuse(self, causes: dict[int, str], remedy: str) -> None:
        if causes:
            places = self.reference_places()
            with Problems() as problems:
                problems.add_some(Problem(cause, remedy, places[item]) for item, cause in causes.items())


class ScoresOnly(Reading):
    """Outputs that were scored elsewhere, and have no texts."""

    has_texts: ClassVar[bool] = False

    def answers_in(self, table: Table) -> Cells:
        return [""] * len(table)


def holds_answers(table: Table) -> bool:
    return BARE in table.columns or table.role("output") is not None


class WordsReading(Reading):
    in_words: ClassVar[bool] = True
    finds: ClassVar[tuple[str, ...]] = ("number", "choice")

    def review(self, models: list[ModelOutputs], outputs: Outputs, unparsed: Array) -> None:
        if self.references:  # ids too may have been given to rows that had slipped
            check_alignment(self.config, self.test, outputs, [model for model in models if not model.slot])
        if count := int(unparsed.sum()):
            self.test.notices.append(note(f"no_{self.config.answer}_found", count=count))


def reference_texts(table: Table, cells: Cells) -> list[tuple[str, ...]]:
    if not any(isinstance(cell, list) for cell in cells):
        return [(text,) if text and not text.isspace() else () for text in table.texts(cells, "reference")]

    def texts(row: int, cell: Any) -> tuple[str, ...]:
        own = (table.text(each, row, "reference") for each in (cell if isinstance(cell, list) else [cell]))
        return tuple(text for text in own if text and not text.isspace())

    return [texts(row, cell) for row, cell in enumerate(cells)]
