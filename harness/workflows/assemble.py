"""From a plan to tasks that are ready to be measured: their data, and the metrics that it allows."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from harness.analysis.margins import check_margin
from harness.config.document import Document
from harness.core.errors import InputError, Problems, bad, placed, quote, suggest
from harness.core.messages import Note, note
from harness.core.names import refuse_lookalikes
from harness.data.pairing.fields import TEXTS, Wanted
from harness.data.pairing.paired import Paired
from harness.data.sources.reader import Reader
from harness.data.task_data import NoModelsError
from harness.measuring.task import Task
from harness.metrics.base import Metric, score_owners
from harness.metrics.human import Rating, rating_metric
from harness.metrics.pooled import Pooled, unpooled
from harness.metrics.shapes import Numeric
from harness.task_types.base import OPTIONAL_KEYS
from harness.workflows.plan import RunPlan, TaskPlan


def assemble_run(plan: RunPlan) -> tuple[list[Task], list[Note]]:
    tasks, readers, notices = [], [each.reader() for each in plan.tasks], []
    with Problems() as problems:
        for each, reader in zip(plan.tasks, readers, strict=True):
            with problems.gather(), each.at_work():
                try:
                    tasks.append(assemble(each, reader))
                except NoModelsError:
                    notices.append(note("task_without_models", task=each.name))
        problems.stop()
        # A source that none of the tasks has is a slip.
        for family in {each.family for each in plan.tasks} - {None}:
            lacking = [
                reader.lacking for each, reader in zip(plan.tasks, readers, strict=True) if each.family == family
            ]
            problems.found += [lacking[0][source] for source in lacking[0] if all(source in own for own in lacking)]
    models = sorted({model for task in tasks for model in task.paired.items.models})
    homes = {model: task.name for task in reversed(tasks) for model in task.paired.items.models}
    refuse_lookalikes(models, "model", lambda name: f"{plan.document.place('tasks')}, task {homes[name]}")
    if (baseline := plan.config.baseline) is not None and baseline not in models:
        raise bad(
            f"the baseline {quote(baseline)} is in no task", suggest(baseline, models), plan.document.place("baseline")
        )
    for name in set(plan.config.overall).difference(models):
        raise bad(
            f"{quote(name)} cannot be ranked overall, since it is in no task",
            suggest(name, models),
            plan.document.place("overall"),
        )
    if plan.config.overall and not any(set(plan.config.overall) <= set(task.paired.items.models) for task in tasks):
        raise bad("the models to rank overall share no task", "Choose fewer.", plan.document.place("overall"))
    asked = {name for task in tasks for metric in task.metrics for name in unpooled(metric).run_needs.endpoints}
    unused = [name for name in plan.config.models if name not in models and name not in asked]
    return tasks, notices + ([note("unused_models", models=unused)] if unused else [])


def assemble(plan: TaskPlan, reader: Reader) -> Task:
    columns = {name: ends for metric in plan.metrics for name, ends in metric.run_needs.columns.items()}
    fields = _wanted_fields(plan)
    paired, rated = plan.type.pair(plan.config, reader, columns, fields)
    if lacking := fields.keys() - paired.items.fields.keys() - {TEXTS}:
        raise bad(f"a metric needs the field {quote(min(lacking))} of each output", "Add `outputs` to the task.")
    metrics = _chosen_metrics(plan, paired, list(map(rating_metric, rated)))
    metrics = [_pooled(metric, paired) for metric in metrics]
    with placed(plan.document.place("metrics")):
        for metric in metrics:
            metric.link_metrics({each.name: each for each in metrics})
    with Problems() as problems:
        for metric in metrics:
            with problems.gather(), placed(plan.place_of(metric)):
                _check_samples(metric, paired)
                metric.prepare(paired.items)
        metrics += _extra_metrics(plan, paired, {metric.name for metric in metrics})
        unused_keys = frozenset(OPTIONAL_KEYS).difference(plan.type.taken_keys)
        task = Task(plan.name, plan.weight, plan.correction, plan.config, paired, metrics, reader.hashes, unused_keys)
        _check_names(task, plan.document, problems)
    return task


def _wanted_fields(plan: TaskPlan) -> Wanted:
    only_numbers = all(isinstance(metric, Numeric) and metric.needs_answers == "outputs" for metric in plan.metrics)
    fields: dict[str, str | None] = {} if only_numbers and plan.config.metrics else {TEXTS: None}
    fields |= {"context": None} if fields and plan.config.outputs else {}  # for the report, if no metric reads it
    for metric in plan.metrics:
        for name, needed in (dict.fromkeys(metric.needs_fields, True) | dict(metric.run_needs.fields)).items():
            fields[name] = plan.place_of(metric) if needed else fields.get(name)
    return fields


def _pooled(metric: Metric, paired: Paired) -> Metric:
    of_answers = not isinstance(metric, Rating) and not metric.run_needs.metrics
    return Pooled.of(metric, paired.samples) if paired.samples and of_answers else metric


def _check_samples(metric: Metric, paired: Paired) -> None:
    counts = paired.samples.counts if paired.samples else np.ones((1, 1), int)
    if counts.min() < (wanted := metric.run_needs.samples):
        model, item = np.argwhere(counts < wanted)[0]
        has = f"{quote(paired.items.models[model])} has {counts[model, item]} for item {quote(paired.items.ids[item])}"
        raise bad(f"{quote(metric.name)} needs {wanted} samples, but {has}", "Lower `k`, or add samples.")


def _chosen_metrics(plan: TaskPlan, paired: Paired, ratings: list[Metric]) -> list[Metric]:
    """Those that the task lists, or else its type's; and its ratings."""
    further = [] if plan.config.metrics else plan.type.further_defaults(paired, plan.context)
    metrics = {metric.name: metric for metric in (*map(plan.metric, further), *plan.metrics, *ratings)}
    for name in plan.order:
        if name not in metrics:
            remedy = suggest(name, (metric.name for metric in ratings)) or "Add `ratings` to the task."
            cause = f"there are no ratings for {quote(name.partition('.')[2])}"
            raise bad(cause, remedy, plan.document.place("metrics"))
    return [metrics[name] for name in dict.fromkeys([*plan.order, *metrics])]


def _extra_metrics(plan: TaskPlan, paired: Paired, taken: set[str]) -> Iterator[Metric]:
    """Those that the type adds wherever they accept the data."""
    for metric in (_pooled(plan.metric(kind), paired) for kind in plan.type.extra_metrics if kind not in taken):
        with suppress(InputError):
            metric.prepare(paired.items)
            yield metric


def _check_names(task: Task, document: Document, problems: Problems) -> None:
    ranked, stored = [metric.name for metric in task.metrics], score_owners(task.metrics)
    if task.primary not in ranked:
        cause = f"`primary` is {quote(task.primary)}, which is none of the task's metrics"
        problems.add(cause, suggest(task.primary, ranked), document.place("primary"))
    elif not task.metrics[ranked.index(task.primary)].score_meaning.directed:
        remedy = "List another metric, such as a `check` with `max_characters`."
        problems.add(
            f"{quote(task.primary)} cannot rank, since neither end is better", remedy, document.place("metrics")
        )
    else:
        with problems.gather(), placed(document.place("gate", "margin")):
            primary = task.metrics[ranked.index(task.primary)]
            check_margin(task.config.gate.margin, task.primary, primary.limits)
    for name in task.config.gate.require:
        if name not in stored:
            cause = f"the gate requires {quote(name)}, which is none of the task's metrics"
            problems.add(cause, suggest(name, stored), document.place("gate", "require", name))
