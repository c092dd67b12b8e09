"""What a run keeps of its items and rows."""

import json
from collections.abc import Iterator
from itertools import chain, repeat
from json.encoder import encode_basestring

import numpy as np

from harness.core.arrays import Array, factorize, number
from harness.core.ratings import COMMENT
from harness.core.samples import Samples
from harness.measuring.readings import positive_probability, readings_of
from harness.measuring.task import Task
from harness.metrics.base import Metric, score_owners
from harness.metrics.pooled import Pooled
from harness.metrics.restoring import state_of
from harness.results.item_table import TaskItems
from harness.results.measured import Measurement, TaskMeasurements


def items_to_store(task: Task, rows: list[Array]) -> TaskItems:
    paired, items = task.paired, task.paired.items
    by_metric = [metric.item_scores(own) for metric, own in zip(task.metrics, rows, strict=True)]
    scores = {
        name: np.where(np.isnan(rows[owner][..., 0]), np.nan, found[..., output])
        for name, (owner, output) in score_owners(task.metrics).items()
        if (found := by_metric[owner]) is not None
    }
    said = {each.name: each.explain_rows(items, own) for each, own in zip(task.metrics, rows, strict=True)}
    changed = None
    if items.raw != items.outputs:
        both = zip(items.raw, items.outputs, strict=True)
        changed = [[None if raw == output else raw for raw, output in zip(*own, strict=True)] for own in both]
    return TaskItems(
        items.ids,
        items.models,
        paired.groups,
        items.inputs,
        items.references,
        items.outputs if paired.has_outputs else None,
        scores,
        paired.slices,
        {name: own for name, own in said.items() if own} | ({COMMENT: paired.comments} if paired.comments else {}),
        changed,
        _samples_as_json(paired.samples, task.metrics, rows) if paired.samples else None,
        readings_of(paired),
        positive_probability(items),
    )


def _samples_as_json(samples: Samples, metrics: list[Metric], rows: list[Array]) -> list[list[str]]:
    """Put together from pieces, which is several times faster than encoding a record for each."""
    scores = {
        encode_basestring(metric.name): found[..., 0]
        for metric, own in zip(metrics, rows, strict=True)
        if isinstance(metric, Pooled) and (found := metric.sample_scores(own)) is not None
    }
    form = '{{"sample": {}, "output": {}, "scores": {{' + ", ".join(["{}: {}"] * len(scores)) + "}}}}"

    def records(model: int, at: int, slot: int) -> Iterator[str]:
        names = (encode_basestring(name or "1") for name in samples.answers.samples[slot])
        own = chain(*((repeat(name), _spelt(values[model, :, at])) for name, values in scores.items()))
        return map(form.format, names, map(encode_basestring, samples.answers.raw[slot]), *own)

    return [
        [
            f"[{', '.join(own[:count])}]"
            for count, *own in zip(counts, *(records(model, *each) for each in enumerate(slots)), strict=True)
        ]
        for model, (slots, counts) in enumerate(zip(samples.slots.values(), samples.counts.tolist(), strict=True))
    ]


def _spelt(values: Array) -> list[str]:
    distinct, codes = np.unique(values, return_inverse=True)
    return np.array([json.dumps(number(each)) for each in distinct], object)[codes].tolist()


def measurements_to_store(task: Task, rows: list[Array]) -> TaskMeasurements:
    paired, items = task.paired, task.paired.items
    ids, groups = items.ids, paired.groups
    if paired.strata is not None:  # a trial's users are numbered, so that their names stay in the trial's file
        ids, groups = list(map(str, range(len(ids)))), [f"{code:09}" for code in factorize(groups)[1].tolist()]
    metrics = {
        metric.name: Measurement(
            metric.task_file_entry, None if metric.joint else own, metric.judgments(items), state_of(metric)
        )
        for metric, own in zip(task.metrics, rows, strict=True)
    }
    return TaskMeasurements(ids, items.models, groups, paired.strata, paired.fingerprints(), metrics)
