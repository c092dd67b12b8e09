"""Which model to ship. It is worked out from stored results, so an earlier release's get one too."""

from dataclasses import dataclass

from harness.analysis.contest import Contest
from harness.analysis.doubts import Remark, doubts_about, held_back, payback, unmet_requirements
from harness.core.display import digits_for, figure
from harness.core.messages import Note, note
from harness.results.records import RunResult

# The findings of a task that give the grounds for its own decision.
_GROUNDS = (
    "leader_", "single_model", "untested", "too_many_models", "same_scores", "smallest_gap", "items_", "margin_",
    "recommend_",
)  # fmt: skip


@dataclass(frozen=True)
class Decision:
    verdict: Note
    ship: str | None  # the model, where there is one to ship or keep
    reasons: list[Remark]
    doubts: list[Remark]  # what could overturn it


def decide_run(run: RunResult) -> Decision:
    contest = Contest.of_run(run)
    if not contest.scores:
        return Decision(note("decide_nothing"), None, [], doubts_about(run, contest, None))
    leader, *others = contest.scores
    task = next(iter(contest.tasks.values())) if len(contest.tasks) == 1 else None
    recommended = task and task.cost_analysis and task.cost_analysis.recommended
    close = [model for model in others if contest.scores[model].top]
    chosen, ship = recommended or leader, None
    in_question = [chosen] if recommended else [leader, *close]
    reasons = [Remark(each) for each in (task.findings if task else ()) if each.key.startswith(_GROUNDS)]
    reasons += [] if task else _overall_grounds(contest, leader, close)
    paying = [
        each for name, own in run.tasks.items() for each in payback(name, own) if each.note.args["model"] in in_question
    ]
    if lacking := held_back(contest, leader):
        verdict, reasons = note("decide_missing", models=lacking), [Remark(note("lead_so_far", best=leader))]
    elif not others or not contest.scores[leader].rank:
        verdict = note("decide_untested") if others else note("decide_alone", model=leader)
    elif any(each.note.key == "leader_untestable" for each in reasons):
        verdict = note("decide_too_few")
    elif close and not recommended:
        verdict = note("decide_close", models=in_question)
        reasons += [Remark(note("more_items_halve")) for each in reasons if each.note.key == "smallest_gap"]
        reasons += map(Remark, _meanwhile(run.baseline, contest, in_question))
    elif any(unmet_requirements(run, chosen, "fail")):
        verdict = note("decide_unmet", model=chosen)
    elif any(each.note.key == "does_not_pay" for each in paying):
        verdict = note("decide_costly", model=chosen)
    else:
        verdict, ship = note("decide_keep" if chosen == run.baseline else "decide_ship", model=chosen), chosen
    reasons += [each for each in paying if each.note.key == "pays"]
    doubts = [each for each in paying if each.note.key != "pays"] + doubts_about(run, contest, chosen)
    return Decision(verdict, ship, reasons, doubts)


def _overall_grounds(contest: Contest, leader: str, close: list[str]) -> list[Remark]:
    """Against its nearest rival."""
    rivals = close or list(contest.scores)[1:]
    if not rivals or not (lead := contest.lead(leader, rivals[0])) or lead.low is None or lead.high is None:
        return []
    digits = digits_for([contest.scores[leader].value])
    figures = {name: figure(getattr(lead, name), digits) for name in ("difference", "low", "high")}
    grounds = [note("overall_lead", best=leader, other=rivals[0], count=len(contest.tasks), **figures)]
    grounds.append(note("more_items_settle" if close else "lead_is_real"))
    return list(map(Remark, grounds))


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
