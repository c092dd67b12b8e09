"""Sending the requests, and saving each answer as it arrives."""

from collections.abc import Callable

from harness.core.display import one_line, visible
from harness.core.errors import Problems, quote
from harness.core.progress import progress
from harness.models.batch import work_through
from harness.models.endpoint import Client, Failure
from harness.workflows.generate.jobs import Job, request_hash


def preview(jobs: list[Job]) -> str:
    lines = [
        one_line(f"{job.task}: {len(job.prompts):,} requests to {job.model} at {job.endpoint.shown_url()}")
        for job in jobs
    ]
    first = {job.task: next(iter(job.prompts.values())) for job in reversed(jobs) if job.prompts}
    lines += [f"\nThe first prompt of {one_line(task)}:\n{visible(prompt)}" for task, prompt in reversed(first.items())]
    return "\n".join([*lines, f"\n{sum(len(job.prompts) for job in jobs):,} requests in all. Nothing was sent."])


def send_all(jobs: list[Job], tell: Callable[[str], None]) -> None:
    with Problems() as problems:
        clients = {}
        for job in jobs:  # a missing key is found before anything is paid for
            if job.prompts and job.model not in clients:
                with problems.gather():
                    clients[job.model] = Client(job.endpoint)
        problems.stop()
        for job in jobs:
            saved, failures = _send(job, clients[job.model]) if job.prompts else (0, [])
            tell(f"{job.task}: {job.model} has {saved:,} new and {job.answered:,} earlier answers in {job.file.path}")
            if saved and job.from_elsewhere:
                tell(
                    f"note: {job.from_elsewhere:,} of those were made elsewhere, so their prompt could not be checked."
                )
            if failures:
                cause = (
                    f"{len(job.prompts) - saved:,} answers of {quote(job.model)} in {quote(job.task)} are still missing"
                )
                problems.add(f"{cause} ({failures[0]})", "Run again to ask only for those.")


def _send(job: Job, client: Client) -> tuple[int, list[str]]:
    saved: list[str] = []
    with job.file.appender() as append, progress(f"{job.task}: {job.model}", len(job.prompts)) as advance:

        async def request(id: str) -> Failure | None:
            if isinstance(reply := await client.ask([{"role": "user", "content": job.prompts[id]}]), Failure):
                return reply
            append(
                {
                    "request": request_hash(job.endpoint, job.prompts[id]),
                    "id": id,
                    "output": reply.text,
                    "input_tokens": reply.input_tokens,
                    "output_tokens": reply.output_tokens,
                    "latency": round(reply.latency, 4),
                    "finish_reason": reply.finish_reason,
                }
            )
            saved.append(id)
            return None

        failures = work_through(client, request, list(job.prompts), advance)
    return len(saved), failures
