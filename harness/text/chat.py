"""Message lists, and any other cell, as text to read."""

import json
from contextlib import suppress
from typing import Any

from harness.text.lists import written_list
from harness.text.replies import message_text

Messages = list[dict[str, Any]]
_ROLES = ("system", "developer", "user", "assistant", "tool")


def as_messages(cell: Any) -> Messages | None:
    """None for a cell that is not meant as messages. ValueError says what is wrong with one that is."""
    if isinstance(cell, str) and cell.startswith("[") and "role" in cell[:10_000]:
        cell = written_list(cell)
    if not isinstance(cell, list) or not any(isinstance(each, dict) and "role" in each for each in cell):
        return None
    for number, message in enumerate(cell, 1):
        if not isinstance(message, dict) or message.get("role") not in _ROLES:
            raise ValueError(f"message {number} has none of the roles {', '.join(_ROLES)}")
        content = message.get("content")
        in_parts = isinstance(content, list) and all(map(_is_part, content))
        if not (isinstance(content, str) or in_parts or message.get("tool_calls")):
            raise ValueError(f"message {number} has no `content`")
    return [{key: each for key, each in message.items() if each is not None} for message in cell]


def _is_part(part: Any) -> bool:
    return isinstance(part, dict) and "type" in part and (part["type"] != "text" or isinstance(part.get("text"), str))


def transcript(messages: Messages) -> str:
    if len(messages) == 1 and messages[0]["role"] == "user":
        return message_text(messages[0].get("content")) or ""
    return "\n\n".join(f"{each['role']}: {message_text(each.get('content')) or ''}" for each in messages)


def as_prose(cell: Any) -> str:
    """Passages stand as paragraphs, and records as JSON."""
    if not isinstance(cell, list | tuple | dict):
        return "" if cell is None else str(cell)
    with suppress(ValueError, LookupError):
        if messages := as_messages(cell):
            return transcript(messages)
    if isinstance(cell, dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "\n\n".join(map(as_prose, cell))
