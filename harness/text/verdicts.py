"""Reading a judge's reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from math import isnan, nan
from typing import Any

from harness.text.announcements import plain
from harness.text.cleaning import repair
from harness.text.decoration import without_decoration
from harness.text.numbers import read_numbers
from harness.text.reasoning import drop_reasoning

_OPENING = re.compile(r'\{\s*"')
_WORD = re.compile(r"\w")
_SCORE = r"(?<![0-9.,/~〜-])(?P<score>-?[0-9]{1,4}(?:\.[0-9]{1,4})?)(?![0-9]|[.,~〜-][0-9])"
_TOP = r"(?:点? ?(?:/|out of) ?(?P<top>[0-9]{1,4})(?![0-9/]))"
_NAMED = r"(?:(?i:score|rating|grade)|点数|得点|評点|評価|採点|スコア|結果)[*]*+(?: ?:| is|は|】|(?=\n))[\s*\[「]*+"
_OVERALL = r"(?:(?i:overall|final|total) ?|総合|最終|合計)"
# A number that its sentence goes on from counts something else, such as mistakes.
_STOP = r" *(?:[\n(。、,;:|–—-]|\.(?![0-9])|$)"
_ENDS = rf"(?= ?(?:points?|stars?)?[*\]」]*+(?:{_STOP}|です|と[し評]|を[つ付与]|に[しな]| because| and))(?!ですが)"
_GRADE = rf"{_SCORE}{_TOP}?点?{_ENDS}"
# From the plainest on.
_FORMS = [
    re.compile(rf"(?:\[\[|<score>|\[RESULT\]) ?{_SCORE}{_TOP}?(?: ?\]\]| ?</score>)?"),
    re.compile(rf"{_OVERALL}(?:{_NAMED}|[*]*: ?){_GRADE}"),
    re.compile(rf"(?:^|(?<=[.!] )|(?<=[。\n]))[#*【 ]*+(?:My )?{_NAMED}{_GRADE}"),
    re.compile(rf"\A[*]*{_SCORE}{_TOP}?点?[*]*(?=\n)"),
    re.compile(rf"(?:(?<=段階評価で)|(?<=give it a )|(?=[-0-9.]+(?:点| ?/| out of)))(?<!次の)(?<!以下の){_GRADE}"),
]
_OUT_OF = re.compile(r"([0-9]{1,4}) ?(?:点満点|段階)")
_KEYS = ("score", "rating", "grade", "スコア", "点数", "評価")
_BRACKETED = re.compile(
    r"(?:\[\[|Winner: (?:Assistant )?) ?([AB](?:>>?|=)[AB]|(?i:tie)|[ABCabc])(?: ?\]\]|\b(?! [a-z]))"
)
_SHARES = {
    **dict.fromkeys(("a", "a>b", "a>>b"), 1.0),
    **dict.fromkeys(("b", "b>a", "b>>a"), 0.0),
    **dict.fromkeys(("c", "tie", "a=b", "b=a", "引き分け"), 0.5),
}
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.S)


def read_verdict(reply: str, ends: tuple[float, float], case: str = "", *, cut_off: bool = False) -> tuple[float, str]:
    """The score and its reason; or NaN and the reply, unless its plainest form holds exactly one score on the scale."""
    answer = drop_reasoning(reply).strip()
    verdicts = next(filter(None, (_in_objects(answer, key, case) for key in _KEYS)), {})
    if not verdicts and not _OPENING.search(answer):
        text = plain(answer)
        top = stated[1] if (stated := _OUT_OF.search(text)) else ends[1]
        forms = _FORMS[:1] if cut_off else _FORMS  # a reply that goes on may grade parts first
        found = next(filter(None, (_final(form, text, case) for form in forms)), [])
        verdicts = {each["score"] if float(each["top"] or top) == ends[1] else "": repair(answer) for each in found}
        if not cut_off and not isnan(read_numbers([answer])[answer]):
            verdicts = {answer: ""}
    if len(verdicts) == 1:
        ((spelt, reason),) = verdicts.items()
        if ends[0] <= (score := read_numbers([spelt])[spelt]) <= ends[1]:
            return score, reason
    return nan, reply


def read_winner(reply: str, case: str = "") -> tuple[float, str]:
    """The first output's share of the win, and the reason; or NaN and the reply."""
    answer = drop_reasoning(reply).strip()
    verdicts = _in_objects(answer, "winner", case)
    verdicts = verdicts or {each[1]: repair(answer) for each in _final(_BRACKETED, plain(answer), case)} or {answer: ""}
    shares = {
        _SHARES.get(without_decoration(word).casefold().removeprefix("output_").removeprefix("assistant "), nan)
        for word in verdicts
    }
    share = shares.pop() if len(shares) == 1 else nan
    return share, reply if isnan(share) else next(iter(verdicts.values()))


def _in_objects(answer: str, key: str, case: str) -> dict[str, str]:
    """Each verdict, with its reason."""
    found = (each for each in _own_objects(answer, case) if isinstance(each.get(key), str))
    return {each[key]: repair(str(each.get("reason") or "")) for each in found}


def _final(form: re.Pattern[str], text: str, case: str) -> list[re.Match[str]]:
    """Those of its last line, or else all. One that the output holds too counts only at the very end."""
    found = [each for each in form.finditer(text) if each[0] not in case or not _WORD.search(text, each.end())]
    last_line = text.rfind("\n")
    final = [each for each in found if each.start() > last_line]
    # After a name of its own, as in "Fluency: 3/5", it is the last of several parts.
    return final if final and ":" not in text[last_line + 1 : final[0].start()].replace("erdict:", "") else found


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
