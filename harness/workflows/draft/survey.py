"""What each file in a folder seems to hold."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from harness.config.sources import Source
from harness.core.errors import InputError, Problem
from harness.data.ratings.key import KEY_SUFFIX
from harness.data.sources.logs.detection import OPENING, detect_log
from harness.data.sources.reader import Reader, format_of, unpacked_name
from harness.data.sources.table import BARE, Table, as_text, loose
from harness.results import ITEMS, RESULTS

COLUMN_NAMES = {
    "id": "id item_id sample_id example_id question_id qid uid idx index custom_id doc_id no 番号 問題番号",
    "model": "model system model_name system_name model_id system_id team モデル モデル名 システム",
    "input": "input source src prompt question article document 入力 原文 質問 本文 text",
    "reference": "reference references ref refs reference_1 reference1 ref_1 ref1 ref_a refa "
    "gold target ground_truth expected expected_output truth y_true "
    "true_label gold_label label ref_summs ref_summ highlights 参照 参照訳 正解 正解ラベル 模範解答 "
    "answer answers summary",
    "output": "output prediction pred predicted hypothesis hyp response completion generation generated "
    "generated_text mt model_output candidate y_pred predicted_label sys_summ 出力 予測 回答 生成文 訳文 "
    "translation answer summary",
    "rater": "rater annotator worker reviewer rater_id annotator_id worker_id workerid _worker_id 評価者",
}
_REFERENCE_NAME = re.compile(r"(?<![a-z])(ref[a-z0-9]?|references?|gold|targets?|truth|labels?)(?![a-z])|正解|参照")
_INPUT_NAME = re.compile(
    r"(?<![a-z])(src|sources?|inputs?|prompts?|questions?|articles?|texts?|tweets?)(?![a-z])|原文|入力"
)
_OUTPUT_NAME = re.compile(
    r"(?<![a-z])(outputs?|predictions?|preds?|hyps?|hypothes[ie]s|systems?|responses?|model_answers?)(?![a-z])|出力|予測"
)
_NOT_DATA = re.compile(
    r"(readme|licen[cs]e|makefile|requirements).*|.*\.(md|ya?ml|toml|py|ipynb|sh|html|png|jpg|pdf|log|lock|zip|bin|safetensors|r|tex|cff|gif|svg|pkl|npy|pt)|~\$.*"
)
_MOST_FILES, _DEEPEST = 2000, 5


@dataclass(eq=False)
class Found:
    path: str  # relative to the folder
    table: Table
    options: dict[str, Any]  # what its source needs beside the path
    columns: dict[str, str] = field(default_factory=dict)  # role: column
    roles: set[str] = field(default_factory=set)  # which of reference, input and output it supplies
    hinted: bool = False  # its path says which

    @property
    def tokens(self) -> set[str]:
        return set(re.split(r"[/._]", self.path)) | set(self.path.split("/")) | {Path(self.path).stem}

    def cells(self, role: str) -> list[Any]:
        return self.table.column(self.columns.get(role, BARE))

    def texts(self, column: str) -> list[str]:
        return [
            cell.strip()
            if isinstance(cell, str)
            else ""
            if isinstance(cell, list | dict | Problem)
            else as_text(cell) or ""
            for cell in self.table.column(column)
        ]

    def sample(self, role: str) -> list[str]:
        cells = self.cells(role)
        cells = [cell[0] if isinstance(cell, list) and cell else cell for cell in cells[:: max(1, len(cells) // 1000)]]
        return [
            text.strip() for cell in cells if not isinstance(cell, Problem) and (text := as_text(cell)) and text.strip()
        ]


def survey(folder: Path) -> tuple[list[Found], list[str]]:
    """The files that could be read, and why others could not."""
    found, unread = [], []
    wanted = [name for names in COLUMN_NAMES.values() for name in names.split()]
    for path in islice(_files(folder), _MOST_FILES):
        name = path.relative_to(folder).as_posix()
        options = {"format": log} if (log := _log_format(path)) else {}
        try:
            (table,) = Reader(folder).read([Source(path=name, **options)], wanted)
        except InputError as error:
            unread.append(str(error.problems[0]))
        else:
            found.append(_understood(Found(name, table, options)))
    return _with_headers(found, folder), unread


def _with_headers(found: list[Found], folder: Path) -> list[Found]:
    """Files of tab-separated rows without a header: what all files of a folder share is no model's."""
    by_folder: dict[str, list[tuple[Found, list[tuple[str, ...]]]]] = defaultdict(list)
    for each in found:
        if (
            BARE in each.table.columns
            and len({line.count("\t") for line in each.texts(BARE)}) == 1
            and "\t" in each.texts(BARE)[0]
        ):
            by_folder[str(Path(each.path).parent)].append(
                (each, list(zip(*(line.split("\t") for line in each.texts(BARE)), strict=True)))
            )
    for files in (own for own in by_folder.values() if len(own) > 1 and {len(columns) for _, columns in own} == {3}):
        by_id = [dict(zip(columns[0], columns[1], strict=True)) for _, columns in files]
        if all(len(own) == len(files[0][1][0]) and own == by_id[0] for own in by_id):
            for each, _ in files:
                each.options = {"format": "tsv", "header": ["id", "reference", "output"]}
                (each.table,) = Reader(folder).read([Source(path=each.path, **each.options)], [])
                _understood(each)
    return found


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        deep = len(Path(parent).relative_to(folder).parts) >= _DEEPEST
        folders[:] = (
            [] if deep else sorted(name for name in folders if not name.startswith((".", "__", "node_modules")))
        )
        if not {RESULTS, ITEMS} <= set(names):
            data = (
                name
                for name in sorted(names)
                if not (name.startswith(".") or name.endswith(KEY_SUFFIX) or _NOT_DATA.fullmatch(name.lower()))
            )
            yield from (path for name in data if (path := Path(parent, name)).is_file())


def _log_format(path: Path) -> str | None:
    if format_of(path) not in ("json", "jsonl") or path != unpacked_name(path) or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        return detect_log(file.read(OPENING).decode(errors="replace"))


def _understood(found: Found) -> Found:
    # A file's own name says more than its folder's.
    hints = (
        (role, part)
        for part in reversed(found.path.lower().split("/"))
        for role, pattern in (("output", _OUTPUT_NAME), ("reference", _REFERENCE_NAME), ("input", _INPUT_NAME))
        if pattern.search(part)
    )
    hint = next(hints, ("", ""))[0]
    found.hinted = bool(hint)
    if BARE in found.table.columns:
        found.roles = {hint or "output"}
        return found
    free = {
        loose(name): name
        for name, cells in found.table.columns.items()
        if any(cell not in (None, []) for cell in cells)
    }
    # A column such as `answer` or `label` is the reference in one file and the output in another.
    answers = ["output", "reference"] if hint == "output" else ["reference", "output"]
    for role in ("id", "model", "rater", *answers, "input"):
        names = COLUMN_NAMES[role].split() + (
            ["label", "text"] if role == "output" == hint else ["text"] if role == "reference" == hint else []
        )
        if column := next((name for name in names if name in free), None):
            found.columns[role] = free.pop(column)
    if "output" not in found.columns and found.table.find(nested := "choices.0.turns"):  # MT-Bench's answers
        found.columns["reference" if hint == "reference" else "output"] = nested
    if "input" not in found.columns and "turns" in free:
        found.columns["input"] = free["turns"]
    found.roles = found.columns.keys() & {"reference", "output", "input"}
    return found
