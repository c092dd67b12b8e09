"""Language tags, and whether text is written in a language's script."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

_UNSPACED_SCRIPTS = {"Jpan", "Hans", "Hant", "Hani", "Thai", "Laoo", "Khmr", "Mymr", "Tibt", "Lana", "Yiii"}
_UNICODE_SCRIPTS = {
    "Jpan": ("Han", "Hiragana", "Katakana"),
    "Kore": ("Hangul", "Han"),
    "Hans": ("Han",),
    "Hant": ("Han",),
}
_ALSO_LATIN_OR_CYRILLIC = {"sr", "bs", "uz", "kk", "az", "tk"}
_MISTAKEN_TAGS = {"jp": "ja", "cn": "zh", "kr": "ko", "japanese": "ja", "日本語": "ja", "english": "en"}
_HAN_THAT_MEANS_CHINESE = {"Jpan": 200, "Kore": 10}  # letters, without any kana or Hangul
_LONGEST_NAME = 10  # Japanese names and terms have no kana
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 200, 200


@dataclass(frozen=True)
class Language:
    tag: str  # in standard form, such as ja-JP
    code: str  # such as ja
    script: str  # ISO 15924, such as Jpan

    @staticmethod
    @cache
    def parse(tag: str) -> "Language":
        import langcodes

        if meant := _MISTAKEN_TAGS.get(tag.lower()):
            raise ValueError(f"write the language's code: `{meant}`")
        if not langcodes.tag_is_valid(tag) or (parsed := langcodes.get(tag)).language is None:
            raise ValueError("give a language code such as en, ja or zh-TW")
        parsed = parsed.prefer_macrolanguage()
        return Language(parsed.to_tag(), parsed.language or "", parsed.maximize().script or "Latn")

    @property
    def unspaced(self) -> bool:
        return self.script in _UNSPACED_SCRIPTS

    @property
    def chinese(self) -> bool:
        return self.script in ("Hans", "Hant", "Hani")

    @property
    def english(self) -> bool:
        return self.code == "en"

    @property
    def _scripts(self) -> tuple[str, ...]:
        also = ("Latin", "Cyrillic") if self.code in _ALSO_LATIN_OR_CYRILLIC else ()
        return (*_UNICODE_SCRIPTS.get(self.script, (self.script,)), *also)

    def telling_letters(self) -> Any:
        """A pattern for one of its letters. Han tells nothing of Japanese or Korean."""
        return _letters_of(tuple(each for each in self._scripts if each != "Han") or self._scripts)

    def writes(self, text: str) -> bool:
        """Whether each of its letters is of this language's scripts, or Latin."""
        letters = Counter(filter(str.isalpha, text))
        return _written_in(letters, (*self._scripts, "Latin", "Common")) == letters

    def foreign_sample(self, texts: Sequence[str]) -> str | None:
        """Some of the letters, when the texts are plainly in another script."""
        sample = [text[:_SAMPLE_CHARACTERS] for text in texts[:: max(1, len(texts) // _SAMPLE_TEXTS)]]
        letters = Counter({each: count for each, count in Counter("".join(sample)).items() if each.isalpha()})
        foreign = self._foreign_letters(letters, len(sample))
        # A few quotations in another script are no sign.
        if 3 * sum(not foreign.keys().isdisjoint(text) for text in sample) < len(sample) or not foreign:
            return None
        return " ".join(letter for letter, _ in foreign.most_common(5))

    def _foreign_letters(self, letters: Counter[str], texts: int) -> Counter[str]:
        own = _written_in(letters, self._scripts)
        # Latin names, terms and code are normal in every language, so they alone prove little.
        others = letters - own - _written_in(letters, ("Latin", "Common"))
        dense = _written_in(others, _UNICODE_SCRIPTS["Jpan"])  # one of these says as much as three other letters
        if others.total() >= 5 and others.total() + 2 * dense.total() > own.total():
            return others
        if letters.total() >= 20 and own.total() < 0.03 * letters.total():
            return letters - own
        enough = own.total() >= _HAN_THAT_MEANS_CHINESE.get(self.script, math.inf)
        enough &= own.total() > _LONGEST_NAME * texts or self.script != "Jpan"
        only_han = enough and own == _written_in(own, ("Han",))
        return own if only_han else Counter()


@cache
def _letters_of(scripts: tuple[str, ...]) -> Any:
    import regex

    try:
        return regex.compile("[" + "".join(rf"\p{{Script={script}}}" for script in scripts) + "]")
    except regex.error:  # a script that Unicode does not list: nothing can be said against the text
        return regex.compile(".")


def _written_in(letters: Counter[str], scripts: tuple[str, ...]) -> Counter[str]:
    return Counter({letter: letters[letter] for letter in _letters_of(scripts).findall("".join(letters))})
