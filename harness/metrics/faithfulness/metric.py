"""Faithfulness: its options, its rows, and the sentences that it finds no support for."""

from itertools import chain
from typing import ClassVar

import numpy as np
from pydantic import PrivateAttr

from harness.core.arrays import Array
from harness.core.errors import bad, quote
from harness.core.items import ASKED, Items
from harness.core.messages import note
from harness.core.version import version_of
from harness.metrics.base import Meaning, Needs, Review
from harness.metrics.faithfulness.evidence import Grounds
from harness.metrics.faithfulness.statements import Statement, claims_of
from harness.metrics.learned import UNKNOWN_IN_GIVEN, UNKNOWN_IN_OUTPUT, DistinctTexts, Learned
from harness.metrics.shapes import Mean, Share
from harness.text.chat import as_prose

_MOST_NAMED = 12
_NAMED = slice(1, 1 + _MOST_NAMED)


class Faithfulness(Learned, Share, Mean):
    """Rows start with the mean support of the output's sentences. Then come the numbers, from 1, of its least
    supported sentences among those that are unsupported."""

    needs_references: ClassVar[bool] = False
    shard_characters: ClassVar[int | None] = 30_000
    held_against: ClassVar[str] = "contexts"

    _has_context: bool = PrivateAttr(False)

    @property
    def default_model(self) -> str:
        return "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

    @property
    def score_meaning(self) -> Meaning:
        return Meaning(quotes_faults=True)

    @property
    def run_needs(self) -> Needs:
        return Needs(fields={"context": False, ASKED: True})

    def prepare(self, items: Items) -> None:
        self._references, self._has_context = None, any(map(any, items.fields["context"]))
        if not self._has_context and not any(map(any, items.fields[ASKED])):
            cause = f"there is nothing for the outputs to be faithful to, which {quote(self.name)} needs"
            raise bad(cause, "Give them a `context` column, or an `input`.")

    def settings(self, *, whole: bool) -> dict[str, object]:
        return {
            "against": "context" if self._has_context else "input",
            "lang": self._context.language.code,
            "sentences": f"sentencex-{version_of('sentencex')}",
            "precision": self.precision,
        }

    def _claims(self, output: str) -> list[Statement]:
        return claims_of(output, self._context.language.code)

    def measure(self, items: Items) -> Array:
        from harness.metrics.faithfulness.support import SUPPORTED, support
        from harness.models.inference import Inference

        model = self.load(Inference)
        given = list(map(as_prose, chain(*items.fields["context" if self._has_context else ASKED])))
        outputs = list(chain(*items.whole_outputs))
        sources = {text: Grounds(text, self._context.language.code) for text in set(given)}
        by_output = [
            [(sources[text], each.text) for each in self._claims(output)]
            for text, output in zip(given, outputs, strict=True)
        ]
        claims = list(dict.fromkeys(chain(*by_output)))
        chances = dict(zip(claims, support(model, claims), strict=True))
        rows = np.zeros((len(outputs), _NAMED.stop + 3))
        for row, own in zip(rows, by_output, strict=True):
            if own:  # saying nothing is not a way to score well
                found = np.array([chances[claim] for claim in own])
                weakest = np.argsort(found, kind="stable")[: min(_MOST_NAMED, np.count_nonzero(found < SUPPORTED))]
                row[0], row[1 : 1 + len(weakest)] = np.minimum(found / SUPPORTED, 1).mean(), np.sort(weakest) + 1
        texts = DistinctTexts(model.tokenizer, chain(outputs, given))
        rows[:, UNKNOWN_IN_OUTPUT], rows[:, UNKNOWN_IN_GIVEN] = (
            texts.unknown[texts.find(each)] for each in (outputs, given)
        )
        return rows.reshape(len(items.models), len(items), -1)

    def explain_rows(self, items: Items, rows: Array) -> list[list[str | None]]:
        def unsupported(output: str, numbers: list[int]) -> str | None:
            sentences = self._claims(output) if numbers[0] else []
            return "\n".join(sentences[number - 1].quote for number in numbers if number) or None

        named = rows[..., _NAMED].astype(int).tolist()
        return [list(map(unsupported, *own)) for own in zip(items.whole_outputs, named, strict=True)]

    def review(self, items: Items, rows: Array) -> Review:
        review = super().review(items, rows)
        review.counts = {"unsupported": np.count_nonzero(rows[..., _NAMED.start], axis=1)}
        review.notices += [] if self._has_context else [note("judged_by_input", metric=self.name)]
        bare = zip(items.models, items.fields["context"], strict=True) if self._has_context else ()
        if models := [f"{model} ({count:,})" for model, own in bare if (count := sum(not each for each in own))]:
            review.notices.append(note("without_context", metric=self.name, models=models))
        return review
