"""Whether a text is plainly not in a language: by its script, or by the small words of widely used languages.

A trained detector takes longer to load than a task takes to score.
"""

import re

from harness.core.languages import Language

_SMALL_WORDS = {
    "en": "the and of to is that it for with was are this you have be on not they we at but from has i",
    "de": "der die das und ist nicht ein eine zu den von mit sich auf für ich es dem auch wird im dass sie was an war",
    "fr": "le la les des et est une un du que pour dans qui pas sur au avec il je de en on ne ce",
    "es": "el la los las de que y en un una es por con para del se no su al lo como más",
    "pt": "o os as de que e em um uma é não para com do da dos no na por se ao mais",
    "it": "il la le di che e è un una per non con del della sono gli nel si al da più",
    "nl": "de het een en van is dat niet op te zijn voor met ik je die er aan ook was we",
}
_WORDS = {code: frozenset(words.split()) for code, words in _SMALL_WORDS.items()}
_CODE = re.compile(r"```[^`]*+```|`[^`\n]*+`|https?://[!-~]++")
_LATIN_WORD = re.compile(r"[a-z]{2,}")
_OPENING, _FEWEST_LETTERS, _FEWEST_HAN = 300, 12, 10


class LanguageCheck:
    def __init__(self, language: Language) -> None:
        self._language, self._own = language, _WORDS.get(language.code, frozenset())
        # A language without a list may share small words with its relatives, but hardly with English.
        self._others = [words - self._own for code, words in _WORDS.items() if self._own or code == "en"]
        self._any_other = frozenset().union(*self._others)
        self._surely_own = self._own.difference(*(words for words in _WORDS.values() if words != self._own))
        self._script = language.telling_letters()

    def __call__(self, text: str) -> bool:
        if len(text := text[:_OPENING]) < _FEWEST_HAN:
            return False
        if self._language.script != "Latn":
            return not self._script.search(text) and self._in_another_script(text)
        if not self._surely_own.isdisjoint(map(str.lower, text.split(None, 12)[:12])):
            return False
        words = text.lower().split()
        if len(found := self._any_other.intersection(words)) >= 2:
            most = max(len(found & other) for other in self._others)
            if most >= 2 + len(self._own.intersection(words)) + (not self._own):
                return True
        # Each letter of another script takes at least one more byte, and most of the fewest letters must be such.
        return 2 * (len(text.encode()) - len(text)) > _FEWEST_LETTERS and self._in_another_script(text)

    def holds(self, text: str) -> bool:
        """Whether a whole text is in the language. Latin names and code are at home in any; an empty text is not."""
        text = _CODE.sub("", text) if "`" in text or "://" in text else text
        if self._language.script == "Latn":
            written = text.isascii() or self._script.search(text) or self._language.writes(text)
            return bool(text.strip() and written) and not self(text)
        own = len(self._script.findall(text))
        if not own:  # a name in Han letters is Japanese too
            return (
                bool(text.strip()) and not _LATIN_WORD.search(text) and not self(text) and self._language.writes(text)
            )
        return 2 * own >= len(_LATIN_WORD.findall(text)) and not (
            12 * own < len(text) and self._language.foreign_sample([text])
        )

    def _in_another_script(self, text: str) -> bool:
        letters = sum(map(str.isalpha, text))
        own = len(self._script.findall(text))
        dense = len(text.encode()) > 2 * len(text)  # a few Han letters say as much as a sentence
        return letters >= (_FEWEST_HAN if dense else _FEWEST_LETTERS) and 3 * own < letters
