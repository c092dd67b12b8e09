"""The array type and the few array idioms that every layer uses."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Key = TypeVar("Key", bound=Hashable)


def divide(top: ArrayLike, bottom: ArrayLike, otherwise: float = np.nan) -> Array:
    """top / bottom, and `otherwise` where bottom is 0."""
    result = np.full(np.broadcast(top, bottom).shape, otherwise, float)
    return np.divide(top, bottom, out=result, where=np.not_equal(bottom, 0))


def group_means(codes: Array, values: Array, size: int = 0) -> Array:
    return divide(np.bincount(codes, values, size), np.bincount(codes, minlength=size))


def bounds_of(lengths: Iterable[int]) -> Array:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    sizes = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, np.int64)
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)])


def codes_of(values: Sequence[Key], known: Sequence[Key]) -> Array:
    """Each value's position in `known`, or -1."""
    position = {value: index for index, value in enumerate(known)}
    return np.array([position.get(value, -1) for value in values], np.int64)


def factorize(values: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct values in sorted order, and each value's position among them."""
    distinct = sorted(set(values))
    return distinct, codes_of(values, distinct)


def number(value: Any) -> float | None:
    """A value for strict JSON: null where it is undefined."""
    return float(value) if math.isfinite(value) else None
