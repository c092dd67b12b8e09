"""Writing the commented task file."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from harness.core.display import one_line
from harness.core.errors import InputError, Problem, bad
from harness.core.files import already_there, write_whole
from harness.core.languages import Language
from harness.text.spoilers import spoilers
from harness.workflows.assemble import assemble_run
from harness.workflows.draft.parts import tasks_among
from harness.workflows.draft.survey import survey
from harness.workflows.draft.task import TaskDraft
from harness.workflows.plan import load_plan

_HEAD = "# Drafted by `harness init`. Check each line marked `guessed`; docs/config.md lists every key."
_REMARKS = {
    "language": "; it decides how text is split into words",
    "group": "; these items are resampled together",
    "positive": ": the label that `probability` is for",
}
_MANY = 0.1


def write_draft(folder: Path, to: Path | None) -> tuple[Path, list[Problem]]:
    """The file, and what still keeps it from running."""
    path = to or folder / "task.yaml"
    if not folder.is_dir():
        raise bad("there is no such folder", "Name the folder that holds your references and outputs.", folder)
    if path.exists():
        raise already_there(path)
    files, unread = survey(folder)
    drafts = [
        TaskDraft(folder, Path(os.path.relpath(folder, path.parent)), own, word)
        for word, own in tasks_among(files).items()
    ]
    if not (tasks := {draft.word: keys for draft in drafts if (keys := draft.task_keys())}):
        remedy = "Name a file references.txt, or a column `reference`; or write the task file by docs/config.md."
        problems = (Problem(each.rstrip(".")) for each in unread[:5])
        raise InputError(
            Problem("no file here looks like references, ratings or scores", remedy, str(folder)), *problems
        )
    used = {name for draft in drafts for name in draft.used}
    text = "\n".join(
        [_HEAD, "", *_lines(tasks), *_unused([each.path for each in files if each.path not in used] + unread), ""]
    )
    write_whole(path, text.encode(errors="replace"), overwrite=False)
    doubts, faults = [doubt for draft in drafts for doubt in draft.doubts], []
    try:
        doubts += _doubts_of_a_trial(path)
    except InputError as error:
        faults = list(error.problems)
    if doubts:
        lines = [
            "",
            "unsure:  # it does not run until you have settled these and removed this key",
            *(f"  - {_yaml(each)}" for each in doubts[:10]),
        ]
        write_whole(path, (text + "\n".join([*lines, ""])).encode(errors="replace"), overwrite=True)
    return path, [Problem(doubt, "Settle it, and remove `unsure`.", str(path)) for doubt in doubts[:10]] + faults


def _doubts_of_a_trial(path: Path) -> Iterator[str]:
    for task in assemble_run(load_plan(path))[0]:
        items, counts = task.paired.items, task.paired.counts.values()
        if all(own["unparsed"] + own["empty"] > _MANY * len(items) for own in counts):
            yield f"in {task.name}, many answers of every model are empty or cannot be read, so the labels may differ"
        if task.config.language and not any(items.inputs):
            foreign = spoilers(Language.parse(task.config.language))["wrong_language"]
            for model, outputs in zip(items.models, items.outputs, strict=True):
                if sum(map(bool, map(foreign, outputs))) > len(outputs) / 2:
                    yield f"{model} is mostly in another language than the references, so it may be the source"


def _lines(tasks: dict[str, dict[str, Any]]) -> list[str]:
    if len(tasks) == 1:
        return _task_lines(*tasks.values())
    values = [_values(word) for word in tasks]
    first, *others = map(_general, tasks.values(), values)
    if all(each == first for each in others) and len(set(map(len, values))) == 1:
        return _task_lines({"each": values, "name": "-".join(f"{{{name}}}" for name in values[0])} | first)
    lines = ["tasks:"]
    for word, keys in tasks.items():
        lines += [f"  - name: {_yaml(word)}", *(f"    {line}" for line in _task_lines(keys))]
    return lines


def _values(word: str) -> dict[str, str]:
    pair = re.fullmatch("(?P<source>[a-z]{2,3})-(?P<target>[a-z]{2,3})", word)
    return pair.groupdict() if pair else {"task": word}


def _general(keys: dict[str, Any], values: dict[str, str]) -> Any:
    """With names in place of the task's own words in its paths and language."""
    text = json.dumps(keys, ensure_ascii=False)
    for name, value in values.items():
        text = re.sub(rf'(?:(?<=[/._-])|(?<=: ")|(?<=\[")){re.escape(value)}(?=[/._"-])', f"{{{name}}}", text)
    return json.loads(text)


def _task_lines(keys: dict[str, Any]) -> list[str]:
    lines = []
    for key, value in keys.items():
        remark = f"  # guessed{_REMARKS.get(key, '')}"
        if isinstance(value, list) and key != "slices":
            lines += [f"{key}:{remark}", *(f"  - {_yaml(each)}" for each in value)]
        else:
            lines.append(f"{key}: {_yaml(value)}{remark}")
    return lines


def _unused(names: list[str]) -> list[str]:
    more = [f"and {len(names) - 10} more"] if len(names) > 10 else []
    return ["", "# Not used:", *(f"#   {one_line(each)}" for each in [*names[:10], *more])] if names else []


def _yaml(value: Any) -> str:
    """On one line."""
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style, writer.width, writer.sort_base_mapping_type_on_output = True, sys.maxsize, False  # type: ignore[assignment]
    writer.dump([value], text)  # in a list, since a lone scalar is followed by the mark for a document's end
    return text.getvalue().strip()[1:-1]
