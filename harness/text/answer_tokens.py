"""The words of short answers. A number is one word, so 5.2 shares nothing with 2.5."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from harness.core.items import Items
from harness.text.decoration import fold_width
from harness.text.tokenizers import MECABS, has_letter, segment, spaced_words
from harness.text.tokens import Tokens

_SIGN, _INSIDE = r"(?:(?<![0-9a-z])(?:-?\.|-)(?=[0-9]))?", r"(?<=[0-9])[.,:/](?=[0-9])"
_LATIN = rf"{_SIGN}(?:[0-9a-zà-öø-ɏ]|{_INSIDE})+"
_LETTER, _COMPARISON = r"[\p{L}\p{M}\p{N}]", "[<>≤≥]=?"
_GRADED = r"(?<![0-9a-z])[a-z](?:\++|#|-)(?![0-9a-z])"  # A+ and C#
_NUMBER = re.compile(rf"{_GRADED}|{_SIGN}[0-9](?:[0-9]|{_INSIDE})*|{_COMPARISON}")
# A comma between thousands, and a currency between a number and its sign.
_IN_AMOUNTS = re.compile(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))|(?<=-)[$€£¥](?=[0-9])")


@cache
def _finder(by_character: bool) -> Any:
    import regex

    word = f"{_LATIN}|{_LETTER}" if by_character else f"{_SIGN}(?:{_LETTER}|{_INSIDE})+"
    return regex.compile(f"{_GRADED}|{word}|{_COMPARISON}")


def answer_tokens(items: Items, name: str, stem: Callable[[list[str]], list[str]] | None) -> Tokens:
    def split(chunks: list[str]) -> list[str]:
        plain = [
            chunk.lower() if chunk.isascii() and chunk.isalnum() else _IN_AMOUNTS.sub("", fold_width(chunk).casefold())
            for chunk in chunks
        ]
        if name in MECABS:
            rest = segment(name, [_NUMBER.sub(" ", chunk) for chunk in plain])
            found = [[*_NUMBER.findall(a), *filter(has_letter, b.split())] for a, b in zip(plain, rest, strict=True)]
        else:
            find = _finder(name == "char").findall
            found = [[chunk] if chunk.isascii() and chunk.isalnum() else find(chunk) for chunk in plain]
        if stem:
            english = sorted({word for words in found for word in words if word.isascii() and word.isalpha()})
            stems = dict(zip(english, stem(english), strict=True))
            found = [list(map(stems.get, words, words)) for words in found]
        return list(map(" ".join, found))

    return spaced_words(items).rewrite(split)
