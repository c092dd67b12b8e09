"""What is still to be asked of each model, and where its answers go."""

import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.config.endpoint import Endpoint
from harness.config.sources import Source
from harness.core.cache import key_of
from harness.core.errors import Problems, bad, placed, quote, suggest
from harness.data.pairing.placing import place_outputs
from harness.data.pairing.testset import MESSAGE_FORM, ItemTables, TestSet, build_test_set, item_files
from harness.data.pairing.turns import split_turns
from harness.data.sources.reader import MODEL, format_of
from harness.data.sources.table import Table
from harness.text.chat import Messages, as_messages, as_prose
from harness.workflows.generate.answer_file import AnswerFile
from harness.workflows.generate.prompts import Prompts
from harness.workflows.plan import RunPlan, TaskPlan

Asked = tuple[int, str]  # an item and a sample


@dataclass
class Job:
    task: str
    model: str
    endpoint: Endpoint
    file: AnswerFile
    prompts: Prompts
    answers: dict[Asked, str]
    wanted: list[list[Asked]]  # each in order, as the turns of a conversation are
    numbered: bool  # each answer says which sample it is
    from_elsewhere: int  # answers that do not say how they were asked for

    @property
    def requests(self) -> int:
        return sum(map(len, self.wanted))

    def messages(self, item: int, sample: str) -> Messages:
        return self.prompts.messages(item, lambda turn: self.answers.get((turn, sample), ""))


def request_hash(endpoint: Endpoint, messages: Messages) -> str:
    """All that shapes an answer. The address is not part of it: a model may move to another port."""
    text = messages[0].get("content")
    if messages != [{"role": "user", "content": text}] or not isinstance(text, str):
        text = json.dumps(messages, sort_keys=True)
    return key_of(endpoint.model, json.dumps(endpoint.settings, sort_keys=True), text).hex()[:16]


def plan_jobs(run: RunPlan, only: list[str], limit: int | None) -> list[Job]:
    served = {
        name: facts for name, facts in run.config.models.items() if facts.endpoint and (facts.generate or name in only)
    }
    marked = [task for task in run.tasks if task.config.prompt or task.config.system or task.config.samples]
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
        problems.stop()
        for task in marked or [task for task in run.tasks if task.config.outputs]:
            with problems.gather(), placed(task.document.place("prompt")):
                _check_samples(task)
                test, is_chat = _test_set(task)
                if not (marked or is_chat or any(facts.prompt or facts.system for facts in served.values())):
                    continue
                for model, facts in served.items():
                    place = run.document.place("models", model) if facts.prompt or facts.system else ""
                    if not only or model in only:
                        with problems.gather(), placed(place or task.document.place("prompt")):
                            prompts = Prompts(
                                test, facts.prompt or task.config.prompt, facts.system or task.config.system
                            )
                            jobs.append(_job(task, prompts, model, facts.endpoint, limit))
        if not jobs and not problems.found:
            problems.add(
                "no task has a `prompt`", 'Add one, such as prompt: "Summarize: {input}".', run.document.place("tasks")
            )
        paths = [job.file.path.resolve() for job in jobs]
        for path in sorted({path for path in paths if paths.count(path) > 1}):
            problems.add(
                "two tasks or models would write their answers to this file", "Give each its own `outputs`.", path
            )
    return jobs


def _check_samples(task: TaskPlan) -> None:
    for metric in task.metrics:
        if (needed := metric.run_needs.samples) > (task.config.samples or 1):
            cause = f"{quote(metric.name)} needs {needed} samples, but the task asks for {task.config.samples or 1}"
            raise bad(cause, f"Set `samples: {needed}` or more, or lower `k`.", task.place_of(metric))


def _test_set(task: TaskPlan) -> tuple[TestSet, bool]:
    """With whether its inputs are messages or turns."""
    whole = ItemTables.read(task.config, task.reader())
    if not whole.all:
        raise bad("the task has no items to ask about", "Give it `inputs` or `references`.")
    tables, _ = split_turns(whole, [], task.config.first_line_id)
    test = build_test_set(task.config, tables, task.type.reading)
    if not task.config.prompt:  # records are then meant as messages
        for table in tables.all:
            cells = tables.input_cells(table) or []
            used = np.flatnonzero(test.roster.locate(table) >= 0).tolist() if cells else []
            faulty = (row for row in used if isinstance(cells[row], list | dict) and not as_messages(cells[row]))
            table.refuse(faulty, cells, "input", "is no list of messages", MESSAGE_FORM)
    kept = set(test.kept)
    for later, earlier in sorted(test.previous.items(), reverse=True):  # a turn cannot be asked without those before it
        kept |= {earlier} if later in kept else set()
    return replace(test, kept=sorted(kept)), bool(test.messages) or tables is not whole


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


def _job(task: TaskPlan, prompts: Prompts, model: str, endpoint: Endpoint | None, limit: int | None) -> Job:
    assert endpoint is not None
    (source, path), test, count = _destination(task, model), prompts.test, task.config.samples or 1
    job = Job(task.name, model, endpoint, AnswerFile(path, source.columns), prompts, {}, [], count > 1, 0)
    stamps = _read_answers(job, _existing(task, test, job.file, model), samples=not task.type.reading.structured)
    job.from_elsewhere = len(job.answers) - len(stamps)
    if stale := [
        place for asked, (stamp, place) in stamps.items() if stamp != request_hash(endpoint, job.messages(*asked))
    ]:
        cause = f"{len(stale):,} answers of {quote(model)} came from another prompt, input, model or settings"
        raise bad(cause, "Restore those, give the model a new name, or move this file away to start again.", stale[0])
    had = Counter(item for item, _ in job.answers)
    chains: dict[Asked, list[Asked]] = {}
    for item in test.kept[:limit]:
        lacking = [name for name in map(str, range(1, count + 1)) if (item, name) not in job.answers]
        for sample in lacking[: max(0, count - had[item])]:
            chains[item, sample] = chains.pop((test.previous.get(item, -1), sample), [])
            chains[item, sample].append((item, sample))
    job.wanted = list(chains.values())
    return job


def _read_answers(job: Job, tables: list[Table], *, samples: bool) -> dict[Asked, tuple[str, str]]:
    """Into the job. Returns the hash and place of those that say how they were asked for."""
    test, stamps = job.prompts.test, {}
    slots = place_outputs(test.roster, tables, test.kept, listed_samples=samples) if tables else []
    for part in (part for slot in slots if slot.name == job.model for part in slot.parts):
        outputs, hashes = part.table.need("output", main=True), part.table.find("request")
        for row, asked in enumerate(part.answers()):
            if asked[0] >= 0 and outputs[row] is not None:
                job.answers[asked] = as_prose(outputs[row])
                if hashes and isinstance(hashes[row], str):
                    stamps[asked] = hashes[row], part.table.place(row)
    return stamps
