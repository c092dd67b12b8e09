"""The one board that a run's decision rests on: the overall board, or else a single task's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.results.records import Difference, OverallScore, RunResult, Score, TaskResult
from harness.stats import ALPHA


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

    def lead(self, model: str, other: str) -> Difference | None:
        """Its figures are positive where the model is the better."""
        for row in self.comparisons:
            if {row.a, row.b} == {model, other}:
                return row if (row.a == model) == (self.sign > 0) else row.turned()
        return None

    def beating(self, model: str) -> list[str]:
        """The models that are really better, the best first."""
        winners = {
            row.a if self.sign * row.difference > 0 else row.b
            for row in self.comparisons
            if model in (row.a, row.b) and row.p_adjusted < ALPHA
        }
        return [other for other in self.scores if other in winners - {model}]

    def at_stake(self, model: str, kind: str) -> float:
        """How much better its score could be, had the outputs of this kind of count been perfect."""
        total, stake = sum(task.weight for task in self.tasks.values()), 0.0
        for task in self.tasks.values():
            if share := min(1, task.counts.get(model, {}).get(kind, 0) / task.items):
                scale = task.metrics[task.primary].scale
                span = (
                    task.weight / total if len(self.tasks) > 1 else abs(scale[1] - scale[0]) if scale else float("inf")
                )
                stake += share * span
        return stake


def _best_first(scores: Mapping[str, Score | OverallScore], sign: int) -> dict[str, Score | OverallScore]:
    scored = ((model, own) for model, own in scores.items() if own.value is not None)
    return dict(sorted(scored, key=lambda each: -sign * (each[1].value or 0)))
