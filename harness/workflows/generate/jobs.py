"""What is still to be asked of each model, and where its answers go."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness.config.endpoint import Endpoint
from harness.config.sources import Source
from harness.core.cache import key_of
from harness.core.errors import Problems, bad, listing, placed, quote, suggest
from harness.data.pairing.outputs import place_outputs
from harness.data.pairing.testset import ItemTables, TestSet, build_test_set, item_files
from harness.data.sources.reader import MODEL, format_of
from harness.data.sources.table import Table
from harness.text.cleaning import repair
from harness.workflows.generate.answer_file import AnswerFile
from harness.workflows.plan import RunPlan, TaskPlan

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\w[\w. -]*)\}")


@dataclass
class Job:
    task: str
    model: str
    endpoint: Endpoint
    file: AnswerFile
    prompts: dict[str, str]  # by item id: those without an answer
    answered: int
    from_elsewhere: int  # answers that do not say how they were asked for


def request_hash(endpoint: Endpoint, prompt: str) -> str:
    """All that shapes an answer. The address is not part of it: a model may move to another port."""
    return key_of(endpoint.model, json.dumps(endpoint.settings, sort_keys=True), prompt).hex()[:16]


def plan_jobs(run: RunPlan, only: list[str], limit: int | None) -> list[Job]:
    served = {
        name: facts.endpoint
        for name, facts in run.config.models.items()
        if facts.endpoint and (facts.generate or name in only)
    }
    tasks = [task for task in run.tasks if task.config.prompt]
    jobs = []
    with Problems() as problems:
        for name in set(only) - served.keys():
            problems.add(
                f"the model {quote(name)} has no endpoint", suggest(name, served), run.document.place("models")
            )
        if not served:
            problems.add(
                "no model has an `endpoint`", "Give one under `models` in a run config.", run.document.place("models")
            )
        if not tasks:
            problems.add(
                "no task has a `prompt`", 'Add one, such as prompt: "Summarize: {input}".', run.document.place("tasks")
            )
        problems.stop()
        for task in tasks:
            with problems.gather(), placed(task.document.place("prompt")):
                test = _test_set(task)
                prompts = _prompts(str(task.config.prompt), test)
                for model, endpoint in served.items():
                    if not only or model in only:
                        with problems.gather():
                            jobs.append(_job(task, test, prompts, model, endpoint, limit))
        paths = [job.file.path.resolve() for job in jobs]
        for path in sorted({path for path in paths if paths.count(path) > 1}):
            problems.add(
                "two tasks or models would write their answers to this file", "Give each its own `outputs`.", path
            )
    return jobs


def _test_set(task: TaskPlan) -> TestSet:
    tables = ItemTables.read(task.config, task.reader())
    if not tables.all:
        raise bad("the task has no items to ask about", "Give it `inputs` or `references`.")
    return build_test_set(task.config, tables, in_words=task.type.reading.in_words)


def _prompts(template: str, test: TestSet) -> dict[int, str]:
    """By item. {{ and }} are braces, and other braces that hold no plain name stand as they are."""
    names = {name for name in _PLACEHOLDER.findall(template) if name}
    if not names:
        raise bad("`prompt` is the same for every item", "Put a column in it, such as {input}.")
    columns = {
        name: test.inputs if name == "input" else test.roster.column(name, "prompt", tidy=False) for name in names
    }
    if blank := [
        test.roster.ids[item] for item in test.kept if not any(cells[item].strip() for cells in columns.values())
    ]:
        raise bad(
            f"the items {listing(blank, 5)} have no {listing(sorted(names))} for the prompt",
            "Check `inputs`, or `exclude` them.",
        )

    def filled(item: int) -> str:
        return repair(_PLACEHOLDER.sub(lambda match: columns[match[1]][item] if match[1] else match[0][0], template))

    return {item: filled(item) for item in test.kept}


def _destination(task: TaskPlan, model: str) -> tuple[Source, Path]:
    reader = task.reader()
    for source in sorted(task.config.outputs, key=lambda source: source.model != model):
        spelt, own = source.path or "", source.model == model
        path = reader.folder / Path(spelt.replace(MODEL, model)).expanduser()
        own = own or (source.model is None and (MODEL in spelt or path.stem == model))
        if own and "*" not in spelt and (source.format or format_of(path)) == "jsonl" and path.suffix != ".gz":
            if MODEL in spelt and (re.search(r"[/\\\0]", model) or model.startswith(".")):
                raise bad(
                    f"the name {quote(model)} cannot be part of a file's name",
                    "Rename it under `models`; its endpoint's `model` can stay.",
                )
            if (
                source.where
                or source.exclude
                or not source.encoding.lower().startswith("utf-8")
                or any("." in column for column in source.columns.values())
            ):
                raise bad(
                    "answers cannot be added to a source with filters, nested columns or another encoding",
                    "Give them a plain one.",
                )
            return source, path
    remedy = f"Give the task `outputs: outputs/{MODEL}.jsonl`."
    raise bad(f"no source of `outputs` is a JSONL file for {quote(model)}", remedy, task.document.place("outputs"))


def _existing(task: TaskPlan, test: TestSet, file: AnswerFile, model: str) -> list[Table]:
    """Every table of outputs that is there already. The model's own file is read without a torn last line."""
    reader = task.reader()
    besides = {*item_files(task.config, reader, ItemTables([], [], test.roster.tables)), file.path.resolve()}
    tables = file.tables(model)
    for source in task.config.outputs:
        found = (
            [path for path, name in reader.matches(source, besides) if (name or source.model) in (None, model)]
            if source.path
            else []
        )
        if source.dataset or found:
            others = (
                {path.resolve() for path, _ in reader.matches(source) if path not in found} if source.path else set()
            )
            tables += reader.read([source], ["id", "model", "output"], besides=others)
    return tables


def _job(
    task: TaskPlan, test: TestSet, prompts: dict[int, str], model: str, endpoint: Endpoint, limit: int | None
) -> Job:
    source, path = _destination(task, model)
    file = AnswerFile(path, source.columns)
    tables = _existing(task, test, file, model)
    own = place_outputs(test.roster, tables, test.kept).get(model) if tables else None
    answered, stamps = set(), []
    if own:
        outputs = own.gather([part.table.need("output", main=True) for part in own.parts])
        answered = {item for item in test.kept if outputs[item] is not None}
        stamps = own.gather([part.table.find("request") for part in own.parts])
    stamped = [item for item in sorted(answered) if isinstance(stamps[item], str)]
    if own and (stale := [item for item in stamped if stamps[item] != request_hash(endpoint, prompts[item])]):
        cause = f"{len(stale):,} answers of {quote(model)} came from another prompt, input, model or settings"
        raise bad(
            cause,
            "Restore those, give the model a new name, or move this file away to start again.",
            own.place(stale[0]),
        )
    wanted = {test.roster.ids[item]: prompts[item] for item in test.kept[:limit] if item not in answered}
    return Job(task.name, model, endpoint, file, wanted, len(answered), len(answered) - len(stamped))
