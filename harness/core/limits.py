"""Limits on input, each well above real use. docs/config.md lists them."""

from contextlib import suppress
from pathlib import Path

from harness.core.errors import InputError, bad

TEXT_CHARACTERS = 1_000_000
FILE_BYTES = 2 * 2**30
ALWAYS_UNPACKED_BYTES = 128 * 2**20
UNPACKING_RATIO = 200
CONFIG_BYTES = 2**20
CONFIG_DEPTH = 50
CONFIG_VALUES = 100_000
MODELS = 500
TASKS = 5000
LABELS = 10_000
SLICE_VALUES = 200
LSUM_SENTENCE_CELLS = 4_000_000_000


# What one task may hold in 6 GB. These grow with the memory that there is.
MEMORY = 6 * 2**30
TASK_BYTES = 400 * 2**20
ROWS = 3_000_000
ITEMS = 1_000_000
CELLS = 30_000_000


def check_room(count: int, limit: int, what: str, place: object) -> None:
    if count > limit and count > (limit := int(limit * max(1, memory() / MEMORY))):
        cause = f"{what.format(f'{count:,}')}; with the memory here, the limit is {limit:,}"
        raise bad(cause, "Split it into several tasks, score a sample, or use a machine with more memory.", place)


def memory() -> int:
    """The least of the machine's, its container's and the process's."""
    import psutil

    bounds = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            bounds.append(int(Path("/sys/fs/cgroup", name).read_text()))
    if hasattr(psutil, "RLIMIT_AS"):
        bounds += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    return int(min(bound for bound in bounds if bound > 0))


def unpacked_limit(packed: int) -> int:
    return min(FILE_BYTES, max(ALWAYS_UNPACKED_BYTES, UNPACKING_RATIO * packed))


def too_large(limit: int, place: object) -> InputError:
    return bad(
        f"its content is larger than the limit of {limit / 2**20:,.0f} MiB",
        "Split it into several files, or unpack it yourself if it is compressed.",
        place,
    )
