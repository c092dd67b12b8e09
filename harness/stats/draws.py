"""Seeded bootstrap samples of groups, handed to scorers as matrices of item weights."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from harness.core.arrays import Array, bounds_of, divide, factorize
from harness.core.parallel import cores, in_threads

DRAWS = 2000
Scorer = Callable[[Array], Array]  # weights [draws, items] -> values [draws, ...]

_BLOCK = 40  # draws to one random stream, so that the size of a chunk changes no number
_CHUNK_WEIGHTS = 2**21
_FEW_GROUPS = 200
_MOST_THREADS = 4  # each holds a chunk of weights
_POISSON = np.repeat(np.arange(6.0), [94, 95, 46, 16, 4, 1])  # a count with mean and variance 1, for each byte


class Draws:
    """The draws depend only on the seed and the groups' names, so tasks over the same items share them."""

    def __init__(
        self, groups: Sequence[str], seed: int, strata: Sequence[str] | None = None, count: int = DRAWS
    ) -> None:
        """`groups` names each item's group. Each stratum, if any, is resampled apart from the others."""
        self._groups, self._seed, self._strata, self.count = groups, seed, strata, count
        if strata is not None:
            groups = [f"{stratum}\0{group}" for stratum, group in zip(strata, groups, strict=True)]
        self.names, self.codes = factorize(groups)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def stratified(self) -> bool:
        return self._strata is not None

    def of(self, items: Sequence[int]) -> "Draws":
        """Draws over some of the items."""
        strata = self._strata and [self._strata[item] for item in items]
        return Draws([self._groups[item] for item in items], self._seed, strata, self.count)

    @cached_property
    def streams(self) -> tuple[tuple[int, int], ...]:
        """Each stratum's size and the key of its random stream."""
        sizes = [len(self)]
        if self._strata is not None:
            sizes = np.bincount(factorize([name.partition("\0")[0] for name in self.names])[1]).tolist()
        names = ("\0".join(self.names[start:stop]) for start, stop in pairwise(bounds_of(sizes)))
        keys = (int.from_bytes(hashlib.sha256(each.encode()).digest()[:8]) for each in names)
        return tuple(zip(sizes, keys, strict=True))

    @cached_property
    def _by_group(self) -> tuple[Array, Array]:
        return np.argsort(self.codes, kind="stable"), bounds_of(np.bincount(self.codes))[:-1]

    def per_group(self, values: Array) -> Array:
        """Sum [..., items] into [..., groups]."""
        order, starts = self._by_group
        ordered = np.take(values, order, axis=-1)
        return ordered if len(starts) == len(order) else np.add.reduceat(ordered, starts, axis=-1)

    def group_counts(self, weights: Array) -> Array:
        """[draws, groups] from [draws, items]."""
        order, starts = self._by_group
        return weights[:, order[starts]]

    def evaluate(self, scorers: Sequence[Scorer]) -> list[Array]:
        """Each scorer's values: first for the items as they are, then for every draw."""
        blocks = range(self.count // _BLOCK if scorers else 0)
        step = max(1, min(10, _CHUNK_WEIGHTS // (_BLOCK * len(self.codes))))

        def score(chunk: range) -> list[Array]:
            weights = self._weights(chunk) if chunk else np.ones((1, len(self.codes)))
            return [scorer(weights) for scorer in scorers]

        chunks = [range(0), *(blocks[start : start + step] for start in blocks[::step])]
        parts = list(in_threads(score, chunks, min(cores(), _MOST_THREADS, len(chunks))))
        return [np.concatenate(values) for values in zip(*parts, strict=True)]

    def _weights(self, blocks: range) -> Array:
        counts_of = _remembered_counts if len(self) <= _FEW_GROUPS else _counts
        counts = counts_of(self._seed, self.streams, blocks)
        # Stored item by item, which lets kernels handle all of a chunk's draws in one vector operation.
        return counts.take(self.codes, axis=0).astype(float).T


def _counts(seed: int, streams: tuple[tuple[int, int], ...], blocks: range) -> Array:
    """[groups, draws]"""
    counts = np.vstack([np.hstack([_block_counts(seed, block, *each) for each in streams]) for block in blocks])
    return np.ascontiguousarray(counts.T)


# For few groups, starting the random streams takes longer than drawing from them.
_remembered_counts = lru_cache(maxsize=256)(_counts)


def _block_counts(seed: int, block: int, size: int, key: int) -> Array:
    random = np.random.default_rng([seed, key, block])
    counts = np.empty((_BLOCK, size), np.uint8)
    step = max(1, min(_BLOCK, 2**16 // size))  # what one count works on stays in the processor's cache
    for start in range(0, _BLOCK, step):
        part = counts[start : start + step]
        picks = random.integers(size, size=part.shape)
        picks += np.arange(0, part.size, size)[:, None]
        part[:] = np.bincount(picks.ravel(), minlength=part.size).reshape(part.shape)
    return counts


class NamedDraws(Draws):
    """Each group is counted by chance on its own, as its name decides. So tasks share the draws of whichever groups
    they have in common, at the price of a total that varies."""

    @cached_property
    def _keys(self) -> Array:
        from xxhash import xxh3_64_intdigest

        return np.array([xxh3_64_intdigest(f"{self._seed}\0{name}".encode()) for name in self.names], np.uint64)

    def _weights(self, blocks: range) -> Array:
        words = np.arange(blocks.start * _BLOCK // 8 + 1, blocks.stop * _BLOCK // 8 + 1, dtype=np.uint64)
        state = self._keys[:, None] + words * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):  # SplitMix64
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
        return _POISSON[state.astype("<u8").view(np.uint8).take(self.codes, axis=0)].T


def effective_groups(sizes: Array) -> Array:
    """(Σn)² / Σn² over the last axis: how many equal groups would hold as much information."""
    return divide(sizes.sum(-1) ** 2, np.einsum("...g,...g->...", sizes, sizes), 0)
