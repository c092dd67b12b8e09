"""Progress on standard error, shown only once work turns out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harness.core.display import one_line

_PATIENCE = 1.0
_SHOWN = threading.Lock()
_LOG_INTERVAL = 30.0  # a log is not redrawn, so it gets a line now and then


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that counts finished work."""
    done, finished, started = 0, threading.Event(), time.monotonic()

    def advance(count: int) -> None:
        nonlocal done
        done += count

    def watch() -> None:
        if finished.wait(_PATIENCE):
            return
        while not _SHOWN.acquire(timeout=0.05):  # one at a time, where tasks run side by side
            if finished.is_set():
                return
        try:
            show()
        finally:
            _SHOWN.release()

    def show() -> None:
        if not sys.stderr.isatty():
            while not finished.wait(_LOG_INTERVAL):
                print(
                    f"{one_line(title)}: {done:,} of {total:,} after {time.monotonic() - started:.0f} s",
                    file=sys.stderr,
                )
            return
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
        )
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(one_line(title), total=total, completed=done)
            while not finished.wait(0.2):
                bar.update(task, completed=done)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield advance
    finally:
        finished.set()
        watcher.join()
