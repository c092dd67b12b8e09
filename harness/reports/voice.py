"""A report's language."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from harness.analysis.decision.contest import Remark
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
        named: dict[str, list[str]] = {
            kind: [self._named(kind, each) for each in as_list(stored.args[kind])]
            for kind in ("metric", "level")
            if kind in stored.args
        }
        if "mishap" in stored.args:
            named["mishap"] = [self.count(stored.args["mishap"])]
        sentences = [wording(replace(stored, args=stored.args | named), self.language)]
        if stored.key in ("tracking_clear", "tracking_only", "tracking_close"):
            with suppress(KeyError, TypeError, ValueError):  # its arguments come from a file
                sentences.append(self("agreement_is", strength=self.strength_of_tau(float(stored.args["tau"]))))
        return self.joined(sentences)

    def remark(self, remark: Remark, names_task: bool) -> str:
        sentence = self.note(remark.note)
        return f"{remark.task}: {sentence}" if remark.task and names_task else sentence

    def strength_of_tau(self, tau: float) -> str:
        return self("weak" if abs(tau) < 0.3 else "moderate" if abs(tau) < 0.6 else "strong")

    def joined(self, sentences: list[str]) -> str:
        return self("sentence_separator").join(filter(None, sentences))

    def notes(self, stored: list[Note]) -> list[str]:
        return list(map(self.note, stored))
