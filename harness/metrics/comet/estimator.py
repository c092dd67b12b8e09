"""COMET's network: an encoder, a learned mix of its layers, and a small head."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
import transformers

from harness.core.arrays import Array
from harness.metrics.comet.layout import encoder_of, read_weights
from harness.models.checkpoint import Checkpoint
from harness.models.encoder import Batch, Encoder, pool
from harness.models.loading import activation, load_config, load_tokenizer, load_weights
from harness.models.onednn import use_onednn
from harness.models.tokenizing import Ids, Texts, Tokenizer, even_parts

_POOLINGS = {"avg": "mean", "max": "max", "cls": "cls", "default": "cls"}
_ROWS_AT_ONCE = 1024


class Estimator:
    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: Any, weights_file: str) -> None:
        weights, settings = read_weights(checkpoint, weights_file)
        base, self.unified = encoder_of(checkpoint, settings), settings["class_identifier"] == "unified_metric"
        config = load_config(base)
        kind = transformers.MODEL_MAPPING[type(config)]
        model = load_weights(kind, _under("encoder.model.", weights), config, dtype, unused=("pooler",))
        whole = load_tokenizer(base, model, config.max_position_embeddings - 2)
        # The package lets texts together fill the window, and one text alone two tokens less.
        self.window, self.tokenizer = whole.window, Tokenizer(whole.own, whole.window - 2)
        self.encoder = Encoder(whole, model, device)
        self.pooling = "cls" if self.unified else _POOLINGS[settings.get("pool", "avg")]
        self.layer = settings.get("sent_layer" if self.unified else "layer", "mix")
        if not self.unified and settings.get("pool") == "default":
            self.layer = config.num_hidden_layers
        self.normalizes = self.layer == "mix" and settings.get("layer_norm", True)
        how = settings.get("layer_transformation", "sparsemax" if self.unified else "softmax")
        self.shares = (
            {self.layer: 1.0} if self.layer != "mix" else _shares(_under("layerwise_attention.", weights), how)
        )
        self.head = _head(_under("estimator.ff.", weights), settings)

    def scores(self, ids: Sequence[Ids], groups: Array, *, truncate: bool) -> Array:
        """For positions [groups, texts]: an output, and then its source, its reference, or both."""
        if self.unified:
            passes = [groups] if groups.shape[1] == 2 else [groups[:, [0, 1]], groups[:, [0, 2]], groups]
            return np.mean([self._together(ids, each, truncate) for each in passes], axis=0)
        vectors = self.encoder.text_vectors(self.tokenizer.in_windows(ids, truncate=truncate), self._pooled)
        parts = (vectors[some].unbind(1) for some in torch.from_numpy(groups).split(_ROWS_AT_ONCE))
        return np.concatenate([self._from_features(_features(*part)) for part in parts])

    def are_long(self, lengths: Array) -> Array:
        """From lengths [..., texts]."""
        marks = (
            self.tokenizer.window - self.tokenizer.room + (lengths.shape[-1] - 1) * len(self.tokenizer.between)
            if self.unified
            else 0
        )
        return (lengths.max(-1) > self.tokenizer.room) | (self.unified & (lengths.sum(-1) + marks > self.window))

    def _together(self, ids: Sequence[Ids], groups: Array, truncate: bool) -> Array:
        """The encoder reads the texts as one. Long ones are cut alike, so that each part meets its counterpart."""

        def windows(texts: list[Ids]) -> list[Ids]:
            if truncate:
                return [self.tokenizer.joined(*(each[: self.tokenizer.room] for each in texts))[: self.window]]
            lengths, count = np.array(list(map(len, texts))), 1
            while self.are_long(-(-lengths // count)):
                count += 1
            return [
                self.tokenizer.joined(*part) for part in zip(*(even_parts(each, count) for each in texts), strict=True)
            ]

        distinct, where = np.unique(groups, axis=0, return_inverse=True)
        texts = Texts.of([windows([ids[each] for each in group]) for group in distinct.tolist()])
        return self._from_features(self.encoder.text_vectors(texts, self._pooled))[where.ravel()]

    def _pooled(self, batch: Batch) -> torch.Tensor:
        first_token = self.pooling == "cls" and not self.normalizes
        layers = self.encoder.states(batch, every_layer=True, first_token=first_token)
        mixed = None
        for layer, share in self.shares.items():
            states = (layers[layer][:, :1] if first_token else layers[layer]).float()
            states = _normalized(states, batch.real) if self.normalizes else states
            mixed = states * share if mixed is None else mixed.add_(states, alpha=share)
        return pool(mixed, batch.real, self.pooling)

    def _from_features(self, features: torch.Tensor) -> Array:
        with torch.inference_mode():
            return self.head(features)[:, 0].numpy()


def _under(prefix: str, weights: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): each for key, each in weights.items() if key.startswith(prefix)}


def _shares(weights: dict[str, Any], how: str) -> dict[int, float]:
    """Of each layer that has any."""
    count = sum(key.startswith("scalar_parameters.") for key in weights)
    logits = torch.cat([weights[f"scalar_parameters.{layer}"] for layer in range(count)]).double()
    if how == "sparsemax":  # the nearest point at which the shares are not negative and add up to 1
        falling = logits.sort(descending=True).values
        shares = (logits - ((falling.cumsum(0) - 1) / torch.arange(1, count + 1)).max()).clamp(min=0)
    else:
        shares = logits.softmax(0)
    return {layer: share * float(weights["gamma"]) for layer, share in enumerate(shares.tolist()) if share}


def _normalized(states: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
    """Over all of a window's tokens and features at once."""
    centred = states - pool(states.mean(2, keepdim=True), real, "mean")[:, None]
    return centred / (pool(centred.square().mean(2, keepdim=True), real, "mean")[:, None] + 1e-12).sqrt()


def _features(output: torch.Tensor, *others: torch.Tensor) -> torch.Tensor:
    """The reference, where there is one, goes before the source."""
    compared = ((output * other, (output - other).abs()) for other in reversed(others))
    return torch.cat([output, others[-1], *chain(*compared)], dim=1)


def _head(weights: dict[str, Any], settings: dict[str, Any]) -> torch.nn.Module:
    layers = []
    for at in sorted({int(key.partition(".")[0]) for key in weights}):
        linear = torch.nn.Linear(*reversed(weights[f"{at}.weight"].shape), device="meta")
        linear.load_state_dict(_under(f"{at}.", weights), assign=True)
        layers += [linear.float(), activation(settings.get("activations", "Tanh"))]
    head = torch.nn.Sequential(*layers[:-1], activation(settings.get("final_activation") or "Identity"))
    use_onednn(head)
    return head
