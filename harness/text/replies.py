"""Reading what chat APIs send back, live or in a log."""

from typing import Any

Record = dict[str, Any]
ABORTED = ("abort", "aborted", "error", "cancelled", "insufficient_system_resource")  # by the server, not the model


def message_text(content: Any) -> str | None:
    """A message's text or refusal, without reasoning or image parts."""
    if not isinstance(content, list):
        return content
    parts = (part for part in content if part.get("type") in ("text", "output_text", "refusal"))
    return "".join(part["refusal" if part["type"] == "refusal" else "text"] for part in parts)


def choice_text(choice: Record) -> str | None:
    """Of a completion. A reply whose tokens ran out before any text is empty; one that calls a tool has no answer."""
    message = choice.get("message") or {"content": choice.get("text")}
    text = message_text(message.get("content"))
    ended = choice.get("finish_reason") in ("length", "model_length", "content_filter") or (
        choice.get("finish_reason") == "stop" and (message.get("reasoning_content") or message.get("reasoning"))
    )
    return text or message.get("refusal") or ("" if ended else text)


def response_text(body: Record) -> str:
    """Of the Responses API, without the commentary that comes before the answer."""
    messages = (part for part in body["output"] if part["type"] == "message" and part.get("phase") != "commentary")
    return "".join(message_text(part["content"]) or "" for part in messages)


def token_total(usage: Record, *keys: str) -> int | None:
    counts = [int(float(usage[key])) for key in keys if usage.get(key) is not None]
    return sum(counts) if counts else None


def with_thinking(given: int | None, made: int | None, total: int | None) -> int | None:
    """The output tokens that are paid for. Gemini and xAI count the thinking only in the total."""
    return made if given is None or total is None or total <= given else max(made or 0, total - given)


def tokens_used(usage: Record) -> tuple[int | None, int | None]:
    given = token_total(usage, "prompt_tokens" if "prompt_tokens" in usage else "input_tokens")
    made = token_total(usage, "completion_tokens" if "completion_tokens" in usage else "output_tokens")
    return given, with_thinking(given, made, token_total(usage, "total_tokens"))
