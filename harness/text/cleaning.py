"""What is done to text before it is scored. Every change is counted."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import ne

_BROKEN = re.compile("[\0\ud800-\udfff]")
CHANGES = ("repaired", "normalized", "reasoning_dropped", "not_extracted")


def repair(text: str) -> str:
    """NUL ends MeCab's input early, and a lone surrogate cannot be encoded."""
    return _BROKEN.sub("\ufffd", text)


def is_broken(text: str) -> bool:
    try:
        text.encode("utf-16-le")  # several times faster than searching for surrogates
    except UnicodeEncodeError:
        return True
    return "\0" in text


def drop_reasoning(text: str) -> str:
    _, closed, answer = text.rpartition("</think>")
    return "" if "<think>" in answer else answer.lstrip() if closed else text


@dataclass(frozen=True)
class Cleaner:
    nfc: bool = True
    drops_reasoning: bool = False
    extract: str | None = None

    def clean(self, texts: list[str], counts: Counter[str]) -> list[str]:
        def apply(change: Callable[[str], str], name: str) -> list[str]:
            changed = list(map(change, texts))
            counts[name] += sum(map(ne, texts, changed))
            return changed

        joined = "".join(texts)
        if is_broken(joined):
            texts = apply(repair, "repaired")
        if self.nfc and not joined.isascii():
            texts = apply(partial(unicodedata.normalize, "NFC"), "normalized")
        if self.drops_reasoning and ">" in joined and "think>" in joined:
            texts = apply(drop_reasoning, "reasoning_dropped")
        if self.extract:
            pattern = re.compile(unicodedata.normalize("NFC", self.extract) if self.nfc else self.extract)
            answers = [_last_match(pattern, text) for text in texts]
            counts["not_extracted"] += answers.count(None)
            texts = [answer or "" for answer in answers]
        return texts

    @property
    def signature(self) -> str:
        parts = [f"unicode:{'nfc' if self.nfc else 'raw'}", f"reasoning:{'drop' if self.drops_reasoning else 'keep'}"]
        return "|".join([*parts, f"extract:{self.extract}"] if self.extract else parts)


def _last_match(pattern: re.Pattern[str], text: str) -> str | None:
    # A pattern such as (.*) also matches nothing at the very end, which is not the answer.
    matches = [match for match in pattern.finditer(text) if match[0]]
    return matches[-1][min(pattern.groups, 1)] if matches else None
