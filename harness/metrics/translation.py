"""BLEU, chrF and TER: sacrebleu's segment statistics, and its formulas applied to their sums."""

from abc import abstractmethod
from copy import copy
from itertools import zip_longest
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import PrivateAttr
from xxhash import xxh3_64_hexdigest

from harness.config.fields import FilePath
from harness.core.arrays import Array, divide
from harness.core.errors import bad, quote
from harness.core.items import Items
from harness.core.messages import note
from harness.data.sources.content import read_bytes
from harness.metrics.base import EXACT, Context, Review, largest_difference, reference_count, signature
from harness.metrics.shapes import Additive, Loss
from harness.results.records import Verification
from harness.text.edits import edit_counts
from harness.text.formulas import BLEU_ORDER, bleu, chrf
from harness.text.ngrams import clipped_matches, ngram_totals
from harness.text.pieces import PUBLISHED, model_in, piece_tokens, published_model
from harness.text.tokenizers import bleu_tokens, characters, chrf_words, sacrebleu_metric, ter_tokens
from harness.text.tokens import Tokens

_CHARACTER_ORDER = 6


class CorpusMetric(Additive):
    needs_answers: ClassVar[str | None] = "text"
    threaded: ClassVar[bool] = True
    _references: int | str = PrivateAttr(1)

    @abstractmethod
    def package_metric(self, **more: Any) -> Any:
        """sacrebleu's metric with the same options."""

    def prepare(self, items: Items) -> None:
        self._references = reference_count(items)

    @property
    def limits(self) -> tuple[float, float]:
        return (0.0, 100.0)

    @property
    def signature(self) -> str:
        described = self.package_metric(references=(("",),)).get_signature()  # it has none without references
        described.update("nrefs", self._references)
        return f"{self.kind}|{described}"

    @property
    def segmenter(self) -> str | None:
        """The tokenizer that splits the text before sacrebleu's metric sees it."""
        return None

    def verify_rows(self, items: Items, rows: Array) -> Verification:
        segment = sacrebleu_metric("BLEU", tokenize=self.segmenter).tokenizer if self.segmenter else str
        # One stream for each reference, with None where an item has fewer.
        streams = list(map(list, zip_longest(*(map(segment, own) for own in items.references))))
        theirs = [self.package_metric().corpus_score(list(map(segment, own)), streams).score for own in items.outputs]
        ours = self.score(rows, np.ones((1, len(items))))[0, :, 0]
        return Verification.of("sacrebleu", largest_difference(ours - theirs), EXACT)


class Bleu(CorpusMetric):
    """Rows: the output's length, the nearest reference length, then matches and totals for each order."""

    tokenize: (
        Literal[
            "13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none", "flores101", "flores200", "spBLEU-1K", "spm"
        ]
        | None
    ) = None
    spm_model: FilePath | None = None
    lowercase: bool = False
    smooth: Literal["exp", "none", "floor", "add-k"] = "exp"

    _pieces: Any = PrivateAttr(None)  # a SentencePiece model, which travels to workers with the metric

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        language = context.language
        if self.spm_model:
            if self.tokenize not in (None, "spm", *PUBLISHED):
                raise bad(f"`spm_model` is a tokenizer, and so is {quote(self.tokenize)}", "Remove one of them.")
            path = context.folder / Path(self.spm_model).expanduser()
            self.tokenize, self._pieces = self.tokenize or "spm", model_in(read_bytes(path), path)
            return
        if self.tokenize is None:
            by_script: dict[str, Any] = {"Jpan": "ja-mecab", "Kore": "ko-mecab"}
            plain = "zh" if language.chinese else "char" if language.unspaced else "13a"
            self.tokenize = by_script.get(language.script, plain)
        self.tokenize = "flores101" if self.tokenize == "spm" else self.tokenize  # its earlier name
        self._pieces = published_model(self.tokenize) if self.tokenize in PUBLISHED else None
        sacrebleu_metric("BLEU", tokenize=self.tokenize)  # a missing dictionary is found before any work

    def package_metric(self, **more: Any) -> Any:
        options = {"lowercase": self.lowercase, "smooth_method": self.smooth}
        if not self.spm_model:
            return sacrebleu_metric("BLEU", tokenize=self.tokenize, force=True, **options, **more)
        metric = copy(sacrebleu_metric("BLEU", tokenize="none", force=True, **options, **more))
        metric.tokenizer = lambda text: " ".join(self._pieces.EncodeAsPieces(text))
        metric.tokenizer_signature = f"{self.tokenize}@{xxh3_64_hexdigest(self._pieces.serialized_model_proto())[:12]}"
        return metric

    def measure(self, items: Items) -> Array:
        if self._pieces is None:
            tokens = bleu_tokens(items, str(self.tokenize), self.lowercase)
        else:
            tokens = piece_tokens(self._pieces, items.texts, self.lowercase)
        references, outputs = items.apart(tokens.lengths)
        excess = references - outputs[:, items.reference_items]
        lengths = np.broadcast_to(references[:, None], (*excess.shape, 1))
        nearest = items.best_reference(lengths, -2 * np.abs(excess) - (excess > 0))  # the shorter on a tie
        matches = clipped_matches(items, tokens, BLEU_ORDER, pooled=True)
        return np.concatenate([outputs[..., None], nearest, matches, ngram_totals(outputs, BLEU_ORDER)], axis=-1)

    def from_sums(self, sums: Array, weight: Array, *, sentence: bool = False) -> Array:
        return bleu(sums, self.smooth, sentence=sentence)

    def item_scores(self, rows: Array) -> Array:
        return self.from_sums(rows, np.ones(1), sentence=True)

    def review(self, items: Items, rows: Array) -> Review:
        short = np.mean(rows[..., 1] < BLEU_ORDER) > 0.5
        return Review(notices=[note("short_for_bleu", metric=self.name)] if short else [])


