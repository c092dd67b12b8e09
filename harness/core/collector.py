"""Reading makes millions of objects and frees none, so the garbage collector's usual pace only costs time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

RARELY = (200_000, 20, 20)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(*RARELY)
    try:
        yield
    finally:
        if usual != RARELY:  # or a call in another thread set it, and puts it back
            gc.set_threshold(*usual)
