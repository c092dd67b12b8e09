"""Leaderboards, slices and pairs as tables."""

from collections.abc import Iterable, Mapping

from harness.core.display import digits_for, figure
from harness.core.ratings import JUDGED
from harness.reports.tables import Cell, ModelCell, Number, PValue, Rank, ReportTable, ScoreCell
from harness.reports.voice import Voice
from harness.results.records import Comparison, Interval, MetricInfo, OverallScore, Score, SliceScore, TaskResult
from harness.results.stored import Stored
from harness.stats import ALPHA


def best_first(values: dict[str, float | None], sign: int = 1) -> list[str]:
    return sorted(values, key=lambda model: (values[model] is None, -sign * (values[model] or 0)))


def model_order(task: TaskResult, first: str | None = None) -> list[str]:
    """By this metric, or else the primary one; ties and models without a score go by the next one."""
    order = list(task.scores)
    for metric in reversed(led_by(task, first)[:2]):
        order = best_first({model: task.value(metric, model) for model in order}, task.metrics[metric].sign)
    return order


def led_by(task: TaskResult, first: str | None) -> list[str]:
    return list(dict.fromkeys([first or task.primary, *task.ranked_metrics]))


def digits_of(task: TaskResult, metric: str) -> int:
    return digits_for(own[metric].value for own in task.scores.values())


def score_of(entry: Interval, digits: int, items: int = 0, *, marked: bool = False) -> ScoreCell:
    coverage = entry.n if isinstance(entry, SliceScore) and 0 < entry.n < items else None
    top = marked and isinstance(entry, Score | OverallScore) and entry.top
    return ScoreCell(entry.value, entry.low, entry.high, digits, top, coverage)


def difference_of(row: Comparison, digits: int) -> ScoreCell:
    return ScoreCell(row.difference, row.low, row.high, digits, signed=True)


def model_cell(model: str, results: Stored, say: Voice) -> ModelCell:
    return ModelCell(model, say("baseline") if model == results.result.baseline else "")


def about_task(type: str, metrics: Iterable[str], items: int, groups: int, say: Voice) -> str:
    if all(name.startswith(JUDGED) for name in metrics):
        type = "judged"
    return say(
        "about_task" if groups == items else "about_grouped_task", type=say.type(type), items=items, groups=groups
    )


def metric_heading(results: Stored, task: TaskResult, metric: str, say: Voice) -> str:
    if (unit := task.metrics[metric].unit) == "seconds":
        return say("in_seconds", metric=say.metric(metric))
    currency = results.result.currency if unit == "money" else ""
    return f"{say.metric(metric)} ({currency})" if currency else say.metric(metric)


def is_adjusted(task: TaskResult, metric: str) -> bool:
    """Whether the estimates that rank the models read otherwise than their plain scores."""
    digits, scores = digits_of(task, metric), [own[metric] for own in task.scores.values()]
    return any(figure(score.ranked_by.value, digits) != figure(score.value, digits) for score in scores)


def tested_models(task: TaskResult, metric: str) -> set[str]:
    """Only these can be starred: where no test was possible, "no difference shown" would read as a tie."""
    tested = (row for row in task.comparisons_on(metric) if row.low is not None)
    return {model for row in tested for model in (row.a, row.b)}


def task_board(
    results: Stored, task: TaskResult, say: Voice, first: str | None = None, most: int | None = None
) -> ReportTable:
    """Ranked by the `first` metric, with at `most` so many in all."""
    models, metrics = model_order(task, first), led_by(task, first)[:most]
    columns: list[tuple[str, str, list[Cell]]] = []  # the metric, its heading and its cells
    for metric in metrics:
        tested = tested_models(task, metric)
        digits, heading = digits_of(task, metric), metric_heading(results, task, metric, say)
        scores = [task.scores[model][metric] for model in models]
        # In a trial each model has its own users, whose number is said once.
        totals = [
            task.items * (task.shared_items or metric == task.primary or score.n != task.scores[model][task.primary].n)
            for model, score in zip(models, scores, strict=True)
        ]
        adjusted = is_adjusted(task, metric)
        ranked: list[Cell] = [
            score_of(score.ranked_by if adjusted else score, digits, total, marked=model in tested)
            for model, score, total in zip(models, scores, totals, strict=True)
        ]
        columns.append((metric, say("adjusted", metric=heading) if adjusted else heading, ranked))
        if adjusted:
            columns.append((metric, say("plain", metric=heading), [score_of(score, digits) for score in scores]))
    rows: list[list[Cell]] = [
        [Rank(task.scores[model][metrics[0]].rank), model_cell(model, results, say), *cells]
        for model, cells in zip(models, zip(*(cells for *_, cells in columns), strict=True), strict=True)
    ]
    footer: list[list[Cell]] = []
    if trivial := task.trivial:
        floor = [
            ScoreCell(trivial.scores[metric], digits=digits_of(task, metric)) if metric in trivial.scores else ""
            for metric, *_ in columns
        ]
        footer.append(["", say("trivial", answer=trivial.answer), *floor])
    lower = frozenset(column for column, (metric, *_) in enumerate(columns, 2) if task.metrics[metric].sign < 0)
    caption = say("board_key") + (say("lower_is_better") if lower else "")
    caption += f" {say('adjusted_key')}" if len(columns) > len(metrics) else ""
    return ReportTable(
        "",
        [
            say("rank_by", metric=say.metric(first)) if first else say("rank"),
            say("model"),
            *(heading for _, heading, _ in columns),
        ],
        rows,
        caption,
        2,
        lower,
        footer,
    )


