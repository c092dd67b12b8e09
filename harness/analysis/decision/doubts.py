"""What could overturn a decision."""

from collections.abc import Iterator
from contextlib import suppress

from harness.analysis.decision.contest import Contest, Remark
from harness.analysis.decision.gaps import mishaps
from harness.analysis.decision.terms import unmet_requirements
from harness.core.display import digits_for, figure
from harness.core.messages import Note, note
from harness.results.records import RunResult

_EXPENSES = ("money", "seconds")
_MOST_TIED = 3  # whose weak spots are told
# The findings and notices of a task that bear on its leader; and those that do if they are about its primary metric.
_WEIGHTY = (
    "raters_disagree", "correction_", "shifted", "too_little_data", "few_groups", "imbalanced_accuracy",
    "short_for_bleu", "other_inputs",
)  # fmt: skip
_OF_THE_PRIMARY = (
    "fixed_panel",
    "raters_apart",
    "raters_unknown",
    "side_unseen",
    "compared_unpaired",
    "compared_on_all",
)


def doubts_about(run: RunResult, contest: Contest, in_question: list[str]) -> Iterator[Remark]:
    """The gravest first."""
    if in_question:
        yield from _about_the_choice(run, contest, in_question)
    yield from _what_does_not_count(run, contest)
    said = set()
    for name, task in contest.tasks.items():
        for each in (*task.findings, *task.notices):
            metrics = each.args.get("metric")
            primary = task.primary in (metrics if isinstance(metrics, list) else [metrics])
            ranked = each.args.get("model") in (None, *contest.scores)
            if each.key.startswith(_WEIGHTY + _OF_THE_PRIMARY * primary) and ranked and each.text not in said:
                said.add(each.text)
                yield Remark(each, name)


def _about_the_choice(run: RunResult, contest: Contest, in_question: list[str]) -> Iterator[Remark]:
    chosen = in_question[0]
    yield from unmet_requirements(run, chosen, "inconclusive")
    for model in in_question[:_MOST_TIED]:
        yield from map(Remark, _weak_spots(run, contest, model))
    # It is held against what is in use, or else against the runner-up.
    others = (each for each in (run.baseline, *contest.scores) if each in contest.scores and each != chosen)
    if other := next(others, None):
        yield from (*_weak_slices(contest, chosen, other), *_expenses(run, contest, chosen, other))
    yield from mishaps(contest, chosen)
    for each in run.findings:
        if each.key == "no_business_gain" and each.args.get("model") == chosen:
            yield Remark(each)


def _what_does_not_count(run: RunResult, contest: Contest) -> Iterator[Remark]:
    if left_out := [name for name in run.tasks if name not in contest.tasks]:
        yield Remark(note("counts_partly", count=len(contest.tasks), total=len(run.tasks), tasks=left_out))
    scored = Contest.of_run(run).scores
    absent = [model for model in run.models if model not in scored]
    if run.baseline in absent:
        absent.remove(run.baseline)
        yield Remark(note("baseline_not_in_contest", baseline=run.baseline))
    if absent:
        yield Remark(note("not_in_contest", models=absent))


def _weak_slices(contest: Contest, model: str, other: str) -> Iterator[Remark]:
    """Slices are not tested, so only those count whose intervals lie wholly apart."""
    for name, task in contest.tasks.items():
        weak, sign = [], task.metrics[task.primary].sign
        for column, slices in task.slices.items():
            for value, part in slices.items():
                own, theirs = (part.scores[each][task.primary] for each in (model, other))
                low, high = (theirs.low, own.high) if sign > 0 else (own.low, theirs.high)
                if low is not None and high is not None and low > high:
                    weak.append(f"{column} = {value}")
        if weak:
            yield Remark(note("weak_slices", model=model, other=other, slices=weak), name)


def _weak_spots(run: RunResult, contest: Contest, model: str) -> Iterator[Note]:
    last: dict[str, str] = {}  # by task, the best of those that beat it
    beaten: dict[str, str] = {}
    trivial: dict[str, str] = {}
    elsewhere: dict[tuple[str, str], str] = {}  # by task and metric
    for name, task in run.tasks.items():
        own = Contest.of_task(name, task)
        if model not in own.scores:
            continue
        if (winners := own.beating(model)) and contest.tasks.keys() != {name} and task.shared_items:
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


def _expenses(run: RunResult, contest: Contest, model: str, other: str) -> Iterator[Remark]:
    """Its largest real rise in cost, and in waiting; and what it costs to develop, if no trial weighs that."""
    rises: dict[str, list[tuple[float, str, str, float, float]]] = {unit: [] for unit in _EXPENSES}
    for name, task in contest.tasks.items():
        for metric in task.ranked_metrics[1:]:
            unit, sign = task.metrics[metric].unit, task.metrics[metric].sign
            if unit in rises and sign < 0 and other in Contest.of_task(name, task, metric).beating(model):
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
    weighed = any(about.break_even is not None for task in run.tasks.values() for about in task.metrics.values())
    with suppress(LookupError, TypeError, ValueError):  # the stored config is free in its form
        if (cost := run.config["models"][model]["development_cost"]) and model != run.baseline and not weighed:
            yield Remark(note("development_unweighed", model=model, cost=f"{cost:,.0f} {run.currency}".strip()))
