"""One task's leaderboard."""

from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.agreement import rater_agreement
from harness.analysis.cautions import cautions
from harness.analysis.estimates import Estimate, by_model, estimate_all
from harness.analysis.findings import task_findings
from harness.analysis.metric_info import describe_metrics
from harness.analysis.pairs import UNRANKED, Pairs, compare_all
from harness.analysis.tracking import track_raters
from harness.analysis.value import cost_metric, weigh_cost
from harness.core.arrays import Array, factorize, number
from harness.core.messages import Note
from harness.core.parallel import cores, in_threads
from harness.measuring.task import Task
from harness.metrics.human import Rating
from harness.results.records import GateTerms, Interval, Score, Slice, SliceScore, TaskResult
from harness.stats.draws import Draws, effective_groups

_MOST_SLICES_AT_ONCE = 4  # fewer are large, and each fills the cores alone


@dataclass(frozen=True)
class Board:
    """A task's result, with what the board across tasks needs of it."""

    task: Task
    result: TaskResult
    primary: Estimate
    pairs: Pairs | None  # of the primary metric


def build_board(task: Task, rows: list[Array], seed: int, draw_count: int, currency: str) -> Board:
    paired, config, models = task.paired, task.config, task.paired.items.models
    counts, remarks = _review(task, rows)
    draws = Draws(paired.groups, seed, paired.strata, draw_count)
    estimates = estimate_all(task.metrics, rows, [metric.judgments(paired.items) for metric in task.metrics], draws)
    pairs = {each.metric.name: compare_all(each, task.correction) for each in estimates if draw_count}
    outputs, described = paired.items.outputs if paired.has_outputs else None, describe_metrics(task, rows)
    primary = next(estimate for estimate in estimates if estimate.metric.name == task.primary)
    correlations, tracking = track_raters(estimates, seed)
    result = TaskResult(
        type=config.type,
        description=config.description,
        language=config.language,
        primary=task.primary,
        weight=task.weight,
        items=len(paired.items),
        skipped=paired.skipped,
        groups=len(draws),
        effective_groups=number(effective_groups(np.bincount(draws.codes).astype(float))),
        correction=task.correction,
        shared_items=paired.strata is None,
        metrics=described,
        scores=ranked_scores(models, estimates, pairs),
        counts=counts,
        reference_changes=paired.reference_changes,
        comparisons=[row for name, each in pairs.items() for row in each.comparisons(name, models, outputs)],
        slices={name: _slices(models, estimates, values) for name, values in paired.slices.items()},
        agreement={
            metric.name: rater_agreement(paired.items.ratings[metric.name], metric.level)
            for metric in task.metrics
            if isinstance(metric, Rating) and metric.level
        },
        correlations=correlations,
        gate=GateTerms(config.gate.margin, config.gate.require),
        findings=task_findings(task, estimates, pairs, described[task.primary]) + tracking,
        notices=[*paired.notices, *remarks, *cautions(task, estimates, pairs)],
        inputs=task.inputs,
        config=task.resolved_config,
    )
    if pairs and (cost := cost_metric(task)):
        value, recommendation = weigh_cost(result, cost, currency)
        result = replace(result, cost_analysis=value, findings=result.findings + recommendation)
    return Board(task, result, primary, pairs.get(task.primary))


def ranked_scores(models: list[str], estimates: list[Estimate], pairs: dict[str, Pairs]) -> dict[str, dict[str, Score]]:
    adjusted = {estimate.metric.name: estimate.adjusted for estimate in estimates}

    undirected = {each.metric.name for each in estimates if not each.metric.score_meaning.directed}

    def score(name: str, model: int, plain: SliceScore) -> Score:
        standing = pairs[name].standing(model) if name in pairs and name not in undirected else UNRANKED
        own = found[model] if (found := adjusted.get(name)) else Interval(None, None, None)
        return Score(plain.value, plain.low, plain.high, plain.n, *standing, own.value, own.low, own.high)

    return {
        model: {name: score(name, position, plain) for name, plain in own.items()}
        for position, (model, own) in enumerate(by_model(models, estimates).items())
    }


def _review(task: Task, rows: list[Array]) -> tuple[dict[str, dict[str, int]], list[Note]]:
    """The counts by model, and the notices, with what the metrics have to add."""
    counts = {model: dict(own) for model, own in task.paired.counts.items()}
    notices: list[Note] = []
    for metric, own in zip(task.metrics, rows, strict=True):
        review = metric.review(task.paired.items, own)
        notices += [each for each in review.notices if each not in notices]
        for name, values in review.counts.items():
            for found, value in zip(counts.values(), values, strict=True):
                found[name] = max(found.get(name, 0), int(value))
    return counts, notices


def _slices(models: list[str], estimates: list[Estimate], values: list[str]) -> dict[str, Slice]:
    """Each slice is resampled on its own, so that none of its draws is empty."""
    names, codes = factorize(values)

    def estimated(code: int) -> Slice:
        items = np.flatnonzero(codes == code)
        draws, rows = estimates[0].draws.of(items.tolist()), [each.rows[:, items] for each in estimates]
        ratings = [each.ratings and each.ratings.on_items(items) for each in estimates]
        own = estimate_all([each.metric for each in estimates], rows, ratings, draws)
        return Slice(len(items), len(draws), exploratory=True, scores=by_model(models, own))

    workers = min(cores(), _MOST_SLICES_AT_ONCE) if len(names) > _MOST_SLICES_AT_ONCE else 1
    return dict(zip(names, in_threads(estimated, range(len(names)), workers), strict=True))
