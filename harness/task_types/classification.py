"""Tasks whose answers are labels."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import ClassVar

import numpy as np

from harness.analysis.curves import analyse_curves
from harness.analysis.labels import analyse_labels
from harness.analysis.trivial import trivial_scores
from harness.config.task import TaskConfig
from harness.core import limits
from harness.core.arrays import Array
from harness.core.display import figure
from harness.core.errors import bad, listing, quote, suggest
from harness.core.items import Items
from harness.core.messages import note
from harness.data.pairing.alignment import report_shifts
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.paired import Paired
from harness.data.pairing.probabilities import (
    has_probabilities,
    likeliest_labels,
    outside_0_to_1,
    read_probabilities,
    refuse_confidence,
)
from harness.data.pairing.reading import Outputs, Reading
from harness.data.sources.table import BARE, Cells, Table
from harness.measuring.task import Task
from harness.metrics.base import Context
from harness.metrics.classification import scored_labels
from harness.results.records import TaskResult
from harness.task_types.base import ITEM_SOURCES, TaskType
from harness.text.find_choice import ChoiceFinder
from harness.text.labels import LabelMatcher, distinct_labels
from harness.text.shifts import find_label_shift

_IMBALANCED = 0.6  # the rarest label's share of the commonest


@dataclass
class LabelReading(Reading):
    _truth: Array | None = None  # until the references have been read without a fault
    _probabilities: dict[str, Array] = field(default_factory=dict)

    finds: ClassVar[tuple[str, ...]] = ("number", "choice")

    def read_references(self) -> None:
        config, texts = self.config, self.single_references()
        found = distinct_labels(texts[item] for item in self.test.kept)
        self._spellings = _with_codes(config.labels or {label: [] for label in found}, self.references)
        self._matcher = matcher = LabelMatcher(self._spellings)
        if len(matcher.labels) > limits.LABELS:
            cause = f"there are {len(matcher.labels):,} labels; the limit is {limits.LABELS:,}"
            raise bad(cause, "For free-form answers, use `type: generation` with exact_match.", self.references[0].name)
        if shared := matcher.shared_spellings():
            raise bad(f"`labels` gives {listing(shared)} to more than one label", "Give each spelling to one.")
        if not config.labels and (alike := matcher.lookalikes()):
            self.test.notices.append(note("lookalike_labels", labels=sorted(alike)))
        truth, remedy = self._codes(texts), f"Add it there. They are {listing(matcher.labels)}."
        self.refuse_references(truth < 0, texts, "is not in `labels`", remedy)
        self._positive = None if config.positive is None else matcher.match(config.positive)
        if self._positive == -1:
            remedy = suggest(str(config.positive), matcher.labels)
            raise bad(f"`positive` is {quote(config.positive)}, which is no label", remedy)
        self._truth = truth

    def find_answers(self, outputs: list[str]) -> list[str]:
        """An output in which none is found stays as it is, and matches no label."""
        return (
            [found or text for found, text in zip(super().find_answers(outputs), outputs, strict=True)]
            if self.config.answer
            else outputs
        )

    def finder(self) -> Callable[[str], str | None] | None:
        return ChoiceFinder(self._spellings) if self.config.answer == "choice" else super().finder()

    def _codes(self, texts: list[str]) -> Array:
        codes = {text: self._matcher.match(text) for text in set(texts)}
        return np.fromiter(map(codes.__getitem__, texts), float, len(texts))

    def output_columns(self, model: ModelOutputs) -> list[Cells]:
        if self._truth is None:
            return super().output_columns(model)
        columns, chances = [], []
        for table in (part.table for part in model.parts):
            chances.append(chance := read_probabilities(table, self._matcher, self._positive, bool(self.config.labels)))
            unlabelled = BARE not in table.columns and table.role("output") is None and has_probabilities(table)
            if chance is not None and unlabelled:
                if outside_0_to_1(chance) and not _only_an_order(self.config):
                    remedy = "Add an `output` column, or list only `auc` and `average_precision` under `metrics`."
                    raise bad(
                        "its `probability` holds scores, which do not say where a label begins", remedy, table.name
                    )
                columns.append(likeliest_labels(chance, self._matcher.labels, self._positive))
            else:
                columns.append(self.answers_in(table))
        if any(chance is not None for chance in chances):
            self._probabilities[model.key] = model.gather_numbers(chances)
        return columns

    def parse(self, models: list[ModelOutputs], outputs: Outputs) -> tuple[dict[str, Array], Array]:
        assert self._truth is not None
        self._given = given = np.stack(list(map(self._codes, outputs.values())))
        numbers = {"answer": given, "truth": np.broadcast_to(self._truth, given.shape)}
        if self._probabilities:
            scored = slice(None) if self._positive is None else [self._positive]
            unknown = np.broadcast_to(np.nan, (len(self._truth), len(self._matcher.labels)))
            numbers["probability"] = np.stack([self._probabilities.get(name, unknown)[:, scored] for name in outputs])
            if self._positive is not None:
                for model, own, chances in zip(models, given, numbers["probability"][..., 0], strict=True):
                    refuse_confidence(
                        chances[own == self._positive], chances[(own >= 0) & (own != self._positive)], model.place(0)
                    )
        return numbers, given < 0

    def review(self, models: list[ModelOutputs], outputs: Outputs, unparsed: Array) -> None:
        by_line, kept = any(table.role("id") is None for table in self.references), self.test.kept
        assert self._truth is not None
        shifts = (
            (model, find_label_shift(given[kept], self._truth[kept]))
            for model, given in zip(models, self._given, strict=True)
            if not model.slot and (by_line or any(part.positional for part in model.parts))
        )
        report_shifts(self.config, self.test, shifts)
        if not unparsed.any():
            return
        commonest = _commonest_unparsed(list(outputs.values()), unparsed)
        if (self._given[:, self.test.kept] < 0).all():
            cause = (
                f"no output matches a label ({listing(self._matcher.labels)}); the commonest are {', '.join(commonest)}"
            )
            remedy = "Find the label in longer text with `answer: choice`, or list other spellings under `labels`."
            raise bad(cause, remedy, models[0].parts[0].table.name)
        self.test.notices.append(note("unparsed", count=int(unparsed.sum()), examples=commonest))

    def describe(self, items: Items) -> Items:
        labels, listed = tuple(self._matcher.labels), bool(self.config.labels)
        return replace(items, labels=labels, labels_listed=listed, positive=self._positive)


def _with_codes(spellings: Mapping[str, Sequence[str]], tables: list[Table]) -> Mapping[str, Sequence[str]]:
    """A data set's label and its number are two spellings of one, unless its labels are themselves numbers."""
    codes = {name: code for table in tables for name, code in table.label_codes.items()}
    if not codes or any(name.isdecimal() for name in codes):
        return spellings
    other = codes | {code: name for name, code in codes.items()}
    taken = {*spellings, *chain(*spellings.values())}
    return {
        label: [*more, *(other[each] for each in (label, *more) if each in other and other[each] not in taken)]
        for label, more in spellings.items()
    }


