"""PyTorch's library for the processor. `product` and `Dense` go beyond PyTorch's public interface."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

_CACHE_SIZES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")
_USUAL_ROWS = 1024


def product(values: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, then: str = "none") -> torch.Tensor:
    """The float32 product that torch.compile uses. PyTorch's default skips AVX-512 on AMD processors."""
    return torch.ops.mkldnn._linear_pointwise(values, weight, bias, then, [], "none")


class Dense:
    """Linear layers of one input as one product, with the weights laid out once as oneDNN wants them."""

    def __init__(self, *layers: torch.nn.Linear) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(torch.cat([each.weight for each in layers]), _USUAL_ROWS)
        self.bias = torch.cat([each.bias for each in layers])

    def __call__(self, values: torch.Tensor, *, gelu: bool = False) -> torch.Tensor:
        return product(values, self.weight, self.bias, "gelu" if gelu else "none")


class _OneDnnLinear(torch.nn.Linear):  # type: ignore[misc]
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return product(values, self.weight, self.bias)


def suits_onednn(model: Any) -> bool:
    on_x86 = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    weight = next(model.parameters())
    return bool(on_x86 and weight.device.type == "cpu" and weight.dtype == torch.float32)


def use_onednn(model: Any) -> None:
    """Any model that it does not suit is left as it is."""
    if suits_onednn(model):
        for module in model.modules():
            if type(module) is torch.nn.Linear:
                module.__class__ = _OneDnnLinear


@contextmanager
def small_caches() -> Iterator[None]:
    """oneDNN keeps a routine and its buffers for each of the last 1,024 shapes, and every batch has a new shape.
    Only these variables can tell it otherwise. It reads them on first use, so they need not stay set."""
    unset = [name for name in _CACHE_SIZES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "16"))
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)
