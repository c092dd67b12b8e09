"""The one label that a longer output gives as its answer."""

import re
import string
from collections.abc import Iterable, Mapping, Sequence

from harness.text.announcements import announced, boxed, concluded, plain
from harness.text.labels import LabelMatcher, distinct_labels

_DRESS = r"""[\s*_("'「『\[【$]*+(?:(?i:option|choice|letter)\s|選択肢|\\text\w*\{)?[\s*(]*+"""
_ANOTHER = r"""[)\]」』*]*+\s*(?:,? ?(?i:or|and)\b|[/,、・&]|か|と|または|もしくは|および)"""
_DENIED_BEFORE = re.compile(
    r"(?:\bnot|n't|\bneither|\bnor|rather than|instead of|\bnon-)(?: be| an?| option)?[ (*\"]*$", re.I
)
_DENIED_AFTER = re.compile(
    r"""[)」』*"]*(?: (?:is|are|seems|would be) (?:not|wrong|incorrect)| isn't"""
    r"""|(?:的)?(?:で[はも]|じゃ)(?:な|あり)|[はも](?:誤|間違|不正解|違)|[つ個人])"""
)
# After these, A and I name a choice. Before other words they are an article and a pronoun.
_WORD_OF_ENGLISH = re.compile(
    r"(?:[Aa]|I)(?: (?!(?:is|and|or|because|as|since|seems|would be|was)\b)[a-z]|'[a-z]|[ ][A-Z][a-z])"
)
_SETS_OFF = re.compile(r"[*\]」】]*(?:[.):。]|\s*\n| -|です|$)")


def labels_among(references: Iterable[str]) -> dict[str, list[str]]:
    """A choice that is never right can still be named, so letters run up to the last, and to D at least."""
    labels = distinct_labels(text.strip() for text in set(references) if text.strip())
    if labels and all(len(label) == 1 and label in string.ascii_uppercase for label in labels):
        labels = list(string.ascii_uppercase[: max(4, ord(labels[-1]) - ord("A") + 1)])
    return {label: [] for label in labels}


class ChoiceFinder:
    def __init__(self, spellings: Mapping[str, Sequence[str]]) -> None:
        self._matcher = LabelMatcher(spellings)
        self._labels = {plain(name).casefold(): label for label in spellings for name in (label, *spellings[label])}
        names = sorted(
            {plain(name) for label in spellings for name in (label, *spellings[label])}, key=len, reverse=True
        )
        # A single letter counts in another case only where an answer is expected.
        strictly = "|".join(re.escape(name) if len(name) == 1 else f"(?i:{re.escape(name)})" for name in names)
        self._anywhere = re.compile(_bounded(strictly))
        self._first = re.compile(_DRESS + _bounded(f"(?i:{'|'.join(map(re.escape, names))})"))
        self._second = re.compile(_ANOTHER + _DRESS + _bounded(strictly))
        self._line = re.compile(rf"\n{_DRESS}{_bounded(strictly)}[.):]")

    def __call__(self, output: str) -> str | None:
        if len(output) < 100 and (whole := self._matcher.match(output)) >= 0:
            return self._matcher.labels[whole]
        text = plain(output)
        for rest in [inside] if (inside := boxed(text)) else announced(text):
            if (match := self._first.match(rest)) and self._counts(rest, match):
                other = self._second.match(rest, match.end())
                return (
                    None
                    if other and self._counts(rest, other) and self._label(other) != self._label(match)
                    else self._label(match)
                )
        if (match := self._first.match(text)) and _SETS_OFF.match(text, match.end()):
            listed = {self._label(each) for each in self._line.finditer(text)}
            if listed <= {self._label(match)}:  # or it goes through the choices
                return self._label(match)
        for part in (text, concluded(text)):
            if (
                len(named := {self._label(each) for each in self._anywhere.finditer(part) if self._counts(part, each)})
                == 1
            ):
                return named.pop()
        return None

    def _label(self, match: re.Match[str]) -> str | None:
        return self._labels.get(match["label"].casefold())

    @staticmethod
    def _counts(text: str, match: re.Match[str]) -> bool:
        start, end = match.span("label")
        before = text[max(0, start - 24) : start]
        opens = not before.strip() or before.rstrip().endswith((".", ":", "!", "?", '"')) or before.endswith("\n")
        in_english = (opens or match["label"] != "A") and _WORD_OF_ENGLISH.match(text, start) and end == start + 1
        return not (in_english or _DENIED_BEFORE.search(before) or _DENIED_AFTER.match(text, end))


def _bounded(names: str) -> str:
    """Not inside a Latin word, a number, or a run of katakana, and not after a prefix that denies it."""
    edge = r"(?:(?<![0-9A-Za-z])|(?![0-9A-Za-z]))(?:(?<![ァ-ー])|(?![ァ-ー]))(?!(?<=[0-9])\.[0-9])(?!(?<=[0-9]\.)[0-9])"
    return rf"{edge}(?<![不非無未])(?P<label>{names}){edge}"
