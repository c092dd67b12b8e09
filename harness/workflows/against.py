"""One model of this run and one of an earlier run, as the results of a run that holds both."""

from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.across_runs import Side, can_pair, settings_of, side_by_side
from harness.analysis.board import ranked_scores
from harness.analysis.margins import Margins
from harness.analysis.pairs import compare_all
from harness.analysis.shared_items import has_content, shared_items
from harness.config.fields import tidy_name
from harness.core.arrays import Array, codes_of, number
from harness.core.errors import Problems, bad, listing, placed, quote, suggest
from harness.core.messages import Note, note, say
from harness.reports.compare import compare, what_got_worse
from harness.reports.gate import Gate
from harness.reports.history import about_run
from harness.reports.tables import Section
from harness.reports.voice import Voice
from harness.results.item_table import TaskItems
from harness.results.records import MetricInfo, Score, TaskResult
from harness.results.stored import Stored
from harness.stats.draws import DRAWS, effective_groups
from harness.task_types import task_type
from harness.workflows.remeasure import with_rows

_NO_SCORE = Score(None, None, None, 0, None, top=False)


@dataclass(frozen=True)
class Against:
    both: Stored
    model: str
    earlier: str  # the earlier model's name in `both`
    notices: list[Note]


def join_runs(now: Stored, model: str, earlier: Stored, other: str | None, suffix: str) -> Against:
    model, other = now.known_model(model), tidy_name(other or model)
    if other not in earlier.result.models:
        remedy = f"{suggest(other, earlier.result.models)} Its model can have another name than this run's."
        raise bad(f"the earlier run has no model {quote(other)}", remedy)
    names = model, f"{other}{suffix}"
    ours, theirs = (
        [name for name, task in run.result.tasks.items() if own in task.scores]
        for run, own in ((now, model), (earlier, other))
    )
    # A lone task may have been renamed, if its texts can show that it is the same.
    alone = len(now.result.tasks) == len(earlier.result.tasks) == 1 and all(map(has_content, now.measurements.values()))
    matched = dict(zip(ours, theirs, strict=True)) if alone else {name: name for name in ours if name in theirs}
    if not matched:
        raise bad(
            f"the two runs share no task: one has {listing(ours)}, and the other {listing(theirs)}",
            "Give a task one `name` in both.",
        )
    unmatched = [name for name in ours if name not in matched]
    notices = [note("earlier_run", run=about_run(earlier.result))]
    notices += [note("task_is_new", task=name) for name in unmatched if name not in earlier.result.tasks]
    tasks = {name: _alone(now, name, model, model) for name in unmatched if name in earlier.result.tasks}
    items: dict[str, TaskItems] = {}
    with Problems() as problems:
        for name, old in matched.items():
            with problems.gather(), placed(f"task {quote(name)}"):
                measured = with_rows(now, name, model, now.result.tasks[name])
                runs = measured, with_rows(earlier, old, other, measured.result.tasks[name])
                tasks[name], shown = _joined(runs, (name, old), (model, other), names, notices)
                items |= {name: shown} if shown else {}
    tasks |= {name: _alone(earlier, name, other, names[1]) for name in theirs if name not in matched.values()}
    result = replace(now.result, tasks=tasks, baseline=names[1], overall={}, overall_comparisons=[])
    return Against(Stored((result, lambda: items, dict)), *names, notices)


def _alone(run: Stored, name: str, model: str, called: str) -> TaskResult:
    task = run.result.tasks[name]
    return replace(task, scores={called: task.scores[model]}, comparisons=[], notices=[])


def _joined(
    runs: tuple[Stored, Stored],
    tasks: tuple[str, str],
    models: tuple[str, str],
    names: tuple[str, str],
    notices: list[Note],
) -> tuple[TaskResult, TaskItems | None]:
    whole = [
        Side(run.result.tasks[task], own := run.measurements[task], model, np.arange(len(own.ids)))
        for run, task, model in zip(runs, tasks, models, strict=True)
    ]
    now = whole[0].task
    scores = {names[0]: now.scores[models[0]], names[1]: dict.fromkeys(now.metrics, _NO_SCORE)}
    task = replace(now, scores=scores, comparisons=[], slices={}, notices=now.notices + whole[1].task.notices)
    sides = _on_shared_items(whole[0], whole[1], tasks[0], notices) if now.shared_items else whole
    texts = [run.items.get(name) for run, name in zip(runs, tasks, strict=True)]
    paired = _comparable(sides, texts)
    if unpaired := [name for name in now.ranked_metrics if name not in paired]:
        notices.append(note("not_across_runs", task=tasks[0], metric=unpaired))
    if not paired:
        return task, None
    estimates = side_by_side(sides, paired, task_type(now.type).own_metrics, runs[0].result.seed, DRAWS)
    pairs = {each.metric.name: compare_all(each, now.correction) for each in estimates}
    shown = _texts(sides, texts, names)
    outputs = [list(map(str, own)) for own in shown.outputs] if shown and shown.outputs else None
    draws, ranked = estimates[0].draws, ranked_scores(list(names), estimates, pairs)
    return replace(
        task,
        items=len(sides[0].items),
        groups=len(draws),
        effective_groups=number(effective_groups(np.bincount(draws.codes).astype(float))),
        metrics=_with_both_extremes(now, whole[1].task),
        scores={name: scores[name] | ranked[name] for name in names},
        comparisons=[row for name, each in pairs.items() for row in each.comparisons(name, list(names), outputs)],
    ), shown


