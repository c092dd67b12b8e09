"""A validated run: its config, its tasks and their metrics. No data is read here."""

import glob
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.config.document import Document, read_document
from harness.config.fields import Correction, as_list, tidy_name
from harness.config.run import RunConfig, is_inline
from harness.config.task import TaskConfig
from harness.core.errors import Problems, bad, placed, quote, suggest
from harness.core.languages import Language
from harness.data.sources.reader import Reader
from harness.data.sources.table import Table
from harness.metrics.base import Context, Metric
from harness.metrics.catalogue import built_in
from harness.metrics.own_code import own_faults
from harness.metrics.own_modules import OwnModules
from harness.task_types import task_type
from harness.task_types.base import TaskType
from harness.text.cleaning import repair
from harness.workflows.each import expand
from harness.workflows.task_file import listed_metrics, validate_task


@dataclass
class TaskPlan:
    name: str
    type: TaskType
    config: TaskConfig
    document: Document
    context: Context
    metrics: list[Metric]  # those that the task lists, or its type's
    order: list[str]  # the listed names, with ratings among them
    own_modules: list[OwnModules]
    correction: Correction
    weight: float = 1
    in_memory: Mapping[str, Table] = field(default_factory=dict)
    family: str | None = None  # the place of the `each` that made it
    foreign: Collection[Path] = ()

    def reader(self) -> Reader:
        typed, among_many = self.type.reading.typed, self.family is not None
        return Reader(self.document.folder, self.in_memory, typed, among_many, foreign=self.foreign)

    def place_of(self, metric: Metric) -> str:
        return self.document.place("metrics", self.order.index(metric.name) if metric.name in self.order else "")

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """The user's modules can be imported, and what goes wrong has the task's file or their line as its place."""
        with ExitStack() as stack, placed(self.document.place()), own_faults(self.metrics):
            for modules in self.own_modules:
                stack.enter_context(modules.active())
            yield

    def metric(self, kind: str) -> Metric:
        """A built-in metric with its default options."""
        metric = built_in(kind)(name=kind)
        metric.bind(kind, self.context)
        return metric


@dataclass
class RunPlan:
    name: str
    config: RunConfig
    document: Document
    tasks: list[TaskPlan]

    def task(self, name: str) -> TaskPlan:
        if found := [task for task in self.tasks if task.name == tidy_name(name)]:
            return found[0]
        raise bad(f"there is no task {quote(name)}", suggest(name, (task.name for task in self.tasks)))


def load_plan(path: Path, device: str = "auto") -> RunPlan:
    """From a run config or a single task file."""
    document = read_document(path)
    _refuse_a_doubtful_draft(document)
    if not _is_run_config(document):
        tasks = _plan_tasks(document, config := RunConfig(tasks=[]), device)
        _check_names(tasks, document.place("name"))
        return RunPlan(_stem(path) if tasks[0].family else tasks[0].name, config, Document({}, path), tasks)
    with Problems() as problems:
        problems.found += document.repeated_keys
        config, valid = RunConfig(tasks=[]), False
        with problems.gather():
            data = {key: value for key, value in document.data.items() if value is not None}
            config, valid = document.validate(RunConfig, data), True
        tasks = []
        # Paths come from the raw data, so that a fault in the run config does not hide those in its tasks.
        for index, entry in enumerate(as_list(document.data.get("tasks"))):
            with problems.gather():
                for own in _documents(document, index, entry):
                    with problems.gather():
                        weight = config.tasks[index].weight if valid else 1
                        tasks += [replace(each, weight=weight) for each in _plan_tasks(own, config, device, bind=valid)]
                _check_names(tasks, document.place("tasks", index))
        if valid and not config.tasks:
            problems.add("`tasks` is empty", "List a task file.", document.place("tasks"))
    return RunPlan(config.name or _stem(path), config, document, tasks)


