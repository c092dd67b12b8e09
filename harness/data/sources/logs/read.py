"""Choosing a log's reader, and saying so when the file is not of that kind."""

from pathlib import Path
from typing import Any

from harness.core.errors import bad, placed
from harness.data.sources.content import decode
from harness.data.sources.logs.inspect import inspect_records, unpack_inspect
from harness.data.sources.logs.label_studio import annotation_records
from harness.data.sources.logs.lm_eval import lm_eval_records
from harness.data.sources.logs.openai_batch import batch_records
from harness.data.sources.logs.promptfoo import promptfoo_records
from harness.data.sources.records import parse_json, parse_json_lines
from harness.data.sources.table import Table

_IDENTITIES = {"lm-eval": "doc_hash", "inspect": "reference", "promptfoo": "vars"}


def read_log(kind: str, path: Path, data: bytes, encoding: str) -> Table:
    table = _read(kind, path, data, encoding)
    table.identity = _IDENTITIES[kind] if _IDENTITIES.get(kind) in table.columns else ""
    return table


def _read(kind: str, path: Path, data: bytes, encoding: str) -> Table:
    name = str(path)
    lines: list[int]
    try:
        with placed(name):
            if kind == "inspect" and data.startswith(b"PK"):
                records, lines = list(inspect_records(unpack_inspect(name, data))), []
            else:
                records, lines = _records(kind, path, decode(data, encoding, name))
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else "its records have another shape"
        raise bad(f"it is no {kind} file: {detail}", "Check `format` and the path.", name) from None
    return Table.of_records(name, records, lines or range(1, len(records) + 1), "line" if lines else "record")


def _records(kind: str, path: Path, text: str) -> tuple[list[Any], list[int]]:
    """With their lines, where each has one."""
    name = str(path)
    if kind == "inspect":
        return list(inspect_records(parse_json(name, text))), []
    if kind == "label-studio":
        return list(annotation_records(parse_json(name, text))), []
    if kind == "promptfoo":
        if '"testIdx"' not in (first := text.lstrip().partition("\n")[0]) or '"results"' in first[:200]:
            return list(promptfoo_records(parse_json(name, text, typed=True)["results"]["results"])), []
        rows, lines = parse_json_lines(name, text, typed=True)
        return list(promptfoo_records(rows)), lines
    # Early versions of lm-eval wrote one list.
    rows, lines = (parse_json(name, text), []) if text.lstrip().startswith("[") else parse_json_lines(name, text)
    return list(lm_eval_records(path, rows) if kind == "lm-eval" else batch_records(rows)), lines
