"""What can be said of an output without a reference."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field, field_validator

from harness.config.fields import as_list
from harness.config.task import valid_regex
from harness.core.arrays import Array
from harness.core.errors import bad
from harness.core.items import Items
from harness.core.messages import note
from harness.metrics.base import NOT_NEGATIVE, Context, Meaning, Review, signature
from harness.metrics.shapes import Mean, Share
from harness.text.extraction import Extractor
from harness.text.tokenizers import MECABS, has_letter, segment, word_tokenizer
from harness.text.wrong_language import LanguageCheck

Regexes = Annotated[list[str], BeforeValidator(as_list, json_schema_input_type=str | list[str])]


class OfOutputs(Mean):
    needs_answers: ClassVar[str | None] = "outputs"
    needs_references: ClassVar[bool] = False

    @property
    def _tokenizer(self) -> str:
        name = word_tokenizer(self._context.language)
        return name if name in (*MECABS, "char") else "spaces"

    def _lengths(self, texts: list[str], unit: str) -> Array:
        if unit == "characters":
            return np.fromiter(map(len, map(str.strip, texts)), float)
        if self._tokenizer == "char":
            return np.array([sum(map(str.isalnum, text)) for text in texts], float)
        if self._tokenizer in MECABS:
            return np.array([sum(map(has_letter, each.split())) for each in segment(self._tokenizer, texts)], float)
        return np.fromiter(map(len, map(str.split, texts)), float)


class Length(OfOutputs):
    unit: Literal["words", "characters"] | None = None  # characters where a script has no spaces

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        self.unit = self.unit or ("characters" if context.language.unspaced else "words")

    @property
    def limits(self) -> tuple[float, float]:
        return NOT_NEGATIVE

    @property
    def score_meaning(self) -> Meaning:
        return Meaning(self.unit or "", directed=False)

    @property
    def signature(self) -> str:
        return signature(self.kind, unit=self.unit, tok=self._tokenizer if self.unit == "words" else None)

    def measure(self, items: Items) -> Array:
        return np.stack([self._lengths(own, str(self.unit)) for own in items.whole_outputs])[..., None]


class Check(Share, OfOutputs):
    """Rows: whether the output meets all that is listed, and whether a search of it gave up."""

    matches: Regexes = []
    lacks: Regexes = []
    max_characters: int | None = Field(None, ge=0)
    max_words: int | None = Field(None, ge=0)

    @field_validator("matches", "lacks")
    @classmethod
    def _valid(cls, patterns: list[str]) -> list[str]:
        return list(map(valid_regex, patterns))

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        if not (self.matches or self.lacks) and self.max_characters is None and self.max_words is None:
            raise bad("this `check` checks nothing", "Give it `matches`, `lacks`, `max_characters` or `max_words`.")

    @property
    def signature(self) -> str:
        options = {name: each for name, each in self.model_dump(exclude={"name"}).items() if each != []}
        return signature(self.kind, **options, tok=None if self.max_words is None else self._tokenizer)

    def measure(self, items: Items) -> Array:
        return np.stack(list(map(self._rows, items.whole_outputs)))

    def _rows(self, texts: list[str]) -> Array:
        meets, gave_up = np.ones(len(texts), bool), np.zeros(len(texts), bool)
        for unit, most in (("characters", self.max_characters), ("words", self.max_words)):
            if most is not None:
                meets &= self._lengths(texts, unit) <= most
        for patterns, wanted in ((self.matches, 1), (self.lacks, 0)):
            for pattern in patterns:
                found = np.array(list(map(Extractor(pattern).finds, map(str.strip, texts))), float)
                meets, gave_up = meets & (found == wanted), gave_up | np.isnan(found)
        return np.stack([meets, gave_up], axis=-1).astype(float)

    def review(self, items: Items, rows: Array) -> Review:
        count = int(rows[..., 1].sum())
        return Review(notices=[note("check_gave_up", metric=self.name, count=count)] if count else [])


class OnLanguage(Share, OfOutputs):
    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        if not context.names_language:
            raise bad("`on_language` needs the task's `language`", "Add it, such as `language: ja`.")

    @property
    def signature(self) -> str:
        return signature(self.kind, language=self._context.language.tag)

    def measure(self, items: Items) -> Array:
        is_in = LanguageCheck(self._context.language).holds
        return np.array([list(map(is_in, own)) for own in items.whole_outputs], float)[..., None]
