"""A vector for each text, from a model in sentence-transformers' layout."""

from collections.abc import Sequence
from typing import Any

import torch
from safetensors.torch import load_file

from harness.core.errors import InputError, bad, quote
from harness.models.checkpoint import Checkpoint
from harness.models.encoder import POOLINGS, Batch, Encoder, pool
from harness.models.loading import activation, load_text_encoder, load_tokenizer
from harness.models.tokenizing import Ids

_PLAIN = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "1_Pooling"}]


class SentenceVectors:
    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: Any) -> None:
        modules = [
            (each["type"].rpartition(".")[2], each["path"]) for each in checkpoint.settings("modules.json") or _PLAIN
        ]
        kinds = [kind for kind, _ in modules]
        if modules[0] != ("Transformer", "") or kinds[1:2] != ["Pooling"] or set(kinds[2:]) - {"Dense", "Normalize"}:
            raise _unsupported(checkpoint, f"is made of {', '.join(kinds)}")
        pooling = checkpoint.settings(f"{modules[1][1]}/config.json")
        self.poolings, self.pools_prompt = _poolings(pooling), pooling.get("include_prompt", True)
        if unknown := set(self.poolings).difference(POOLINGS):
            raise _unsupported(checkpoint, f"pools by {min(unknown)}")
        self.steps = [
            _dense(checkpoint, path) if kind == "Dense" else torch.nn.functional.normalize for kind, path in modules[2:]
        ]
        own, about = (
            checkpoint.settings("sentence_bert_config.json"),
            checkpoint.settings("config_sentence_transformers.json"),
        )
        self.lowercase = own.get("do_lower_case", False)
        self.prompt = about.get("prompts", {}).get(about.get("default_prompt_name")) or ""
        model = load_text_encoder(checkpoint, dtype)
        self.tokenizer = load_tokenizer(checkpoint, model, own.get("max_seq_length"))
        self.encoder = Encoder(self.tokenizer, model, device)

    def unit_vectors(self, texts: Sequence[Ids], *, truncate: bool) -> torch.Tensor:
        vectors = self.encoder.text_vectors(self.tokenizer.in_windows(texts, truncate=truncate), self._pooled)
        with torch.inference_mode():
            for step in (*self.steps, torch.nn.functional.normalize):
                vectors = step(vectors)
        return vectors

    def _pooled(self, batch: Batch) -> torch.Tensor:
        (states,) = self.encoder.states(batch, first_token=self.poolings == ["cls"])
        return torch.cat([pool(states, batch.real, how) for how in self.poolings], dim=1)


def _unsupported(checkpoint: Checkpoint, what: str) -> InputError:
    remedy = "Choose a model that is an encoder with mean, max, first-token or last-token pooling."
    return bad(f"the model {quote(checkpoint.name, 200)} {what}", remedy)


def _poolings(settings: dict[str, Any]) -> list[str]:
    """The older layout has a flag for each."""
    if named := settings.get("pooling_mode"):
        return [named] if isinstance(named, str) else named
    flags = ("cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken")
    chosen = [
        flag.removesuffix("_tokens").removesuffix("_token") for flag in flags if settings.get(f"pooling_mode_{flag}")
    ]
    return chosen or ["mean"]


def _dense(checkpoint: Checkpoint, folder: str) -> torch.nn.Module:
    settings, safe = checkpoint.settings(f"{folder}/config.json"), checkpoint.file(f"{folder}/model.safetensors")
    if settings.get("use_residual"):
        raise _unsupported(checkpoint, "has a residual layer after its pooling")
    weights = (
        load_file(safe)
        if safe.is_file()
        else torch.load(checkpoint.file(f"{folder}/pytorch_model.bin"), "cpu", weights_only=True)
    )
    linear = torch.nn.Linear(settings["in_features"], settings["out_features"], settings.get("bias", True))
    linear.load_state_dict({key.removeprefix("linear."): each for key, each in weights.items()})
    return torch.nn.Sequential(linear, activation(settings.get("activation_function", "Tanh").rpartition(".")[2]))
