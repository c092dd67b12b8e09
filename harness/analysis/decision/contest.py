"""The one board that a run's decision rests on: the overall board, or else a single task's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from harness.core.messages import Note
from harness.results.records import Difference, OverallScore, RunResult, Score, TaskResult
from harness.stats import ALPHA


class Remark(NamedTuple):
    note: Note
    task: str | None = None  # that it is about, where it does not say so itself


@dataclass(frozen=True)
class Contest:
    tasks: Mapping[str, TaskResult]  # that count
    metric: str
    scores: Mapping[str, Score | OverallScore]  # of the models that have one, the best first
    comparisons: Sequence[Difference]
    sign: int = 1

    @staticmethod
    def of_task(name: str, task: TaskResult, metric: str | None = None) -> "Contest":
        metric = metric or task.primary
        sign, rows = task.metrics[metric].sign, task.comparisons_on(metric)
        scores = _best_first({model: own[metric].ranked_by for model, own in task.scores.items()}, sign)
        return Contest({name: task}, metric, scores, rows, sign)

    @staticmethod
    def of_run(run: RunResult) -> "Contest":
        counted = {
            name: task for name, task in run.tasks.items() if any(name in own.tasks for own in run.overall.values())
        }
        if len(counted) > 1:
            return Contest(counted, "overall", _best_first(run.overall, 1), run.overall_comparisons)
        name = next(iter(counted), None) or max(run.tasks, key=lambda name: run.tasks[name].weight)
        return Contest.of_task(name, run.tasks[name])

    def without(self, models: Collection[str]) -> "Contest":
        return replace(self, scores={model: own for model, own in self.scores.items() if model not in models})

    def tied_with(self, leader: str) -> list[str]:
        rows = (row for row in self.comparisons if leader in (row.a, row.b) and row.p_adjusted < ALPHA)
        told_apart = {model for row in rows for model in (row.a, row.b)} | {leader}
        return [model for model in self.scores if model not in told_apart]

    def lead(self, model: str, other: str) -> Difference | None:
        """Its figures are positive where the model is the better."""
        row = self._pairs.get((model, other)) or self._pairs.get((other, model))
        return row if row is None or (row.a == model) == (self.sign > 0) else row.turned()

    @cached_property
    def _pairs(self) -> dict[tuple[str, str], Difference]:
        return {(row.a, row.b): row for row in self.comparisons}

    def beating(self, model: str) -> list[str]:
        """The models that are really better, the best first."""
        winners = {
            row.a if self.sign * row.difference > 0 else row.b
            for row in self.comparisons
            if model in (row.a, row.b) and row.p_adjusted < ALPHA
        }
        return [other for other in self.scores if other in winners and other != model]

    def at_stake(self, share_of: Callable[[TaskResult], float]) -> float:
        """How far a score could move, if this share of each task's items went from worst to best."""
        total, stake = sum(task.weight for task in self.tasks.values()), 0.0
        for task in self.tasks.values():
            if share := min(1, share_of(task)):
                ends = task.metrics[task.primary].scale or task.metrics[task.primary].extremes
                span = abs(ends[1] - ends[0]) if ends else float("inf")
                stake += share * (task.weight / total if len(self.tasks) > 1 else span)
        return stake


def _best_first(scores: Mapping[str, Score | OverallScore], sign: int) -> dict[str, Score | OverallScore]:
    scored = ((model, own) for model, own in scores.items() if own.value is not None)
    return dict(sorted(scored, key=lambda each: -sign * (each[1].value or 0)))
