"""A blind, shuffled sheet for raters, and the key that lets it be imported as it comes back."""

import io
import json
import random
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.assemble import pair
from harness.config.sources import Criterion, RatingSource
from harness.errors import bad, listing
from harness.files import already_there, file_name, write_whole
from harness.items import Items
from harness.metrics.judge import RUBRICS
from harness.plan import RunPlan, TaskPlan
from harness.ratings.key import CODE, KEY_SUFFIX
from harness.reports.csv import csv_bytes
from harness.reports.voice import Voice
from harness.reports.xlsx import HEADING, workbook, write_text

_USUAL_CRITERIA = {name: Criterion(scale=(1, 5)) for name in RUBRICS}
_CODE_LETTERS = "bcdfghjkmnpqrstvwxz"  # no spreadsheet takes these for a number or a date, and they spell nothing
_LONGEST_LIST = 255  # Excel's limit for a list of choices


def write_sheet(run: RunPlan, name: str | None, to: Path | None, count: int, language: str) -> list[str]:
    """Returns what to tell the user."""
    plan = _choose_task(run, name)
    reader, sources = plan.reader(), [source for source in plan.config.ratings if source.kind == "scores"]
    unwritten = [
        source for source in sources if source.path and "*" not in source.path and not reader.path_of(source).exists()
    ]
    path = to or (
        reader.path_of(unwritten[0]) if unwritten else plan.document.folder / f"{file_name(plan.name)}-sheet.xlsx"
    )
    named = [source for source in sources if reader.path_of(source).resolve() == path.resolve()]
    source = next(iter(named or sources), None)
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise bad("a sheet is an .xlsx or .csv file", "Choose another --to.", path)
    key = plan.document.folder / named[0].key if named and named[0].key else path.with_name(path.stem + KEY_SUFFIX)
    for each in (path, key):
        if each.exists():
            raise already_there(each)
    criteria = source.criteria if source else _USUAL_CRITERIA
    roles = named[0].columns if named else {}
    items = _items(plan)
    rows, entries = _rows(items, count, run.config.seed)
    headings = [
        *rows[0],
        *(criterion.column or name for name, criterion in criteria.items()),
        roles.get("rater", "rater"),
        "comment",
    ]
    cells = [[*row.values(), *[""] * (len(criteria) + 2)] for row in rows]
    sheet = (
        _workbook(headings, cells, list(criteria.values()), Voice(language), named[0] if named else None)
        if path.suffix.lower() == ".xlsx"
        else csv_bytes([headings, *cells])
    )
    write_whole(
        key,
        "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries).encode(),
        overwrite=False,
    )
    write_whole(path, sheet, overwrite=False)
    told = [
        f"Wrote {path}: the answers of {len(items.models)} models to {len(rows) // len(items.models):,} items.",
        f"Keep {key} from the raters, and beside the filled sheet when you run.",
    ]
    return (
        told
        if named
        else [
            *told,
            "To import it, add this to the task's `ratings`:",
            f"  - {_source_line(plan, path, criteria)}",
        ]
    )


def _choose_task(run: RunPlan, name: str | None) -> TaskPlan:
    tasks = [task for task in ([run.task(name)] if name else run.tasks) if task.config.outputs]
    if not tasks:
        raise bad("there are no outputs to rate", "Name a task that has `outputs`.", run.document.place())
    if len(tasks) > 1:
        raise bad(f"the config has the tasks {listing(task.name for task in tasks)}", "Choose one with --task.")
    return tasks[0]


def _items(plan: TaskPlan) -> Items:
    """Paired without the ratings, which are yet to be made."""
    return pair(replace(plan, config=plan.config.model_copy(update={"ratings": []})), plan.reader())[0].items


def _rows(items: Items, count: int, seed: int) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """The items follow the seed, so a second sheet has the same ones. Codes and the models' order do not:
    whoever has the config must not be able to work them out."""
    chosen, secret = (
        random.Random(seed).sample(range(len(items)), min(count, len(items))),
        random.SystemRandom(),
    )
    shown = {"input": items.inputs, "reference": ["\n\n".join(own) for own in items.references]}
    shown = {name: texts for name, texts in shown.items() if any(texts[item] for item in chosen)}
    rows, entries = [], []
    for item in chosen:
        for model in secret.sample(range(len(items.models)), len(items.models)):
            code = "".join(secret.choices(_CODE_LETTERS, k=10))
            rows.append(
                {
                    CODE: code,
                    **{name: texts[item] for name, texts in shown.items()},
                    "output": items.outputs[model][item],
                }
            )
            entries.append({CODE: code, "id": items.ids[item], "model": items.models[model]})
    return rows, entries


def _workbook(
    headings: list[str],
    cells: list[list[str]],
    criteria: list[Criterion],
    say: Voice,
    source: RatingSource | None,
) -> bytes:
    target, first = io.BytesIO(), len(headings) - len(criteria) - 2
    with workbook(target) as book:
        sheet = book.add_worksheet(source.sheet if source else None)
        heading, wrapped = (
            book.add_format(HEADING),
            book.add_format({"text_wrap": True, "valign": "top", "bottom": 4}),
        )
        for row, texts in enumerate([headings, *cells]):
            for column, text in enumerate(texts):
                if text:
                    write_text(sheet, row, column, text, wrapped if row else heading)
        sheet.set_column(0, len(headings) - 1, 13, wrapped)
        sheet.set_column(1, first - 1, 50, wrapped)
        sheet.freeze_panes(1, 0)
        for column, criterion in enumerate(criteria, first):
            sheet.data_validation(1, column, len(cells), column, _validation(criterion, say))
    return target.getvalue()


def _validation(criterion: Criterion, say: Voice) -> dict[str, Any]:
    low, high = criterion.ends
    words = list(criterion.values)
    if (
        words
        and not criterion.scale
        and len(",".join(words)) <= _LONGEST_LIST
        and not any("," in word or '"' in word for word in words)
    ):
        return {"validate": "list", "source": words}
    hint = say(
        "sheet_scale" if criterion.higher_is_better else "sheet_scale_falling",
        low=f"{low:g}",
        high=f"{high:g}",
    )
    kind = "integer" if low.is_integer() and high.is_integer() and high - low > 1 else "decimal"
    return {
        "validate": kind,
        "criteria": "between",
        "minimum": low,
        "maximum": high,
        "input_message": hint,
        "error_message": hint,
    }


def _source_line(plan: TaskPlan, path: Path, criteria: dict[str, Criterion]) -> str:
    folder = plan.document.folder.resolve()
    relative = path.resolve().relative_to(folder) if path.resolve().is_relative_to(folder) else path.resolve()
    described = {name: criterion.model_dump(mode="json", exclude_defaults=True) for name, criterion in criteria.items()}
    return json.dumps({"path": relative.as_posix(), "criteria": described}, ensure_ascii=False)
