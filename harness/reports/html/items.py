"""The items that the page holds: all of them, unless they outgrow a budget far above a usual run."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from harness.core.arrays import Array
from harness.core.display import digits_for, shorten, visible
from harness.core.ratings import COMMENT
from harness.reports.voice import Voice
from harness.results.item_table import ANSWER, CONTEXT, MISHAPS, TRUTH, TaskItems
from harness.results.records import TaskResult
from harness.results.stored import Stored

_TASK_BUDGET, _RUN_BUDGET = 30_000_000, 120_000_000  # characters. A language pair of WMT24 has 7 million
_LONGEST_TEXT = 100_000
_FOR_A_CELL = 8  # characters that a score takes, or a text's quotes
_FURTHER_DIGITS = 5  # so that items stand in the order of their exact scores
_Texts = Sequence[Sequence[str | None]]


def items_data(results: Stored, say: Voice) -> dict[str, dict[str, Any]]:
    """By task. The smallest go first, and leave what they do not need to the rest."""
    sizes = {name: _sizes(items) for name, items in results.items.items()}
    data, left = {}, _RUN_BUDGET
    for done, name in enumerate(sorted(sizes, key=lambda name: sizes[name].sum())):
        task, items = results.result.tasks[name], results.items[name]
        held = _within(min(_TASK_BUDGET, left // (len(sizes) - done)), sizes[name], task, items, results.result.seed)
        data[name], left = _task_data(task, items, held, say), left - int(sizes[name][held].sum())
    return data


def _texts_by_answer(items: TaskItems) -> list[_Texts]:
    return [*filter(None, [items.outputs]), *items.further_texts.values()]


def _sizes(items: TaskItems) -> Array:
    columns = (items.ids, items.inputs, map("".join, items.references), *chain(*_texts_by_answer(items)))
    sizes = np.full(len(items.ids), _FOR_A_CELL * len(items.models) * len(items.numbers))
    for column in columns:
        sizes += np.fromiter([len(text or "") for text in column], int).clip(max=_LONGEST_TEXT) + _FOR_A_CELL
    return sizes


def _within(budget: int, sizes: Array, task: TaskResult, items: TaskItems, seed: int) -> list[int]:
    """In turn: one of some model's worst, one on which the models differ most, and one at random."""
    if sizes.sum() <= budget:
        return list(range(len(sizes)))
    orders = [np.random.default_rng(seed).permutation(len(sizes))]
    if metric := next((each for each in task.ranked_metrics if each in items.scores), None):
        merit = task.metrics[metric].sign * items.scores[metric]
        worst = np.argsort(merit, axis=1, kind="stable").T.ravel()[: len(sizes)]
        orders[:0] = worst, np.argsort(np.fmin.reduce(merit) - np.fmax.reduce(merit), kind="stable")
    wanted = list(dict.fromkeys(np.column_stack(orders).ravel().tolist()))
    return sorted(wanted[: max(1, int(np.searchsorted(np.cumsum(sizes[wanted]), budget, "right")))])


def _task_data(task: TaskResult, items: TaskItems, held: list[int], say: Voice) -> dict[str, Any]:
    longest = 0

    def shown(texts: Iterable[str | None]) -> list[str | None]:
        nonlocal longest
        own = [text and visible(text.replace("\r\n", "\n")) for text in texts]
        if (length := max(map(len, filter(None, own)), default=0)) <= _LONGEST_TEXT:
            return own
        longest = length
        return [text and shorten(text, _LONGEST_TEXT) for text in own]

    def by_item(texts: Sequence[str | None]) -> list[str | None]:
        return shown(map(texts.__getitem__, held))

    def by_answer(texts: _Texts | None) -> list[tuple[str | None, ...]] | None:
        """[item][model], since an item's answers are alike, and compress well side by side."""
        return list(zip(*map(by_item, texts), strict=True)) if texts else None

    def scores(values: Array, metric: str) -> dict[str, Any]:
        digits, about = digits_for([float(np.nan_to_num(np.abs(values)).max())]), task.metrics[metric]
        label, rounded = (
            visible(say("share_of_wins") if about.kind == "votes" else say.metric(about.item_score or metric)),
            values[:, held].round(digits + _FURTHER_DIGITS),
        )
        return {
            "metric": visible(metric),
            "label": label,
            "sign": about.sign,
            "digits": digits,
            "values": rounded.tolist(),
        }

    data: dict[str, Any] = {
        "language": task.language,
        "models": list(map(visible, items.models)),
        "ids": by_item(items.ids),
        "inputs": by_item(items.inputs),
        "references": [shown(items.references[item]) for item in held],
        "truths": by_item(items.readings[TRUTH][0]) if TRUTH in items.readings else None,
        "answers": by_answer(items.readings.get(ANSWER)),
        "reads": "numbers"
        if task.scatter
        else "labels"
        if task.label_analysis and task.label_analysis.confusion
        else None,
        "slices": [
            {"column": visible(column), "values": [each or say("blank") for each in by_item(values)]}
            for column, values in items.slices.items()
        ],
        "outputs": by_answer(items.outputs),
        "raws": by_answer(items.raw),
        "samples": [[_samples(own[item]) for own in items.samples] for item in held] if items.samples else None,
        "contexts": by_answer(items.readings.get(CONTEXT)),
        "flags": by_answer(items.readings.get(MISHAPS)),
        "probabilities": None if items.probability is None else items.probability[:, held].tolist(),
        "scores": [scores(items.scores[metric], metric) for metric in task.ranked_metrics if metric in items.scores],
        "reasons": [_reasons(task, name, say) | {"texts": by_answer(own)} for name, own in items.reasons.items()],
    }
    total = len(items.ids)
    about = say("items_all", total=total) if len(held) == total else say("items_some", shown=len(held), total=total)
    return data | {"about": say.joined([about, say("items_cut", most=_LONGEST_TEXT) if longest else ""])}


def _samples(stored: str | None) -> list[dict[str, Any]]:
    return [
        {
            "name": visible(each["sample"]),
            "output": visible(shorten(each["output"], _LONGEST_TEXT)),
            "scores": {visible(metric): score for metric, score in each["scores"].items()},
        }
        for each in json.loads(stored or "[]")
    ]


def _reasons(task: TaskResult, name: str, say: Voice) -> dict[str, Any]:
    if name == COMMENT and name not in task.metrics:
        return {"label": say("comments"), "quotes": False}
    quotes = task.metrics[name].quotes_faults
    return {"label": say("unsupported") if quotes else visible(say("reason_of", metric=name)), "quotes": quotes}
