"""One metric's scores, with their draws and intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness.core.arrays import Array, number
from harness.core.ratings import Ratings
from harness.metrics.base import Metric, score_owners
from harness.results.records import Interval, SliceScore
from harness.stats.draws import Draws, effective_groups
from harness.stats.fit import Fit, Term
from harness.stats.intervals import NORMAL_QUANTILE, interval, t_quantile, within


@dataclass
class Estimate:
    metric: Metric
    rows: Array
    ratings: Ratings | None
    draws: Draws
    evaluated: Array  # [1 + draws, models, outputs]; without the draws for a joint metric

    @property
    def values(self) -> Array:
        """The plain scores of the ranked output: [models]."""
        return self.evaluated[0, :, 0]

    @cached_property
    def fit(self) -> Fit | None:
        if not self.draws.count or self.draws.stratified:
            return None
        return self.metric.fit_models(self.rows, self.ratings, self.draws.codes)

    @property
    def ranked_values(self) -> Array:
        return self.fit.values if self.fit else self.values

    @cached_property
    def samples(self) -> Array:
        """Of the ranked output: [models, draws]."""
        return np.ascontiguousarray(self.evaluated[1:, :, 0].T)

    @property
    def sign(self) -> int:
        return 1 if self.metric.higher_is_better else -1

    @cached_property
    def measured(self) -> Array:
        """[models, items]"""
        return self.metric.influence(self.rows) > 0 if self.ratings else ~np.isnan(self.rows[..., 0])

    @cached_property
    def group_sizes(self) -> Array:
        """How much each group bears on each model's score: [models, groups]."""
        return self.draws.per_group(self.metric.influence(self.rows).astype(float))

    @cached_property
    def groups(self) -> Array:
        """How many equal groups each model's estimate rests on."""
        return self.fit.groups if self.fit else effective_groups(self.group_sizes)

    @cached_property
    def support(self) -> Array:
        """How many groups have any part in it."""
        return self.fit.support if self.fit else np.count_nonzero(self.group_sizes, axis=1)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The variance that groups do not show."""
        if self.fit or not self.draws.count or (unseen := self.metric.unseen_variance(self.rows)) is None:
            return self.fit.terms if self.fit else ()
        return (Term(np.diag(np.nan_to_num(unseen)), np.zeros((len(unseen), len(unseen)))),)

    def ranked_draws(self, draws: Draws) -> Array:
        """The ranked values, and then what these draws of the same items make of them: [1 + draws, models]."""
        if fit := self.fit:
            return draws.evaluate([lambda weights: fit.moved_by(self.draws.group_counts(weights))])[0]
        if draws is self.draws:
            return self.evaluated[..., 0]
        # Named draws vary in their total, which widens a ratio's spread as the correction for few groups will again.
        moves = draws.evaluate([self.metric.scorer(self.rows)])[0][..., 0] - self.values
        return self.values + moves * np.sqrt(1 - 1 / np.maximum(self.groups, 2))

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        values, limits = self.evaluated[0], self.metric.limits
        more = (
            self.fit.unresampled
            if self.fit
            else NORMAL_QUANTILE * np.sqrt(sum(np.diag(each.covariance) for each in self.terms))
        )
        more = np.broadcast_to(more, len(values))[:, None]
        if self.fit and self.metric.joint:
            return within(values, more, more, limits)
        if self.draws.count and (exact := self.metric.exact_interval(self.rows, self.draws.codes)) is not None:
            return np.minimum(exact[:, :1], values), np.maximum(exact[:, 1:], values)
        samples = np.ascontiguousarray(np.moveaxis(self.evaluated[1:], 0, -1))
        groups = np.broadcast_to(effective_groups(self.group_sizes)[:, None], values.shape)
        one_sided = bool(np.isfinite(limits).any() or not (self.rows < 0).any())
        return interval(values, samples, groups, limits, more, one_sided=one_sided)

    @cached_property
    def intervals(self) -> list[list[SliceScore]]:
        """[output][model]"""
        counts = self.measured.sum(1).tolist()
        ends = np.stack([self.evaluated[0], *self._ends], axis=-1)
        return [
            [
                SliceScore(number(value), number(low), number(high), n)
                for (value, low, high), n in zip(own, counts, strict=True)
            ]
            for own in ends.transpose(1, 0, 2).tolist()
        ]

    @cached_property
    def adjusted(self) -> Sequence[Interval] | None:
        """By model. A rating always has them, even where there was nothing to take out."""
        if not self.fit:
            return self.intervals[0] if self.ratings and self.draws.count else None
        variance, freedom = self.fit.spread(np.arange(len(self.values)))
        values, reach = np.clip(self.fit.values, *self.metric.limits), t_quantile(freedom) * np.sqrt(variance)
        lows, highs = within(values, reach, reach, self.metric.limits)
        # Where the adjustment changed nothing, the draws know the interval's shape better.
        return [
            plain if abs(value - own) <= self.fit.noise else Interval(number(value), number(low), number(high))
            for plain, own, value, low, high in zip(self.intervals[0], self.values, values, lows, highs, strict=True)
        ]


def estimate_all(
    metrics: list[Metric], rows: list[Array], ratings: list[Ratings | None], draws: Draws
) -> list[Estimate]:
    drawn = iter(
        draws.evaluate([metric.scorer(own) for metric, own in zip(metrics, rows, strict=True) if not metric.joint])
    )
    return [
        Estimate(
            metric, own, rated, draws, metric.score(own, np.ones((1, own.shape[1]))) if metric.joint else next(drawn)
        )
        for metric, own, rated in zip(metrics, rows, ratings, strict=True)
    ]


def by_model(models: list[str], estimates: list[Estimate]) -> dict[str, dict[str, SliceScore]]:
    owners = score_owners([estimate.metric for estimate in estimates])

    scores = {
        model: {name: estimates[metric].intervals[output][position] for name, (metric, output) in owners.items()}
        for position, model in enumerate(models)
    }
    for metric in (each.metric for each in estimates):
        if own := scores.get(metric.score_meaning.anchor or ""):
            own[metric.name] = replace(exact := own[metric.name], low=exact.value, high=exact.value)
    return scores
