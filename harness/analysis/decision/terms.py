"""What a model must meet beside leading: requirements, no loss against the baseline, and paying for itself."""

from collections.abc import Iterator

from harness.analysis.decision.contest import Contest, Remark
from harness.analysis.gate import check_requirement
from harness.analysis.margins import Verdict
from harness.core.display import digits_for, figure, span
from harness.core.messages import note
from harness.results.records import RunResult, TaskResult


def unmet_requirements(run: RunResult, model: str, verdict: Verdict) -> Iterator[Remark]:
    for name, task in run.tasks.items():
        for metric, rule in task.gate.require.items() if model in task.scores else ():
            if check_requirement(name, task, model, run.baseline or model, metric, rule).verdict == verdict:
                value = figure(found := task.scores[model][metric].value, digits_for([found]))
                yield Remark(note(f"requirement_{verdict}", model=model, metric=metric, rule=rule, value=value), name)


def losses(run: RunResult, model: str) -> Iterator[Remark]:
    """Where it is shown to be worse than the baseline: on a primary metric, or on what a trial's users did."""
    for name, task in run.tasks.items():
        gains = (metric for metric in task.ranked_metrics if task.metrics[metric].sign > 0 and not task.shared_items)
        for metric in dict.fromkeys([task.primary, *gains]):
            if run.baseline and run.baseline in Contest.of_task(name, task, metric).beating(model):
                own, theirs = (task.value(metric, each) for each in (model, run.baseline))
                value, before = (figure(each, digits_for([own, theirs])) for each in (own, theirs))
                about = {"model": model, "baseline": run.baseline, "metric": metric}
                yield Remark(note("worse_than_baseline", value=value, before=before, **about), name)


def payback(name: str, task: TaskResult) -> Iterator[Remark]:
    for metric in task.ranked_metrics:
        for model, scores in task.scores.items():
            own, even = scores[metric], task.metrics[metric].break_even
            if even is not None and own.value is not None:
                shown = own.low is not None and own.high is not None and (own.low > even or own.high < even)
                key = "may_pay" if not shown else "pays" if own.value > even else "does_not_pay"
                value = f"{figure(own.value, 2)} {span(own.low, own.high, 2)}"
                yield Remark(note(key, model=model, metric=metric, value=value), name)
