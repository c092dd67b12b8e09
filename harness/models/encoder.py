"""The engine of every learned metric: token ids go through a model in batches, on any device."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from harness.core.arrays import Array
from harness.core.errors import bad
from harness.models.onednn import small_caches, suits_onednn, use_onednn
from harness.models.tokenizing import Texts, Tokenizer
from harness.models.unpadded import UnpaddedLayers, can_unpad

_BATCH_TOKENS = {"cpu": 1024, "cuda": 32768, "mps": 8192}
_MOST_PADDING = 0.02  # of the budget
# cuDNN's attention is left out: it makes a plan for each new shape, which takes longer than the batch.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class Batch:
    """Some windows, the longest first. Tensors are [windows, longest]."""

    windows: Array
    lengths: Array
    positions: torch.Tensor  # in the texts' ids
    real: torch.Tensor
    inputs: dict[str, torch.Tensor]


class Encoder:
    def __init__(self, tokenizer: Tokenizer, model: Any, device: torch.device) -> None:
        self.tokenizer, self.model, self.device = tokenizer, model.to(device), device
        self.batch_tokens = _BATCH_TOKENS[device.type]
        self.unpadded = None
        if suits_onednn(model) and can_unpad(model.base_model):
            self.unpadded = UnpaddedLayers(model.base_model, tokenizer.window)
        use_onednn(model)

    def states(self, batch: Batch, *, every_layer: bool = False, first_token: bool = False) -> list[torch.Tensor]:
        """[windows, longest, width], of the last layer or of all. With `first_token`, the last may hold no other."""
        if self.unpadded:
            embedded = self.model.base_model.embeddings(**batch.inputs)[batch.real]
            return self.unpadded(embedded, batch.lengths, every_layer=every_layer, first_token=first_token)
        found = self.forward(batch, output_hidden_states=every_layer)
        return list(found.hidden_states) if every_layer else [found[0]]

    def forward(self, batch: Batch, **options: object) -> Any:
        mask = None if batch.lengths[0] == batch.lengths[-1] else batch.real.long()
        return self.model(**batch.inputs, attention_mask=mask, **options)

    def for_each_batch(self, texts: Texts, use: Callable[[Batch], None]) -> None:
        starts, lengths = texts.window_bounds[:-1], np.diff(texts.window_bounds)
        ids = torch.from_numpy(texts.ids).to(self.device)
        types = None if texts.types is None else torch.from_numpy(texts.types).to(self.device)

        def run(windows: Array) -> None:
            positions, real = self.padded(starts[windows], lengths[windows])
            inputs = {"input_ids": ids[positions].masked_fill(~real, self.tokenizer.own.pad_token_id or 0)}
            inputs |= {} if types is None else {"token_type_ids": types[positions]}
            use(Batch(windows, lengths[windows], positions, real, inputs))

        with torch.inference_mode(), sdpa_kernel(_ATTENTION), small_caches():
            self.in_batches(lengths, run, 1 if self.unpadded else _MOST_PADDING)

    def token_vectors(self, texts: Texts) -> torch.Tensor:
        """A unit vector for each token."""
        vectors: list[torch.Tensor] = []

        def keep(batch: Batch) -> None:
            (states,) = self.states(batch)
            if not vectors:
                vectors.append(torch.zeros(len(texts.ids), states.shape[-1], device=self.device))
            vectors[0][batch.positions[batch.real]] = torch.nn.functional.normalize(states[batch.real].float(), dim=-1)

        self.for_each_batch(texts, keep)
        return vectors[0]

    def text_vectors(self, texts: Texts, of_windows: Callable[[Batch], torch.Tensor]) -> torch.Tensor:
        """A vector for each text, on the processor: the mean of its windows', each weighed by its length."""
        vectors: list[torch.Tensor] = []
        owners = texts.owners
        shares = np.diff(texts.window_bounds) / np.diff(texts.bounds)[owners]

        def keep(batch: Batch) -> None:
            found = of_windows(batch).float().cpu() * torch.from_numpy(shares[batch.windows, None]).float()
            if not vectors:
                vectors.append(torch.zeros(len(texts.bounds) - 1, found.shape[1]))
            vectors[0].index_add_(0, torch.from_numpy(owners[batch.windows]), found)

        self.for_each_batch(texts, keep)
        return vectors[0]

    def padded(self, starts: Array, lengths: Array) -> tuple[torch.Tensor, torch.Tensor]:
        """Positions [runs, longest], in which a short run repeats its last, and which of them are real."""
        steps = np.arange(lengths.max())
        positions = starts[:, None] + np.minimum(steps, lengths[:, None] - 1)
        return torch.from_numpy(positions).to(self.device), torch.from_numpy(steps < lengths[:, None]).to(self.device)

    def in_batches(self, lengths: Array, run: Callable[[Array], None], most_padding: float = _MOST_PADDING) -> None:
        """Run on similar lengths together, within a budget of tokens that is halved when memory runs out."""
        waiting = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        while len(waiting):
            batch = waiting[: self._batch_size(lengths[waiting[: self.batch_tokens]], most_padding)]
            try:
                run(batch)
            except RuntimeError as error:
                if not any(sign in str(error).lower() for sign in ("out of memory", "can't allocate memory")):
                    raise
                if len(batch) == 1:
                    remedy = "Free some memory, or use a smaller model or --device cpu."
                    raise bad(f"{self.device} ran out of memory on a single text", remedy) from None
                self.batch_tokens = max(1, len(batch) * int(lengths[batch[0]]) // 2)
            else:
                waiting = waiting[len(batch) :]

    def _batch_size(self, falling: Array, most_padding: float) -> int:
        """As many as fit, unless their padding would cost more than a new batch does."""
        fitting = falling[: max(1, self.batch_tokens // falling[0])]
        padding = np.cumsum(fitting[0] - fitting)
        return int(np.searchsorted(padding, self.batch_tokens * most_padding, "right"))


def pool(states: torch.Tensor, real: torch.Tensor, how: str) -> torch.Tensor:
    """One vector for each window. `how` is one of POOLINGS."""
    if how in ("cls", "lasttoken"):
        return states[:, 0] if how == "cls" else states[torch.arange(len(states)), real.sum(1) - 1]
    if how == "max":
        return states.masked_fill(~real[..., None], -torch.inf).amax(1)
    return states.float().masked_fill(~real[..., None], 0).sum(1) / real.sum(1, keepdim=True)


POOLINGS = ("mean", "cls", "max", "lasttoken")
