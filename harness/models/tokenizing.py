"""Texts as a model's token ids, in windows that it can take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from harness.core.arrays import Array, bounds_of

Ids = list[int]


@dataclass(frozen=True)
class Texts:
    """Token ids, with the model's special tokens around each window of each text."""

    ids: Array
    window_bounds: Array
    bounds: Array  # text i is ids[bounds[i]:bounds[i + 1]]
    types: Array | None = None  # which of a pair each token belongs to, for a model that is told

    @staticmethod
    def of(windows: Sequence[Sequence[Ids]], types: Array | None = None) -> "Texts":
        window_bounds = bounds_of(map(len, chain(*windows)))
        ids = np.fromiter(chain.from_iterable(chain(*windows)), np.int64)
        return Texts(ids, window_bounds, window_bounds[bounds_of(map(len, windows))], types)

    @property
    def owners(self) -> Array:
        """Each window's text."""
        return np.searchsorted(self.bounds, self.window_bounds[:-1], "right") - 1


class Tokenizer:
    def __init__(self, own: Any, window: int) -> None:
        self.own, self.window = own, window
        bare, wrapped = (own.encode("a", add_special_tokens=special) for special in (False, True))
        start = wrapped.index(bare[0])
        self.before, self.after = wrapped[:start], wrapped[start + len(bare) :]

    @property
    def room(self) -> int:
        return self.window - len(self.before) - len(self.after)

    @cached_property
    def between(self) -> Ids:
        """The marks between the two texts of a pair."""
        (bare,), pair = self.split(["a"]), self.own.encode("a", "a")
        return pair[len(self.before) + len(bare) : len(pair) - len(bare) - len(self.after)]

    def split(self, texts: Sequence[str]) -> list[Ids]:
        """Each text's own tokens."""
        if not (stripped := [text.strip() for text in texts]):
            return []
        encoded = self.own(
            stripped, add_special_tokens=False, return_attention_mask=False, return_token_type_ids=False, verbose=False
        )
        return [ids if text else [] for text, ids in zip(stripped, encoded["input_ids"], strict=True)]

    def unknown_shares(self, texts: Sequence[Ids]) -> Array:
        unknown = self.own.unk_token_id
        return np.array([ids.count(unknown) / max(1, len(ids)) for ids in texts])

    def in_windows(self, texts: Sequence[Ids], *, truncate: bool) -> Texts:
        kept = (ids[: self.room] if truncate else ids for ids in texts)
        return Texts.of([[self.before + part + self.after for part in parts_within(ids, self.room)] for ids in kept])

    def joined(self, first: Ids, *others: Ids) -> Ids:
        return [*self.before, *first, *chain(*(self.between + each for each in others)), *self.after]

    def in_pairs(self, pairs: Sequence[tuple[Ids, Ids]]) -> Texts:
        """Each must fit a window."""
        windows, types = [[self.joined(*pair)] for pair in pairs], None
        if 1 in self.own("a", "a").get("token_type_ids", ()):
            seconds = (len(second) + len(self.after) for _, second in pairs)
            sizes = [(len(whole) - second, second) for (whole,), second in zip(windows, seconds, strict=True)]
            types = np.repeat(np.tile([0, 1], len(pairs)), np.ravel(sizes))
        return Texts.of(windows, types)


def parts_within(ids: Ids, room: int) -> Iterator[Ids]:
    return even_parts(ids, max(1, -(-len(ids) // room)))


def even_parts(ids: Ids, count: int) -> Iterator[Ids]:
    """Of nearly equal length, so that the last is not a stub without context."""
    return (ids[len(ids) * part // count : len(ids) * (part + 1) // count] for part in range(count))
