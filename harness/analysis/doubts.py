"""What could overturn a decision."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.analysis.contest import Contest
from harness.analysis.gate import check_requirement
from harness.analysis.margins import Verdict
from harness.core.display import digits_for, figure, span
from harness.core.messages import Note, note
from harness.results.records import RunResult, TaskResult

# Outputs that lower a score, perhaps through no fault of the model's.
_MISHAPS = ("cut_off", "empty", "unparsed", "not_extracted", "unjudged", "preamble", "leftover_marks")
_EXPENSES = ("money", "seconds")
# The findings and notices of a task that bear on its leader.
_WEIGHTY = (
    "raters_disagree", "correction_", "missing_skipped", "shifted",
    "too_little_data", "few_groups", "imbalanced_accuracy", "short_for_bleu", "other_inputs",
)  # fmt: skip
_WEIGHTY_FOR_THE_PRIMARY = (
    "fixed_panel",
    "raters_apart",
    "raters_unknown",
    "side_unseen",
    "compared_unpaired",
    "compared_on_all",
)


class Remark(NamedTuple):
    note: Note
    task: str | None = None  # that it is about, where it does not say so itself


def held_back(contest: Contest, leader: str) -> list[str]:
    """The rivals whose missing outputs, scored as empty, could make up all of their distance to the leader."""
    best = contest.scores[leader].value or 0
    return [
        model
        for model, own in contest.scores.items()
        if model != leader
        and _scored_as_empty(contest, model)
        and contest.at_stake(model, "missing") >= abs(best - (own.value or 0))
    ]


def _scored_as_empty(contest: Contest, model: str) -> dict[str, int]:
    lacking = {
        name: task.counts.get(model, {}).get("missing", 0) for name, task in contest.tasks.items() if not task.skipped
    }
    return {name: count for name, count in lacking.items() if count}


def remarks_on_task(name: str, task: TaskResult) -> list[Note]:
    """What must be read with its findings."""
    contest = Contest.of_task(name, task)
    lacking = held_back(contest, next(iter(contest.scores))) if contest.scores else []
    return [note("lead_rests_on_missing", models=lacking)] * bool(lacking) + [each.note for each in payback(name, task)]


def payback(name: str, task: TaskResult) -> Iterator[Remark]:
    for metric in task.ranked_metrics:
        for model, scores in task.scores.items():
            own, even = scores[metric], task.metrics[metric].break_even
            if even is not None and own.value is not None:
                shown = own.low is not None and own.high is not None and (own.low > even or own.high < even)
                key = "may_pay" if not shown else "pays" if own.value > even else "does_not_pay"
                value = f"{figure(own.value, 2)} {span(own.low, own.high, 2)}"
                yield Remark(note(key, model=model, metric=metric, value=value), name)


def unmet_requirements(run: RunResult, model: str, verdict: Verdict) -> Iterator[Remark]:
    for name, task in run.tasks.items():
        for metric, rule in task.gate.require.items() if model in task.scores else ():
            if check_requirement(name, task, model, run.baseline or model, metric, rule).verdict == verdict:
                value = figure(found := task.scores[model][metric].value, digits_for([found]))
                yield Remark(note(f"requirement_{verdict}", model=model, metric=metric, rule=rule, value=value), name)


def doubts_about(run: RunResult, contest: Contest, chosen: str | None) -> list[Remark]:
    """The gravest first."""
    doubts = [
        Remark(note("lacks_outputs", model=model, count=count, items=contest.tasks[name].items), name)
        for model in contest.scores
        for name, count in _scored_as_empty(contest, model).items()
    ]
    if chosen:
        doubts += [*unmet_requirements(run, chosen, "fail"), *unmet_requirements(run, chosen, "inconclusive")]
        doubts += map(Remark, _weak_spots(run, contest, chosen))
        doubts += [*_mishaps(contest, chosen), *_expenses(run, contest, chosen)]
    if left_out := [name for name in run.tasks if name not in contest.tasks]:
        doubts.append(Remark(note("counts_partly", count=len(contest.tasks), total=len(run.tasks), tasks=left_out)))
    if absent := [model for model in run.models if model not in contest.scores]:
        doubts.append(Remark(note("not_in_contest", models=absent)))
    doubts += [
        Remark(each) for each in run.findings if each.key == "no_business_gain" and each.args.get("model") == chosen
    ]
    said = {each.note.text for each in doubts}
    for name, task in contest.tasks.items():
        for each in (*task.findings, *task.notices):
            metrics = each.args.get("metric")
            primary = task.primary in (metrics if isinstance(metrics, list) else [metrics])
            if each.key.startswith(_WEIGHTY + _WEIGHTY_FOR_THE_PRIMARY * primary) and each.text not in said:
                doubts.append(Remark(each, name))
                said.add(each.text)
    return doubts


def _weak_spots(run: RunResult, contest: Contest, model: str) -> Iterator[Note]:
    last: dict[str, str] = {}  # by task, the best of those that beat it
    beaten: dict[str, str] = {}
    trivial: dict[str, str] = {}
    elsewhere: dict[tuple[str, str], str] = {}  # by task and metric
    for name, task in run.tasks.items():
        own = Contest.of_task(name, task)
        if model not in own.scores:
            continue
        if (winners := own.beating(model)) and contest.tasks.keys() != {name}:
            (last if list(own.scores)[-1] == model else beaten)[name] = winners[0]
        worst = own.scores[model].low if own.sign > 0 else own.scores[model].high
        if task.trivial and None not in (floor := task.trivial.scores.get(task.primary), worst):
            trivial |= {name: ""} if own.sign * ((worst or 0) - (floor or 0)) <= 0 else {}
        for metric in task.ranked_metrics[1:] if not winners else ():
            about = task.metrics[metric]
            if (
                about.directed
                and about.unit not in _EXPENSES
                and (better := Contest.of_task(name, task, metric).beating(model))
            ):
                elsewhere[name, metric] = better[0]
    for key, tasks in (("last_at", last), ("beaten_at", beaten), ("no_better_than_trivial", trivial)):
        if tasks:
            yield note(key, model=model, tasks=list(tasks), models=list(tasks.values()))
    if elsewhere:
        names, metrics = (list(dict.fromkeys(each)) for each in zip(*elsewhere, strict=True))
        yield note("beaten_on", model=model, models=list(elsewhere.values()), metric=metrics, tasks=names)


def _mishaps(contest: Contest, chosen: str) -> Iterator[Remark]:
    """Where they could be all that keeps a rival from drawing level."""
    for kind in _MISHAPS:
        rivals = [
            f"{model} ({sum(task.counts.get(model, {}).get(kind, 0) for task in contest.tasks.values()):,})"
            for model in contest.scores
            if model != chosen
            and (stake := contest.at_stake(model, kind))
            and (lead := contest.lead(chosen, model))
            and stake >= (lead.low if lead.low and lead.low > 0 else lead.difference)
        ]
        if rivals:
            yield Remark(note("mishaps_matter", mishap=kind, models=rivals))


def _expenses(run: RunResult, contest: Contest, model: str) -> Iterator[Remark]:
    """Its largest real rise in cost, and in waiting, over what is in use or else over the runner-up."""
    other = (
        run.baseline
        if run.baseline in contest.scores
        else next((each for each in contest.scores if each != model), None)
    )
    rises: dict[str, list[tuple[float, str, str, float, float]]] = {unit: [] for unit in _EXPENSES}
    for name, task in contest.tasks.items():
        for metric in task.ranked_metrics[1:]:
            unit, sign = task.metrics[metric].unit, task.metrics[metric].sign
            if unit in rises and sign < 0 and other and other in Contest.of_task(name, task, metric).beating(model):
                own, theirs = (task.value(metric, each) or 0 for each in (model, other))
                rises[unit].append((own - theirs, name, metric, own, theirs))
    for unit, found in rises.items():
        if found:
            _, name, metric, own, theirs = max(found)
            suffix = f" {run.currency}".rstrip() if unit == "money" else ""
            value, before = (figure(each, max(0, digits_for([own]) - 1)) + suffix for each in (own, theirs))
            yield Remark(
                note(f"more_{unit}", model=model, other=other, metric=metric, value=value, before=before), name
            )
