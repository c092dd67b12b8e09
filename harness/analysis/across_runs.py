"""Models of several runs, scored on the same draws as if one run held them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.estimates import Estimate, estimate_all
from harness.core.arrays import Array, codes_of
from harness.core.items import Items
from harness.core.ratings import Ratings
from harness.metrics.base import Metric
from harness.metrics.human import Rating
from harness.metrics.pooled import Pooled, packed
from harness.metrics.restoring import restore
from harness.results.measured import TaskMeasurements
from harness.results.records import MetricInfo, TaskResult
from harness.stats.draws import Draws

# What counts the data or names a package's release is no setting.
_NO_SETTINGS = ("labels", "nrefs", "samples", "missing", "version", "rouge-score", "bert-score", "transformers")


@dataclass(frozen=True)
class Side:
    """One model in one run, on some of its items."""

    task: TaskResult
    measured: TaskMeasurements
    model: str
    items: Array

    def by_sample(self, metric: Metric) -> Array:
        """[items, samples, k]"""
        stored = self.measured.metrics[metric.name]
        assert stored.rows is not None
        rows = stored.rows[self.measured.models.index(self.model), self.items]
        rows = rows[:, 1:].reshape(len(rows), most, -1) if (most := stored.state["samples"]) else rows[:, None]
        return metric.adopt_rows(rows, stored.state["own"]) if "own" in stored.state else rows


def settings_of(about: MetricInfo) -> set[str]:
    parts = [*about.signature.replace(")", "|").split("|"), "lower is better" * (about.sign < 0)]
    return {part for part in parts if part and part.partition(":")[0] not in _NO_SETTINGS}


def can_pair(task: TaskResult, measured: TaskMeasurements, metric: str) -> bool:
    """A trial's users are its own, and votes are between the models of one run."""
    stored = measured.metrics.get(metric)
    return (
        task.shared_items
        and stored is not None
        and bool(stored.state)
        and task.metrics[metric].kind not in ("votes", "wins")
    )


def side_by_side(
    sides: Sequence[Side], names: Sequence[str], own_versions: Mapping[str, str], seed: int, draws: int
) -> list[Estimate]:
    """The first side's groups and metrics stand for all."""
    first = sides[0]
    metrics = {
        name: restore(name, first.measured.metrics[name], first.task.metrics[name], own_versions) for name in names
    }
    scoring, rows, ratings = [], [], []
    for name, metric in metrics.items():
        if metric.run_needs.metrics:
            metric.link_metrics(metrics)
        rated = _merged_ratings(sides, name)
        own = _stacked([side.by_sample(metric) for side in sides])
        if isinstance(metric, Rating) and rated:  # z-scores depend on all that a rater gave
            count = len(first.items)
            blank = Items([""] * count, [""] * len(sides), [], [], [], ratings={name: rated})
            own = metric.measure(blank)[:, :, None]
        scoring.append(Pooled.of_stored(metric, own.shape[2]) if own.shape[2] > 1 else metric)
        rows.append(packed(own) if own.shape[2] > 1 else own[:, :, 0])
        ratings.append(rated)
    groups = [first.measured.groups[item] for item in first.items.tolist()]
    return estimate_all(scoring, rows, ratings, Draws(groups, seed, count=draws))


def _stacked(rows: list[Array]) -> Array:
    """Runs may differ in their most samples, and in their longest sets of marks."""
    _, samples, width = np.max([own.shape for own in rows], axis=0)
    stacked = np.full((len(rows), len(rows[0]), samples, width), np.nan)
    for whole, own in zip(stacked, rows, strict=True):
        whole[:, : own.shape[1]] = np.where(np.isnan(own[..., :1]), np.nan, -1)
        whole[:, : own.shape[1], : own.shape[2]] = own
    return stacked


def _merged_ratings(sides: Sequence[Side], name: str) -> Ratings | None:
    """A rater of one name is one person in every run."""
    parts = [own for side in sides if (own := side.measured.metrics[name].ratings) is not None]
    if not parts:
        return None
    names = sorted({rater for own in parts for rater in own.rater_names})
    columns, unnamed = [], len(names)
    for position, (side, given) in enumerate(zip(sides, parts, strict=True)):
        np.put(places := np.full(len(side.measured.ids), -1), side.items, np.arange(len(side.items)))
        own = given.only((given.models == side.measured.models.index(side.model)) & (places[given.items] >= 0))
        known = np.append(codes_of(own.rater_names, names), -1)[np.minimum(own.raters, len(own.rater_names))]
        raters = np.where(known < 0, unnamed + own.raters, known)
        unnamed += int(own.raters.max(initial=0)) + 1
        columns.append((places[own.items], np.full(len(raters), position), raters, own.values))
    items, models, raters, values = map(np.concatenate, zip(*columns, strict=True))
    return replace(parts[0], items=items, models=models, raters=raters, values=values, rater_names=names, samples=None)
