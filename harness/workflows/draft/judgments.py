"""Tables of votes, errors and scores, as sources."""

import math
import re
from typing import Any

from harness.data.sources.table import BARE, loose
from harness.workflows.draft.joins import id_columns
from harness.workflows.draft.survey import Found

_SIDES = (
    ("model_a", "model_b"),
    ("model_1", "model_2"),
    ("left", "right"),
    ("system_a", "system_b"),
    ("model_x", "model_y"),
)
_WINNER = re.compile(r"(?:\w+_)?(?:winner|preference|preferred|choice|vote)|勝者")
_BY_A_MODEL = re.compile(r"judge_model|judge_prompt|judgment|gpt|llm|claude")
_NO_SCORE = re.compile(
    r".*(?:time|stamp|date|seconds|tokens|length|count|turn|sample|seed|latency|cost|unnamed.*|_at)s?|_.*"
)
_USUAL_TOPS = (1, 3, 4, 5, 6, 7, 10, 100)


def judgments_in(found: Found) -> list[dict[str, Any]]:
    """What each of its rating sources needs beside the path; none if it holds no judgments."""
    names = {loose(name): name for name in found.table.columns if name != BARE}
    rater = {"rater": found.columns["rater"]} if "rater" in found.columns else {}
    by = {"by": "model"} if not rater and _BY_A_MODEL.search(" ".join([*names, found.path.lower()])) else {}
    sides = next(((names[a], names[b]) for a, b in _SIDES if a in names and b in names), None)
    if sides and (winners := [name for key, name in names.items() if _WINNER.fullmatch(key)]):
        columns = _item_column(found) | rater | {"model_a": sides[0], "model_b": sides[1]}
        # A judge's second verdict is that of the other order.
        both_orders = {"sides": "shuffled"} if winners == ["g1_winner", "g2_winner"] else {}
        return [
            {"kind": "votes", "columns": columns | {"winner": name}, **_words(found, name, sides), **by, **both_orders}
            for name in winners
        ]
    if "model" not in found.columns or not (item := _item_column(found)):
        return []
    columns = item | {"model": found.columns["model"]} | rater
    if {"severity", "category"} <= names.keys():
        return [{"kind": "mqm", "columns": columns}]
    criteria = {name: {"scale": scale} for name, values in scores_in(found).items() if (scale := _scale(values))}
    return [{"columns": columns, "criteria": criteria, **by}] if criteria and (rater or by) else []


def scores_in(found: Found) -> dict[str, list[float]]:
    """Its columns of numbers that may be scores."""
    scores = {}
    for name in found.table.columns.keys() - {BARE, *found.columns.values(), *id_columns(found)}:
        try:
            values = [float(text) for text in set(found.texts(name)) if text.lower() not in ("", "na", "nan")]
        except ValueError:
            continue
        if len(values) > 1 and all(map(math.isfinite, values)) and not _NO_SCORE.fullmatch(loose(name)):
            scores[name] = values
    return {name: scores[name] for name in found.table.columns if name in scores}


def _item_column(found: Found) -> dict[str, str]:
    """Of the columns that look like ids, the finest whose values several rows have."""
    counts = {name: len(set(found.texts(name))) for name in id_columns(found) if all(found.texts(name))}
    shared = [name for name, count in counts.items() if 1 < count < len(found.table)]
    column = max(shared, key=counts.__getitem__, default=found.columns.get("id"))
    return {"id": column} if column else {}


def _words(found: Found, winner: str, sides: tuple[str, str]) -> dict[str, Any]:
    said = set(found.texts(winner))
    values: dict[str, str | None] = {
        name: side
        for name, side in zip(sides, "ab", strict=True)
        if name in said - {"left", "right", "model_a", "model_b"}
    }
    values |= dict.fromkeys(said & {"error"})
    return {"values": values} if values else {}


def _scale(values: list[float]) -> list[int] | None:
    low, high = min(values), max(values)
    top = next((top for top in _USUAL_TOPS if high <= top and (top in (1, 5, 10, 100) or high == top)), None)
    whole = sum(value.is_integer() for value in values) >= len(values) / 2
    return [int(low >= 1 and top <= 10), top] if top and low >= 0 and whole else None
