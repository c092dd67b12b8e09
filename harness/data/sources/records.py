"""JSON and JSON Lines. Numbers keep their spelling."""

import json
import re
from typing import Any

from harness.core.errors import InputError, Problem, Problems, bad
from harness.data.sources.table import BARE, Table, loose

_ROLES = {"id", "input", "output", "reference"}
# NaN is what Python writes for a value that is not there.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name, strict=False
)
_TYPED = json.JSONDecoder(parse_int=lambda text: int(text) if len(text) < 400 else text, strict=False)


def _too_deep(place: str) -> InputError:
    return bad("this JSON is nested too deeply to read", "Flatten it.", place)


def parse_json(name: str, text: str, *, typed: bool = False) -> Any:
    try:
        return (_TYPED if typed else _DECODER).decode(text)
    except json.JSONDecodeError as error:
        remedy = "Mend it, or export the file again if it was cut off."
        raise bad(f"this is not valid JSON: {error.msg}", remedy, f"{name}, line {error.lineno}") from None
    except RecursionError:
        raise _too_deep(name) from None


def parse_json_lines(name: str, text: str, *, typed: bool = False) -> tuple[list[Any], list[int]]:
    records: list[Any] = []
    lines, faults = [], []
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
        # Files joined with cat keep each one's byte-order mark.
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        try:
            record, end = (_TYPED if typed else _DECODER).raw_decode(line)
            if end < len(line):
                raise json.JSONDecodeError("More follows the record", line, end)
        except json.JSONDecodeError as error:
            remedy = "Each line must be one whole record: mend or remove it."
            if not records and line in ("[", "{", "[{"):
                remedy = "For one JSON document over many lines, say `format: json`."
            cause = f"this is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            faults.append(Problem(cause, remedy, f"{name}, line {number}"))
            if len(faults) == 5 or not records:
                break
        except RecursionError:
            raise _too_deep(f"{name}, line {number}") from None
        else:
            records.append(record)
            lines.append(number)
    with Problems() as problems:
        problems.found += faults
    return records, lines


def read_json_lines(name: str, text: str, *, typed: bool = False) -> Table:
    if re.match(r"\s*\[\s*\{", text):  # one list of records, under the wrong extension
        return _table_of_document(name, parse_json(name, text, typed=typed))
    return Table.of_records(name, *parse_json_lines(name, text, typed=typed))


def read_json(name: str, text: str, *, typed: bool = False) -> Table:
    first, _, rest = text.strip().partition("\n")
    if first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{"):
        return read_json_lines(name, text, typed=typed)  # many tools give JSON Lines this extension
    return _table_of_document(name, parse_json(name, text, typed=typed) if text.strip() else [])


def _table_of_document(name: str, document: Any) -> Table:
    answers = isinstance(document, dict) and all(isinstance(each, str | None) for each in document.values())
    if answers and not _ROLES & set(map(loose, document)):  # {id: text}
        return Table(name, {"id": list(document), BARE: list(document.values())}, range(1, len(document) + 1), "record")
    records = _records_of_mapping(document) if isinstance(document, dict) else document
    if not isinstance(records, list):
        raise bad("it holds a single value", "Give a list of records.", name)
    return Table.of_records(name, records, range(1, len(records) + 1), "record")


def _records_of_mapping(document: dict[str, Any]) -> list[Any]:
    """Records from {"data": [records]}, {column: [cells]} or {id: record}; else the mapping is one record."""
    values = list(document.values())
    nested = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(nested) == 1:
        return nested[0]
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if _ROLES & document.keys():  # pandas' default: {column: {row: cell}}
            return [{column: cells.get(row) for column, cells in document.items()} for row in values[0]]
        return [{"id": key, **record} for key, record in document.items()]
    return [document]
