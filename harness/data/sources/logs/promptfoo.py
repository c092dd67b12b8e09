"""promptfoo's results, as JSON or JSON Lines."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from harness.core.errors import Problem, quote
from harness.data.sources.table import ANSWER
from harness.text.replies import Record, response_text, token_total, with_thinking

_ERROR = 2  # 1 is a failed assertion, which has a real output
_WHOLE_ANSWERS = {"equals", "similar", "rouge-n", "bleu", "gleu", "meteor", "levenshtein", "factuality"}
_PARTS_OF_ANSWERS = {"contains", "icontains", "contains-any", "icontains-any"}
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_THINKING, _SIGNED = "Thinking: ", re.compile(r".*(?:\nSignature|(?:\A|\n)Redacted Thinking): \S*(?:\n\n|\Z)", re.S)


def promptfoo_records(results: list[Record]) -> Iterator[Record]:
    # A model is one provider with one prompt: a column of promptfoo's own table.
    columns: dict[str, set[int]] = defaultdict(set)
    rendered: dict[int, dict[str, Any]] = defaultdict(dict)
    for result in results:
        columns[_provider(result)].add(result["promptIdx"])
        for each in (result.get("gradingResult") or {}).get("componentResults") or []:
            if each.get("assertion") and "renderedAssertionValue" in (about := each.get("metadata") or {}):
                rendered[result["testIdx"]][str(each["assertion"].get("value"))] = about["renderedAssertionValue"]
    tests = _repeats(results)
    for result in results:
        name, response, variables = _provider(result), result.get("response") or {}, result.get("vars") or {}
        if len(columns[name]) > 1:
            name += f" / prompt {sorted(columns[name]).index(result['promptIdx']) + 1}"
        failed = (result.get("failureReason") == _ERROR and response.get("output") is None) or response.get("error")
        output = None if failed else _as_text(response.get("output"))
        yield {key: result.get(key) for key in ("vars", "score", "success", "namedScores", "testCase")} | {
            **tests.get(result["testIdx"], {"id": result["testIdx"]}),
            "model": name,
            "input": "\n".join(f"{key}: {value}" for key, value in variables.items()),
            "reference": _references(result.get("testCase") or {}, variables, rendered[result["testIdx"]]),
            "output": output,
            ANSWER: _with_thinking_marked(output, response.get("raw")) if isinstance(output, str) else output,
            "finish_reason": response.get("finishReason"),
            # A reply from promptfoo's cache tells nothing of the model's speed or cost.
            **({} if failed or response.get("cached") else _expenses(result, response)),
        }


def _repeats(results: list[Record]) -> dict[int, Record]:
    """promptfoo numbers each repeat as a test of its own. Where every test is repeated, they are samples."""
    alike: dict[str, list[int]] = defaultdict(list)
    for index, result in sorted({result["testIdx"]: result for result in results}.items()):
        case = result.get("testCase") or {}
        alike[json.dumps([result.get("vars"), case.get("assert"), case.get("description")])].append(index)
    if min(map(len, alike.values()), default=0) < 2 or not any(result.get("vars") for result in results):
        return {}
    return {
        index: {"id": id, "sample": sample}
        for id, own in enumerate(alike.values())
        for sample, index in enumerate(own, 1)
    }


def _provider(result: Record) -> str:
    return result["provider"].get("label") or result["provider"]["id"]


def _as_text(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _expenses(result: Record, response: Record) -> Record:
    usage = response.get("tokenUsage") or {}
    given, made, total = (token_total(usage, key) for key in ("prompt", "completion", "total"))
    return {
        "input_tokens": given,
        "output_tokens": with_thinking(given, made, total),
        "cost": response.get("cost"),
        "latency": result["latencyMs"] / 1000 if result.get("latencyMs") else None,
    }


def _references(case: Record, variables: Record, rendered: Record) -> list[Any]:
    def filled_in(value: Any) -> Any:
        if not isinstance(value, str) or str(value) in rendered:
            return rendered.get(str(value), value)
        if (whole := _VARIABLE.fullmatch(value.strip())) and whole[1] in variables:
            return variables[whole[1]]
        text = _VARIABLE.sub(lambda match: str(variables.get(match[1], match[0])), value)
        if text.startswith(("file://", "package:")) or "{{" in text or "{%" in text:
            cause = f"the assertion {quote(value)} is a template or file whose value promptfoo did not log"
            return Problem(cause, "Use a newer promptfoo, or name a variable: `columns: {reference: vars.NAME}`.")
        return text

    checks = [inner for each in case.get("assert") or [] for inner in each.get("assert") or [each]]
    for kinds in (_WHOLE_ANSWERS, _PARTS_OF_ANSWERS):
        if values := [(each["type"], filled_in(each.get("value"))) for each in checks if each.get("type") in kinds]:
            several = (value if isinstance(value, list) and kind != "equals" else [value] for kind, value in values)
            return [
                _as_text(filled_in(each) if kinds is _PARTS_OF_ANSWERS else each) for own in several for each in own
            ]
    return []


def _with_thinking_marked(output: str, raw: Any) -> str | Problem:
    """promptfoo puts a model's thoughts before its answer, and marks their end only for some providers."""
    if output.startswith("Reasoning: ") and isinstance(raw, dict) and "output" in raw:
        answer = response_text(raw)
        end = len(output) - len(answer) if output.endswith(answer) else 0
    elif output.startswith((_THINKING, "Redacted Thinking: ")) and (signed := _SIGNED.match(output)):
        end = signed.end()
    elif output.startswith(_THINKING) and (gaps := list(re.finditer(r"\n{2,}", output))):
        # Thoughts mostly end in a line feed of their own, which makes their gap the widest.
        wide = gaps if len(gaps) == 1 else [gap for gap in gaps if len(gap[0]) > 2]
        if len(wide) != 1:
            cause = "promptfoo put the model's thinking before this answer, and nothing shows where it ends"
            return Problem(cause, "Run it with `showThinking: false`, or pick the answer out with `extract`.")
        end = wide[0].end()
    else:
        end = 0
    return f"<think>{output[:end]}</think>\n{output[end:]}" if end else output
