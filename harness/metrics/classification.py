"""Metrics of predicted labels. A label is its position in the task's labels, and -1 is an unparsed answer."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import PrivateAttr

from harness.config.fields import Names
from harness.core.arrays import Array, codes_of, divide
from harness.core.errors import bad, quote, suggest
from harness.core.items import Items
from harness.core.messages import note
from harness.metrics.base import Meaning, Review, signature
from harness.metrics.shapes import Mean, Numeric
from harness.stats.draws import Scorer

HIT, FALSE_ALARM, MISS = range(3)


class Tally(NamedTuple):
    """For each label, on the last axis."""

    hits: Array
    predicted: Array
    actual: Array

    @staticmethod
    def of_marks(counts: Array) -> "Tally":
        """From each label's three counts in turn."""
        hits, alarms, misses = (counts[..., kind::3] for kind in (HIT, FALSE_ALARM, MISS))
        return Tally(hits, hits + alarms, hits + misses)

    def measure(self, what: str, undefined: float = 0) -> Array:
        if what == "f1":
            return divide(2 * self.hits, self.predicted + self.actual, undefined)
        return divide(self.hits, self.predicted if what == "precision" else self.actual, undefined)


def tallier(rows: Array, labels: int) -> Callable[[Array], Tally]:
    """From weights to tallies [draws, models, labels]. Sparse, so a thousand labels cost no more than two."""
    from scipy.sparse import csc_array

    models, items, _ = rows.shape
    truth, answers = rows[0, :, 0].astype(int), rows[..., 1].astype(int).T
    # Each model has a counter for each label's hits, one for its false alarms, and one for unparsed answers.
    width = 2 * labels + 1
    counters = np.where(answers < 0, width - 1, answers + labels * (answers != truth[:, None]))
    counters = np.column_stack([counters + width * np.arange(models), models * width + truth])
    starts = np.arange(items + 1) * (models + 1)
    matrix = csc_array((np.ones(counters.size), counters.ravel(), starts), (models * width + labels, items))

    def tally(weights: Array) -> Tally:
        counts = (matrix @ weights.T).T
        own = counts[:, : models * width].reshape(len(weights), models, width)
        hits = own[..., :labels]
        return Tally(hits, hits + own[..., labels:-1], np.broadcast_to(counts[:, None, models * width :], hits.shape))

    return tally


def balanced_influence(truth: Array) -> Array:
    """A score that weighs classes alike rests on the rarest of them."""
    codes = truth.astype(int)
    return 1 / np.bincount(codes[0])[codes]


class LabelMetric(Numeric):
    needs_answers: ClassVar[str | None] = "labels"

    _labels: tuple[str, ...] = PrivateAttr(())
    _positive: int | None = PrivateAttr(None)

    def prepare(self, items: Items) -> None:
        self._labels, self._positive = items.labels, items.positive

    @property
    def scoring_state(self) -> dict[str, Any]:
        return {"labels": self._labels, "positive": self._positive}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        self._labels, self._positive = tuple(state["labels"]), state["positive"]

    def _codes_here(self, state: Mapping[str, Any]) -> Array:
        """Of another run's labels, and last of its unparsed answers."""
        return np.append(codes_of(state["labels"], self._labels), -1)

    @property
    def limits(self) -> tuple[float, float]:
        return (0.0, 1.0)

    @property
    def signature(self) -> str:
        positive = None if self._positive is None else self._labels[self._positive]
        return signature(self.kind, labels=len(self._labels), positive=positive)

    @property
    def score_meaning(self) -> Meaning:
        return Meaning(item_score="accuracy")


class Accuracy(LabelMetric, Mean):
    def measure(self, items: Items) -> Array:
        return (items.numbers["answer"] == items.numbers["truth"])[..., None].astype(float)


