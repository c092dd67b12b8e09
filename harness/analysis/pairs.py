"""Testing every pair of models, and ranking by the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np

from harness.analysis.estimates import Estimate
from harness.core.arrays import Array, number
from harness.results.records import Basis, Comparison, Difference
from harness.stats.draws import effective_groups
from harness.stats.intervals import Tests, test_differences
from harness.stats.ranking import Ranks, corrected, rank
from harness.stats.variances import group_part, pair_variances, pooled

Standing = tuple[tuple[int, int] | None, bool]  # the range of ranks, and whether it cannot be told from the best
UNRANKED: Standing = (None, False)
BASES = get_args(Basis)
PAIRED, SHARED, UNPAIRED = range(3)
_ROUNDING = 1e-13
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class Pairs:
    """Arrays hold the pairs in the order of np.triu_indices; a difference is first minus second."""

    tests: Tests
    merit: Array  # [models]; higher is better
    sign: int
    correction: str
    basis: Array
    items: Array
    groups: Array
    effective: Array
    differing: Array

    @cached_property
    def adjusted(self) -> Array:
        return corrected(self.tests.p, self.correction)

    @cached_property
    def ranks(self) -> Ranks:
        return rank(self.merit, self.sign * self.tests.difference, self.adjusted)

    def index(self, one: int, other: int) -> int:
        first, second = sorted((one, other))
        return first * (2 * len(self.merit) - first - 1) // 2 + second - first - 1

    def standing(self, model: int) -> Standing:
        if np.isnan(self.merit[model]):
            return UNRANKED
        return (int(self.ranks.first[model]), int(self.ranks.last[model])), bool(self.ranks.top[model])

    def comparisons(self, metric: str, models: list[str], outputs: list[list[str]] | None) -> list[Comparison]:
        first, second = np.triu_indices(len(models), 1)
        unchanged = np.zeros(len(first), bool)
        for pair in np.flatnonzero(self.differing == 0):
            unchanged[pair] = outputs is not None and outputs[first[pair]] == outputs[second[pair]]
        sizes = np.array(BASES, object)[self.basis], self.items, self.groups, self.effective.round(1), unchanged
        return [Comparison(metric, *row) for row in self._rows(models, *sizes)]

    def differences(self, metric: str, models: list[str]) -> list[Difference]:
        return [Difference(metric, *row) for row in self._rows(models)]

    def _rows(self, models: list[str], *more: Array) -> Iterator[tuple[Any, ...]]:
        """Of the pairs that could be tested, in the order of the records' fields."""
        tests, names = self.tests, np.array(models, object)[np.array(np.triu_indices(len(models), 1))]
        ends = (np.array(list(map(number, end.tolist())), object) for end in (tests.low, tests.high))
        columns = (*names, tests.difference, *ends, tests.p, self.adjusted, self.differing, *more)
        return zip(*(column[np.isfinite(tests.difference)].tolist() for column in columns), strict=True)


def compare_all(estimate: Estimate, correction: str) -> Pairs:
    first, second = np.triu_indices(len(estimate.values), 1)
    values, fit = estimate.ranked_values, estimate.fit
    basis, items, groups, effective, differing = (
        _evidence_of_votes(estimate) if estimate.metric.joint else _evidence(estimate)
    )
    difference = values[first] - values[second]
    if fit:
        variance, freedom = fit.spread(first, second)
        if fit.withheld and fit.apart is not None:
            variance[fit.apart[first, second]] = np.nan
        difference[np.abs(difference) <= fit.noise] = 0
    else:
        drawn = group_part(pair_variances(estimate.samples), effective)
        variance, freedom = pooled([drawn, *(term.part(first, second) for term in estimate.terms)])
        unbounded = np.array([score.low is None for score in estimate.intervals[0]])
        variance[unbounded[first] | unbounded[second]] = np.nan  # what has no interval has no test either
        difference[np.abs(difference) <= _ROUNDING * np.abs(values[first])] = 0
    tests = test_differences(difference, variance, freedom, differing)
    return Pairs(tests, estimate.sign * values, estimate.sign, correction, basis, items, groups, effective, differing)


def _of_the_lesser(values: Array) -> Array:
    """A pair rests on whichever of its models has less data."""
    first, second = np.triu_indices(len(values), 1)
    return np.minimum(values[first], values[second])


def _evidence(estimate: Estimate) -> tuple[Array, ...]:
    """For each pair: its basis, items, groups and effective groups, and the groups on which it differs."""
    first = np.triu_indices(len(estimate.values), 1)[0]
    sizes, measured, prints = estimate.group_sizes, estimate.measured, _fingerprints(estimate)
    items, groups, effective = map(_of_the_lesser, (measured.sum(1), estimate.support, estimate.groups))
    basis, differing, alike = np.full(len(first), UNPAIRED), groups.copy(), (sizes == sizes[0]).all()
    for a in range(len(sizes) - 1):
        own, same_items = np.flatnonzero(first == a), (measured[a] == measured[a + 1 :]).all(1)
        pairs, others = own[same_items], a + 1 + np.flatnonzero(same_items)
        either = sizes[a : a + 1] if alike else np.maximum(sizes[a], sizes[others])
        if not estimate.fit:
            groups[pairs], effective[pairs] = np.count_nonzero(either, axis=1), effective_groups(either)
        elif not same_items.all():
            shared = (measured[a] & measured[a + 1 :]).sum(1)
            basis[own[shared > 0]], items[own[shared > 0]] = SHARED, shared[shared > 0]
        basis[pairs], differing[pairs] = PAIRED, ((prints[a] != prints[others]) & (either > 0)).sum(1)
    return basis, items, groups, effective, differing


def _evidence_of_votes(estimate: Estimate) -> tuple[Array, ...]:
    """Every vote bears on every pair. Two models differ where either of them won or lost."""
    votes, count = estimate.ratings, len(estimate.values)
    assert votes is not None and votes.opponents is not None
    first, second = np.triu_indices(count, 1)
    decided = np.tile(votes.values != 0.5, 2)
    cells = np.tile(estimate.draws.codes[votes.items], 2) * count + np.append(votes.models, votes.opponents)
    own = np.bincount(np.unique(cells[decided]) % count, minlength=count)
    items, groups, effective = map(_of_the_lesser, (estimate.measured.sum(1), estimate.support, estimate.groups))
    return np.full(len(first), PAIRED), items, groups, effective, np.minimum(own[first] + own[second], groups)


def _fingerprints(estimate: Estimate) -> Array:
    """[models, groups]: equal for two models only where all their rows in the group are."""
    rows = estimate.metric.telling_rows(estimate.rows)
    prints = np.broadcast_to(np.arange(rows.shape[1], dtype=np.uint64), rows.shape[:2]).copy()
    for column in range(rows.shape[2]):
        prints ^= np.where(np.isnan(rows[..., column]), np.inf, rows[..., column] + 0.0).view(np.uint64)
        prints ^= prints >> np.uint64(32)
        prints *= _ODD
    return estimate.draws.per_group(prints ^ (prints >> np.uint64(29)))
