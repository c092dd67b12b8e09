"""Prompts and rubrics. {{ and }} are braces, and other braces that hold no plain name stand as they are."""

import re
from collections.abc import Callable
from typing import Any

from harness.text.chat import as_prose
from harness.text.cleaning import repair

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\w[\w. -]*)\}")


def placeholders(*templates: str | None) -> list[str]:
    return list(dict.fromkeys(name for each in templates for name in _PLACEHOLDER.findall(each or "") if name))


def fill(template: str, value_of: Callable[[str], Any]) -> str:
    return repair(_PLACEHOLDER.sub(lambda match: as_prose(value_of(match[1])) if match[1] else match[0][0], template))
