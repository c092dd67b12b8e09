"""How closely each automatic metric follows the raters."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.analysis.estimates import Estimate
from harness.core.arrays import Array, number
from harness.core.messages import Note, note
from harness.core.ratings import HUMAN, JUDGED
from harness.metrics.human import Rating
from harness.metrics.shapes import Additive
from harness.results.records import Correlation
from harness.stats import ALPHA, CORRELATIONS
from harness.stats.draws import Scorer, effective_groups
from harness.stats.intervals import interval, test_differences
from harness.stats.ranking import holm
from harness.stats.sums import averager
from harness.stats.variances import group_part, pair_variances, pooled

_FEWEST_MODELS = 3  # two points always lie on a line
_KENDALL = CORRELATIONS.index("kendall")


@dataclass
class _Level:
    """The correlations of some metrics with one criterion."""

    name: Literal["item", "system"]
    evaluated: Array  # [metrics, methods, 1 + draws]
    groups: Array  # [metrics]
    counts: Array

    def intervals(self) -> tuple[Array, Array]:
        groups = np.broadcast_to(self.groups[:, None], self.evaluated.shape[:2])
        return interval(self.evaluated[..., 0], self.evaluated[..., 1:], groups, (-1, 1))


def track_raters(estimates: list[Estimate], seed: int) -> tuple[list[Correlation], list[Note]]:
    automatic = [each for each in estimates if not each.ratings and each.metric.score_meaning.quality]
    criteria = [each for each in estimates if isinstance(each.metric, Rating) and each.measured.any()]
    if by_people := [each for each in criteria if each.metric.name.startswith(HUMAN)]:
        # A model's judgments are then among the metrics to be held against theirs.
        automatic += [each for each in criteria if each.metric.name.startswith(JUDGED) and not each.metric.joint]
        criteria = by_people
    if not automatic or not criteria:
        return [], []
    found: list[Correlation] = []
    findings = []
    draws = criteria[0].draws
    within = [np.stack([_within_items(each, criterion) for each in automatic]) for criterion in criteria]
    coverages = {criterion.measured.tobytes(): criterion.measured for criterion in criteria}
    restricted = [_on_rated_items(each, rated) for rated in coverages.values() for each in automatic]
    evaluated = draws.evaluate([*map(averager, within), *restricted])
    for criterion, items, means in zip(criteria, within, evaluated, strict=False):
        start = len(criteria) + list(coverages).index(criterion.measured.tobytes()) * len(automatic)
        defined = (~np.isnan(items[..., 0])).astype(float)
        levels = [
            _Level("item", np.moveaxis(means, 0, -1), effective_groups(draws.per_group(defined)), defined.sum(1)),
            _system_level(evaluated[start : start + len(automatic)], criterion, seed),
        ]
        for level in levels:
            low, high = level.intervals()
            found += [
                Correlation(
                    number(level.evaluated[row, column, 0]), number(low[row, column]), number(high[row, column]),
                    int(level.counts[row]), each.metric.name, criterion.metric.name, level.name, method,
                )
                for row, each in enumerate(automatic)
                for column, method in enumerate(CORRELATIONS)
            ]  # fmt: skip
        if draws.count:
            findings.append(_verdict(automatic, criterion, levels))
    return found, findings


def _within_items(automatic: Estimate, criterion: Estimate) -> Array:
    """[items, methods]"""
    from harness.stats.correlation import correlations

    own, human = (each.metric.item_scores(each.rows) for each in (automatic, criterion))
    if own is None or human is None:
        return np.full((automatic.rows.shape[1], len(CORRELATIONS)), np.nan)
    return correlations(own[..., 0].T, human[..., 0].T)


def _on_rated_items(estimate: Estimate, rated: Array) -> Scorer:
    if isinstance(estimate.metric, Additive):
        return estimate.metric.scorer(np.where(rated[..., None], estimate.rows, np.nan))
    scorer, any_rated = estimate.metric.scorer(estimate.rows), rated.any(0)
    return lambda weights: scorer(weights * any_rated)


def _system_level(metrics: list[Array], criterion: Estimate, seed: int) -> _Level:
    """Each draw resamples the models as well as the items: a dozen models are a small sample too."""
    from harness.stats.correlation import correlations

    rated, drawn = np.flatnonzero(~np.isnan(criterion.values)), criterion.evaluated[..., 0]
    if len(drawn) < len(metrics[0]):  # a joint metric has no draws of its own
        drawn = criterion.ranked_draws(criterion.draws) - criterion.ranked_values + criterion.values
    picks = (
        np.random.default_rng(seed).choice(rated, (len(drawn), len(rated)))
        if len(rated)
        else np.zeros((len(drawn), 0), int)
    )
    picks[0] = rated
    human = np.take_along_axis(drawn, picks, axis=1)
    found = np.stack([correlations(np.take_along_axis(each[..., 0], picks, axis=1), human).T for each in metrics])
    counts = np.array([np.count_nonzero(~np.isnan(each[0, rated, 0])) for each in metrics])
    found[counts < _FEWEST_MODELS] = np.nan
    return _Level("system", found, np.minimum(counts, effective_groups(criterion.group_sizes).max()), counts)


def _verdict(automatic: list[Estimate], criterion: Estimate, levels: list[_Level]) -> Note:
    """By Kendall's tau within items where that is defined, since it rests on far more data than across models."""
    about = {"criterion": criterion.metric.name}
    level = next((each for each in levels if not np.isnan(each.evaluated[:, _KENDALL, 0]).all()), None)
    if level is None:
        return note("tracking_unknown", **about)
    signs = np.array([each.sign * criterion.sign for each in automatic])
    taus = level.evaluated[:, _KENDALL] * signs[:, None]
    best = int(np.nanargmax(taus[:, 0]))
    low, high = (each[best, _KENDALL] for each in level.intervals())
    about |= {"metric": automatic[best].metric.name, "tau": f"{taus[best, 0]:.2f}", "level": level.name}
    if not (low if signs[best] > 0 else -high) > 0:
        return note("tracking_none", **about)
    first, second = np.triu_indices(len(taus), 1)
    groups = np.minimum(level.groups[first], level.groups[second])
    tests = test_differences(
        taus[first, 0] - taus[second, 0], *pooled([group_part(pair_variances(taus[:, 1:]), groups)]), groups.astype(int)
    )
    open_pairs = (holm(tests.p) >= ALPHA) & ((first == best) | (second == best))
    if close := [automatic[other].metric.name for other in (first + second - best)[open_pairs]]:
        return note("tracking_close", others=close, **about)
    return note("tracking_clear" if np.isfinite(tests.p).any() else "tracking_only", **about)
