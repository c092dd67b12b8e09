"""How a task's answers are read. Each task type chooses or brings its own way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from harness.config.task import TaskConfig
from harness.core.arrays import Array
from harness.core.errors import Problem, Problems, quote
from harness.core.items import Items
from harness.data.pairing.alignment import check_alignment
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.testset import TestSet
from harness.data.sources.table import ANSWER, Cells, Table

Outputs = Mapping[str, list[str]]  # by model, for every item of the roster


@dataclass
class Reading:
    """Takes answers as the texts that they are. Its steps are called in the order in which they stand."""

    config: TaskConfig
    test: TestSet
    references: list[Table]

    in_words: ClassVar[bool] = False  # references are written in the task's language
    unparsed_is_missing: ClassVar[str] = ""  # if an answer that cannot be parsed is no answer: why not

    def read_references(self) -> None:
        pass

    def output_columns(self, model: ModelOutputs) -> list[Cells]:
        """The answers in each of the model's tables."""
        return [self.answers_in(part.table) for part in model.parts]

    def answers_in(self, table: Table) -> Cells:
        """What a log takes for the answer, unless the task has a way of its own."""
        whole = self.config.extract or self.config.reasoning == "keep" or "output" in table.roles
        return table.texts((not whole and table.columns.get(ANSWER)) or table.need("output", main=True), "output")

    def parse(self, models: list[ModelOutputs], outputs: Outputs) -> tuple[dict[str, Array], Array]:
        """What the answers add to `Items.numbers`, and which of them could not be parsed."""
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
            "A label or number has one right value: keep one, or use exact_match in a `generation` task.",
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


class WordsReading(Reading):
    in_words: ClassVar[bool] = True

    def review(self, models: list[ModelOutputs], outputs: Outputs, unparsed: Array) -> None:
        if self.references:  # ids too may have been given to rows that had slipped
            check_alignment(self.config, self.test, outputs, models)
