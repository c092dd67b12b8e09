"""Whether a model pays: quality against cost, and model metrics against business outcomes."""

from harness.analysis.margins import margin_verdict, spell_margin
from harness.core.display import digits_for, figure
from harness.core.messages import Note, note
from harness.measuring.task import Task
from harness.results.records import CostAnalysis, TaskResult
from harness.stats import ALPHA


def cost_metric(task: Task) -> str | None:
    """The metric that says what the answers cost in money, unless that is what ranks them."""
    meanings = {metric.name: metric.score_meaning for metric in task.metrics}
    costs = [name for name, meaning in meanings.items() if meaning.unit == "money" and not meaning.quality]
    return costs[-1] if costs and task.primary not in costs else None


def _values(task: TaskResult, metric: str) -> dict[str, float]:
    return {model: value for model in task.scores if (value := task.value(metric, model)) is not None}


def weigh_cost(task: TaskResult, cost_metric: str, currency: str) -> tuple[CostAnalysis, list[Note]]:
    """The frontier, and the cheapest model whose loss against the best is shown to be within the margin."""
    primary, margin = task.primary, task.gate.margin
    merit = {model: task.metrics[primary].sign * value for model, value in _values(task, primary).items()}
    cost = {model: value for model, value in _values(task, cost_metric).items() if model in merit}
    by_cost = sorted(cost, key=lambda model: (cost[model], -merit[model]))
    frontier = [
        model
        for model in by_cost
        if not any(
            cost[other] <= cost[model]
            and merit[other] >= merit[model]
            and (cost[other], merit[other]) != (cost[model], merit[model])
            for other in cost
        )
    ]
    recommended = None
    if not cost or len(merit) < 2:
        return CostAnalysis(cost_metric, frontier, None), []
    best = max(merit, key=lambda model: (merit[model], -cost.get(model, float("inf"))))
    rows = {model: task.comparison(primary, model, best) for model in by_cost}
    verdicts = {
        model: margin_verdict(task, row, margin)[0] if row else "inconclusive" for model, row in rows.items()
    } | {best: "pass"}
    choice = next((model for model in by_cost if verdicts[model] == "pass"), None)
    cheaper = [model for model in by_cost if choice is None or cost[model] < cost[choice]]
    undecided = [model for model in cheaper if verdicts[model] == "inconclusive"]
    about = {"best": best, "metric": primary, "margin": spell_margin(margin)}
    if choice is not None and choice != best:
        price = f"{figure(cost[choice], digits_for([cost[choice]]))} {currency}".strip()
        recommended = choice
        finding = note("recommend_cheaper", model=choice, cost=price, **about)
    elif undecided:
        finding = note("recommend_undecided", models=undecided, **about)
    elif choice is None:
        finding = note("recommend_unknown_cost", **about)
    else:
        recommended = best
        finding = note("recommend_best" if cheaper else "recommend_best_and_cheapest", **about)
    return CostAnalysis(cost_metric, frontier, recommended), [finding]


def gains_that_did_not_pay(tasks: list[tuple[Task, TaskResult]], baseline: str | None) -> list[Note]:
    """Models that beat the baseline on a model metric, while their trial shows no gain."""
    if baseline is None:
        return []

    def beats_baseline(task: TaskResult, model: str) -> bool:
        row = task.comparison(task.primary, model, baseline)
        return row is not None and row.p < ALPHA and task.metrics[task.primary].sign * row.difference > 0

    findings = []
    for task, trial in ((task, result) for task, result in tasks if not result.shared_items):
        break_even = trial.metrics[trial.primary].break_even
        for model, own in trial.scores.items():
            won = [other.name for other, result in tasks if result.shared_items and beats_baseline(result, model)]
            low = own[trial.primary].low
            paid = beats_baseline(trial, model) if break_even is None else low is not None and low > break_even
            if won and baseline in trial.scores and not paid:
                about = {"trial": task.name, "metric": trial.primary}
                findings.append(note("no_business_gain", model=model, baseline=baseline, tasks=won, **about))
    return findings
