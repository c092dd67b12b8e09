"""The board across tasks: each primary metric on its fixed 0–1 scale, averaged draw by draw."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from harness.analysis.board import Board
from harness.analysis.findings import correction_promise, lead
from harness.analysis.overlap import draws_across, linked_sets
from harness.analysis.pairs import PAIRED, UNRANKED, Pairs
from harness.core.arrays import Array, codes_of, divide, number
from harness.core.messages import Note, note
from harness.results.records import Difference, OverallScore
from harness.stats.draws import Draws
from harness.stats.fit import Term
from harness.stats.intervals import interval, t_quantile, test_differences
from harness.stats.variances import Part, group_part, pair_variances, pooled, variance


@dataclass
class Overall:
    scores: dict[str, OverallScore] = field(default_factory=dict)
    comparisons: list[Difference] = field(default_factory=list)
    findings: list[Note] = field(default_factory=list)
    notices: list[Note] = field(default_factory=list)


@dataclass
class _Share:
    """One task, over all models of the run. NaN for a model that it lacks."""

    name: str
    weight: float  # of a total of 1
    scaled: Array  # [models, 1 + draws]
    places: Array  # 1 for the best score; ties share the mean place
    groups: Array
    differing: Array  # [pairs]
    withheld: Array  # [pairs]
    terms: list[Term]  # weighted, and on the overall scale
    drawn: set[str]  # the names of its groups
    raters: set[str]

    @staticmethod
    def of(board: Board, weight: float, draws: Draws, models: list[str]) -> "_Share":
        primary, own = board.primary, codes_of(models, board.task.paired.items.models)
        assert primary.metric.scale is not None
        worst, best = primary.metric.scale
        first, second = np.triu_indices(len(models), 1)

        def widen(values: Array) -> Array:
            return np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])[own]

        def square(matrix: Array) -> Array:
            return np.pad(matrix, (0, 1))[own][:, own]

        def by_pair(values: Array) -> Array:
            matrix = np.zeros((len(merit), len(merit)))
            matrix[np.triu_indices(len(merit), 1)] = values
            return square(matrix)[first, second]

        merit, size = primary.sign * primary.ranked_values, (weight / (best - worst)) ** 2
        places = (merit > merit[:, None]).sum(1) + ((merit == merit[:, None]).sum(1) + 1) / 2
        return _Share(
            board.task.name,
            weight,
            widen(np.clip((primary.ranked_draws(draws).T - worst) / (best - worst), 0, 1)),
            widen(np.where(np.isnan(merit), np.nan, places)),
            widen(primary.groups),
            by_pair(board.pairs.differing if board.pairs else np.zeros(1)),
            by_pair(np.isnan(board.pairs.tests.error) if board.pairs else np.zeros(1)) > 0,
            [Term(size * square(term.covariance), size * square(term.doubt)) for term in primary.terms],
            set(draws.names),
            set(primary.ratings.rater_names if primary.ratings else ()),
        )


def build_overall(boards: list[Board], seed: int, correction: str, chosen: Collection[str] = ()) -> Overall:
    """Of all models on all tasks, or of the `chosen` ones on the tasks that they all have."""
    overall, counted = Overall(), [board for board in boards if board.task.weight > 0]
    if len(boards) > 1:
        unscaled = (board.task for board in counted if not board.primary.metric.scale)
        overall.notices = [note("off_overall", task=task.name, metric=task.primary) for task in unscaled]
    # Sorted, since the order of a sum decides its last digit.
    counted = sorted((board for board in counted if board.primary.metric.scale), key=lambda board: board.task.name)
    if chosen:
        every, counted = len(counted), [board for board in counted if board.result.scores.keys() >= set(chosen)]
        overall.notices.append(note("overall_on_shared", count=len(counted), total=every, models=list(chosen)))
    if not counted:
        return overall
    models, total = (
        sorted(set(chosen) or {model for board in counted for model in board.result.scores}),
        sum(board.task.weight for board in counted),
    )
    shares = [
        _Share.of(board, board.task.weight / total, draws, models)
        for board, draws in zip(counted, draws_across(counted, seed), strict=True)
    ]
    combined: Array = np.sum([share.scaled * share.weight for share in shares], axis=0)
    values, samples, each = combined[:, 0], combined[:, 1:], np.arange(len(models))
    unseen, freedom = pooled([(np.zeros(len(models)),) * 2, *_unseen_parts(shares, each, None)])
    groups = pooled(_drawn_parts(shares, variance, lambda own: own))[1] + 1
    low, high = interval(values, samples, groups, (0, 1), t_quantile(freedom) * np.sqrt(unseen))
    pairs = _compare(values, shares, correction) if samples.size else None
    for position, model in enumerate(models):
        own = {share.name: number(share.scaled[position, 0]) for share in shares}
        overall.scores[model] = OverallScore(
            number(values[position]),
            number(low[position]),
            number(high[position]),
            *(pairs.standing(position) if pairs else UNRANKED),
            mean_rank=number(sum(share.places[position] * share.weight for share in shares)),
            tasks=own,
            weakest=_weakest(shares, position),
            lacks=[name for name, value in own.items() if value is None],
        )
    if pairs and len(shares) > 1:
        overall.comparisons = pairs.differences("overall", models)
        if (ranked := np.count_nonzero(~np.isnan(values))) > 1:
            overall.findings += [lead(models, pairs, "overall"), *correction_promise(correction)]
        if ranked < len(models):
            overall.notices.append(note("unranked", models=[model for model in models if overall.scores[model].lacks]))
    return overall


def _drawn_parts(shares: list[_Share], spread: Callable[[Array], Array], pick: Callable[[Array], Array]) -> list[Part]:
    """A part for each set of tasks that share groups. A task with few groups counts by its share of it."""
    parts = []
    for linked in linked_sets([share.drawn for share in shares]):
        draws = [shares[task].scaled[:, 1:] * shares[task].weight for task in linked]
        alone = [spread(own) for own in draws]
        own = [group_part(each, pick(shares[task].groups)) for task, each in zip(linked, alone, strict=True)]
        together = divide(spread(np.sum(draws, axis=0)), np.sum(alone, axis=0), 0) if len(linked) > 1 else 1
        unbiased, doubt = np.sum(own, axis=0) * together
        parts.append((unbiased, doubt))
    return parts


def _unseen_parts(shares: list[_Share], first: Array, second: Array | None) -> list[Part]:
    """Where tasks have raters in common, their errors may all point the same way."""
    parts = []
    for linked in linked_sets([share.raters for share in shares]):
        tasks = [
            np.sum([term.part(first, second) for term in terms], axis=0)
            for task in linked
            if (terms := shares[task].terms)
        ]
        if tasks:
            variances, doubts = np.moveaxis(np.array(tasks), 1, 0)
            total = np.sqrt(variances).sum(0) ** 2
            parts.append((total, doubts.sum(0) * divide(total, variances.sum(0), 1)))
    return parts


def _compare(values: Array, shares: list[_Share], correction: str) -> Pairs:
    first, second = np.triu_indices(len(values), 1)
    drawn = _drawn_parts(shares, pair_variances, lambda groups: np.minimum(groups[first], groups[second]))
    spread, freedom = pooled([*drawn, *_unseen_parts(shares, first, second)])
    spread[np.any([share.withheld for share in shares], axis=0)] = np.nan
    sets = linked_sets([share.drawn for share in shares])
    differing = np.sum([np.max([shares[task].differing for task in linked], axis=0) for linked in sets], axis=0).astype(
        int
    )
    tests, nothing = (
        test_differences(values[first] - values[second], spread, freedom, differing),
        np.zeros(len(first), int),
    )
    return Pairs(tests, values, 1, correction, nothing + PAIRED, nothing, nothing, freedom + 1, differing)


def _weakest(shares: list[_Share], model: int) -> str | None:
    """Where it is furthest behind the task's best. The lowest score would name the hardest task for everyone."""
    own = [
        (share.scaled[model, 0] - np.nanmax(share.scaled[:, 0]), share.scaled[model, 0], share.name)
        for share in shares
        if not np.isnan(share.scaled[model, 0])
    ]
    return min(own)[2] if own else None