class Chrf(CorpusMetric):
    """Rows: for each order, the output's n-grams, the best reference's, and their matches."""

    @property
    def word_order(self) -> int:
        return self.kind.count("+")

    def package_metric(self, **more: Any) -> Any:
        return sacrebleu_metric("CHRF", word_order=self.word_order, **more)

    def measure(self, items: Items) -> Array:
        rows = items.shared("chrf", lambda: _ngram_rows(items, characters(items), _CHARACTER_ORDER))
        if self.word_order:
            rows = np.concatenate([rows, _ngram_rows(items, chrf_words(items), self.word_order)], axis=-1)
        if rows.shape[1] == len(items):
            return rows
        return items.best_reference(rows, self.from_sums(rows, np.ones(1))[..., 0])

    def from_sums(self, sums: Array, weight: Array) -> Array:
        return chrf(sums)


def _ngram_rows(items: Items, tokens: Tokens, order: int) -> Array:
    references, outputs = items.apart(tokens.lengths)
    matches = clipped_matches(items, tokens, order)
    rows = np.empty((*matches.shape, 3))
    wanted = ngram_totals(references, order)
    # An order that the reference is too short to have does not count against the output.
    rows[..., 0] = ngram_totals(outputs[:, items.reference_items], order) * (wanted > 0)
    rows[..., 1], rows[..., 2] = wanted, matches
    return rows.reshape(*matches.shape[:2], -1)


class Ter(Loss, CorpusMetric):
    """Rows: the fewest edits to any reference, and the references' mean length."""

    tokenize: Literal["tercom", "asian", "ja-mecab", "char"] | None = None
    case_sensitive: bool = False

    slow: ClassVar[bool] = True
    shard_characters: ClassVar[int | None] = 20_000

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        language = context.language
        if self.tokenize is None:
            self.tokenize = "asian" if language.chinese else "char" if language.unspaced else "tercom"
            self.tokenize = "ja-mecab" if language.script == "Jpan" else self.tokenize

    @property
    def segmenter(self) -> str | None:
        """sacrebleu's Asian options split neither kana nor Thai."""
        return self.tokenize if self.tokenize in ("ja-mecab", "char") else None

    @property
    def options(self) -> dict[str, bool]:
        asian = self.tokenize in ("asian", "ja-mecab")
        return {"normalized": asian, "asian_support": asian, "case_sensitive": self.case_sensitive}

    def package_metric(self, **more: Any) -> Any:
        return sacrebleu_metric("TER", **self.options, **more)

    @property
    def signature(self) -> str:
        first = self.segmenter and sacrebleu_metric("BLEU", tokenize=self.segmenter).tokenizer_signature
        return signature(super().signature, pretok=first)

    @property
    def scale(self) -> tuple[float, float]:
        return (100.0, 0.0)

    def measure(self, items: Items) -> Array:
        tokens, bounds = ter_tokens(items, self.segmenter, self.options), items.reference_bounds
        fewest = np.minimum.reduceat(edit_counts(items, tokens), bounds[:-1], axis=1)
        mean_length = np.diff(tokens.bounds[bounds]) / np.diff(bounds)
        return np.stack([fewest, np.broadcast_to(mean_length, fewest.shape)], axis=-1)

    def from_sums(self, sums: Array, weight: Array) -> Array:
        edits, length = sums[..., :1], sums[..., 1:]
        return 100 * np.where(length > 0, divide(edits, length), edits > 0)
