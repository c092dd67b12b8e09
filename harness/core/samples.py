"""Several answers of one model to one item."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness.core.arrays import Array
from harness.core.items import Items

OWN = "own sample"  # in `numbers`: 0 where an item has too few samples for a slot, and repeats its first
SHARE = "share of its item"


def weights_of(items: Items) -> Array:
    """Of items that each hold one sample."""
    return items.numbers[SHARE][0] if SHARE in items.numbers else np.ones(len(items))


@dataclass(frozen=True)
class Samples:
    answers: Items  # a model stands in it once for each slot: every item's first sample, its second, and so on

    @staticmethod
    def of(answers: Items) -> "Samples | None":
        return Samples(answers) if len(set(answers.models)) < len(answers.models) else None

    @cached_property
    def slots(self) -> dict[str, list[int]]:
        """Each model's positions among the answers' models."""
        slots: dict[str, list[int]] = {}
        for position, model in enumerate(self.answers.models):
            slots.setdefault(model, []).append(position)
        return slots

    @cached_property
    def own(self) -> Array:
        """[slots of all models, items]"""
        return self.answers.numbers[OWN] > 0

    @cached_property
    def counts(self) -> Array:
        """[models, items]"""
        return np.stack([self.own[slots].sum(0) for slots in self.slots.values()])

    def firsts(self) -> Items:
        return self.answers.of_models([slots[0] for slots in self.slots.values()])

    def each_model(self) -> list[Items]:
        """With an item for each of its samples."""
        flattened = []
        for model, slots in self.slots.items():
            at, items = np.nonzero(self.own[slots])
            positions = np.array(slots)[at]
            texts = self.answers.pairs(list(zip(positions.tolist(), items.tolist(), strict=True)), self.answers.fields)
            numbers = {name: values[positions, items][None] for name, values in self.answers.numbers.items()}
            numbers[SHARE] = 1 / self.own[slots].sum(0)[items][None]
            labels, positive = self.answers.labels, self.answers.positive
            flattened.append(replace(texts, models=[model], numbers=numbers, labels=labels, positive=positive))
        return flattened

    def side_by_side(self, rows: Array) -> Array:
        """From rows [slots of all models, items, k] to [models, items, samples, k], with NaN for no sample."""
        packed = np.full((len(self.slots), rows.shape[1], max(map(len, self.slots.values())), rows.shape[2]), np.nan)
        own = np.where(self.own[..., None], rows, np.nan)
        for model, slots in zip(packed, self.slots.values(), strict=True):
            model[:, : len(slots)] = own[slots].transpose(1, 0, 2)
        return packed

    def by_slot(self, packed: Array) -> Array:
        """The reverse."""
        rows = [model[:, : len(slots)] for model, slots in zip(packed, self.slots.values(), strict=True)]
        firsts = [np.broadcast_to(model[:, :1], model.shape) for model in rows]
        return np.where(self.own[..., None], *(np.concatenate(each, 1).transpose(1, 0, 2) for each in (rows, firsts)))
