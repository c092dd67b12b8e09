"""Which sentences of a source a claim is held against. NLI models judge best on a few."""

import unicodedata
from collections import Counter
from itertools import chain
from typing import NamedTuple

import regex

from harness.metrics.faithfulness.statements import statements_of

_MOST_SENTENCES = 3
_LEAST_NEW = 4  # trigrams, for a further sentence to be worth its distraction
# A number keeps its sign and its marks, and a symbol such as $ or < is a word.
_WORD = regex.compile(r"(?:(?<!\w)-)?\d+(?:[.,:/]\d+)*|[\p{L}\p{M}]+|[\p{Sc}\p{Sm}\p{So}%?]")


def _wording(sentence: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", sentence).lower()))


def _trigrams(wording: str) -> set[str]:
    return {wording[start : start + 3] for start in range(len(wording) - 2)}


class Evidence(NamedTuple):
    sentences: tuple[int, ...]  # in the source's order
    share: float  # of the claim's wording that they hold


class Grounds:
    def __init__(self, text: str, language: str) -> None:
        self.sentences = [each.text for each in statements_of(text, language)]
        self._wordings = {_wording(sentence) for sentence in self.sentences}
        self._holders: dict[str, list[int]] = {}
        for position, sentence in enumerate(self.sentences):
            for trigram in _trigrams(_wording(sentence)):
                self._holders.setdefault(trigram, []).append(position)

    def states(self, claim: str) -> bool:
        """Whether it is one of the source's sentences, whole."""
        return _wording(claim) in self._wordings

    def evidence(self, claim: str) -> Evidence:
        """The sentence that holds most of the claim's wording, then that which holds most of the rest, and so on."""
        left = _trigrams(_wording(claim))
        chosen: list[int] = []
        total = max(1, len(left))
        for _ in range(_MOST_SENTENCES):
            held = Counter(chain.from_iterable(self._holders.get(trigram, ()) for trigram in left))
            best = min(held, key=lambda position: (-held[position], position), default=None)
            if best is None or (chosen and held[best] < _LEAST_NEW):
                break
            chosen.append(best)
            left -= _trigrams(_wording(self.sentences[best]))
        return Evidence(tuple(sorted(chosen)), 1 - len(left) / total if chosen else 0)
