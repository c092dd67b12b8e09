"""BERTScore's greedy matching of token vectors."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from harness.core.arrays import Array
from harness.metrics.shapes import f_rows
from harness.models.checkpoint import Checkpoint
from harness.models.encoder import Encoder
from harness.models.loading import load_text_encoder, load_tokenizer
from harness.models.tokenizing import Ids, Texts

_TOKENS_AT_ONCE = 1024  # of an output, so that two very long texts never need their whole similarity table
_OWN_TOKENIZERS = ("bart", "longformer", "led", "mvp", "blenderbot", "codegen", "phi")


class Matcher:
    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: Any, layer: int) -> None:
        model = load_text_encoder(checkpoint, dtype, layer)
        self.tokenizer = load_tokenizer(checkpoint, model)
        # bert-score asks for this with each call, which transformers 5 ignores.
        if _gets_a_space(checkpoint, self.tokenizer.own, model.config.model_type):
            self.tokenizer = load_tokenizer(checkpoint, model, add_prefix_space=True)
        self.encoder = Encoder(self.tokenizer, model, device)
        self._weights: dict[tuple[str, bool], Array] = {}

    def token_weights(self, corpus: list[str], key: str, *, truncate: bool) -> Array:
        """Each token id's weight: its IDF in the corpus, or else 1, with 0 for the marks around a text."""
        if (key, truncate) not in self._weights:
            own = self.tokenizer.own
            weights, holders = np.ones(len(own)), np.zeros(len(own))
            weights[[id for id in (own.cls_token_id, own.sep_token_id) if id is not None]] = 0
            for start in range(0, len(corpus), 1000):
                texts = self.tokenizer.in_windows(self.tokenizer.split(corpus[start : start + 1000]), truncate=truncate)
                for first, stop in pairwise(texts.bounds):
                    holders[texts.ids[first:stop]] += 1  # a repeated index adds once
            self._weights[key, truncate] = np.log((len(corpus) + 1) / (holders + 1)) if corpus else weights
        return self._weights[key, truncate]

    def match(self, ids: list[Ids], token_weights: Array, pairs: Array, *, truncate: bool) -> Array:
        """F1, precision and recall [..., 3] for pairs [..., 2] of an output's and a reference's position."""
        encoder, texts = self.encoder, self.tokenizer.in_windows(ids, truncate=truncate)
        distinct, where = np.unique(pairs.reshape(-1, 2), axis=0, return_inverse=True)
        starts, lengths = texts.bounds[:-1], np.diff(texts.bounds)
        found = np.zeros((len(distinct), 2))
        # A pair with an empty text has nothing to match, and keeps its 0.
        sizes = lengths[distinct].max(1) * np.array(list(map(bool, ids)))[distinct].all(1)
        if sizes.any():
            with torch.inference_mode():
                vectors = encoder.token_vectors(texts)
                weights = torch.from_numpy(self._of_tokens(texts, token_weights)).float().to(encoder.device)

                def run(batch: Array) -> None:
                    sides = [encoder.padded(starts[side], lengths[side]) for side in distinct[batch].T]
                    nearest = _nearest(vectors, sides[0][0], sides[1][0])
                    shares = [weights[positions] * real for positions, real in sides]
                    means = [(best * share).sum(1) / share.sum(1) for best, share in zip(nearest, shares, strict=True)]
                    found[batch] = torch.stack(means, dim=1).nan_to_num().cpu().numpy()

                encoder.in_batches(sizes, run)
        # Rounding can take a text's likeness to itself a hair past 1.
        return f_rows(*np.minimum(found, 1).T)[where.reshape(pairs.shape[:-1])]

    def _of_tokens(self, texts: Texts, token_weights: Array) -> Array:
        """IDF is 0 for a token that every reference has. A text of only such tokens has them weigh alike."""
        weights, lengths = token_weights[texts.ids], np.diff(texts.bounds)
        totals = np.bincount(np.repeat(np.arange(len(lengths)), lengths), weights, len(lengths))
        plain = self.token_weights([], "", truncate=False)[texts.ids]
        return np.where(np.repeat(totals > 0, lengths), weights, plain)


def _gets_a_space(checkpoint: Checkpoint, tokenizer: Any, kind: str) -> bool:
    """Some tokenizers are RoBERTa's or GPT-2's only since transformers 5. bert-score gives those no space."""
    if not isinstance(tokenizer, transformers.GPT2Tokenizer | transformers.RobertaTokenizer):
        return False
    named = get_tokenizer_config(checkpoint.name, **checkpoint.loading).get("tokenizer_class") or kind
    return kind != "bart" and not named.lower().startswith(_OWN_TOKENIZERS)


def _nearest(vectors: torch.Tensor, outputs: torch.Tensor, references: torch.Tensor) -> list[torch.Tensor]:
    """Each token's likeness to its nearest on the other side. Padding repeats a real token, so it needs no mask."""
    wanted = torch.nn.functional.embedding(references, vectors).transpose(1, 2)
    for_outputs, for_references = [], []
    for part in outputs.split(_TOKENS_AT_ONCE, dim=1):
        likeness = torch.nn.functional.embedding(part, vectors) @ wanted
        for_outputs.append(likeness.amax(2))
        for_references.append(likeness.amax(1))
    return [torch.cat(for_outputs, dim=1), torch.stack(for_references).amax(0)]
