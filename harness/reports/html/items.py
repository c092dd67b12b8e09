"""The items that the example browser holds, within a budget of bytes."""

from typing import Any

import numpy as np

from harness.core.arrays import Array, number
from harness.core.display import digits_for, shorten, visible
from harness.core.ratings import COMMENT
from harness.reports.boards import model_order
from harness.reports.voice import Voice
from harness.results.item_table import TaskItems
from harness.results.records import TaskResult
from harness.results.stored import Stored

_BUDGET_BYTES = 2_800_000
_MOST_ITEMS = 1000
_LONGEST_TEXT = 1500
_MOST_REFERENCES = 4
_BYTES_FOR_A_SCORE = 8


def browser_data(results: Stored, say: Voice) -> list[dict[str, Any]]:
    tasks = {
        name: items for name in results.result.tasks if (items := results.items.get(name)) and items.outputs is not None
    }
    return [
        _task_data(name, results.result.tasks[name], items, _BUDGET_BYTES // len(tasks), results.result.seed, say)
        for name, items in tasks.items()
    ]


def _text(text: str | None) -> str:
    return visible(shorten(text or "", _LONGEST_TEXT).replace("\r\n", "\n"))


def _size(text: str) -> int:
    """In the page, where JSON spells the characters of markup as six."""
    return len(text.encode()) + 5 * sum(map(text.count, "<>&'")) + sum(map(text.count, '\\"\n')) + 3


def _priority(scores: Array | None, count: int, seed: int) -> list[int]:
    """In turn: an item on which the models differ most, and one at random."""
    at_random = np.random.default_rng(seed).permutation(count)[:_MOST_ITEMS]
    spread = np.zeros(count) if scores is None else np.nan_to_num(np.fmax.reduce(scores) - np.fmin.reduce(scores))
    by_spread = np.argsort(-spread, kind="stable")[:_MOST_ITEMS]
    return list(dict.fromkeys(np.column_stack([by_spread, at_random]).ravel().tolist()))[:_MOST_ITEMS]


def _task_data(name: str, task: TaskResult, items: TaskItems, budget: int, seed: int, say: Voice) -> dict[str, Any]:
    models = [items.models.index(model) for model in model_order(task)]
    metrics = [metric for metric in task.ranked_metrics if metric in items.scores]
    first_with_name = {task.metrics[metric].item_score or metric: metric for metric in reversed(metrics)}
    metrics = [metric for metric in metrics if metric in first_with_name.values()]
    digits = [digits_for([float(np.nan_to_num(np.abs(items.scores[metric])).max())]) for metric in metrics]
    rows: dict[int, dict[str, Any]] = {}
    cut = False
    for item in _priority(items.scores[metrics[0]] if metrics else None, len(items.ids), seed):
        answers = [items.shown_output(model, item) for model in models]
        reasons = {
            say("comment") if judge == COMMENT else judge: [_text(own[model][item]) for model in models]
            for judge, own in items.reasons.items()
        }
        references = list(items.references[item][:_MOST_REFERENCES])
        row: dict[str, Any] = {
            "id": _text(items.ids[item]),
            "input": _text(items.inputs[item]),
            "references": list(map(_text, references)),
            "slices": [_text(values[item]) or say("blank") for values in items.slices.values()],
            "outputs": list(map(_text, answers)),
            "reasons": reasons,
        }
        texts = [
            row["id"],
            row["input"],
            *row["references"],
            *row["slices"],
            *row["outputs"],
            *(each for own in reasons.values() for each in own),
        ]
        budget -= _size('","'.join(texts)) + _BYTES_FOR_A_SCORE * len(models) * len(metrics) + 100
        if budget < 0 and rows:
            break
        cut |= any(len(text or "") > _LONGEST_TEXT for text in (items.inputs[item], *references, *answers))
        rows[item] = row | {
            "scores": [
                list(map(number, items.scores[metric][models, item].round(places).tolist()))
                for metric, places in zip(metrics, digits, strict=True)
            ]
        }
    total = len(items.ids)
    about = [
        say("examples_all", total=total) if len(rows) == total else say("examples_some", shown=len(rows), total=total)
    ]
    return {
        "name": _text(name),
        "language": task.language,
        "about": " ".join([*about, *[say("examples_cut", most=_LONGEST_TEXT)] * cut, say("examples_key")]),
        "models": [_text(items.models[model]) for model in models],
        "metrics": [
            {
                "name": _text(say.metric(task.metrics[metric].item_score or metric)),
                "sign": task.metrics[metric].sign,
                "digits": places,
            }
            for metric, places in zip(metrics, digits, strict=True)
        ],
        "slices": list(map(_text, items.slices)),
        "quoting": [name for name in items.reasons if name != COMMENT and task.metrics[name].quotes_faults],
        "items": [rows[item] for item in sorted(rows)],
    }
