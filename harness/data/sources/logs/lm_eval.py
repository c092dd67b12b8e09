"""lm-evaluation-harness's samples files.

A logged target may be a choice's number or its text, a list, or a worked solution, and the log does not say which. So
each way of reading it is held against the log's own scores.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.core.errors import Problem, bad
from harness.data.sources.content import decode, read_bytes
from harness.data.sources.records import parse_json
from harness.data.sources.table import ANSWER
from harness.text.literals import read_list
from harness.text.replies import Record

_OWN_SCORE = (
    "Name the reference with `columns: {reference: doc.FIELD}`, or rank by the log's score with a `column` metric."
)
_NUMBERS = re.compile(r"\[\s*[0-9]+(?:\s*,\s*[0-9]+)*\s*\]")
_AMOUNT = re.compile(r"\$?(-?[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?)\.?")
_SOLVED = "\n#### "
_MATCHED = "exact_match"  # lm-eval's own score of a generated answer


def lm_eval_records(path: Path, rows: list[Record]) -> Iterator[Record]:
    # The model's name is only in the results file of the same run, and in the folder's name.
    task, _, stamp = path.name.removesuffix(".gz").removesuffix(".jsonl").removeprefix("samples_").rpartition("_")
    results = path.with_name(f"results_{stamp}.json")
    about = parse_json(str(results), decode(read_bytes(results), "utf-8", str(results))) if results.exists() else {}
    model = about.get("model_name") or path.resolve().parent.name.replace("__", "/")
    if any(map(_holds_no_answer, rows)):
        remedy = (
            "A `column` metric can read its scores, with `format: jsonl` and `columns: {id: doc_id, output: target}`."
        )
        raise bad("this lm-eval task logs likelihoods, not answers", remedy)
    config = (about.get("configs") or {}).get(task, {})
    ignored = [each for metric in config.get("metric_list") or [] for each in metric.get("regexes_to_ignore") or []]
    chosen, written = ([row for row in rows if _is_likelihood(row) == kind] for kind in (True, False))
    read = {True: iter(_multiple_choice(chosen)), False: iter(_generated(written, config.get("doc_to_choice")))}
    for row in rows:
        reference, output = next(read[_is_likelihood(row)])
        roles = {"id": row["doc_id"], "input": _requests(row)[0][0], "reference": reference, "output": output}
        if not _is_likelihood(row) and isinstance(kept := row["filtered_resps"][0], list) and len(kept) > 1:
            roles["output"] = output = kept  # the repeats that its filter kept
        if ignored and _MATCHED in row:
            roles |= {"reference": _without(ignored, reference), ANSWER: _without(ignored, output)}
        yield row | roles | {"model": model}


def _without(patterns: list[str], answer: Any) -> Any:
    """What the task says that a match is to ignore."""
    import regex

    if isinstance(answer, list):
        return [_without(patterns, each) for each in answer]
    for pattern in patterns if isinstance(answer, str) else ():
        with suppress(TimeoutError, regex.error):
            answer = regex.sub(pattern, "", answer, timeout=0.02)
    return answer


def _requests(row: Record) -> list[list[Any]]:
    requests = row.get("arguments") or [[None]]
    return list(map(_in_order, _in_order(requests))) if isinstance(requests, dict) else requests


def _in_order(numbered: Record) -> list[Any]:
    """By the numbers that end its keys, which another tool may have sorted as text."""
    return [numbered[key] for key in sorted(numbered, key=lambda key: (len(key), key))]


def _is_likelihood(row: Record) -> bool:
    first = row["filtered_resps"][0]
    greedy = isinstance(first, list) and len(first) == 2 and str(first[1]).lower() in ("true", "false")
    return greedy and not isinstance(_requests(row)[0][-1], dict)  # a request to generate ends with its settings


def _holds_no_answer(row: Record) -> bool:
    rolling = not row.keys().isdisjoint(("word_perplexity", "byte_perplexity", "bits_per_byte"))
    return rolling or (_is_likelihood(row) and len(row["filtered_resps"]) < 2)


def _multiple_choice(rows: list[Record]) -> list[tuple[Any, str]]:
    """The right choices and the likeliest one, by their numbers."""
    picks = list(map(_likeliest, rows))
    for way in (_as_numbers, _as_text_of_a_choice, _from_its_own_score):
        golds = [way(row, pick) for row, pick in zip(rows, picks, strict=True)]
        if all(
            gold and _own_score(row) in (None, pick in gold) for row, pick, gold in zip(rows, picks, golds, strict=True)
        ):
            return [
                (str(gold[0]) if len(gold) == 1 else list(map(str, gold)), str(pick))
                for gold, pick in zip(golds, picks, strict=True)
            ]
    unknown = Problem("this lm-eval task scores its choices by a rule that the log does not hold", _OWN_SCORE)
    return [(unknown, str(pick)) for pick in picks]


def _choices(row: Record) -> list[str]:
    texts = [request[1] for request in _requests(row)]
    return texts[: len(texts) // 2] if "acc_mutual_info" in row else texts  # then each is also asked without context


def _likeliest(row: Record) -> int:
    by_length = "acc_norm" in row and "acc" not in row
    merits = [
        float(response[0]) / (max(len(choice.removeprefix(" ")), 1) if by_length else 1)
        for response, choice in zip(row["filtered_resps"], _choices(row), strict=False)
    ]
    return merits.index(max(merits))


def _own_score(row: Record) -> float | None:
    if isinstance(pair := row.get("f1") or row.get("mcc"), list):
        return float(pair[0] == pair[1])
    return next((float(row[key]) for key in ("acc", "acc_norm") if isinstance(row.get(key), str | bool)), None)


def _as_numbers(row: Record, _: int) -> list[int]:
    target = {"True": "1", "False": "0"}.get(str(row["target"]), str(row["target"]).replace("'", "").strip())
    numbers = list(map(int, re.findall("[0-9]+", target))) if target.isdecimal() or _NUMBERS.fullmatch(target) else []
    return numbers if max(numbers, default=0) < len(choices := _choices(row)) and len(set(choices)) > 1 else []


def _as_text_of_a_choice(row: Record, _: int) -> list[int]:
    choices, target = [each.strip() for each in _choices(row)], str(row["target"]).strip()
    return [choices.index(target)] if target in choices and len(set(choices)) > 1 else []


def _from_its_own_score(row: Record, pick: int) -> list[int]:
    """Where the contexts differ instead, the target is their shared ending. Of two, the score tells which was right."""
    score, choices = _own_score(row), _choices(row)
    return [pick if score else 1 - pick] if len(choices) == 2 and choices[0] == choices[1] and score in (0, 1) else []


def _generated(rows: list[Record], choices: Any) -> list[tuple[Any, Any]]:
    outputs = [first[0] if isinstance(first := row["filtered_resps"][0], list) else first for row in rows]
    targets: list[Any] = [
        (isinstance(row["target"], str) and read_list(row["target"])) or row["target"] for row in rows
    ]
    if all(isinstance(each, str) and _SOLVED in each for each in targets) and all(map(_is_filtered, rows)):
        finals = [target.rpartition(_SOLVED)[2].strip() for target in targets]
        return list(zip(map(_without_commas, finals), map(_without_commas, outputs), strict=True))
    if all(isinstance(each, str) and each.isdecimal() and len(each) < 4 for each in targets):
        targets = _texts_of_choices(rows, targets, outputs, choices)
    return list(zip(targets, outputs, strict=True))


def _is_filtered(row: Record) -> bool:
    return row.get("filter") != "none" and ("filter" in row or _MATCHED in row)


def _without_commas(answer: Any) -> Any:
    return amount[1].replace(",", "") if isinstance(answer, str) and (amount := _AMOUNT.fullmatch(answer)) else answer


def _texts_of_choices(rows: list[Record], targets: list[str], outputs: list[Any], choices: Any) -> list[Any]:
    """A target that is a number may be the answer, or the place of the answer in a list of choices."""
    right = [at for at, row in enumerate(rows) if row.get(_MATCHED) in ("1.0", "1", True)]
    fields = [key for key, value in (rows[0].get("doc") or {}).items() if isinstance(value, list)] if rows else []
    lists: list[Callable[[Record], Any]] = [lambda row, key=key: row["doc"].get(key) for key in fields]  # type: ignore[misc]
    if isinstance(choices, list) or choices in fields:
        lists = [lambda row: choices if isinstance(choices, list) else row["doc"][choices]]
    elif not choices and 2 * sum(targets[at] in str(outputs[at]) for at in right) >= len(right):
        return targets
    else:
        lists = [*lists, lambda _: list("ABCDEFGHIJKLMNOPQRSTUVWXYZ")] if right else []
    for listed in lists:
        texts = [(listed(row) or [])[int(target) : int(target) + 1] for row, target in zip(rows, targets, strict=True)]
        if all(texts) and all(_letters(texts[at][0]) == _letters(outputs[at]) for at in right):
            return [text for (text,) in texts]
    return [
        Problem("this lm-eval task's target is the number of a choice that the log does not hold", _OWN_SCORE)
    ] * len(rows)


def _letters(text: Any) -> str:
    return "".join(filter(str.isalnum, str(text).casefold()))
