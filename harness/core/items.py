"""The record that metrics measure."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from harness.core.arrays import Array, bounds_of
from harness.core.ratings import Ratings

Shared = TypeVar("Shared")
ByAnswer = list[list[Any]]  # [model][item]
# Fields that are no file's column.
WHOLE, ASKED = "the whole output", "what was asked"
FLAGS = "what befell the output"  # in `numbers`: a bit for each of these
FLAG_KINDS = ("missing", "empty", "unparsed", "cut_off")


@dataclass
class Items:
    """Some items with every model's answer to each."""

    ids: list[str]
    models: list[str]
    inputs: list[str]
    references: list[tuple[str, ...]]
    outputs: list[list[str]]  # [model][item], as they are scored
    numbers: dict[str, Array] = field(default_factory=dict)  # each [model, item, ...]; NaN is unknown
    labels: tuple[str, ...] = ()  # of a classification task
    positive: int | None = None  # a position in `labels`
    labels_listed: bool = False  # by the user, so that one which never occurs still counts
    raw: list[list[str]] = field(default_factory=list)  # the outputs before reasoning is dropped and answers are found
    samples: list[list[str]] = field(default_factory=list)  # which of its model's repeated answers each output is
    fields: dict[str, ByAnswer] = field(default_factory=dict)  # the columns that metrics ask for
    ratings: dict[str, Ratings] = field(default_factory=dict)  # by metric; only of a whole task
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.raw = self.raw or self.outputs
        self.samples = self.samples or [[""] * len(self)] * len(self.outputs)

    def __len__(self) -> int:
        return len(self.ids)

    def span(self, start: int, stop: int) -> "Items":
        return self._picked(lambda cells: cells[start:stop], slice(start, stop))

    def take(self, items: list[int]) -> "Items":
        return self._picked(lambda cells: [cells[item] for item in items], items)

    def of_models(self, models: list[int]) -> "Items":
        def pick(lists: list[Any]) -> list[Any]:
            return [lists[model] for model in models]

        return replace(
            self,
            models=pick(self.models),
            outputs=pick(self.outputs),
            numbers={name: values[models] for name, values in self.numbers.items()},
            raw=pick(self.raw),
            samples=pick(self.samples),
            fields={name: pick(lists) for name, lists in self.fields.items()},
        )

    @property
    def whole_outputs(self) -> list[list[str]]:
        """As they were before `answer` found something in them."""
        return self.fields.get(WHOLE, self.outputs)

    def _picked(self, pick: Callable[[list[Any]], list[Any]], at: slice | list[int]) -> "Items":
        picked: dict[int, list[Any]] = {}

        def by_answer(lists: ByAnswer) -> ByAnswer:
            # Models often share one list, and raw outputs are often the outputs. It stays one.
            return [picked.get(id(own)) or picked.setdefault(id(own), pick(own)) for own in lists]

        return replace(
            self,
            ids=pick(self.ids),
            inputs=pick(self.inputs),
            references=pick(self.references),
            outputs=by_answer(self.outputs),
            numbers={name: np.ascontiguousarray(values[:, at]) for name, values in self.numbers.items()},
            raw=by_answer(self.raw),
            samples=by_answer(self.samples),
            fields={name: by_answer(lists) for name, lists in self.fields.items()},
            ratings={},
        )

    def pairs(self, pairs: Sequence[tuple[int, int]], fields: Collection[str] = ()) -> "Items":
        """The texts and the named fields of some (model, item) pairs, as if one model had given them all."""

        def by_answer(lists: ByAnswer) -> ByAnswer:
            return [[lists[model][item] for model, item in pairs]]

        return Items(
            [self.ids[item] for _, item in pairs],
            [""],
            [self.inputs[item] for _, item in pairs],
            [self.references[item] for _, item in pairs],
            by_answer(self.outputs),
            raw=by_answer(self.raw),
            samples=by_answer(self.samples),
            fields={name: by_answer(self.fields[name]) for name in fields},
        )

    def shared(self, key: Hashable, make: Callable[[], Shared]) -> Shared:
        """Work that several metrics need on these items, such as tokens, done once."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    @cached_property
    def texts(self) -> list[str]:
        """Every item's references, then each model's outputs: the order that the kernels take."""
        return list(chain(*self.references, *self.outputs))

    @cached_property
    def reference_bounds(self) -> Array:
        """Item i's references are texts[bounds[i]:bounds[i + 1]]."""
        return bounds_of(map(len, self.references))

    @cached_property
    def reference_items(self) -> Array:
        """The item that each reference belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.reference_bounds))

    def apart(self, per_text: Array) -> tuple[Array, Array]:
        """One value for each text, as references' values and outputs' values [model, item]."""
        count = self.reference_bounds[-1]
        return per_text[:count], per_text[count:].reshape(len(self.models), len(self))

    def in_any_text(self, per_text: Array) -> Array:
        """[model, item]: whether the output or one of its references is flagged."""
        references, outputs = self.apart(per_text)
        return outputs | np.logical_or.reduceat(references, self.reference_bounds[:-1])

    def best_reference(self, rows: Array, merit: Array) -> Array:
        """From rows [model, reference, k], each item's row with the most merit. The first wins a tie."""
        starts, count = self.reference_bounds[:-1], self.reference_bounds[-1]
        if count == len(self):
            return rows
        best = np.maximum.reduceat(merit, starts, axis=1)[:, self.reference_items]
        first = np.minimum.reduceat(np.where(merit == best, np.arange(count), count), starts, axis=1)
        return np.take_along_axis(rows, first[..., None], axis=1)