def _on_shared_items(now: Side, earlier: Side, task: str, notices: list[Note]) -> list[Side]:
    shared = shared_items(now.measured, earlier.measured)
    notices.append(note("items_in_both", task=task, count=len(shared.now), **shared.counts))
    return [replace(now, items=shared.now), replace(earlier, items=shared.earlier)]


def _comparable(sides: list[Side], texts: list[TaskItems | None]) -> list[str]:
    now, earlier = (side.task for side in sides)
    if now.primary not in earlier.metrics:
        raise bad(f"the earlier run has no {quote(now.primary)}", "Run it again with today's task file.")
    names = [name for name in now.ranked_metrics if name in earlier.metrics]
    with Problems() as problems:
        for name in names:
            if (ours := settings_of(now.metrics[name])) != (theirs := settings_of(earlier.metrics[name])):
                was, is_now = (
                    listing(sorted(one - other)) or "none" for one, other in ((theirs, ours), (ours, theirs))
                )
                cause = f"{quote(name)} had other settings in the earlier run: {was}, where this has {is_now}"
                problems.add(cause, "Run it again with today's task file.")
    names = [name for name in names if all(can_pair(side.task, side.measured, name) for side in sides)]
    names = [name for name in names if _same_opponent(sides, texts, name)]
    return [name for name in names if set(sides[0].measured.metrics[name].state.get("needs", ())) <= set(names)]


def _same_opponent(sides: list[Side], texts: list[TaskItems | None], name: str) -> bool:
    """A win rate means the same only against the same outputs."""
    if (anchor := sides[0].measured.metrics[name].state["anchor"]) is None:
        return True
    said = [
        own and own.outputs and [own.outputs[own.models.index(anchor)][at] for at in _places(side, own).tolist()]
        for side, own in zip(sides, texts, strict=True)
    ]
    return said[0] == said[1]


def _places(side: Side, items: TaskItems) -> Array:
    return codes_of([side.measured.ids[item] for item in side.items.tolist()], items.ids)


def _texts(sides: list[Side], texts: list[TaskItems | None], names: tuple[str, str]) -> TaskItems | None:
    held = [
        (own, own.models.index(side.model), _places(side, own)) for side, own in zip(sides, texts, strict=True) if own
    ]
    if len(held) < 2:
        return None
    both = (held[0][2] >= 0) & (held[1][2] >= 0)  # an item that nobody rated has no row
    held = [(own, model, places[both]) for own, model, places in held]
    first, _, places = held[0]
    return TaskItems(
        [first.ids[at] for at in places],
        list(names),
        [first.groups[at] for at in places],
        [first.inputs[at] for at in places],
        [first.references[at] for at in places],
        [[own.shown_output(model, at) for at in places] for own, model, places in held] if first.outputs else None,
        {
            name: np.stack([own.scores[name][model, places] for own, model, places in held])
            for name in first.scores
            if name in held[1][0].scores
        },
    )


def _with_both_extremes(now: TaskResult, earlier: TaskResult) -> dict[str, MetricInfo]:
    def widened(about: MetricInfo, old: MetricInfo | None) -> MetricInfo:
        ends = [*(about.extremes or ()), *((old and old.extremes) or ())]
        return replace(about, extremes=(min(ends), max(ends))) if about.extremes else about

    return {name: widened(about, earlier.metrics.get(name)) for name, about in now.metrics.items()}


def gate_against(
    now: Stored, model: str, earlier: Stored, other: str | None, margin: Margins, language: str = "en"
) -> Gate:
    joined = join_runs(now, model, earlier, other, say("earlier", language))
    return Gate.across(joined.both, now, joined.model, joined.earlier, margin, joined.notices)


def compare_against(
    now: Stored, model: str, earlier: Stored, other: str | None, voice: Voice, examples: int = 3
) -> list[Section]:
    joined = join_runs(now, model, earlier, other, voice("earlier"))
    pair = joined.both, joined.model, joined.earlier
    return [*compare(*pair, voice, examples), what_got_worse(*pair, joined.notices, voice, max(examples, 20))]
