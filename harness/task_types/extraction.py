"""Tasks whose answers are JSON records."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from harness.analysis.labels import analyse_marks
from harness.core.arrays import Array
from harness.core.items import Items
from harness.core.messages import Note, note
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.reading import Outputs, Reading
from harness.data.sources.table import Cells, Table
from harness.measuring.task import Task
from harness.metrics.classification import FALSE_ALARM, HIT, MISS
from harness.metrics.sets import MARKS
from harness.results.records import TaskResult
from harness.task_types.base import ITEM_SOURCES, TaskType
from harness.text.json_fields import INVALID, Fields, find_json, without_nulls
from harness.text.literals import read_literal

_MOST_FIELDS = 500  # the commonest are reported, and the rest together
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
)


def _spelt(cell: Any) -> Any:
    return _ENCODER.encode(cell) if isinstance(cell, list | dict) else cell


class RecordReading(Reading):
    structured: ClassVar[bool] = True
    _labels: tuple[str, ...] = ()
    typed: ClassVar[bool] = True

    @classmethod
    def references_in(cls, table: Table, outputs: Sequence[Table], notices: list[Note]) -> list[tuple[str, ...]]:
        texts = table.texts(list(map(_spelt, table.need("reference", main=True))), "reference")
        # pandas writes a record into a cell in Python's spelling.
        texts = [
            _spelt(read_literal(text) or text) if text and text.startswith(("{'", "['", "[{'")) else text
            for text in texts
        ]
        return [(text,) if text and not text.isspace() else () for text in texts]

    def read_references(self) -> None:
        texts, self._fields = self.single_references(), Fields(ordered=self.config.lists == "ordered")
        self._truth = list(map(find_json, texts))
        if self.references:
            unread = np.array([each is INVALID for each in self._truth])
            self.refuse_references(unread, texts, "is not JSON", "Give a record, or its JSON text with double quotes.")

    def _list_fields(self) -> None:
        leaves = list(map(self._fields.leaves, self._truth))
        self._fields.growing = False
        shown = sorted(code for code, _ in Counter(chain.from_iterable(leaves)).most_common(_MOST_FIELDS))
        self._labels = tuple(dict.fromkeys(self._fields.paths[code] or "." for code in shown))
        position = {label: at for at, label in enumerate(self._labels)}
        # Three times each path's label. The last is for a path that no reference has.
        self._base = [3 * position.get(path or ".", len(position)) for path in self._fields.paths] + [3 * len(position)]
        self._leaves = leaves

    def spelt(self, outputs: Cells) -> Cells:
        return list(map(_spelt, outputs))

    def _marks(self, hits: tuple[int, ...], said: tuple[int, ...], wanted: tuple[int, ...]) -> tuple[int, ...]:
        right = Counter(hits)
        kinds = ((HIT, right), (FALSE_ALARM, Counter(said) - right), (MISS, Counter(wanted) - right))
        return tuple(self._base[code] + kind for kind, codes in kinds for code in codes.elements())

    def parse(self, models: list[ModelOutputs], outputs: Outputs) -> tuple[dict[str, Array], Array]:
        if not self.references:  # json_valid says all that there is to say
            return super().parse(models, outputs)
        # Parquet fills in every key that any record has, so there a null may be a key that was never given.
        tables = (*self.references, *(part.table for model in models for part in model.parts))
        if no_nulls := any(table.fills_in_keys for table in tables):
            self._truth = list(map(without_nulls, self._truth))
            self.test.notices.append(note("null_is_absent"))
        self._list_fields()
        marks, fields = cache(self._marks), self._fields
        by_item, invalid = [], []
        for truth, leaves, texts in zip(self._truth, self._leaves, zip(*outputs.values(), strict=True), strict=True):
            seen: dict[str, tuple[tuple[int, ...], bool]] = {}  # models often agree
            wanted = tuple(leaves)
            for text in set(texts):
                try:
                    valid = (given := find_json(text)) is not INVALID
                    given = without_nulls(given) if no_nulls else given
                    hits, said = (fields.shared(truth, given), fields.leaves(given)) if valid else ((), ())
                except RecursionError:
                    valid, hits, said = False, (), ()
                seen[text] = marks(tuple(hits), tuple(said), wanted), not valid
            own, flags = zip(*map(seen.__getitem__, texts), strict=True)
            by_item.append(own)
            invalid.append(flags)
        self.fields[MARKS] = list(map(list, zip(*by_item, strict=True)))
        return {}, np.array(invalid).T

    def review(self, models: list[ModelOutputs], outputs: Outputs, unparsed: Array) -> None:
        if count := int(unparsed.sum()):
            self.test.notices.append(note("invalid_json", count=count))

    def describe(self, items: Items) -> Items:
        return replace(items, labels=self._labels)


class Extraction(TaskType):
    default_metrics = ("field_f1", "json_match", "json_valid")
    offers = ("records", "outputs")
    needed_keys = ("outputs",)
    taken_keys = (*ITEM_SOURCES, "lists")
    reading = RecordReading

    def defaults_for(self, task_file: Mapping[str, Any]) -> tuple[str, ...]:
        return self.default_metrics if task_file.get("references") else ("json_valid",)

    def analyse(self, task: Task, board: TaskResult) -> TaskResult:
        if not task.config.references:
            return board
        return replace(board, label_analysis=analyse_marks(task.paired.each_model(), fields=True))
