"""Lists and mappings that a program has written as text."""

import ast
import json
import re
import warnings
from typing import Any

_TEXT = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.S)
_LIST = re.compile(rf"\[\s*(?:(?:{_TEXT.pattern})[\s,]*)++\]\s*", re.S)  # numpy leaves out the commas
_NUMBERS, _NEXT_RECORD = re.compile(r"\[[0-9\s]+\]"), re.compile(r"\}\n \{")
_LONGEST = 200_000  # Python's parser takes a hundred bytes for a character


def read_list(text: str) -> list[str] | None:
    if not _LIST.fullmatch(text):
        return None
    try:
        return json.loads(text)
    except ValueError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            return list(map(ast.literal_eval, _TEXT.findall(text)))
    except (SyntaxError, ValueError):
        return None


def read_literal(text: str) -> Any:
    """The list or mapping that Python or numpy spells so, or None."""
    if not text.startswith(("[", "{")) or len(text) > _LONGEST:
        return None
    if _NUMBERS.fullmatch(text):
        return text[1:-1].split()
    try:
        with warnings.catch_warnings(action="ignore"):
            found = read_list(text) or ast.literal_eval(_NEXT_RECORD.sub("}, {", text))
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return None
    return found if isinstance(found, list | dict) else None


def written_lists(cells: list[Any]) -> list[Any]:
    """A column as lists, if every cell that is filled holds one as Python spells it. Otherwise as it is."""
    if not str(next(filter(None, cells), "")).startswith("['"):
        return cells
    lists = [read_list(cell) if isinstance(cell, str) and cell else cell for cell in cells]
    return lists if all(new or not old for new, old in zip(lists, cells, strict=True)) else cells
