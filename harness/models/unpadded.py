"""The layers of BERT's family and DeBERTa-v3 for x86 processors: no padding, and products that fuse what follows."""

from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention

from harness.core.arrays import Array, bounds_of
from harness.models.onednn import Dense

_LIKE_BERT = ("bert", "roberta", "xlm-roberta", "camembert")


def can_unpad(model: Any) -> bool:
    config = model.config
    if config.model_type == "deberta-v2":
        relative = getattr(config, "relative_attention", False) and getattr(config, "share_att_key", False)
        known = relative and set(config.pos_att_type or ()) == {"c2p", "p2c"} and model.encoder.conv is None
    else:
        known = config.model_type in _LIKE_BERT and not config.is_decoder
    return bool(known and config.hidden_act == "gelu")


class UnpaddedLayers:
    """Takes the layers out of the model, so that their weights are held once."""

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def __init__(self, model: Any, window: int) -> None:
        stack, self.layers = model.encoder, []
        self.buckets = distances = None  # DeBERTa's: each pair of positions has a row in a table of distances
        if model.config.model_type == "deberta-v2":
            distances = stack.get_rel_embedding()
            relative = stack.get_rel_pos(torch.empty(1, window, 1))[0]
            self.buckets = (relative + len(distances) // 2).clamp(0, len(distances) - 1)
        while len(stack.layer):
            self.layers.append(_Layer(stack.layer.pop(0), model.config.num_attention_heads, distances))

    def __call__(
        self, tokens: torch.Tensor, lengths: Array, *, every_layer: bool, first_token: bool
    ) -> list[torch.Tensor]:
        """From the real tokens' embeddings, window after window, to padded states."""
        bounds = bounds_of(lengths)
        runs = [(length, len(list(same))) for length, same in groupby(lengths.tolist())]
        steps = np.arange(1 if first_token else lengths.max())
        padded = torch.from_numpy(bounds[:-1, None] + np.minimum(steps, lengths[:, None] - 1))
        states = []
        for layer in self.layers:
            states += [tokens[padded]] if every_layer else []
            mixed = layer.attend(tokens, runs, self.buckets)
            if first_token and layer is self.layers[-1]:
                return [*states, layer.finish(tokens[padded[:, 0]], mixed[padded[:, 0]])[:, None]]
            tokens = layer.finish(tokens, mixed)
        return [*states, tokens[padded]]


class _Layer:
    def __init__(self, layer: Any, heads: int, distances: torch.Tensor | None) -> None:
        own, suffix = layer.attention.self, "" if distances is None else "_proj"
        query, key, value = (getattr(own, name + suffix) for name in ("query", "key", "value"))
        self.heads, self.size = heads, query.out_features // heads
        self.project, self.merge = Dense(query, key, value), Dense(layer.attention.output.dense)
        self.widen, self.narrow = Dense(layer.intermediate.dense), Dense(layer.output.dense)
        self.norms = layer.attention.output.LayerNorm, layer.output.LayerNorm
        self.scale = (self.size * (1 if distances is None else 3)) ** -0.5
        if distances is not None:  # [heads, size, distances], for queries and for keys to be multiplied by
            self.tables = [
                (each(distances) * self.scale).view(-1, heads, self.size).permute(1, 2, 0).contiguous()
                for each in (key, query)
            ]

    def attend(self, tokens: torch.Tensor, runs: list[tuple[int, int]], buckets: torch.Tensor | None) -> torch.Tensor:
        """Windows of one length attend together, so none needs a mask."""
        parts = self.project(tokens).split([length * count for length, count in runs])
        mixed = []
        for part, (length, count) in zip(parts, runs, strict=True):
            query, key, value = part.view(count, length, 3, self.heads, self.size).permute(2, 0, 3, 1, 4)
            bias = None if buckets is None else self._by_distance(query, key, buckets[:length, :length])
            found = scaled_dot_product_attention(query, key, value, attn_mask=bias, scale=self.scale)
            mixed.append(found.transpose(1, 2).reshape(len(part), -1))
        return torch.cat(mixed)

    def _by_distance(self, query: torch.Tensor, key: torch.Tensor, buckets: torch.Tensor) -> torch.Tensor:
        first, last = int(buckets[0, -1]), int(buckets[-1, 0])
        index = (buckets - first).expand(*query.shape[:2], -1, -1)
        of_queries, of_keys = (
            torch.einsum("bhls,hsd->bhld", side, table[..., first : last + 1])
            for side, table in zip((query, key), self.tables, strict=True)
        )
        return of_queries.gather(3, index).add_(of_keys.gather(3, index.mT).mT)

    def finish(self, tokens: torch.Tensor, mixed: torch.Tensor) -> torch.Tensor:
        tokens = self.norms[0](self.merge(mixed).add_(tokens))
        return self.norms[1](self.narrow(self.widen(tokens, gelu=True)).add_(tokens))
