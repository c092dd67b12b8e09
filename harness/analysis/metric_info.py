"""What the results say of each metric, so that their readers need not know it."""

import math

import numpy as np

from harness.core.arrays import Array, number
from harness.measuring.task import Task
from harness.metrics.base import Metric, score_owners
from harness.metrics.human import Rating
from harness.metrics.pooled import unpooled
from harness.results.records import MetricInfo


def describe_metrics(task: Task, rows: list[Array]) -> dict[str, MetricInfo]:
    def described(name: str, metric: Metric, own: Array) -> MetricInfo:
        # Cleaning decides what text metrics read; and where answers are parsed, which items there are to score.
        parsed = "answer" in task.paired.items.numbers
        cleaned = (unpooled(metric).shard_characters or parsed) and not isinstance(metric, Rating)
        signature = "|".join(filter(None, [metric.signature, task.paired.text_signature if cleaned else ""]))
        scale, meaning = metric.scale, metric.score_meaning
        return MetricInfo(
            kind=metric.kind,
            signature=signature,
            higher_is_better=bool(metric.higher_is_better),
            ranked=name == metric.name,
            scale=scale and (float(scale[0]), float(scale[1])),
            limits=(number(metric.limits[0]), number(metric.limits[1])),
            extremes=_extremes(metric, own),
            unit=meaning.unit,
            item_score=meaning.item_score,
            sampled=meaning.sampled,
            directed=meaning.directed,
            break_even=meaning.break_even,
            quotes_faults=meaning.quotes_faults,
        )

    return {
        name: described(name, task.metrics[owner], rows[owner])
        for name, (owner, _) in score_owners(task.metrics).items()
    }


def _extremes(metric: Metric, rows: Array) -> tuple[float, float] | None:
    """Its limits. In place of one that it lacks: the furthest of its scale and of any model's score on any item."""
    low, high = map(float, metric.limits)
    if math.isfinite(low) and math.isfinite(high):
        return low, high
    if metric.joint:
        return None
    scores = metric.item_scores(rows)
    seen = np.append(np.empty(0) if scores is None else scores[..., 0], metric.scale or ())
    if not len(seen := seen[np.isfinite(seen)]):
        return None
    # Scores that are never negative may still fall to 0.
    return low if math.isfinite(low) else min(float(seen.min()), 0.0), high if math.isfinite(high) else float(
        seen.max()
    )
