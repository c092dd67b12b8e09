"""Reading and joining a task's data, and choosing the metrics that the data allows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from harness.config.sources import OUTPUT_ROLES
from harness.errors import Problems, bad, placed, quote, suggest
from harness.messages import Note, note
from harness.metrics.base import Metric
from harness.metrics.catalogue import CATALOGUE, EXPENSES
from harness.metrics.column import Column
from harness.metrics.outcomes import AGAINST_BASELINE, ROLES
from harness.pairing.join import Join
from harness.pairing.outputs import check_model_count
from harness.pairing.paired import Paired
from harness.pairing.testset import ItemTables, build_test_set, item_files
from harness.pairing.trial import pair_trial
from harness.plan import HUMAN, RunPlan, TaskPlan
from harness.ratings.join import Rated, check_ratings, join_ratings, rated_models
from harness.ratings.read import read_ratings
from harness.sources.reader import Reader


@dataclass
class Task:
    """Ready to be measured."""

    plan: TaskPlan
    paired: Paired
    metrics: list[Metric]
    hashes: dict[str, str]
    agreement: dict[str, Any] = field(default_factory=dict)

    @property
    def primary(self) -> str:
        return self.plan.config.primary or self.metrics[0].name


def assemble_run(plan: RunPlan) -> tuple[list[Task], list[Note]]:
    tasks = []
    with Problems() as problems:
        for each in plan.tasks:
            with problems.gather():
                tasks.append(assemble(each))
    models = sorted({model for task in tasks for model in task.paired.items.models})
    if (baseline := plan.config.baseline) is not None and baseline not in models:
        raise bad(
            f"the baseline {quote(baseline)} is in no task",
            suggest(baseline, models),
            plan.document.place("baseline"),
        )
    judges = {getattr(metric, "model", None) for task in tasks for metric in task.metrics if metric.kind == "judge"}
    unused = [name for name in plan.config.models if name not in models and name not in judges]
    return tasks, [note("unused_models", models=unused)] if unused else []


def assemble(plan: TaskPlan) -> Task:
    reader = plan.reader()
    with placed(plan.document.place()):
        paired, rated = (pair_trial(plan.config, reader), []) if plan.config.type == "outcomes" else pair(plan, reader)
        paired.items.numbers |= {each.metric.name: each.numbers for each in rated}
        metrics = _choose_metrics(plan, paired, [each.metric for each in rated])
    task = Task(plan, paired, metrics, reader.hashes, {each.metric.name: each.quality for each in rated})
    with Problems() as problems:
        for metric in metrics:
            with problems.gather(), placed(plan.document.place("metrics")):
                metric.prepare(paired.items)
        _check_names(task, problems)
    return task


def pair(plan: TaskPlan, reader: Reader) -> tuple[Paired, list[Rated]]:
    config = plan.config
    columns = {metric.source: metric.limits for metric in plan.metrics if isinstance(metric, Column)}
    with Problems() as problems:
        tables = ItemTables([], [], [])
        with problems.gather():
            tables = ItemTables.read(config, reader)
        with problems.gather():
            wanted = ["id", "model", "output", *OUTPUT_ROLES, *columns]
            outputs = reader.read(config.outputs, wanted, besides=item_files(config, reader, tables))
        judgments = read_ratings(config, reader)
    test = build_test_set(config, tables, outputs or [each.table for each in judgments])
    with Problems() as problems:
        join = Join(config, test, outputs, tables.references, columns) if outputs else None
        check_ratings(judgments, test, list(join.models) if join else None)
    if join:
        paired = Paired.of(test, join.outputs, join.numbers, join.counts)
        paired.has_outputs, paired.text_signature = True, join.signature
        paired.items.labels, paired.items.positive = (
            tuple(join.matcher.labels if join.matcher else ()),
            join.positive,
        )
    else:
        models = rated_models(judgments, test)
        check_model_count(len(models), judgments[0].table.name)
        if not models:
            raise bad("none of the task's items is rated", "Check `where` and `exclude`.", judgments[0].table.name)
        paired = Paired.of(
            test, dict.fromkeys(models, [""] * len(test.roster.ids)), {}, dict.fromkeys(models, Counter())
        )
    return paired, join_ratings(judgments, test, paired.items.ids, paired.items.models) if judgments else []


def _choose_metrics(plan: TaskPlan, paired: Paired, human: list[Metric]) -> list[Metric]:
    numbers, metrics = paired.items.numbers, {metric.name: metric for metric in (*plan.metrics, *human)}
    priced = any(facts.price for name, facts in plan.context.models.items() if name in paired.items.models)
    available = {
        "cost_per_1k": "cost" in numbers or (priced and {"input_tokens", "output_tokens"} <= numbers.keys()),
        "latency_p50": "latency" in numbers,
        "latency_p95": "latency" in numbers,
    }
    for metric in plan.metrics:
        if not available.get(metric.kind, True):
            remedy = "Cost needs a `cost` column, or tokens and a `price` in the run config; latency needs `latency`."
            raise bad(
                f"the outputs hold nothing to work out {quote(metric.kind)} from",
                remedy,
                plan.document.place("metrics"),
            )
    expenses = [kind for kind in EXPENSES if available[kind] and plan.config.type in CATALOGUE[kind].types]
    more = [] if plan.config.metrics else _further_defaults(plan, paired)
    metrics |= {kind: plan.metric(kind) for kind in (*more, *expenses) if kind not in metrics}
    for name in plan.order:
        if name not in metrics:
            remedy = suggest(name, (metric.name for metric in human)) or "Add `ratings` to the task."
            raise bad(
                f"there are no ratings for {quote(name.removeprefix(HUMAN))}",
                remedy,
                plan.document.place("metrics"),
            )
    return [metrics[name] for name in dict.fromkeys([*plan.order, *more, *metrics])]


def _further_defaults(plan: TaskPlan, paired: Paired) -> list[str]:
    """The defaults that depend on what the data holds."""
    items, context = paired.items, plan.context
    if plan.config.type == "classification":
        binary = [] if items.positive is None else ["precision", "recall", "f1"]
        return [*binary, "auc"] if "probability" in items.numbers else binary
    if plan.config.type != "outcomes":
        return []
    invested = any(facts.development_cost for name, facts in context.models.items() if name in items.models)
    kinds = [kind for kind, roles in ROLES.items() if items.numbers.keys() >= set(roles)]
    possible = [
        kind
        for kind in kinds
        if (kind not in AGAINST_BASELINE or context.baseline in items.models)
        and (kind != "roi" or (invested and context.users))
    ]
    if not possible:
        raise bad("its columns allow no metric", "`churned` needs `revenue`, and `minutes` needs a `baseline`.")
    if lacking := [kind for kind in kinds if kind not in possible]:
        paired.notices.append(note("outcomes_lacking", metrics=lacking))
    return possible


def _check_names(task: Task, problems: Problems) -> None:
    config, document = task.plan.config, task.plan.document
    ranked, stored = (
        [metric.name for metric in task.metrics],
        [name for each in task.metrics for name in each.outputs],
    )
    if task.primary not in ranked:
        problems.add(
            f"`primary` is {quote(task.primary)}, which is none of the task's metrics",
            suggest(task.primary, ranked),
            document.place("primary"),
        )
    for name in config.gate.require:
        if name not in stored:
            place = document.place("gate", "require", name)
            problems.add(
                f"the gate requires {quote(name)}, which is none of the task's metrics",
                suggest(name, stored),
                place,
            )
