"""Clocks, and the tables that they fill."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

HARNESS = str(Path(sys.executable).with_name("harness"))
_WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_PATIENCE = 4.0  # seconds to spend on repeats


def seconds(work: Callable[[], object], *, most: int = 7) -> float:
    """The fastest of up to `most` runs. Work that takes longer than a few seconds runs once."""
    times: list[float] = []
    while len(times) < most and sum(times) < _PATIENCE:
        _forget_texts()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _forget_texts() -> None:
    """sacrebleu remembers tokenized texts, which would make a repeat a cached run."""
    for name, module in list(sys.modules.items()):
        for tokenizer in vars(module).values() if name.startswith("sacrebleu.tokenizers.") else ():
            if isinstance(tokenizer, type) and hasattr(tokenizer.__call__, "cache_clear"):
                tokenizer.__call__.cache_clear()
    gc.collect()


def process(*command: object, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | (env or {}))
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def peak_memory(*command: object) -> float:
    """In GB. A child starts with its parent's peak, so a small process in between starts the command."""
    peak = process(sys.executable, "-S", "-c", _WATCHER, *command).split()[-1]
    return int(peak) / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def duration(value: float) -> str:
    return f"{value:.3f} s" if value < 0.1 else f"{value:.2f} s" if value < 10 else f"{value:.1f} s"


def against(peer: float, ours: float) -> str:
    return f"{duration(peer)} ({peer / ours:.{1 if peer < 10 * ours else 0}f}×)"


def print_table(title: str, columns: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
