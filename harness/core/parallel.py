"""Threads for work that releases the interpreter lock or waits on a network."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Job = TypeVar("_Job")
Done = TypeVar("Done")
_WORKER = "harness-worker"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[_Job], Done], jobs: Iterable[_Job], workers: int) -> Generator[Done, None, None]:
    """Results in the jobs' order. Only a few jobs are held at once, and an error cancels those not begun."""
    if workers <= 1 or threading.current_thread().name.startswith(_WORKER):  # the cores are taken already
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(workers, _WORKER)
    waiting: deque[Future[Done]] = deque()
    try:
        for job in jobs:
            waiting.append(pool.submit(work, job))
            if len(waiting) > 4 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
