"""Inspect's .json and .eval logs."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from harness.core.errors import bad
from harness.data.sources.content import open_archive
from harness.data.sources.records import parse_json
from harness.data.sources.table import ANSWER
from harness.text.replies import Record, message_text, token_total, with_thinking

_KEPT_OF_EVENTS = ("event", "type", "model", "cache", "working_time")


def unpack_inspect(name: str, data: bytes) -> Record:
    with open_archive(data, name, "Inspect log") as archive:

        def member(path: str) -> Any:
            return parse_json(f"{name}:{path}", archive.read(path).decode())

        # A sample that was run again is written again under the same name, and the last one counts.
        paths = dict.fromkeys(archive.namelist())
        header = member("header.json" if "header.json" in paths else "_journal/start.json")
        samples = (member(path) for path in paths if path.startswith("samples/") and path.endswith(".json"))
        return header | {
            "samples": [each | {"events": list(map(_brief, each.get("events") or []))} for each in samples]
        }


def _brief(event: Record) -> Record:
    """Without the whole conversation, which each event repeats."""
    output = (
        {key: (event.get("output") or {}).get(key) for key in ("usage", "time")} if event["event"] == "model" else {}
    )
    return {key: event.get(key) for key in _KEPT_OF_EVENTS} | {"output": output}


def inspect_records(log: Record) -> Iterator[Record]:
    model = log["eval"]["model"]
    if not log.get("samples"):
        raise bad("this Inspect log holds no samples", "Run it again without --no-log-samples.")
    for sample in log["samples"]:
        events = sample.get("events") or []
        solving = list(takewhile(lambda event: event.get("type") not in ("scorers", "scorer"), events))
        output = sample.get("output") or {}
        # An error once the scoring has begun is the scorer's, and leaves the answer whole.
        failed = (
            (sample.get("error") and len(solving) == len(events)) or output.get("error") or not output.get("choices")
        )
        yield (
            {key: sample.get(key) for key in ("id", "epoch", "metadata", "scores", "choices")}
            | {
                "model": model,
                "sample": sample.get("epoch"),
                "finish_reason": None if failed else output["choices"][0].get("stop_reason"),
            }
            | _texts(sample, failed=bool(failed))
            | _expenses(sample, model, solving, events[len(solving) :])
        )


def _texts(sample: Record, *, failed: bool) -> Record:
    def resolved(text: str | None) -> str | None:
        return text and (sample.get("attachments") or {}).get(text.removeprefix("attachment://"), text)

    question, target, output, answer = sample["input"], sample.get("target"), sample.get("output") or {}, None
    if isinstance(question, list):
        question = "\n\n".join(resolved(message_text(message["content"])) or "" for message in question)
    if not failed:
        answer = resolved(output.get("completion") or message_text(output["choices"][0]["message"]["content"]))
    texts = {"input": resolved(question), "reference": target, "output": answer, ANSWER: answer}
    if sample.get("choices") and (chosen := (sample.get("scores") or {}).get("choice")):
        # All the letters of a multiple choice's target are wanted together.
        texts["reference"] = ", ".join(sorted(target)) if isinstance(target, list) else target
        texts[ANSWER] = chosen.get("answer") or answer
    return texts


def _expenses(sample: Record, model: str, solving: list[Record], scoring: list[Record]) -> Record:
    """Of the answer alone. The sample's own totals hold a grader's too."""
    calls = [event for event in solving if event["event"] == "model" and event.get("model") == model]
    if any(call.get("cache") == "read" for call in calls):
        return {}  # a reply from Inspect's cache tells nothing of the model's speed or cost
    output = sample.get("output") or {}
    usages = [(sample.get("model_usage") or {}).get(model) or output.get("usage") or {}]
    latency = sample.get("working_time") or output.get("time")
    if any(event["event"] in ("model", "sandbox") for event in scoring):
        usages = [call["output"].get("usage") or {} for call in calls] or usages
        steps = (event for event in solving if event["event"] in ("model", "tool"))
        times = [each.get("working_time") or (each.get("output") or {}).get("time") for each in steps]
        latency = sum(map(float, filter(None, times))) or None
    counts = list(zip(*map(_tokens, usages), strict=True))
    given, made = (None if set(each) == {None} else sum(filter(None, each)) for each in counts)
    return {"input_tokens": given, "output_tokens": made, "latency": latency}


def _tokens(usage: Record) -> tuple[int | None, int | None]:
    # input_tokens leaves out what was read from or written to the prompt cache.
    given = token_total(usage, "input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
    return given, with_thinking(given, token_total(usage, "output_tokens"), token_total(usage, "total_tokens"))