class FromTally(LabelMetric):
    """Precision, recall and F1, of the positive label or averaged; balanced accuracy; and MCC."""

    labels: Names | None = None  # those to average over

    _included: Array = PrivateAttr()
    _unused: Array = PrivateAttr()  # of those

    def prepare(self, items: Items) -> None:
        super().prepare(items)
        if self.kind in ("precision", "recall", "f1") and items.positive is None:
            raise bad(f"`{self.kind}` is about one label", f"Name it with `positive`, or use `macro_{self.kind}`.")
        if self.labels and not self.kind.startswith(("macro", "micro", "weighted")):
            raise bad(f"`{self.kind}` takes no `labels`", "Use a macro, micro or weighted average.")
        for label in set(self.labels or ()).difference(self._labels):
            raise bad(f"{quote(label)} is none of the task's labels", suggest(label, self._labels))
        self._included = np.isin(self._labels, self.labels or self._labels)
        self._unused = ((self._occurrences(items) == 0) & items.labels_listed)[self._included]

    @property
    def scoring_state(self) -> dict[str, Any]:
        return super().scoring_state | {"unused": self._unused.tolist()}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        super().restore_state(state)
        self._included, self._unused = (
            np.isin(self._labels, self.labels or self._labels),
            np.array(state["unused"], bool),
        )

    def adopt_rows(self, rows: Array, state: Mapping[str, Any]) -> Array:
        return np.where(np.isnan(rows), np.nan, self._codes_here(state)[np.nan_to_num(rows).astype(int)])

    def _occurrences(self, items: Items) -> Array:
        return np.bincount(items.numbers["truth"][0].astype(int), minlength=len(self._labels))

    def _tallier(self, rows: Array) -> Callable[[Array], Tally]:
        return tallier(rows, len(self._labels))

    def _chosen(self, tally: Tally) -> Tally:
        return Tally(*(counts[..., self._included] for counts in tally)) if self.labels else tally

    @property
    def signature(self) -> str:
        return signature(super().signature, over=",".join(sorted(self.labels)) if self.labels else None)

    @property
    def limits(self) -> tuple[float, float]:
        return (-1.0 if self.kind == "mcc" else 0.0, 1.0)

    def measure(self, items: Items) -> Array:
        return np.stack([items.numbers["truth"], items.numbers["answer"]], axis=-1)

    def scorer(self, rows: Array) -> Scorer:
        tally = self._tallier(rows)
        return lambda weights: self._value(self._chosen(tally(weights)))[..., None]

    def _value(self, tally: Tally) -> Array:
        average, _, what = self.kind.rpartition("_")
        if self.kind == "mcc":
            return _matthews(tally)
        if self.kind == "balanced_accuracy":
            return divide(tally.measure("recall").sum(-1), (tally.actual > 0).sum(-1))
        if average == "micro":
            return Tally(*(counts.sum(-1) for counts in tally)).measure(what, np.nan)
        if average == "weighted":
            return divide((tally.measure(what) * tally.actual).sum(-1), tally.actual.sum(-1))
        if average == "macro":
            # A label that one slice or draw happens to lack is not a label that the model got wrong.
            counted = (tally.actual + tally.predicted > 0) | self._unused
            return divide(tally.measure(what).sum(-1), counted.sum(-1))
        return Tally(*(counts[..., self._positive] for counts in tally)).measure(what, np.nan)

    def item_scores(self, rows: Array) -> Array:
        right = (rows[..., :1] == rows[..., 1:]).astype(float)
        return np.where(rows[..., :1] == self._positive, right, np.nan) if self.kind == "recall" else right

    @property
    def score_meaning(self) -> Meaning:
        """Recall is the mean over the positive items of whether each was found."""
        return Meaning() if self.kind == "recall" else super().score_meaning

    def unseen_variance(self, rows: Array) -> Array | None:
        """A class of one item is right in every draw or wrong in all. Of n items, draws miss 1/n of the variance."""
        if not self.kind.startswith(("macro", "balanced")):
            return None
        hits, predicted, actual = (
            counts[0] for counts in self._chosen(self._tallier(rows)(np.ones((1, rows.shape[1]))))
        )
        what = self.kind.rpartition("_")[2]
        sizes = {"precision": predicted, "f1": (predicted + actual) / 2}.get(what, actual)
        rate = (hits + 1) / (sizes + 2)
        counted = (actual + predicted > 0) | self._unused
        return divide((counted * rate * (1 - rate) / np.maximum(sizes, 1) ** 2).sum(-1), counted.sum(-1) ** 2)

    def influence(self, rows: Array) -> Array:
        actual, predicted = (rows[..., column] == self._positive for column in range(2))
        by_kind = {"recall": actual, "precision": predicted, "f1": actual | predicted}
        if self.kind.startswith(("macro", "balanced", "mcc")):
            return balanced_influence(rows[..., 0])
        return by_kind.get(self.kind, super().influence(rows))

    def review(self, items: Items, rows: Array) -> Review:
        if self.kind != "precision":
            return Review()
        silent = [model for model, said in zip(items.models, self.influence(rows), strict=True) if not said.any()]
        return Review(notices=[note("undefined_precision", models=silent)] if silent else [])


