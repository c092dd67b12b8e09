"""From a checkpoint to an encoder on a device."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

import torch
import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars

from harness.core.errors import bad, quote
from harness.models.checkpoint import Checkpoint, loading
from harness.models.tokenizing import Tokenizer

_Loaded = TypeVar("_Loaded")
_USUAL_WINDOW = 512
_NO_LIMIT = 100_000  # tokenizers that know no maximum report a huge one


def choose_device(wanted: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(kind for kind, there in available.items() if there))
    kind, _, index = wanted.partition(":")
    if not available.get(kind) or (index and int(index) >= torch.cuda.device_count()):
        raise bad(f"PyTorch finds no device {quote(wanted)}", "Use --device cpu, or install PyTorch for your GPU.")
    return torch.device(wanted)


def load(kind: Callable[..., _Loaded], checkpoint: Checkpoint, device: str, precision: str, *more: object) -> _Loaded:
    """A process holds one model at a time, and keeps it from one shard to the next."""
    return cast(_Loaded, loaded(kind, checkpoint, device, precision, *more))


@lru_cache(maxsize=1)
def loaded(kind: Callable[..., object], checkpoint: Checkpoint, device: str, precision: str, *more: object) -> object:
    loaded.cache_clear()  # so that two are never in memory
    chosen = choose_device(device)
    quietly()
    with loading(checkpoint.name):
        return kind(checkpoint, chosen, getattr(torch, precision), *more)


def quietly() -> None:
    transformers.logging.set_verbosity_error()  # it lists every layer that is left out on purpose
    transformers.logging.disable_progress_bar()
    if sys.stderr.isatty():
        enable_progress_bars()  # of downloads only


def load_config(checkpoint: Checkpoint) -> Any:
    return transformers.AutoConfig.from_pretrained(checkpoint.name, **checkpoint.loading)


def load_tokenizer(checkpoint: Checkpoint, model: Any, window: int | None = None, **options: object) -> Tokenizer:
    own = transformers.AutoTokenizer.from_pretrained(checkpoint.name, **checkpoint.loading, **options)
    positions = getattr(model.config, "max_position_embeddings", 0) or 0
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa counts positions from after its padding token
    stated = (window or own.model_max_length, positions)
    return Tokenizer(own, min((limit for limit in stated if 0 < limit < _NO_LIMIT), default=_USUAL_WINDOW))


def load_weights(
    kind: Any, source: Checkpoint | dict[str, Any], config: Any, dtype: Any, unused: tuple[str, ...] = ()
) -> Any:
    """From a checkpoint's files, or from tensors by name."""
    name, options = (None, {"state_dict": source}) if isinstance(source, dict) else (source.name, source.loading)
    model, report = kind.from_pretrained(name, **options, config=config, dtype=dtype, output_loading_info=True)
    if missing := [key for key in report["missing_keys"] if not any(part in key for part in unused)]:
        raise ValueError(f"its weights lack {min(missing)}, which would be left random")
    return model.eval()


def load_text_encoder(checkpoint: Checkpoint, dtype: Any, layers: int | None = None) -> Any:
    """Without a head, a decoder, or the layers above those that are used."""
    config = load_config(checkpoint)
    if layers is not None:
        config.num_hidden_layers = layers
    encoder_only = type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    kind = transformers.AutoModelForTextEncoding if encoder_only else transformers.AutoModel
    model = load_weights(kind, checkpoint, config, dtype, unused=("pooler", "decoder"))
    return model.get_encoder() if hasattr(model, "decoder") else model


def activation(name: str) -> torch.nn.Module:
    """By its name in PyTorch, in any letter case."""
    known = {each.lower(): each for each in ("Identity", *torch.nn.modules.activation.__all__)}
    return getattr(torch.nn, known[name.lower()])()
