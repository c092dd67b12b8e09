"""Tasks whose answers are sets of labels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from harness.analysis.labels import analyse_marks
from harness.core import limits
from harness.core.arrays import Array
from harness.core.errors import bad, listing, quote
from harness.core.items import Items
from harness.core.messages import Note, note
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.reading import Outputs, Reading
from harness.data.sources.table import Cells, Table, as_text
from harness.measuring.task import Task
from harness.metrics.classification import FALSE_ALARM, HIT, MISS
from harness.metrics.sets import MARKS
from harness.results.records import TaskResult
from harness.task_types.base import ITEM_SOURCES, TaskType
from harness.text.decoration import without_decoration
from harness.text.labels import LabelMatcher, distinct_labels
from harness.text.lists import LISTED, as_lines, lines_of, pieces_of, spell_lists, written_list

_NONE = ("", "none", "なし", "無し", "該当なし", "[]")  # unless it is a label


def _spelt(cell: Any) -> Any:
    if isinstance(cell, list) and not any(isinstance(each, list | dict) for each in cell):
        return as_lines([as_text(each) or "" for each in cell])
    return cell


def _entries(text: str) -> list[str] | None:
    """Of a list that is written out as one."""
    found = written_list(text)
    if isinstance(found, dict) and len(found) == 1:  # such as {"labels": [...]}
        (found,) = found.values()
    return [as_text(each) or "" for each in found] if isinstance(found, list) else None


class SetReading(Reading):
    structured: ClassVar[bool] = True

    @classmethod
    def references_in(cls, table: Table, outputs: Sequence[Table], notices: list[Note]) -> list[tuple[str, ...]]:
        texts = table.texts(spell_lists(table.need("reference", main=True), _spelt), "reference")
        return [() if text is None else (text,) for text in texts]

    def read_references(self) -> None:
        listed = self.config.labels

        @cache
        def labels_in(text: str) -> list[str]:
            if (entries := _entries(text)) is not None or text.endswith(LISTED):
                return [each.strip() for each in (text.split("\n") if entries is None else entries) if each.strip()]
            return [each for line in lines_of(text) for each in ([line] if line in listed else pieces_of(line))]

        if len(self.references) > 1:
            self.single_references()
        texts = [own[0] if own else "" for own in self.test.references]
        found = distinct_labels(chain.from_iterable(map(labels_in, set(texts))))
        self._matcher = LabelMatcher(listed or {label: [] for label in found})
        if len(self._matcher.labels) > limits.LABELS:
            cause = f"there are {len(self._matcher.labels):,} labels; the limit is {limits.LABELS:,}"
            raise bad(cause, "For free-form values, use `type: extraction`.", self.references[0].name)
        self._match = cache(self._matcher.match)
        sets = {text: tuple(sorted(set(map(self._match, labels_in(text))))) for text in set(texts)}
        self._truth = [sets[text] for text in texts]
        unknown = np.array([-1 in own for own in self._truth])
        self.refuse_references(unknown, texts, "holds what is not in `labels`", "Add it there, or correct it.")

    def spelt(self, outputs: Cells) -> Cells:
        return spell_lists(outputs, _spelt)

    def _pieces(self, line: str) -> Iterator[str]:
        """These marks stand within labels too, so they part only what is then all labels."""
        for piece in pieces_of(line):
            parts = re.split(r"[・/／&]| and ", piece) if self._match(piece) < 0 else [piece]
            yield from parts if min(map(self._match, parts)) >= 0 else [piece]

    def _given(self, text: str) -> tuple[list[int], set[str]]:
        """The labels in order, and the entries that are none."""
        entries = text.split("\n")[:-2] if text.endswith(LISTED) else _entries(text)
        if entries is None:
            lines = lines_of(text)
            entries = [each for line in lines for each in ([line] if self._match(line) >= 0 else self._pieces(line))]
        if -1 not in (labels := set(map(self._match, entries))):
            return sorted(labels), set()
        unknown = {without_decoration(each).casefold() for each in entries if self._match(each) < 0}.difference(_NONE)
        return sorted(labels - {-1}) + [len(self._matcher.labels)] * len(unknown), unknown

    def parse(self, models: list[ModelOutputs], outputs: Outputs) -> tuple[dict[str, Array], Array]:
        given = {text: self._given(text) for text in set(chain(*outputs.values()))}

        def marks(text: str, truth: tuple[int, ...]) -> list[int]:
            said, found = given[text][0], []
            for label in said:
                found.append(3 * label + (HIT if label in truth else FALSE_ALARM))
            for label in truth:
                if label not in said:
                    found.append(3 * label + MISS)
            return found

        self.fields[MARKS] = [list(map(tuple, map(marks, own, self._truth))) for own in outputs.values()]
        self._unknown = {text: unknown for text, (_, unknown) in given.items() if unknown}
        return {}, np.array([list(map(self._unknown.__contains__, own)) for own in outputs.values()])

    def review(self, models: list[ModelOutputs], outputs: Outputs, unparsed: Array) -> None:
        if not (count := int(unparsed.sum())):
            return
        examples = sorted({each for own in self._unknown.values() for each in own})
        if not any(
            mark % 3 != MISS and mark // 3 < len(self._matcher.labels)
            for own in self.fields[MARKS]
            for marks in own
            for mark in marks
        ):
            cause = f"no output names a label ({listing(self._matcher.labels)}); they hold {listing(examples, 3)}"
            raise bad(
                cause, "Pick the list out with `extract`, or list other spellings under `labels`.", models[0].place(0)
            )
        self.test.notices.append(
            note("unknown_labels", count=count, examples=[quote(each, 40) for each in examples[:5]])
        )

    def describe(self, items: Items) -> Items:
        return replace(items, labels=tuple(self._matcher.labels), labels_listed=bool(self.config.labels))


class Multilabel(TaskType):
    default_metrics = ("set_f1", "set_match", "micro_f1", "macro_f1")
    offers = ("sets", "outputs")
    taken_keys = (*ITEM_SOURCES, "labels")
    reading = SetReading
    own_metrics = {
        f"{average}_{what}": "sets:FromMarks"
        for average in ("macro", "micro", "weighted")
        for what in ("f1", "precision", "recall")
    }

    def analyse(self, task: Task, board: TaskResult) -> TaskResult:
        return replace(board, label_analysis=analyse_marks(task.paired.each_model()))