def _refuse_a_doubtful_draft(document: Document) -> None:
    with Problems() as problems:
        for at, doubt in enumerate(as_list(document.data.pop("unsure", None))):
            problems.add(
                f"this draft is unsure: {doubt}", "Settle that, and remove `unsure`.", document.place("unsure", at)
            )


def _is_run_config(document: Document) -> bool:
    return "type" not in document.data and bool({"tasks", "task", "models", "baseline"} & document.data.keys())


def _documents(run: Document, index: int, entry: Any) -> list[Document]:
    if is_inline(entry):
        inline = run.part("tasks", index) if isinstance(run.data["tasks"], list) else run.part("tasks")
        inline.data.pop("weight", None)
        return [
            inline
            if inline.data.keys() & {"name", "each"}
            else replace(inline, data=inline.data | {"name": f"task {index + 1}"})
        ]
    if not isinstance(name := entry.get("path") if isinstance(entry, dict) else entry, str) or "\0" in name:
        return []
    if "*" not in name:
        return [read_document(run.folder / name)]
    paths = sorted(glob.glob("*".join(map(glob.escape, name.split("*"))), root_dir=run.folder))
    if not (found := [each for path in paths if not _is_run_config(each := read_document(run.folder / path))]):
        raise bad(
            f"no task file matches {quote(name)}",
            "Paths are relative to the file that names them.",
            run.place("tasks", index),
        )
    return found


def _plan_tasks(document: Document, run: RunConfig, device: str, *, bind: bool = True) -> list[TaskPlan]:
    _refuse_a_doubtful_draft(document)
    with Problems() as problems:
        tasks, family = [], document.place("each") if "each" in document.data else None
        for each in expand(document):
            with problems.gather():
                tasks.append(replace(_plan_task(each, run, device, bind=bind), family=family))
    if family:
        _share_out_files(tasks)
    return tasks


def _share_out_files(tasks: list[TaskPlan]) -> None:
    """In {task}_{model}.txt, qa_hard_a.txt is the task qa_hard's, and no model hard_a of the task qa."""
    claims = [
        {path: len(model) for source in task.config.outputs for path, model in task.reader().matches(source) if model}
        for task in tasks
    ]
    shortest = dict(sorted((claim for own in claims for claim in own.items()), key=lambda claim: -claim[1]))
    for task, own in zip(tasks, claims, strict=True):
        task.foreign = {path for path, length in own.items() if length > shortest[path]}


def _check_names(tasks: list[TaskPlan], place: str) -> None:
    for name, count in Counter(task.name for task in tasks).items():
        if count > 1:
            tasks[:] = {task.name: task for task in tasks}.values()  # so that it is said once
            raise bad(f"two tasks are named {quote(name)}", "Give one another `name`.", place)


def plan_of_task(document: Document, run: RunConfig, device: str = "auto") -> RunPlan:
    task = _plan_task(document, run, device)
    return RunPlan(task.name, run, Document({}), [task])


def _stem(path: Path | None) -> str:
    return tidy_name(repair(path.stem)) if path else "task"


def _plan_task(document: Document, run: RunConfig, device: str, *, bind: bool = True) -> TaskPlan:
    with Problems() as problems:
        with problems.gather():
            config = validate_task(document)
        modules: dict[str, OwnModules] = {}
        entries = listed_metrics(document, modules, problems)
        problems.stop()
        language = Language.parse(config.language) if config.language else Context().language
        context = Context(
            language, document.folder, run.baseline, run.models, config.users, device, bool(config.language)
        )
        metrics = []
        for place, kind, metric in entries:
            if metric is not None and bind:
                with problems.gather(), placed(place):
                    metric.bind(kind, context)
                    if metric.needs_references and not config.references:
                        raise bad(f"{quote(metric.name)} needs `references`", "Add them.")
                    metrics.append(metric)
    order = [metric.name if metric else kind for _, kind, metric in entries]
    name = config.name or _stem(document.path)
    return TaskPlan(
        name,
        task_type(config.type),
        config,
        document,
        context,
        metrics,
        order,
        list(modules.values()),
        config.correction or run.correction,
    )
