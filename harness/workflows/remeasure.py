"""Format 1 stored texts but no rows, so those that need only texts are measured again."""

from dataclasses import replace
from typing import Any

from harness.config.document import Document
from harness.config.run import RunConfig
from harness.core.errors import bad, quote
from harness.data.sources.table import Table
from harness.metrics.catalogue import built_in, family_of
from harness.metrics.shapes import Remote
from harness.results.records import TaskResult
from harness.results.stored import Stored
from harness.workflows.plan import plan_of_task
from harness.workflows.run import Options, run_plan

_HOW_ANSWERS_ARE_READ = ("type", "language", "labels", "positive", "unicode", "markup", "answer", "reasoning")
_NEED_MORE_THAN_TEXTS = ("auc", "average_precision", "column", "assisted", "cost_per_1k", "latency_p50", "latency_p95")


def with_rows(run: Stored, name: str, model: str, like: TaskResult) -> Stored:
    """The run itself, or for format 1 this model's task with the settings of `like`."""
    if run.result.format > 1:
        return run
    old, items = run.result.tasks[name], run.items.get(name)
    metrics = {_options(entry)["name"]: entry for entry in like.config["metrics"] if _needs_only_texts(entry)}
    if (
        not items
        or not items.outputs
        or like.primary not in metrics
        or old.config.get("extract") != like.config.get("extract")
    ):
        cause = f"a run in format 1 does not hold what it takes to measure {quote(like.primary)} again"
        raise bad(cause, "Run its config again with this version.")
    columns: dict[str, list[Any]] = {
        "id": items.ids,
        "input": items.inputs,
        "reference": list(map(list, items.references)),
        "output": list(items.outputs[items.models.index(model)]),
        "stored group": items.groups,
    }
    sources = {
        "references" if any(items.references) else "inputs": "stored",
        "outputs": {"path": "stored", "model": model},
    }
    data = {key: like.config[key] for key in _HOW_ANSWERS_ARE_READ if like.config.get(key)} | sources
    data |= {
        "name": name,
        "metrics": list(metrics.values()),
        "primary": like.primary,
        "group": "stored group",
        "shifted": "allow",
    }
    plan = plan_of_task(Document(data), RunConfig(tasks=[], seed=run.result.seed))
    plan.tasks[0].in_memory = {"stored": Table("the stored texts", columns, range(1, len(items.ids) + 1), "item")}
    result, texts, measurements = run_plan(plan, Options(statistics=False))
    again = result.tasks[name]
    # Its texts were stored after `extract`, so they were cleaned as the settings that it is held against say.
    described = {key: like.metrics.get(key, about) for key, about in again.metrics.items()}
    task = replace(again, metrics=described, gate=old.gate, skipped=old.skipped, config=like.config)
    return Stored((replace(result, tasks={name: task}), texts, measurements))


def _options(entry: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = next(iter(entry.values()))
    return options


def _needs_only_texts(entry: Any) -> bool:
    family = isinstance(entry, dict) and family_of(next(iter(entry)))
    return bool(family and family not in _NEED_MORE_THAN_TEXTS and not issubclass(built_in(family), Remote))
