"""Outputs and scores that are not there, or are spoilt, and whether they could turn a decision."""

from collections.abc import Iterator
from functools import partial

from harness.analysis.decision.contest import Contest, Remark
from harness.core.messages import note
from harness.results.records import TaskResult

# Outputs that lower a score, perhaps through no fault of the model's.
_MISHAPS = ("cut_off", "empty", "unparsed", "not_extracted", "preamble", "leftover_marks")
_STRAY = 0.05  # of the items: so few without a score are told of, and hold nothing back


def _share(kind: str, model: str, task: TaskResult) -> float:
    return task.counts.get(model, {}).get(kind, 0) / (task.items + task.skipped)


def _scored_as_empty(model: str, task: TaskResult) -> float:
    return 0 if task.skipped else _share("missing", model, task)


def _unscored(model: str, task: TaskResult) -> int:
    """Where every item was meant to have a score."""
    if model not in task.scores or task.metrics[task.primary].sampled or not task.shared_items:
        return 0
    left_out = task.counts.get(model, {}).get("missing", 0) if task.skipped else 0
    return min(left_out, task.skipped) + task.items - task.scores[model][task.primary].n


def held_back(contest: Contest) -> list[str]:
    """The models whose missing outputs or scores could be all of the gap between a rival and the leader. A rival loses
    by those that were scored as empty, and the leader may gain by those that were not scored."""
    gaps = {model: own.value or 0 for model, own in contest.scores.items()}
    if len(gaps) < 2:
        return []
    leader, *rivals = gaps
    gaps = {model: abs(gaps[leader] - gaps[model]) for model in rivals}

    def unscored(task: TaskResult) -> float:
        return share if (share := _unscored(leader, task) / (task.items + task.skipped)) > _STRAY else 0

    stakes = {leader: contest.at_stake(unscored)} | {
        each: contest.at_stake(partial(_scored_as_empty, each)) for each in rivals
    }
    return [model for model, stake in stakes.items() if stake and stake >= gaps.get(model, gaps[rivals[0]])]


def what_is_lacking(contest: Contest) -> Iterator[Remark]:
    for name, task in contest.tasks.items():
        total = task.items + task.skipped
        empty = {model: round(_scored_as_empty(model, task) * total) for model in contest.scores}
        unscored = {model: _unscored(model, task) for model in contest.scores}
        for key, counts in (("lacks_outputs", empty), ("lacks_scores", unscored)):
            worst = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__, reverse=True)
            yield from (Remark(note(key, model=model, count=counts[model], items=total), name) for model in worst[:3])
            if worst[3:]:
                yield Remark(note("lack_fewer", models=worst[3:]), name)


def mishaps(contest: Contest, chosen: str) -> Iterator[Remark]:
    """Where they could be all that keeps a rival from drawing level."""
    for kind in _MISHAPS:
        rivals = [
            f"{model} ({sum(task.counts.get(model, {}).get(kind, 0) for task in contest.tasks.values()):,})"
            for model in contest.scores
            if model != chosen
            and (stake := contest.at_stake(partial(_share, kind, model)))
            and (lead := contest.lead(chosen, model))
            and stake >= (lead.low if lead.low and lead.low > 0 else lead.difference) > 0
        ]
        if rivals:
            yield Remark(note("mishaps_matter", mishap=kind, models=rivals))
