"""A report's language."""

from dataclasses import dataclass, replace
from typing import Any

from harness.config.fields import as_list
from harness.core.messages import Note, catalogue, say, wording
from harness.core.ratings import JUDGED


@dataclass(frozen=True)
class Voice:
    language: str = "en"
    quotes_texts: bool = True

    def __call__(self, key: str, /, **args: Any) -> str:
        return say(key, self.language, **args)

    def _named(self, kind: str, name: str) -> str:
        """A name that has no wording of its own stands as it is."""
        return self(f"{kind}_{name}") if f"{kind}_{name}" in catalogue() else name

    def metric(self, name: str) -> str:
        return self._named("metric", name)

    def type(self, name: str) -> str:
        return self._named("type", name)

    def count(self, name: str) -> str:
        return self._named("count", name)

    def note(self, stored: Note) -> str:
        if not self.quotes_texts and (private := f"{stored.key}_private") in catalogue():
            stored = replace(stored, key=private)
        if str(stored.args.get("criterion")).startswith(JUDGED) and (judged := f"{stored.key}_judged") in catalogue():
            stored = replace(stored, key=judged)
        named = {
            kind: [self._named(kind, each) for each in as_list(stored.args[kind])]
            for kind in ("metric", "level")
            if kind in stored.args
        }
        return wording(replace(stored, args=stored.args | named), self.language)

    def notes(self, stored: list[Note]) -> list[str]:
        return list(map(self.note, stored))
