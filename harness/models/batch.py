"""Many requests to one endpoint: a few at a time, until they are done, hopeless or interrupted."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar

from harness.models.endpoint import Client, Failure

_Job = TypeVar("_Job")
_SUSPECT, _FUTILE, _FUTILE_AFTER_ANSWERS = 3, 8, 40  # failures in a row
_GRACE = 2  # seconds for the replies in flight at Ctrl-C, which are paid for
_GLANCE = 0.05


def work_through(
    client: Client,
    request: Callable[[_Job], Awaitable[Failure | None]],
    jobs: Sequence[_Job],
    advance: Callable[[int], None],
) -> list[str]:
    """Why requests failed, the commonest or fatal reason first. Each request saves its own answer."""
    waiting = list(reversed(jobs))
    reasons: Counter[str] = Counter()
    in_a_row, answered, client.stopping = 0, False, False

    async def work() -> None:
        nonlocal in_a_row, answered
        while waiting and not client.stopping:
            failure = await request(waiting.pop())
            advance(1)
            in_a_row, answered = in_a_row + 1 if failure else 0, answered or not failure
            if failure:
                futile = in_a_row >= (_FUTILE_AFTER_ANSWERS if answered and not failure.unreachable else _FUTILE)
                reasons[failure.reason] += len(jobs) if failure.hopeless else 1
                if failure.hopeless or futile:
                    waiting.clear()
                elif in_a_row == _SUSPECT:  # neighbours may share a fault, such as their length
                    random.Random(0).shuffle(waiting)

    async def supervise() -> None:
        async with client:
            workers = [asyncio.create_task(work()) for _ in range(min(client.endpoint.concurrency, len(jobs)))]
            running = set(workers)
            while running and not client.stopping:
                done, running = await asyncio.wait(running, timeout=_GLANCE, return_when=asyncio.FIRST_EXCEPTION)
                client.stopping |= any(not each.cancelled() and each.exception() for each in done)
            if running:
                await asyncio.wait(running, timeout=_GRACE)
            for worker in workers:
                worker.cancel()
            for worker in workers:
                with suppress(asyncio.CancelledError):
                    await worker

    with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs a loop
        finished = thread.submit(asyncio.run, supervise())
        try:
            while wait([finished], 1).not_done:  # Windows hears Ctrl-C only between waits
                pass
        finally:
            client.stopping = True
    finished.result()
    return [reason for reason, _ in reasons.most_common()]
