"""Short answers, held against each of their references."""

import re
import unicodedata
from abc import abstractmethod
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator

from harness.config.task import margin_of
from harness.core.arrays import Array
from harness.core.errors import bad, quote
from harness.core.items import Items
from harness.metrics.base import Context, signature
from harness.metrics.rouge import Overlap
from harness.metrics.shapes import Mean, Share
from harness.text.announcements import plain
from harness.text.answer_tokens import answer_tokens
from harness.text.decoration import without_decoration
from harness.text.find_number import NumberFinder
from harness.text.ngrams import clipped_matches

_ROUNDING = 1e-13
_THOUSANDS = re.compile(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))")
_WITHIN_A_WORD = re.compile(
    r"(?<=[a-zà-ɏ])[a-zà-ɏ]|(?<=[0-9])[.,]?[0-9]|(?<=[0-9][.,])[0-9]|(?<=[^\w)]-)[0-9]|(?<=^-)[0-9]"
)


class Match(Share, Mean):
    """The best of an output's comparisons with its references. Each distinct text is put in its form once."""

    needs_answers: ClassVar[str | None] = "text"

    @abstractmethod
    def form_of(self, text: str) -> Any: ...

    def compare(self, output: Any, reference: Any) -> float:
        return output == reference

    def answers(self, items: Items) -> list[list[str]]:
        return items.outputs

    def measure(self, items: Items) -> Array:
        outputs, references = self.answers(items), list(chain.from_iterable(items.references))
        form = {text: self.form_of(text) for text in {*references, *chain.from_iterable(outputs)}}.__getitem__
        owners, wanted = items.reference_items.tolist(), list(map(form, references))
        given = (own if len(owners) == len(own) else map(own.__getitem__, owners) for own in outputs)
        scores = np.array([list(map(self.compare, map(form, own), wanted)) for own in given], float)
        return items.best_reference(scores[..., None], scores)


class ExactMatch(Match):
    strict: bool = False

    def form_of(self, text: str) -> str:
        return text.strip() if self.strict else _plain(text)


class Contains(Match):
    """In any letter case and width, but not as a part of a longer word or number: 17 does not hold 7."""

    def form_of(self, text: str) -> str:
        return " ".join((_THOUSANDS.sub("", plain(text)) if "," in text else plain(text)).casefold().split())

    def answers(self, items: Items) -> list[list[str]]:
        return items.whole_outputs

    def compare(self, output: str, reference: str) -> float:
        wanted = reference.rstrip(".。") or reference
        start = output.find(wanted) if wanted else -1
        while start >= 0 and (_runs_on(output, start) or _runs_on(output, start + len(wanted))):
            start = output.find(wanted, start + 1)
        return start >= 0 or output == reference


def _runs_on(text: str, at: int) -> bool:
    return bool(_WITHIN_A_WORD.match(text, at))


class CharF1(Match):
    """JGLUE's for JSQuAD."""

    def form_of(self, text: str) -> str:
        return " ".join(text.lower().rstrip("。").split())

    def compare(self, output: str, reference: str) -> float:
        if output == reference:
            return 1
        shared = sum(min(output.count(each), reference.count(each)) for each in set(reference).intersection(output))
        return 2 * shared / (len(output) + len(reference))


class NumberMatch(Match):
    tolerance: Annotated[float | str, BeforeValidator(margin_of)] = 0.0  # or a share of the reference, such as 1%

    def prepare(self, items: Items) -> None:
        for id, own in zip(items.ids, items.references, strict=True):
            if own != ("",) and all(self.form_of(text) is None for text in own):
                raise bad(f"the reference of item {quote(id)} holds no number", "Correct it, or use exact_match.")

    @cached_property
    def _find(self) -> NumberFinder:
        return NumberFinder(self._context.language)

    @cached_property
    def _allowed(self) -> tuple[float, float]:
        """As a share, and as an amount."""
        if isinstance(self.tolerance, str):
            return float(self.tolerance.removesuffix("%")) / 100 + _ROUNDING, 0
        return _ROUNDING, self.tolerance

    def form_of(self, text: str) -> float | str | None:
        return text and (found := self._find(text)) and float(found)

    def compare(self, output: Any, reference: Any) -> float:
        if output == reference or type(output) is not float or type(reference) is not float:
            return output == reference is not None
        share, amount = self._allowed
        return abs(output - reference) <= share * abs(reference) + amount * (1 + _ROUNDING)


def _plain(text: str) -> str:
    return (without_decoration(text) or unicodedata.normalize("NFKC", text).strip()).casefold()


class TokenF1(Overlap):
    """The F1 of the bags of words, for the best reference."""

    PARTS: ClassVar[tuple[str, ...]] = ("",)

    def bind(self, kind: str, context: Context) -> None:
        if context.language.script == "Kore":
            self.tokenize = self.tokenize or "char"  # a particle is written as part of its word
        elif context.language.english and not self.stem:
            self.tokenize = self.tokenize or "words"
        super().bind(kind, context)

    @property
    def signature(self) -> str:
        return signature(super().signature, numbers="whole")

    def measure(self, items: Items) -> Array:
        tokens = answer_tokens(items, str(self.tokenize), self._stemmer if self.stem else None)
        rows = self.rows(items, clipped_matches(items, tokens, 1)[..., 0], tokens.lengths)[..., :1]
        for model, item in np.argwhere(items.apart(tokens.lengths)[1] == 0).tolist():  # such as "+"
            rows[model, item] = _plain(items.outputs[model][item]) in map(_plain, items.references[item])
        return rows
