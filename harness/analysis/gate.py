"""Whether a model may replace the baseline."""

from dataclasses import dataclass

from harness.analysis.margins import (
    Coverage,
    Margin,
    Margins,
    Verdict,
    coverage,
    margin_verdict,
    margins_by_task,
    spell_margin,
)
from harness.config.task import requirement
from harness.core.errors import bad, quote
from harness.core.messages import Note, note
from harness.results.records import Comparison, TaskResult
from harness.results.stored import Stored
from harness.stats import FEWEST_GROUPS


@dataclass(frozen=True)
class GateCheck:
    task: str
    metric: str
    verdict: Verdict
    why: Note
    coverage: Coverage
    comparison: Comparison | None = None
    requirement: str | None = None  # in place of a comparison with the baseline
    margin: Margin = 0


@dataclass(frozen=True)
class GateResult:
    model: str
    baseline: str
    checks: list[GateCheck]

    @property
    def verdict(self) -> Verdict:
        found = {check.verdict for check in self.checks}
        return "fail" if "fail" in found else "inconclusive" if "inconclusive" in found else "pass"


def decide(
    results: Stored, model: str, baseline: str | None = None, margin: Margins = None, whole: Stored | None = None
) -> GateResult:
    """Where the results hold only the items that two runs share, requirements are of the model's `whole` run."""
    if (baseline := baseline or results.result.baseline) is None:
        raise bad("there is no baseline to compare with", "Pass --baseline, or set `baseline` in the run config.")
    model, baseline = results.known_model(model), results.known_model(baseline)
    if model == baseline:
        raise bad(f"{quote(model)} is the baseline itself", "Name the new model, or another --baseline.")
    tasks = {name: task for name, task in results.result.tasks.items() if {model, baseline} & task.scores.keys()}
    checks: list[GateCheck] = []
    required = {name: task for name, task in whole.result.tasks.items() if model in task.scores} if whole else tasks
    for name, own in margins_by_task(required | tasks, margin).items():
        if name in tasks:
            checks.append(_against_baseline(name, tasks[name], model, baseline, own))
        if task := required.get(name):
            checks += [check_requirement(name, task, model, baseline, *each) for each in task.gate.require.items()]
    return GateResult(model, baseline, checks)


def _against_baseline(name: str, task: TaskResult, model: str, baseline: str, margin: Margin) -> GateCheck:
    metric, row = task.primary, task.comparison(task.primary, model, baseline)
    covered = coverage(task, metric, model, row)
    if row is None:
        unscored = [each for each in (model, baseline) if task.value(metric, each) is None]
        why = note("gate_no_score", model=unscored[0]) if unscored else note("gate_untested")
        return GateCheck(name, metric, "inconclusive", why, covered)
    verdict, key = margin_verdict(task, row, margin)
    spelt = spell_margin(margin, task.value(metric, baseline))
    why = note(key, margin=spelt, count=covered.asked - covered.scored, groups=task.groups)
    return GateCheck(name, metric, verdict, why, covered, row, margin=margin)


def check_requirement(name: str, task: TaskResult, model: str, baseline: str, metric: str, rule: str) -> GateCheck:
    covered, about = coverage(task, metric, model), task.metrics[metric]

    def check(verdict: Verdict, key: str) -> GateCheck:
        why = note(key, requirement=rule, model=model, count=covered.asked - covered.scored)
        return GateCheck(name, metric, verdict, why, covered, requirement=rule)

    def holds(value: float) -> bool:
        return requirement(rule)(float(f"{value:.12g}"))  # 0.1 + 0.2 must meet ">= 0.3" and "<= 0.3" alike

    if model not in task.scores or (value := task.scores[model][metric].value) is None:
        return check("inconclusive", "gate_no_score")
    if not holds(value):
        return check("fail", "gate_required")
    if covered.scored < FEWEST_GROUPS:
        return check("inconclusive", "gate_required_too_few")
    if covered.unscored:
        end = int("<" in rule)
        if not about.extremes or not covered.can_be_bounded(about, end):
            return check("inconclusive", "gate_required_unscored")
        share = covered.unscored_weight(task, task.comparison(metric, model, baseline))
        if not holds(value + share * (about.extremes[end] - value)):
            return check("inconclusive", "gate_required_unscored")
    if about.sampled and not holds(task.value(metric, model) or value):
        return check("inconclusive", "gate_required_adjusted")
    return check("pass", "gate_required")
