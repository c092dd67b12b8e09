"""The output file of OpenAI's Batch API."""

from collections.abc import Iterator
from typing import Any

from harness.text.replies import Record, choice_text, response_text, tokens_used


def batch_records(rows: list[Record]) -> Iterator[Record]:
    # A batch asks one model, which a failed row does not name.
    model = next((body["model"] for body in map(_body_of, rows) if body.get("model")), None)
    for row in rows:
        body = _body_of(row)
        output: Any = None
        finish: Any = None
        if body.get("choices"):
            output, finish = choice_text(body["choices"][0]), body["choices"][0].get("finish_reason")
        elif "output" in body and body.get("status") not in ("failed", "cancelled"):
            output, finish = response_text(body), (body.get("incomplete_details") or {}).get("reason")
        given, made = tokens_used(body.get("usage") or {})
        if len(choices := body.get("choices") or ()) > 1:  # samples, whose tokens are only known together
            output, finish = list(map(choice_text, choices)), [each.get("finish_reason") for each in choices]
            given = made = None
        yield {
            "id": row["custom_id"],
            **({"model": model} if model else {}),
            "output": output,
            "input_tokens": given,
            "output_tokens": made,
            "finish_reason": finish,
            "response": row["response"],
        }


def _body_of(row: Record) -> Record:
    response = row["response"] or {}
    return response["body"] if response.get("status_code") in ("200", "200.0") and not row.get("error") else {}
