"""What is done to text before it is scored. Every change is counted."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, compress, repeat
from operator import ne

from harness.text.decoration import WRAPPER_SIGNS, unwrap
from harness.text.extraction import Extractor
from harness.text.reasoning import SIGNS, STARTS, drop_reasoning

_BROKEN = re.compile("[\0\ud800-\udfff]")
CHANGES = ("repaired", "normalized", "reasoning_dropped", "unwrapped", "not_extracted")


def repair(text: str) -> str:
    """NUL ends MeCab's input early, and a lone surrogate cannot be encoded."""
    return _BROKEN.sub("\ufffd", text)


def is_broken(text: str) -> bool:
    try:
        text.encode("utf-16-le")  # several times faster than searching for surrogates
    except UnicodeEncodeError:
        return True
    return "\0" in text


@dataclass(frozen=True)
class Cleaner:
    nfc: bool = True
    drops_reasoning: bool = False
    extract: str | None = None
    unwraps: bool = False

    def clean(self, texts: list[str], counts: Counter[str]) -> list[str]:
        joined = "".join(texts)

        def apply(change: Callable[[str], str], name: str, among: Collection[int] | None = None) -> None:
            nonlocal texts, joined
            given = texts if among is None else [texts[at] for at in among]
            changed = list(map(change, given))
            if changed != given:
                counts[name] += sum(map(ne, given, changed))
                texts = list(texts)
                for at, text in zip(among or range(len(texts)), changed, strict=True):
                    texts[at] = text
                joined = "".join(texts)

        if is_broken(joined):
            apply(repair, "repaired")
        if self.nfc and not joined.isascii():
            apply(partial(unicodedata.normalize, "NFC"), "normalized")
        if self.drops_reasoning:
            starting = compress(range(len(texts)), map(str.startswith, texts, repeat(STARTS)))
            apply(drop_reasoning, "reasoning_dropped", {*starting, *_holding(SIGNS, texts, joined)})
        if self.unwraps and not self.extract:
            apply(unwrap, "unwrapped", set(_holding(WRAPPER_SIGNS, texts, joined)))
        if self.extract:
            pattern = unicodedata.normalize("NFC", self.extract) if self.nfc else self.extract
            answers = list(map(find := Extractor(pattern, any_width=self.nfc), texts))
            counts["extract_gave_up"] += find.gave_up
            counts["not_extracted"] += answers.count(None)
            texts = [answer or "" for answer in answers]
        return texts

    @property
    def signature(self) -> str:
        parts = [f"unicode:{'nfc' if self.nfc else 'raw'}", f"reasoning:{'drop' if self.drops_reasoning else 'keep'}"]
        return "|".join(
            [*parts, f"extract:{self.extract}"] if self.extract else parts + ["markup:keep"] * (not self.unwraps)
        )


def _holding(signs: tuple[str, ...], texts: list[str], joined: str) -> Iterator[int]:
    """The texts with one of the signs. Few have any, and the rest need no closer look."""
    ends: list[int] = []
    for sign in signs:
        start, sought = 0, sign[-1] if len(sign) < 4 else sign  # one character is found far sooner than two
        while (found := joined.find(sought, start)) >= 0:
            start = found + len(sought)
            if joined.endswith(sign, 0, start):
                ends = ends or list(accumulate(map(len, texts)))
                yield (at := bisect_right(ends, found))
                start = ends[at]
