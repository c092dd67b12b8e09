"""The verdict, and its grounds."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from harness.analysis.decision.contest import Contest, Remark
from harness.analysis.decision.doubts import doubts_about
from harness.analysis.decision.gaps import held_back, what_is_lacking
from harness.analysis.decision.terms import losses, payback, unmet_requirements
from harness.core.display import digits_for, figure
from harness.core.messages import Note, note
from harness.results.records import RunResult, TaskResult

# The findings of a task that give the grounds for its own decision.
_GROUNDS = (
    "leader_",
    "single_model",
    "untested",
    "too_many_models",
    "same_scores",
    "smallest_gap",
    "items_",
    "margin_",
)
_MOST_RULED_OUT = 5


@dataclass(frozen=True)
class Decision:
    verdict: Note
    ship: str | None  # the model, where there is one to ship or keep
    reasons: list[Remark]
    doubts: list[Remark]  # what could overturn it


def remarks_on_task(name: str, task: TaskResult) -> list[Note]:
    """What must be read with its findings."""
    lacking = held_back(Contest.of_task(name, task))
    return [note("lead_rests_on_missing", models=lacking)] * bool(lacking) + [each.note for each in payback(name, task)]


def decide_run(run: RunResult) -> Decision:
    whole = Contest.of_run(run)
    failures = {model: own for model in whole.scores if (own := list(unmet_requirements(run, model, "fail")))}
    contest, lacking = whole.without(failures), list(what_is_lacking(whole))
    ruled_out = [each for model in _otherwise_in_question(run, whole, failures) for each in failures[model]]
    if not contest.scores:
        verdict = note("decide_unmet" if failures else "decide_nothing")
        return Decision(verdict, None, ruled_out, [*lacking, *doubts_about(run, contest, [])])
    leader, cheaper = next(iter(contest.scores)), _cheapest_good_enough(contest, run.baseline)
    in_question = [cheaper] if cheaper else [leader, *contest.tied_with(leader)]
    chosen, reasons = in_question[0], [*ruled_out, *_grounds(run, contest, leader, cheaper, as_found=not ruled_out)]
    paying = [
        each
        for name, task in run.tasks.items()
        for each in payback(name, task)
        if each.note.args["model"] in in_question
    ]
    lost, ship = list(losses(run, chosen)), None
    # A loss that the contest has weighed is part of a trade. One among users, or one that it could not see, is not.
    unweighed = [
        name
        for name, task in run.tasks.items()
        if any(each.task == name for each in lost) and (run.baseline not in whole.scores or not task.shared_items)
    ]
    if models := held_back(contest):
        verdict, reasons = note("decide_missing", models=models), [Remark(note("lead_so_far", best=leader))]
    elif len(whole.scores) == 1 or not contest.scores[leader].rank:
        verdict = note("decide_alone", model=leader) if len(whole.scores) == 1 else note("decide_untested")
    elif any(each.note.key == "leader_untestable" for each in reasons):
        verdict = note("decide_too_few")
    elif len(in_question) > 1:
        verdict = note("decide_close", models=in_question)
        reasons += map(Remark, _meanwhile(run.baseline, contest, in_question))
    elif unweighed:
        verdict = note("decide_worse", model=chosen, baseline=run.baseline, tasks=unweighed)
    elif any(each.note.key == "does_not_pay" for each in paying):
        verdict = note("decide_costly", model=chosen)
    else:
        verdict, ship = note("decide_keep" if chosen == run.baseline else "decide_ship", model=chosen), chosen
    reasons += [each for each in paying if each.note.key == "pays"]
    unpaid = [each for each in paying if each.note.key != "pays"]
    return Decision(verdict, ship, reasons, [*lacking, *lost, *unpaid, *doubts_about(run, contest, in_question)])


def _otherwise_in_question(run: RunResult, contest: Contest, failed: Collection[str]) -> list[str]:
    """Those of the failed models that a reader would ask about."""
    if not failed:
        return []
    ahead = list(takewhile(failed.__contains__, contest.scores))[:_MOST_RULED_OUT]
    asked = {*ahead, *contest.tied_with(next(iter(contest.scores))), run.baseline, _cheapest_good_enough(contest, None)}
    return [model for model in failed if model in asked]


def _cheapest_good_enough(contest: Contest, baseline: str | None) -> str | None:
    """The model that every task recommends for its cost, if the leader's and the baseline's are known too."""
    compared = [model for at, model in enumerate(contest.scores) if not at or model == baseline]
    recommended = set()
    for task in contest.tasks.values():
        costs = task.cost_analysis
        recommended.add(
            costs.recommended
            if costs and all(task.value(costs.cost_metric, each) is not None for each in compared)
            else None
        )
    return model if len(recommended) == 1 and (model := recommended.pop()) in contest.scores else None


def _grounds(run: RunResult, contest: Contest, leader: str, cheaper: str | None, *, as_found: bool) -> list[Remark]:
    """A single task's own findings will do, unless they are about a model that is ruled out."""
    alone, grounds = len(contest.tasks) == 1, []
    name, task = next(iter(contest.tasks.items()))
    if alone and as_found:
        for each in (each for each in task.findings if each.key.startswith(_GROUNDS)):
            grounds += [each, *[note("more_items_halve")] * (each.key == "smallest_gap")]
    else:
        grounds += _against_the_nearest_rival(contest, leader)
    advice = "recommend_" if cheaper else "recommend_undecided" if alone and as_found else ()
    remarks = [*map(Remark, grounds), *(Remark(each, name) for each in task.findings if each.key.startswith(advice))]
    other = run.baseline if run.baseline and run.baseline in contest.scores and run.baseline != cheaper else leader
    if cheaper and cheaper != leader and task.cost_analysis:
        costs = [task.value(task.cost_analysis.cost_metric, each) for each in (cheaper, other)]
        value, before = (f"{figure(each, digits_for(costs))} {run.currency}".strip() for each in costs)
        remarks.append(Remark(note("saving", model=cheaper, other=other, value=value, before=before), name))
    return remarks


def _against_the_nearest_rival(contest: Contest, leader: str) -> list[Note]:
    rivals = (close := contest.tied_with(leader)) or list(contest.scores)[1:]
    if not rivals or not (lead := contest.lead(leader, rivals[0])) or lead.low is None:
        return []
    digits = digits_for([contest.scores[leader].value])
    about = {part: figure(getattr(lead, part), digits) for part in ("difference", "low", "high")}
    about |= {"best": leader, "other": rivals[0]}
    count = len(contest.tasks)
    ahead = (
        note("overall_lead", count=count, **about) if count > 1 else note("task_lead", metric=contest.metric, **about)
    )
    return [ahead, note("more_items_settle" if close else "lead_is_real")]


def _meanwhile(baseline: str | None, contest: Contest, tied: list[str]) -> list[Note]:
    """What can be done while the tie stands."""
    advice = []
    if baseline and baseline in contest.scores:
        winners = [model for model in contest.beating(baseline) if model in tied]
        advice.append(
            note("any_beats_baseline", models=winners, baseline=baseline)
            if winners
            else note("baseline_stands", baseline=baseline)
        )
    cheapest = set()
    for task in contest.tasks.values():
        if task.cost_analysis:
            costs = {model: task.value(task.cost_analysis.cost_metric, model) for model in tied}
            known = {model: cost for model, cost in costs.items() if cost is not None}
            cheapest |= {model for model in tied if len(known) < len(tied) or known[model] == min(known.values())}
    return advice + ([note("cheapest_of_tied", model=cheapest.pop())] if len(cheapest) == 1 else [])
