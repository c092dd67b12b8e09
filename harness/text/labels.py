"""Matching a model's answer to a label."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

_MARKUP = set("`~<>|$^=")
_TAG = re.compile(r"</?(?:b|i|u|p|em|strong|code|span|answer|label)>|\\(?:boxed|text|textbf)(?=\{)", re.I)
_MINUS_SIGNS = str.maketrans("−–", "--")


class LabelMatcher:
    """Matches the whole answer: exactly, else without its trimmings, else in any letter case too."""

    def __init__(self, spellings: Mapping[str, Sequence[str]]) -> None:
        self.labels = list(spellings)
        named = [(name, index) for index, label in enumerate(spellings) for name in (label, *spellings[label])]
        self._telling: set[str] = set()
        self._telling = self._telling_characters(named)
        self._stages: list[dict[str, set[int]]] = [defaultdict(set) for _ in range(3)]
        for name, index in named:
            for stage, key in zip(self._stages, self._keys(name), strict=True):
                stage[key].add(index)

    def match(self, answer: str) -> int:
        """The label's position, or -1 for an answer that names none or could name two."""
        for stage, key in zip(self._stages, self._keys(answer), strict=True):
            if key and key in stage:
                return next(iter(stage[key])) if len(stage[key]) == 1 else -1
        return -1

    def shared_spellings(self) -> list[str]:
        return [name for name, labels in self._stages[0].items() if len(labels) > 1]

    def lookalikes(self) -> list[str]:
        """Labels that differ only in letter case or width."""
        return [self.labels[index] for found in self._stages[2].values() if len(found) > 1 for index in found]

    def _keys(self, text: str) -> tuple[str, str, str]:
        core = without_trimmings(text, self._telling)
        return text.strip(), core, core.casefold()

    def _telling_characters(self, named: list[tuple[str, int]]) -> set[str]:
        """Trimmings that are all there is between two labels, such as the star of A*."""
        by_core: dict[str, dict[str, int]] = defaultdict(dict)
        for name, index in named:
            by_core[self._keys(name)[2]][_fold_width(name).casefold()] = index
        clashes = [names for core, names in by_core.items() if not core or len(set(names.values())) > 1]
        return {character for names in clashes for name in names for character in name} - {" "}


def without_trimmings(text: str, keep: Container[str] = ()) -> str:
    """The text in half width, without the spaces, quotes, markup and punctuation around it."""

    def is_trimming(character: str) -> bool:
        category = unicodedata.category(character)
        return (category[0] in "PZ" or category in ("Cc", "Cf") or character in _MARKUP) and character not in keep

    text = _fold_width(text)
    start, stop = 0, len(text)
    while start < stop and is_trimming(text[start]):
        start += 1
    while stop > start and is_trimming(text[stop - 1]):
        stop -= 1
    # A sign belongs to its word whatever the labels are: -1 is not 1, and C# is not C.
    if start < stop and text[start].isdigit():
        while start and text[start - 1] in "-.<>=":
            start -= 1
    while start < stop < len(text) and text[stop] in "#-%":
        stop += 1
    return " ".join(text[start:stop].split())


def _fold_width(text: str) -> str:
    return _TAG.sub(" ", unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS))
