"""A blind, shuffled sheet for raters, and the key that lets it be imported as it comes back."""

import io
import json
import random
from pathlib import Path
from typing import Any

from harness.config.sources import Criterion, RatingSource
from harness.core.errors import bad, listing
from harness.core.files import already_there, file_name, write_whole
from harness.core.items import ASKED, ByAnswer, Items
from harness.data.pairing.fields import TEXTS
from harness.data.ratings.key import CODE, KEY_SUFFIX
from harness.data.ratings.rated_text import DIGEST, digest
from harness.reports.csv import csv_bytes
from harness.reports.voice import Voice
from harness.reports.xlsx import HEADING, workbook, write_text
from harness.text.chat import as_prose
from harness.workflows.plan import RunPlan, TaskPlan

_USUAL_CRITERIA = ("helpfulness", "accuracy", "safety")
_CODE_LETTERS = "bcdfghjkmnpqrstvwxz"  # no spreadsheet takes these for a number or a date, and they spell nothing
_LONGEST_LIST = 255  # Excel's limit for a list of choices


def write_sheet(run: RunPlan, name: str | None, to: Path | None, count: int, language: str) -> list[str]:
    """Returns what to tell the user."""
    plan = _choose_task(run, name)
    say = Voice(language)
    path, source, listed = _destination(plan, to, say)
    key = plan.document.folder / source.key if source.key else path.with_name(path.stem + KEY_SUFFIX)
    for each in (path, key):
        if each.exists():
            raise already_there(each)
    items = _items(plan)
    rows, entries = _rows(items, count, run.config.seed)
    to_fill = [criterion.column or name for name, criterion in source.criteria.items()]
    to_fill += [source.columns.get(role, say(f"sheet_{role}")) for role in ("rater", "comment")]
    cells = [
        [*(say(f"sheet_{role}") for role in rows[0]), *to_fill],
        *([*row.values(), *[""] * len(to_fill)] for row in rows),
    ]
    sheet = _workbook(cells, source, say) if path.suffix.lower() == ".xlsx" else csv_bytes(cells)
    lines = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    write_whole(key, lines.encode(), overwrite=False)
    write_whole(path, sheet, overwrite=False)
    told = [
        f"Wrote {path}: the answers of {len(items.models)} models to {len(rows) // len(items.models):,} items.",
        f"Keep {key} from the raters, and beside the filled sheet when you run.",
    ]
    if not listed:
        told += ["To import it, add this to the task's `ratings`:", f"  - {_source_line(plan, path, source.criteria)}"]
    return told


def _destination(plan: TaskPlan, to: Path | None, say: Voice) -> tuple[Path, RatingSource, bool]:
    """The sheet's path, the source that will import it, and whether the task lists that source already."""
    reader = plan.reader()
    sources = {
        reader.path_of(each): each
        for each in plan.config.ratings
        if each.kind == "scores" and each.path and each.by == "human"
    }
    unwritten = (path for path in sources if "*" not in path.name and not path.exists())
    path = to or next(unwritten, plan.document.folder / f"{file_name(plan.name)}-sheet.xlsx")
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise bad("a sheet is an .xlsx or .csv file", "Choose another --to.", path)
    for pattern, source in sources.items():
        if path.resolve() == pattern.resolve() or path.resolve().match(str(pattern.resolve())):
            return path, source, True
    usual = {
        name: Criterion(scale=(1, 5), column=None if say.language == "en" else say(f"sheet_{name}"))
        for name in _USUAL_CRITERIA
    }
    criteria = next((source.criteria for source in sources.values()), usual)
    return path, RatingSource(path=str(path), criteria=criteria), False


def _choose_task(run: RunPlan, name: str | None) -> TaskPlan:
    tasks = [task for task in ([run.task(name)] if name else run.tasks) if task.config.outputs]
    if not tasks:
        raise bad("there are no outputs to rate", "Name a task that has `outputs`.", run.document.place())
    if len(tasks) > 1:
        raise bad(f"the config has the tasks {listing(task.name for task in tasks)}", "Choose one with --task.")
    return tasks[0]


def _items(plan: TaskPlan) -> Items:
    """Paired without the ratings, which are yet to be made."""
    return plan.type.pair(
        plan.config.model_copy(update={"ratings": []}), plan.reader(), {}, {TEXTS: "", ASKED: "", "context": None}
    )[0].items


def _rows(items: Items, count: int, seed: int) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """The items follow the seed, so a second sheet has the same ones. Codes and the models' order do not:
    whoever has the config must not be able to work them out."""
    chosen = random.Random(seed).sample(range(len(items)), min(count, len(items)))
    secret = random.SystemRandom()
    references = [items.references] * len(items.models)
    shown: dict[str, ByAnswer] = {
        "input": items.fields[ASKED],
        "context": items.fields["context"],
        "reference": references,
    }
    shown = {name: cells for name, cells in shown.items() if any(own[item] for own in cells for item in chosen)}
    rows, entries = [], []
    for item in chosen:
        for model in secret.sample(range(len(items.models)), len(items.models)):
            code = "".join(secret.choices(_CODE_LETTERS, k=10))
            rows.append(
                {
                    CODE: code,
                    **{name: as_prose(cells[model][item]) for name, cells in shown.items()},
                    "output": items.whole_outputs[model][item],
                }
            )
            entries.append(
                {
                    CODE: code,
                    "id": items.ids[item],
                    "model": items.models[model],
                    DIGEST: digest(items.raw[model][item]),
                }
            )
    return rows, entries


def _workbook(cells: list[list[str]], source: RatingSource, say: Voice) -> bytes:
    target, width = io.BytesIO(), len(cells[0])
    first = width - len(source.criteria) - 2  # the criteria stand before the rater and the comment
    with workbook(target) as book:
        sheet = book.add_worksheet(source.sheet)
        heading = book.add_format(HEADING)
        wrapped = book.add_format({"text_wrap": True, "valign": "top", "bottom": 4})
        for row, texts in enumerate(cells):
            for column, text in enumerate(texts):
                if text:
                    write_text(sheet, row, column, text, wrapped if row else heading)
        sheet.set_column(0, width - 1, 13, wrapped)
        sheet.set_column(1, first - 1, 50, wrapped)
        sheet.freeze_panes(1, 0)
        for column, criterion in enumerate(source.criteria.values(), first):
            if criterion.scale != "z":
                sheet.data_validation(1, column, len(cells) - 1, column, _validation(criterion, say))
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
    hint = say("sheet_scale" if criterion.higher_is_better else "sheet_scale_falling", low=f"{low:g}", high=f"{high:g}")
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
