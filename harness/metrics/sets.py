"""Metrics of sets of labels and of records' fields, from each answer's hits, false alarms and misses."""

from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from harness.core import limits
from harness.core.arrays import Array, divide
from harness.core.items import Items
from harness.metrics.base import Meaning, signature
from harness.metrics.classification import FALSE_ALARM, HIT, FromTally, Tally
from harness.metrics.shapes import Mean, Share
from harness.stats.draws import Scorer
from harness.stats.sums import summer

# A field: for each hit, false alarm and miss, three times its label plus its kind. One more label is all others.
MARKS = "the marks of each answer"


def _flat_marks(items: Items) -> tuple[Array, Array]:
    """Each mark, and its answer's position in [models, items]."""
    answers = list(chain.from_iterable(items.fields[MARKS]))
    lengths = np.fromiter(map(len, answers), np.int64, len(answers))
    return np.fromiter(chain.from_iterable(answers), np.int64), np.repeat(np.arange(len(answers)), lengths)


def _counts(items: Items) -> Array:
    """[kinds of mark, models, items]"""

    def count() -> Array:
        (marks, answers), size = _flat_marks(items), len(items.models) * len(items)
        return np.bincount(marks % 3 * size + answers, minlength=3 * size).reshape(3, len(items.models), -1)

    return items.shared(MARKS, count)


class SetF1(Share, Mean):
    """An empty answer to an empty set is right."""

    needs_answers: ClassVar[str | None] = "sets"

    @property
    def signature(self) -> str:
        return signature(self.kind, of=self.needs_answers)

    def measure(self, items: Items) -> Array:
        counts = _counts(items)
        return divide(2 * counts[HIT], counts[HIT] + counts.sum(0), 1)[..., None]


class SetMatch(SetF1):
    def measure(self, items: Items) -> Array:
        return (super().measure(items) == 1).astype(float)


class FieldF1(SetF1):
    needs_answers: ClassVar[str | None] = "records"


class JsonMatch(SetMatch):
    needs_answers: ClassVar[str | None] = "records"


class FromMarks(FromTally):
    """Averages over labels. Rows: the answer's marks, filled up with -1."""

    needs_answers: ClassVar[str | None] = "sets"

    def _occurrences(self, items: Items) -> Array:
        marks = np.fromiter(chain.from_iterable(items.fields[MARKS][0]), np.int64)
        return Tally.of_marks(np.bincount(marks, minlength=3 * len(self._labels) + 3)).actual[:-1]

    def measure(self, items: Items) -> Array:
        def padded() -> Array:
            marks, answers = _flat_marks(items)
            lengths = np.bincount(answers, minlength=len(items.models) * len(items))
            what = "with the longest set of labels, its answers have {} marks"
            limits.check_room(len(lengths) * (width := max(int(lengths.max()), 1)), 2 * limits.CELLS, what, "")
            rows = np.full((len(lengths), width), -1.0)
            rows[answers, np.arange(len(marks)) - (np.cumsum(lengths) - lengths)[answers]] = marks
            return rows.reshape(len(items.models), len(items), width)

        return items.shared((MARKS, "padded"), padded)

    def adopt_rows(self, rows: Array, state: Mapping[str, Any]) -> Array:
        codes, marks = self._codes_here(state) % (len(self._labels) + 1), np.nan_to_num(rows, nan=-1).astype(int)
        return np.where(marks >= 0, 3 * codes[marks // 3] + marks % 3, rows)

    def scorer(self, rows: Array) -> Scorer:
        if not self.kind.startswith("micro") or self.labels:
            return super().scorer(rows)
        kinds = np.where(rows >= 0, rows % 3, -1)  # which label each mark has does not matter
        add_up = summer(
            np.stack([np.count_nonzero(kinds == kind, axis=-1) for kind in range(3)], axis=-1).astype(float)
        )
        return lambda weights: self._value(Tally.of_marks(add_up(weights)[0]))[..., None]

    def _tallier(self, rows: Array) -> Callable[[Array], Tally]:
        from scipy.sparse import csc_array

        (models, items, _), width = rows.shape, 3 * len(self._labels) + 3
        by_item = rows.transpose(1, 0, 2)
        owners, answered, _ = np.nonzero(marked := by_item >= 0)
        starts = np.searchsorted(owners, np.arange(items + 1))
        counters = by_item[marked].astype(int) + width * answered
        matrix = csc_array((np.ones(len(counters)), counters, starts), (models * width, items))
        return lambda weights: Tally.of_marks((matrix @ weights.T).T.reshape(len(weights), models, width))

    def _chosen(self, tally: Tally) -> Tally:
        """What is no label is a false alarm, but no class to average over."""
        return super()._chosen(Tally(*(counts[..., :-1] for counts in tally)))

    def item_scores(self, rows: Array) -> Array:
        hits = np.count_nonzero((rows >= 0) & (rows % 3 == HIT), axis=-1)
        return divide(2 * hits, hits + np.count_nonzero(rows >= 0, axis=-1), 1)[..., None]

    @property
    def score_meaning(self) -> Meaning:
        return Meaning(item_score="set_f1")

    def influence(self, rows: Array) -> Array:
        if not self.kind.startswith("macro"):
            return np.ones(rows.shape[:2])
        marks = np.nan_to_num(rows[0], nan=-1).astype(int)
        labels, true = marks // 3, (marks >= 0) & (marks % 3 != FALSE_ALARM)
        sizes = np.bincount(labels[true], minlength=len(self._labels) + 1)
        shares = np.where(true, divide(1, sizes, 0)[labels] * np.append(self._included, False)[labels], 0).sum(1)
        return np.broadcast_to(np.maximum(shares, 1 / len(marks)), rows.shape[:2])