def overall_board(results: Stored, say: Voice) -> ReportTable | None:
    """None unless it joins two tasks or more."""
    overall = results.result.overall
    tasks = [name for name in results.result.tasks if any(name in entry.tasks for entry in overall.values())]
    if len(tasks) < 2:
        return None
    rows: list[list[Cell]] = [
        [
            Rank(entry.rank),
            model_cell(model, results, say),
            score_of(entry, 3, marked=len(overall) > 1),
            Number(entry.mean_rank, 1),
            say("lacks", tasks=entry.lacks) if entry.lacks else entry.weakest or "",
            *(Number(entry.tasks[task], 3) for task in tasks),
        ]
        for model in best_first({model: entry.value for model, entry in overall.items()})
        for entry in [overall[model]]
    ]
    weights = {task: results.result.tasks[task].weight for task in tasks}
    names = [task if len(set(weights.values())) == 1 else f"{task} ×{weights[task]:g}" for task in tasks]
    columns = [*map(say, ("rank", "model", "score", "mean_rank", "weakest")), *names]
    return ReportTable("", columns, rows, say("overall_key"), 2, frozenset([3]))


def largest(sizes: dict[str, int], most: int | None) -> list[str]:
    """In the order in which they stand."""
    kept = set(sorted(sizes, key=lambda name: -sizes[name])[:most])
    return [name for name in sizes if name in kept]


def with_remainder(caption: str, shown: int, total: int, say: Voice) -> str:
    return caption if shown >= total else f"{caption} {say('showing_some', shown=shown, total=total)}".strip()


def slice_tables(
    task: TaskResult, say: Voice, most: int | None = None, metric: str | None = None
) -> Iterable[ReportTable]:
    metric = metric or task.primary
    digits, order = digits_of(task, metric), model_order(task, metric)
    unscored = [model for model in order if task.scores[model][metric].value is None]
    for column, slices in task.slices.items():
        names = largest({name: part.items for name, part in slices.items()}, most)
        rows: list[list[Cell]] = [
            [model, *(score_of(slices[name].scores[model][metric], digits, slices[name].items) for name in names)]
            for model in order
            if model not in unscored
        ]
        columns = [say("model"), *(f"{name or say('blank')} ({slices[name].items:,})" for name in names)]
        shown = say("plain", metric=say.metric(metric)) if is_adjusted(task, metric) else say.metric(metric)
        caption = say.joined(
            [say("slices_key", metric=shown), say("slices_unscored", models=unscored) if unscored else ""]
        )
        lower = frozenset(range(1, len(columns)) if task.metrics[metric].sign < 0 else ())
        yield ReportTable(
            say("slices", column=column), columns, rows, with_remainder(caption, len(names), len(slices), say), 1, lower
        )


def verdict_of(row: Comparison, about: MetricInfo, p: float, say: Voice) -> str:
    if row.low is None and row.differing:
        return say("no_verdict")
    if p < ALPHA:
        verdict = say(
            "better" if about.directed else "higher", model=row.a if about.sign * row.difference > 0 else row.b
        )
    else:
        verdict = say("identical" if row.differing == 0 else "not_shown")
    return verdict if row.basis == "paired" else say(f"on_{row.basis}", verdict=verdict)


def pairs_table(task: TaskResult, comparisons: list[Comparison], say: Voice) -> ReportTable:
    digits = {metric: digits_of(task, metric) for metric in task.ranked_metrics}
    names = {metric: say.metric(metric) for metric in task.ranked_metrics}
    rows: list[list[Cell]] = [
        [
            names[row.metric], row.a, row.b,
            difference_of(row, digits[row.metric]),
            PValue(row.p), PValue(row.p_adjusted),
            verdict_of(row, task.metrics[row.metric], row.p_adjusted, say),
        ]
        for row in comparisons
    ]  # fmt: skip
    columns = list(map(say, ("metric", "model", "other_model", "difference", "p", "p_adjusted", "verdict")))
    return ReportTable(say("comparisons"), columns, rows, keys=3)


def all_scores(results: Stored, say: Voice) -> ReportTable:
    """Every score in long form, for pivot tables and data frames."""
    rows: list[list[Cell]] = []

    def add(place: list[str], entry: SliceScore | OverallScore) -> None:
        rank, top = (entry.rank, entry.top) if isinstance(entry, Score | OverallScore) else (None, False)
        items = entry.n if isinstance(entry, SliceScore) else None
        rows.append(
            [*place, score_of(entry, 4), Rank(rank), say("yes" if top else "no") if rank else "", Number(items)]
        )

    if overall_board(results, say):
        for model, entry in results.result.overall.items():
            add(["", "", "", model, "overall"], entry)
    for name, task in results.result.tasks.items():
        parts: list[tuple[str, str, Mapping[str, Mapping[str, SliceScore]]]] = [("", "", task.scores)]
        parts += [
            (column, value or say("blank"), part.scores)
            for column, slices in task.slices.items()
            for value, part in slices.items()
        ]
        adjusted = [metric for metric in task.ranked_metrics if is_adjusted(task, metric)]
        for column, value, scores in parts:
            for model in model_order(task):
                for metric, score in scores[model].items():
                    add([name, column, value, model, say.metric(metric)], score)
                    if isinstance(score, Score) and metric in adjusted:
                        add([name, column, value, model, say("adjusted", metric=say.metric(metric))], score.ranked_by)
    return ReportTable(
        "",
        list(map(say, ("task", "slice_column", "slice", "model", "metric", "score", "rank", "top", "items"))),
        rows,
        keys=5,
    )
