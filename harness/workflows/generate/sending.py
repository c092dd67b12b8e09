"""Sending the requests, and saving each answer as it arrives."""

from collections.abc import Callable

from harness.core.display import one_line, visible
from harness.core.errors import Problems, quote
from harness.core.progress import progress
from harness.models.batch import work_through
from harness.models.endpoint import Client, Failure
from harness.text.chat import transcript
from harness.workflows.generate.jobs import Asked, Job, request_hash


def preview(jobs: list[Job]) -> str:
    lines = [
        one_line(f"{job.task}: {job.requests:,} requests to {job.model} at {job.endpoint.shown_url()}") for job in jobs
    ]
    first: dict[str, str] = {}
    for job in (job for job in jobs if job.wanted):
        first.setdefault(transcript(job.messages(*job.wanted[0][0])), f"{job.task} for {job.model}")
    lines += [f"\nThe first prompt of {one_line(whose)}:\n{visible(prompt)}" for prompt, whose in first.items()]
    return "\n".join([*lines, f"\n{sum(job.requests for job in jobs):,} requests in all. Nothing was sent."])


def send_all(jobs: list[Job], tell: Callable[[str], None]) -> None:
    with Problems() as problems:
        clients = {}
        for job in jobs:  # a missing key is found before anything is paid for
            if job.wanted and job.model not in clients:
                with problems.gather():
                    clients[job.model] = Client(job.endpoint)
        problems.stop()
        for job in jobs:
            earlier = len(job.answers)
            failures = _send(job, clients[job.model]) if job.wanted else []
            saved = len(job.answers) - earlier
            tell(f"{job.task}: {job.model} has {saved:,} new and {earlier:,} earlier answers in {job.file.path}")
            if saved and job.from_elsewhere:
                tell(
                    f"note: {job.from_elsewhere:,} of those were made elsewhere, so their prompt could not be checked."
                )
            if failures:
                cause = f"{job.requests - saved:,} answers of {quote(job.model)} in {quote(job.task)} are still missing"
                problems.add(f"{cause} ({failures[0]})", "Run again to ask only for those.")


def _send(job: Job, client: Client) -> list[str]:
    with job.file.appender() as append, progress(f"{job.task}: {job.model}", len(job.wanted)) as advance:

        async def converse(turns: list[Asked]) -> Failure | None:
            for item, sample in turns:
                if isinstance(
                    reply := await client.ask(messages := job.messages(item, sample), int(sample) - 1), Failure
                ):
                    return reply
                append(
                    {
                        "request": request_hash(job.endpoint, messages),
                        "id": job.prompts.test.roster.ids[item],
                        **({"sample": int(sample)} if job.numbered else {}),
                        "output": reply.text,
                        "input_tokens": reply.input_tokens,
                        "output_tokens": reply.output_tokens,
                        "latency": round(reply.latency, 4),
                        "finish_reason": reply.finish_reason,
                    }
                )
                job.answers[item, sample] = reply.text
            return None

        return work_through(client, converse, job.wanted, advance)