def _only_an_order(config: TaskConfig) -> bool:
    """Whether that is all that the task's metrics need."""
    kinds = [next(iter(each), "") if isinstance(each, dict) else each for each in config.metrics]
    return bool(kinds) and all(kind in ("auc", "average_precision") for kind in kinds)


def _commonest_unparsed(outputs: list[list[str]], unparsed: Array) -> list[str]:
    found = Counter(
        own[item].strip() for own, flags in zip(outputs, unparsed, strict=True) for item in np.flatnonzero(flags)
    )
    return [
        f"{quote(text, 40)} ×{count}" for text, count in sorted(found.items(), key=lambda each: (-each[1], each[0]))[:5]
    ]


class Classification(TaskType):
    default_metrics = ("macro_f1", "accuracy")
    offers = ("labels", "outputs")
    taken_keys = (*ITEM_SOURCES, "labels", "positive", "thresholds")
    reading = LabelReading

    def further_defaults(self, paired: Paired, context: Context) -> list[str]:
        binary = [] if paired.items.positive is None else ["precision", "recall", "f1"]
        return [*binary, "auc"] if "probability" in paired.items.numbers else binary

    def analyse(self, task: Task, board: TaskResult) -> TaskResult:
        items, notices = task.paired.items, board.notices
        frequency = np.bincount(items.numbers["truth"][0].astype(int), minlength=len(items.labels))
        commonest, share = items.labels[frequency.argmax()], frequency.max() / len(items)
        ranks_by_accuracy = board.metrics[board.primary].kind == "accuracy"
        if ranks_by_accuracy and frequency[frequency > 0].min() < _IMBALANCED * frequency.max():
            misleading = note("imbalanced_accuracy", label=commonest, share=f"{share:.1%}", value=figure(share, 3))
            notices = [*notices, misleading]
        only_ranked = outside_0_to_1(items.numbers.get("probability", np.zeros(1))) and _only_an_order(task.config)
        undecided = np.full(len(scored_labels(len(items.labels), items.positive)), 0.5)
        return replace(
            board,
            notices=notices,
            trivial=trivial_scores(task, "labels", commonest, {"answer": frequency.argmax(), "probability": undecided}),
            label_analysis=None if only_ranked else analyse_labels(task.paired.each_model()),
            curve_analysis=analyse_curves(task.paired.each_model(), task.config.thresholds)
            if "probability" in items.numbers
            else None,
        )
