"""Any metric over several samples of each item. An item's samples share its weight, so it counts once."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import PrivateAttr

from harness.core.arrays import Array, divide
from harness.core.items import Items
from harness.core.ratings import Ratings
from harness.core.samples import Samples
from harness.metrics.base import Meaning, Metric, Review, signature
from harness.metrics.shapes import Additive
from harness.results.records import Verification
from harness.stats.draws import Scorer
from harness.stats.fit import Fit


class Pooled(Metric):
    """Rows: how many samples were measured, and then each sample's own row."""

    _inner: Metric = PrivateAttr()
    _samples: Samples = PrivateAttr()
    _most: int = PrivateAttr()  # samples of one item

    @staticmethod
    def of(metric: Metric, samples: Samples) -> "Pooled":
        pooled = Pooled.of_stored(metric, max(map(len, samples.slots.values())))
        pooled._samples = samples
        return pooled

    @staticmethod
    def of_stored(metric: Metric, most: int) -> "Pooled":
        """It can score rows, but not measure them."""
        pooled = Pooled(name=metric.name)
        pooled._inner, pooled._most, pooled._kind = metric, most, metric.kind
        return pooled

    def prepare(self, items: Items) -> None:
        self._inner.prepare(self._samples.answers)

    def measure(self, items: Items) -> Array:
        return self.pack(self._inner.measure(self._samples.answers))

    def pack(self, of_answers: Array) -> Array:
        return packed(self._samples.side_by_side(of_answers))

    def _unpacked(self, rows: Array) -> Array:
        """[models, items, samples, k]"""
        return rows[..., 1:].reshape(*rows.shape[:2], self._most, -1)

    def _typical(self, rows: Array) -> Array:
        """One row for each item: the mean where rows add up, and otherwise the first."""
        each = self._unpacked(rows)
        return np.nansum(each, 2) / rows[..., :1] if isinstance(self._inner, Additive) else each[:, :, 0]

    def scorer(self, rows: Array) -> Scorer:
        if isinstance(self._inner, Additive):
            return self._inner.scorer(self._typical(rows))
        scorers = list(map(self._model_scorer, self._unpacked(rows)))
        return lambda weights: np.concatenate([each(weights) for each in scorers], axis=1)

    def _model_scorer(self, rows: Array) -> Scorer:
        items, slots = np.nonzero(measured := ~np.isnan(rows[..., 0]))
        if not len(items):
            return lambda weights: np.full((len(weights), 1, len(self.outputs)), np.nan)
        scorer, counts = self._inner.scorer(rows[items, slots][None]), measured.sum(1)
        shares = counts.max() / counts[items]
        return lambda weights: np.concatenate(
            [scorer(some[:, items] * shares) for some in np.array_split(weights, min(len(weights), counts.max()))]
        )

    def sample_scores(self, rows: Array) -> Array | None:
        """[models, items, samples, outputs]"""
        each = self._unpacked(rows)
        if (scores := self._inner.item_scores(each.reshape(len(each), -1, each.shape[3]))) is None:
            return None
        return np.where(np.isnan(each[..., :1]), np.nan, scores.reshape(*each.shape[:3], -1))

    def item_scores(self, rows: Array) -> Array | None:
        scores = self.sample_scores(rows)
        return None if scores is None else divide(np.nansum(scores, 2), np.count_nonzero(~np.isnan(scores), axis=2))

    def telling_rows(self, rows: Array) -> Array:
        return self._inner.telling_rows(self._typical(rows)).round(12) if isinstance(self._inner, Additive) else rows

    def influence(self, rows: Array) -> Array:
        return self._inner.influence(self._typical(rows))

    def fit_models(self, rows: Array, ratings: Ratings | None, groups: Array) -> Fit | None:
        return self._inner.fit_models(self._typical(rows), ratings, groups)

    def unseen_variance(self, rows: Array) -> Array | None:
        return self._inner.unseen_variance(self._typical(rows))

    def exact_interval(self, rows: Array, groups: Array) -> Array | None:
        each = self._unpacked(rows)
        return self._inner.exact_interval(each.reshape(len(each), -1, each.shape[3]), np.repeat(groups, each.shape[2]))

    def review(self, items: Items, rows: Array) -> Review:
        review = self._inner.review(self._samples.answers, self._samples.by_slot(self._unpacked(rows)))
        slots = self._samples.slots.values()
        counts = {name: np.array([own[each].sum() for each in slots]) for name, own in review.counts.items()}
        return replace(review, counts=counts)

    def explain_rows(self, items: Items, rows: Array) -> list[list[str | None]] | None:
        samples = self._samples
        if (said := self._inner.explain_rows(samples.answers, samples.by_slot(self._unpacked(rows)))) is None:
            return None

        def joined(slots: list[int], item: int) -> str | None:
            own = (slot for slot in slots if samples.own[slot, item] and said[slot][item])
            return "\n".join(f"[{samples.answers.samples[slot][item]}] {said[slot][item]}" for slot in own) or None

        return [[joined(slots, item) for item in range(len(items))] for slots in samples.slots.values()]

    def verify_rows(self, items: Items, rows: Array) -> Verification | None:
        return self._inner.verify_rows(self._samples.answers, self._samples.by_slot(self._unpacked(rows)))

    def link_metrics(self, metrics: Mapping[str, Metric]) -> None:
        self._inner.link_metrics(metrics)

    @property
    def signature(self) -> str:
        return signature(self._inner.signature, samples="mean")

    @property
    def outputs(self) -> list[str]:
        return self._inner.outputs

    @property
    def higher_is_better(self) -> bool:
        return self._inner.higher_is_better

    @property
    def limits(self) -> tuple[float, float]:
        return self._inner.limits

    @property
    def scale(self) -> tuple[float, float] | None:
        return self._inner.scale

    @property
    def task_file_entry(self) -> str | dict[str, Any]:
        return self._inner.task_file_entry

    @property
    def score_meaning(self) -> Meaning:
        return self._inner.score_meaning


def packed(by_sample: Array) -> Array:
    counts = np.count_nonzero(~np.isnan(by_sample[..., :1]), axis=2)
    return np.concatenate([np.where(counts, counts, np.nan), by_sample.reshape(*by_sample.shape[:2], -1)], axis=-1)


def most_samples(metric: Metric) -> int:
    return metric._most if isinstance(metric, Pooled) else 0


def unpooled(metric: Metric) -> Metric:
    return metric._inner if isinstance(metric, Pooled) else metric
