"""Reading a judge's reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from math import nan
from typing import Any

from harness.text.cleaning import repair
from harness.text.numbers import read_numbers
from harness.text.reasoning import drop_reasoning

_OPENING = re.compile(r'\{\s*"')
_WORD = re.compile(r"\w")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.S)


def read_verdict(reply: str, ends: tuple[float, float], case: str = "") -> tuple[float, str]:
    """The score and its reason; or NaN and the reply, unless it holds exactly one score on the scale."""
    answer = drop_reasoning(reply).strip()
    verdicts = {} if "{" in answer else {answer: ""}  # a bare number is a verdict too
    for found in _own_objects(answer, case):
        if isinstance(found.get("score"), str):
            verdicts[found["score"]] = repair(str(found.get("reason") or ""))
    if len(verdicts) == 1:
        ((spelt, reason),) = verdicts.items()
        if ends[0] <= (score := read_numbers([spelt])[spelt]) <= ends[1]:
            return score, reason
    return nan, reply


def _own_objects(answer: str, case: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects. What they hold inside grades a part, unless it is all that they hold."""
    end = 0
    while opening := _OPENING.search(answer, end):
        end, depth = len(answer), 0
        for mark in _STRING_OR_BRACE.finditer(answer, opening.start()):
            if not (depth := depth + (mark[0] == "{") - (mark[0] == "}")):
                end = mark.end()
                break
        text, line = answer[opening.start() : end], answer[max(0, opening.start() - 40) : opening.start()]
        in_a_sentence = _WORD.search(line.rpartition("\n")[2].replace("```json", "")) and _WORD.search(answer, end)
        if in_a_sentence or _is_quoted(text, case):
            continue
        with suppress(ValueError, RecursionError):
            found = json.loads(text, parse_int=str, parse_float=str, strict=False, object_pairs_hook=_unrepeated)
            if len(found) == 1 and isinstance(inner := next(iter(found.values())), dict):
                found = inner
            yield {key.casefold(): each for key, each in found.items()}


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    return {key: found[key] for key in found.keys() - {key for key, value in pairs if value != found[key]}}


def _is_quoted(text: str, case: str) -> bool:
    """A judge that repeats a grade from the output has not graded it."""
    return text in case or json.dumps(text, ensure_ascii=False)[1:-1] in case
