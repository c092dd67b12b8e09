"""What types alone cannot say of stored results: that each name they use is one that they define."""

from collections.abc import Iterable, Iterator, Mapping

from harness.config.task import margin_of, requirement
from harness.core.errors import quote
from harness.results.records import RunResult, TaskResult

_Names = tuple[str, Iterable[str], Iterable[str]]  # a key, the names that it must hold, and those that it does


class DamageError(ValueError):
    pass


def check_consistency(result: RunResult) -> None:
    counted = {task for score in result.overall.values() for task in score.tasks}
    _check("tasks", counted, result.tasks)
    for model, score in result.overall.items():
        _check(f"overall.{model}.tasks", counted, score.tasks)
    if not result.tasks:
        raise DamageError("`tasks` is empty")
    for name, task in result.tasks.items():
        if not task.scores:
            raise DamageError(f"`tasks.{name}` has no models")
        for key, wanted, held in (*_board_names(task), *_analysis_names(task)):
            _check(f"tasks.{name}.{key}", wanted, held)
        try:
            list(map(requirement, task.gate.require.values()))
            margin_of(task.gate.margin)
        except ValueError:
            raise DamageError(f"`tasks.{name}.gate` is not valid") from None


def _check(key: str, wanted: Iterable[str], held: Iterable[str]) -> None:
    if lacking := set(wanted).difference(held):
        raise DamageError(f"`{key}` lacks {quote(min(lacking))}")


def _grid(
    key: str, table: Mapping[str, Iterable[str]], rows: Iterable[str], columns: Iterable[str]
) -> Iterator[_Names]:
    yield key, rows, table
    yield from ((f"{key}.{row}", columns, held) for row, held in table.items())


def _board_names(task: TaskResult) -> Iterator[_Names]:
    yield "metrics", [task.primary, *task.gate.require, *task.agreement], task.metrics
    yield "metrics", (metric for own in task.scores.values() for metric in own), task.metrics
    yield from _grid("scores", task.scores, task.counts, task.metrics)
    yield "counts", task.scores, task.counts
    yield "metrics (ranked)", (row.metric for row in task.comparisons), task.ranked_metrics
    yield "scores", (model for row in task.comparisons for model in (row.a, row.b)), task.scores
    for column, slices in task.slices.items():
        for value, part in slices.items():
            yield from _grid(f"slices.{column}.{value}.scores", part.scores, task.scores, task.metrics)


def _analysis_names(task: TaskResult) -> Iterator[_Names]:
    labels = task.label_analysis.labels if task.label_analysis else []
    if task.label_analysis:
        yield from _grid(
            "confusion", task.label_analysis.confusion, task.label_analysis.confusion and task.scores, labels
        )
        yield from _grid("classes", task.label_analysis.classes, task.scores, labels)
    if task.curve_analysis:
        drawn = {label for own in task.curve_analysis.curves.values() for label in own}
        yield "labels", drawn, labels
        yield from _grid("curves", task.curve_analysis.curves, (), drawn)
        yield "scores", (row.model for row in task.curve_analysis.thresholds), task.scores
    if task.scatter:
        count = len(task.scatter.reference)
        yield "scatter.outputs", task.scores, (m for m, own in task.scatter.outputs.items() if len(own) == count > 0)
    if task.cost_analysis:
        yield "metrics", [task.cost_analysis.cost_metric], task.metrics
        yield "scores", task.cost_analysis.frontier, task.scores
