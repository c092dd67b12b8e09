"""Tasks whose answers are numbers."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from harness.analysis.trivial import trivial_scores
from harness.core.arrays import Array
from harness.core.display import digits_for, figure
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.reading import Outputs, Reading
from harness.data.sources.table import Table
from harness.measuring.task import Task
from harness.results.records import Scatter, TaskResult
from harness.task_types.base import TaskType
from harness.text.numbers import AmbiguousNumberError, read_numbers

_SCATTER_POINTS = 300


class NumberReading(Reading):
    unparsed_is_missing: ClassVar[str] = "is no number"
    finds: ClassVar[tuple[str, ...]] = ("number",)

    def read_references(self) -> None:
        super().read_references()
        texts = self.single_references()
        try:
            self._truth = _numbers(texts, self.references)
        except AmbiguousNumberError as error:
            raise error.at(self.reference_places()[texts.index(error.cell)], "reference") from None
        self.refuse_references(
            np.isnan(self._truth), texts, "is no number", "Correct it, or leave it out with `exclude`."
        )

    def parse(self, models: list[ModelOutputs], outputs: Outputs) -> tuple[dict[str, Array], Array]:
        given = np.stack([_answered_numbers(model, outputs[model.key]) for model in models])
        return {"answer": given, "truth": np.broadcast_to(self._truth, given.shape)}, np.isnan(given)


def _numbers(texts: list[str], tables: list[Table], *, answers: bool = False) -> Array:
    values = read_numbers(texts, semicolons=any(table.semicolons for table in tables), answers=answers)
    return np.fromiter(map(values.__getitem__, texts), float, len(texts))


def _answered_numbers(model: ModelOutputs, texts: list[str]) -> Array:
    try:
        return _numbers(texts, [part.table for part in model.parts], answers=True)
    except AmbiguousNumberError as error:
        raise error.at(model.place(texts.index(error.cell)), "output") from None


class Regression(TaskType):
    default_metrics = ("rmse", "mae", "mse", "mape")
    offers = ("numbers", "outputs")
    reading = NumberReading

    def analyse(self, task: Task, board: TaskResult) -> TaskResult:
        items = task.paired.items
        truth, answers = items.numbers["truth"][0], items.numbers["answer"]
        spelt = figure(truth.mean(), digits_for([truth.mean()]))
        # Evenly spread over the references' range of ranks, so the same results give the same picture.
        shown = np.argsort(truth, kind="stable")[np.unique(np.linspace(0, len(truth) - 1, _SCATTER_POINTS).astype(int))]
        return replace(
            board,
            trivial=trivial_scores(task, "numbers", spelt, {"answer": truth.mean()}),
            scatter=Scatter(truth[shown].tolist(), dict(zip(items.models, answers[:, shown].tolist(), strict=True))),
        )
