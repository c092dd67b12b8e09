"""A stored comparison, seen from one model's side."""

from typing import Any

from harness.stats.ranking import Verdict, within_margin

Comparison = dict[str, Any]


def sign_of(task: dict[str, Any], metric: str) -> int:
    return 1 if task["metrics"][metric]["higher_is_better"] else -1


def turned(row: Comparison) -> Comparison:
    ends = {"difference": row["difference"], "low": row["high"], "high": row["low"]}
    return row | {"a": row["b"], "b": row["a"]} | {key: value and -value for key, value in ends.items()}


def comparison_of(task: dict[str, Any], metric: str, model: str, other: str) -> Comparison | None:
    """With the model as `a`, so that its difference is the model's score less the other's."""
    for row in task["comparisons"]:
        if row["metric"] == metric and (row["a"], row["b"]) in ((model, other), (other, model)):
            return row if row["a"] == model else turned(row)
    return None


def margin_verdict(task: dict[str, Any], row: Comparison, margin: float) -> Verdict:
    """Whether `a` is shown to lose no more than the margin against `b`."""
    gain = row if sign_of(task, row["metric"]) > 0 else turned(row)
    return within_margin(gain["low"], gain["high"], row["groups"], row["differing"], margin)
