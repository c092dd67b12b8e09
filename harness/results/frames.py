"""Results as pandas data frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from harness.results.item_table import TaskItems
from harness.results.records import RunResult


def board_frame(result: RunResult) -> pd.DataFrame:
    rows = [
        (
            name,
            model,
            metric,
            each.value,
            each.low,
            each.high,
            *(each.rank or (None, None)),
            each.top,
            each.n,
            each.adjusted,
        )
        for name, task in result.tasks.items()
        for model, own in task.scores.items()
        for metric, each in own.items()
    ]
    columns = ["task", "model", "metric", "value", "low", "high", "rank_from", "rank_to", "top", "n", "adjusted"]
    kinds = dict.fromkeys(("value", "low", "high", "adjusted"), float) | dict.fromkeys(
        ("rank_from", "rank_to"), "Int64"
    )
    return pd.DataFrame(rows, columns=columns).astype(kinds)


def item_frame(tasks: Mapping[str, TaskItems]) -> pd.DataFrame:
    frames = [_task_frame(name, items) for name, items in tasks.items()]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["task", "id", "model"])


def _task_frame(name: str, items: TaskItems) -> pd.DataFrame:
    def by_item(cells: Any) -> list[Any]:
        return [cell for cell in cells for _ in items.models]

    def by_answer(lists: Any) -> list[Any]:
        return [cell for cells in zip(*lists, strict=True) for cell in cells]

    texts = ({"output": items.outputs} if items.outputs else {}) | items.further_texts
    return pd.DataFrame(
        {"task": name, "id": by_item(items.ids), "model": items.models * len(items.ids), "group": by_item(items.groups)}
        | {"input": by_item(items.inputs), "references": by_item(map(list, items.references))}
        | {f"slice.{column}": by_item(values) for column, values in items.slices.items()}
        | {column: by_answer(lists) for column, lists in texts.items()}
        | {metric: np.ravel(scores.T) for metric, scores in items.numbers.items()}
    )
