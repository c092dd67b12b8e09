"""A list in a cell, as text with an entry on each line; and the lists that models and people write."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from harness.text.json_fields import find_json
from harness.text.literals import read_literal

LISTED = "\n \n"  # ends what is known to be a list, so that its entries are not cut at their commas
_SEPARATOR = re.compile(r"[,、，;；|\t]|(?<=」)(?=「)")
_BULLET = re.compile(r"\s*(?:[-*•・]|[0-9]{1,3}[.)]) +|\s*・")


def as_lines(entries: list[str]) -> str:
    return "\n".join(entries) + LISTED if entries else ""


def spell_lists(cells: list[Any], spell_other: Callable[[Any], Any]) -> list[Any]:
    """Nearly always, every cell is a list of texts."""
    if set(map(type, cells)) == {list}:
        with suppress(TypeError):
            return list(map(as_lines, cells))
    return list(map(spell_other, cells))


def written_list(text: str) -> Any:
    """What JSON, bare or fenced, or Python's own spelling holds; or None."""
    if (text := text.strip()).startswith(("[", "{")) or "```" in text:
        found = find_json(text)
        return found if isinstance(found, list | dict) else read_literal(text)
    return None


def lines_of(text: str) -> list[str]:
    return [
        line[bullet.end() :] if (bullet := _BULLET.match(line)) else line for line in text.split("\n") if line.strip()
    ]


def pieces_of(line: str) -> list[str]:
    return [
        piece for piece in map(str.strip, _SEPARATOR.split(line.strip().removeprefix("[").removesuffix("]"))) if piece
    ]
