"""Format 1 left to its readers what format 2 states. Keys are only added, so all that it holds stays as it is."""

from typing import Any

_UNITS = {
    **dict.fromkeys(("cost_per_1k", "arpu", "cost_per_user", "lifetime_value"), "money"),
    **dict.fromkeys(("latency_p50", "latency_p95"), "seconds"),
    "minutes_saved": "minutes",
}
_OPEN_ENDED = dict.fromkeys(("ter", "mqm", "mae", "mse", "rmse", "mape"), (0, None)) | {"r2": (None, 1)}


def from_format_1(run: dict[str, Any]) -> None:
    run["correction"] = "holm"
    for task in run["tasks"].values():
        _add_to_task(task)


def _add_to_task(task: dict[str, Any]) -> None:
    task["correction"] = "holm"
    task["skipped"] = sum(each["args"]["count"] for each in task["notices"] if each["key"] == "missing_skipped")
    for row in task["comparisons"]:
        row |= {"effective_groups": row["groups"], "unchanged": row["differing"] == 0 and row["basis"] == "paired"}
    task["shared_items"] = task["type"] != "outcomes"
    if "frontier" in task:
        task["cost_metric"] = "cost_per_1k"
    for name, about in task["metrics"].items():
        about["extremes"] = about["scale"] and sorted(about["scale"])
        about["limits"] = _OPEN_ENDED.get(about["kind"]) or about["extremes"] or (None, None)
        about["sampled"] = name in task["agreement"]
        about["unit"] = _UNITS.get(about["kind"], "")
        about["break_even"] = 0 if about["kind"] == "roi" else None
        if task["type"] == "classification" and name in task["trivial"]["scores"]:
            about["item_score"] = "accuracy"
        elif about["unit"] == "seconds":
            about["item_score"] = "latency"
