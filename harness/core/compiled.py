"""How kernels are compiled: once for each machine, and free of the interpreter lock."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from xxhash import xxh3_64_digest

Function = TypeVar("Function", bound=Callable[..., Any])


class _CheckedFiles:
    """Around numba's store of machine code, which would run damaged code, and stops at a full disk."""

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def load(self, key: Any) -> Any:
        try:
            if (stored := self._files.load(key)) is None:
                return None
            if stored[0] == self._check(key, stored[1]):
                return pickle.loads(stored[1])
        except Exception:  # damage can make a pickle raise anything
            with suppress(OSError):
                self.flush()
        return None

    def save(self, key: Any, data: Any) -> None:
        with suppress(Exception):
            packed = self._files._dump(data)
            self._files.save(key, (self._check(key, packed), packed))

    def _check(self, key: Any, packed: bytes) -> bytes:
        """With the key, since a write that failed leaves the index naming an earlier kernel's file."""
        return xxh3_64_digest(repr((key, self._files._source_stamp)).encode() + packed)


def kernel(function: Function) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # with nowhere to keep the machine code, each run compiles it
        compiled.enable_caching()
        compiled._cache._cache_file = _CheckedFiles(compiled._cache._cache_file)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A small helper of kernels in the same file."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))