def _matthews(tally: Tally) -> Array:
    total = tally.actual.sum(-1)
    unparsed = total - tally.predicted.sum(-1)  # they form a class of their own
    covariance = tally.hits.sum(-1) * total - (tally.predicted * tally.actual).sum(-1)
    spread = (total**2 - (tally.predicted**2).sum(-1) - unparsed**2) * (total**2 - (tally.actual**2).sum(-1))
    return divide(covariance, np.sqrt(spread), 0)


_UNSEEN_MISRANKING = 0.25  # set by simulation; one item ranked by chance costs 0.5


class CurveArea(LabelMetric):
    """AUC or average precision: of the positive label, or one label against the rest, averaged.

    Rows: the true label, then the probability of each label that is scored.
    """

    def prepare(self, items: Items) -> None:
        super().prepare(items)
        if "probability" not in items.numbers:
            remedy = (
                "Give the outputs a `probability` column: the positive label's, or a map from label to probability."
            )
            raise bad(f"`{self.kind}` needs probabilities", remedy)

    def adopt_rows(self, rows: Array, state: Mapping[str, Any]) -> Array:
        if self._positive is None and tuple(state["labels"]) != self._labels:
            raise bad(
                f"{quote(self.name)} was measured over other labels in the two runs", "Run the earlier one again."
            )
        truth = np.where(
            np.isnan(rows[..., :1]), np.nan, self._codes_here(state)[np.nan_to_num(rows[..., :1]).astype(int)]
        )
        return np.concatenate([truth, rows[..., 1:]], axis=-1)

    def measure(self, items: Items) -> Array:
        return np.concatenate([items.numbers["truth"][..., None], items.numbers["probability"]], axis=-1)

    def scorer(self, rows: Array) -> Scorer:
        from harness.stats.ordered import Order, by_item, curve_areas

        truth = rows[0, :, 0]
        curves = [
            (model, Order.of(rows[model, :, column]), truth == label)
            for model in np.flatnonzero(~np.isnan(rows).any((1, 2)))
            for column, label in enumerate(scored_labels(len(self._labels), self._positive), 1)
            if (truth == label).any()
        ]

        def values(weights: Array) -> Array:
            weights = by_item(weights)
            total, defined = np.zeros((2, weights.shape[1], len(rows)))
            for model, order, positive in curves:
                roc, precision, found, alarms = curve_areas(*order, positive, weights)
                area = divide(roc, found * alarms) if self.kind == "auc" else divide(precision, found)
                total[:, model] += np.nan_to_num(area)
                defined[:, model] += ~np.isnan(area)
            return divide(total, defined)[..., None]

        return values

    def unseen_variance(self, rows: Array) -> Array | None:
        """A high AUC is held down by the few items that are ranked by chance, and a small class may lack them."""
        if self.kind != "auc":
            return None
        truth = rows[0, :, 0]
        sizes = np.array([(truth == label).sum() for label in scored_labels(len(self._labels), self._positive)])
        rarer = np.minimum(sizes, len(truth) - sizes)[sizes > 0]
        return np.full(len(rows), divide(divide(_UNSEEN_MISRANKING, rarer, 0) ** 2, len(rarer) ** 2, 0).sum())

    def influence(self, rows: Array) -> Array:
        positive = self._positive
        classes = rows[..., 0] if positive is None else rows[..., 0] == positive
        return balanced_influence(classes) * ~np.any(np.isnan(rows), axis=(1, 2))[:, None]

    def review(self, items: Items, rows: Array) -> Review:
        lacking = [model for model, own in zip(items.models, rows, strict=True) if np.isnan(own).any()]
        return Review(notices=[note("no_probabilities", models=lacking)] if lacking else [])


def scored_labels(labels: int, positive: int | None) -> list[int]:
    """The labels whose probabilities are kept."""
    return list(range(labels)) if positive is None else [positive]
