"""The one catalogue of what results and reports say, in each language."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

ReportLanguage = Literal["en", "ja"]
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Note:
    """A sentence that is stored with results, and worded again when it is shown."""

    key: str
    args: dict[str, Any]
    text: str  # in English


@cache
def catalogue() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("messages.toml").read_text("utf-8"))


def say(key: str, language: str = "en", /, **args: Any) -> str:
    return catalogue()[key][language].format(**{name: _word(value, language) for name, value in args.items()})


def note(key: str, /, **args: Any) -> Note:
    if isinstance(args.get("models"), list):  # a model with samples is reviewed once for each
        args["models"] = list(dict.fromkeys(args["models"]))
    return Note(key, args, say(key, **args))


def wording(stored: Note, language: str) -> str:
    """A stored note in this language, or as it was written if this version no longer has its message."""
    try:
        return say(stored.key, language, **stored.args)
    except KeyError:
        return stored.text


def _word(value: Any, language: str) -> Any:
    if isinstance(value, list):
        rest = len(value) - _NAMES_SHOWN if len(value) > _NAMES_SHOWN + 1 else 0
        names = say("list_separator", language).join(map(str, value[: len(value) - rest]))
        return say("list_with_more", language, names=names, rest=rest) if rest else names
    return f"{value:,}" if isinstance(value, int) else value
