"""BERTScore's options, signature and rows."""

from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from pydantic import Field, PrivateAttr

from harness.core.arrays import Array
from harness.core.cache import key_of
from harness.core.errors import bad, quote
from harness.core.items import Items
from harness.core.messages import note
from harness.core.version import version_of
from harness.metrics.base import Context, Review
from harness.metrics.bertscore import tables
from harness.metrics.learned import DistinctTexts, Learned, Long
from harness.metrics.shapes import PrecisionRecall
from harness.results.records import Verification


class BertScore(Learned, PrecisionRecall):
    layer: int | None = Field(None, ge=0)
    idf: bool = False
    rescale: bool = False
    long: Long = "window"

    _table_name: str | None = PrivateAttr(None)
    _corpus: list[str] = PrivateAttr(default_factory=list)  # for IDF: all of the task's references
    _corpus_key: str = PrivateAttr("")

    @property
    def default_model(self) -> str:
        return tables.default_model(self._context.language.code)

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        self._table_name = tables.table_name(str(self.model), self._folder)
        if self.rescale and not self.baseline_file:
            cause = f"bert-score has no baseline for {quote(self.model)} in {quote(context.language.code)}"
            raise bad(cause, "Remove `rescale`: it stretches the scores and leaves their order as it is.")

    def prepare(self, items: Items) -> None:
        super().prepare(items)
        if self.idf:
            self._corpus = sorted(chain(*items.references))
            self._corpus_key = key_of(*self._corpus).hex()

    @cached_property
    def used_layer(self) -> int:
        depth = self.checkpoint.depth
        layer = tables.layers().get(self._table_name or "", depth) if self.layer is None else self.layer
        if layer > depth:
            raise bad(f"{quote(self.model)} has no layer {layer}", f"Choose a `layer` from 0 to {depth}.")
        return layer

    @property
    def baseline_file(self) -> Path | None:
        return tables.baseline_file(self._context.language.code, self._table_name) if self.rescale else None

    @property
    def corpus(self) -> list[str]:
        return self._corpus

    @property
    def limits(self) -> tuple[float, float]:
        return (-np.inf if self.rescale else 0.0, 1.0)

    def settings(self, *, whole: bool) -> dict[str, object]:
        return {
            "layer": self.used_layer,
            "idf": self._corpus_key[: None if whole else 8] or False,
            "rescale": self.rescale and self._context.language.code,
            "long": self.long,
            "precision": self.precision,
            "bert-score": version_of("bert-score"),
        }

    def measure(self, items: Items) -> Array:
        from harness.metrics.bertscore.matching import Matcher

        matcher, truncate = self.load(Matcher, self.used_layer), self.long == "truncate"
        texts, starts = DistinctTexts(matcher.tokenizer, items.texts), items.reference_bounds[:-1]
        weights, pairs = matcher.token_weights(self._corpus, self._corpus_key, truncate=truncate), texts.pairs(items)
        # With several references, each of the three is the best of its own.
        scores = np.maximum.reduceat(matcher.match(texts.ids, weights, pairs, truncate=truncate), starts, axis=1)
        if self.baseline_file:
            floor = np.array(tables.baseline(self.baseline_file, self.used_layer))
            scores = (scores - floor) / (1 - floor)
        return np.concatenate([scores, texts.last_columns(pairs, starts)], axis=-1)

    def review(self, items: Items, rows: Array) -> Review:
        review = super().review(items, rows)
        if self.layer is None and self._table_name is None:
            review.notices.append(note("untuned_layer", metric=self.name, layer=self.used_layer))
        return review

    def verify_rows(self, items: Items, rows: Array) -> Verification:
        from harness.metrics.bertscore.oracle import verify_with_package

        return verify_with_package(self, items, rows)
