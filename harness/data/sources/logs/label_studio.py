"""Label Studio's exports. The JSON one gives a record for each annotation."""

import json
from collections.abc import Iterator
from typing import Any

from harness.text.replies import Record

_ANSWERS = ("rating", "number", "selected", "choices", "taxonomy", "text")  # a region's `text` is what was marked


def annotation_records(tasks: list[Record]) -> Iterator[Record]:
    for task in tasks:
        for annotation in task["annotations" if "completions" not in task else "completions"]:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                continue
            rater = annotation.get("completed_by")
            blank = task["data"] | {
                "task_id": task.get("id"),
                "rater": rater["id"] if isinstance(rater, dict) else rater,
            }
            # A field of the task is not a rating: a control that the rater left empty stays empty.
            blank |= dict.fromkeys(_controls(task))
            records = [dict(blank)]
            for result in annotation["result"]:
                if (answer := _answer(result.get("value") or {})) is not None:
                    # A control that was filled in for several regions is so many repeats.
                    if records[-1][result["from_name"]] is not None:
                        records.append(dict(blank))
                    records[-1][result["from_name"]] = answer
            yield from records


def _answer(value: Record) -> Any:
    answer = next((value[kind] for kind in _ANSWERS if kind in value), None)
    return answer[0] if isinstance(answer, list) and len(answer) == 1 else answer


def _controls(task: Record) -> set[str]:
    annotations = task.get("annotations") or task.get("completions") or []
    return {result["from_name"] for each in annotations for result in each.get("result", []) if "from_name" in result}


def flat_rating(cell: Any) -> Any:
    """The flat exports keep a rating as a list of records, one for each region. Any other cell is left as it is."""
    try:
        regions = json.loads(cell) if isinstance(cell, str) and cell.startswith("[{") else cell
        if isinstance(regions, list) and regions:
            return str(sum(float(each["rating" if "rating" in each else "number"]) for each in regions) / len(regions))
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    return cell
