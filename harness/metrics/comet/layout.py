"""COMET's published layout: hparams.yaml, and checkpoints/model.ckpt."""

from collections import OrderedDict
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from harness.core.errors import bad, quote
from harness.models.checkpoint import Checkpoint, find_checkpoint, loading

INDEX = "hparams.yaml"
_READS = {"regression_metric": ("src", "ref"), "referenceless_regression_metric": ("src",), "unified_metric": ()}


def stated_settings(checkpoint: Checkpoint) -> dict[str, Any]:
    with loading(checkpoint.name):
        settings = dict(YAML().load(checkpoint.file(INDEX).read_text("utf-8")))
    if (kind := settings.get("class_identifier")) not in _READS:
        remedy = "Choose a regression or reference-free one, such as Unbabel/wmt22-comet-da."
        raise bad(f"{quote(checkpoint.name, 200)} is a COMET model of the kind {quote(kind)}", remedy)
    return settings


def segments_of(settings: dict[str, Any]) -> tuple[str, ...]:
    """What the model reads beside the output."""
    listed = settings.get("input_segments") or ("src", "ref")
    return _READS[settings["class_identifier"]] or tuple(each for each in ("src", "ref") if each in listed)


class _Inert:
    """Stands for any class or function that a checkpoint's pickle names, so that none of them runs."""

    def __new__(cls, *arguments: object) -> Any:
        return OrderedDict()


def read_weights(checkpoint: Checkpoint, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tensors and the settings. As in the package, those that were saved with the weights win."""
    import torch

    if not (path := checkpoint.file(name)).is_file():
        raise bad(f"the model {quote(checkpoint.name, 200)} has no {name}", "Set `model` to its .ckpt file.")
    named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    with torch.serialization.safe_globals([(_Inert, each) for each in named]):
        saved = torch.load(path, "cpu", weights_only=True, mmap=True)
    stated = stated_settings(checkpoint)
    settings = stated | dict(saved.get("hyper_parameters") or {}) | {"class_identifier": stated["class_identifier"]}
    if stated.get("layer_transformation") == "sparsemax_patch":  # trained while the package took softmax by mistake
        settings["layer_transformation"] = "softmax"
    return saved["state_dict"], settings


def encoder_of(checkpoint: Checkpoint, settings: dict[str, Any]) -> Checkpoint:
    """Where the encoder's config and tokenizer are. Its own weights are not needed."""
    if "config.json" in checkpoint.files:
        return checkpoint
    name = str(settings["pretrained_model"])
    return Checkpoint(name, "", local=True) if Path(name).is_dir() else find_checkpoint(name, None, None)
