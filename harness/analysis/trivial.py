"""The scores of giving one answer to everything."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from harness.core.arrays import number
from harness.core.items import Items
from harness.measuring.task import Task
from harness.metrics.pooled import unpooled
from harness.results.records import Trivial


def trivial_scores(task: Task, answers: str, spelt: str, given: Mapping[str, ArrayLike]) -> Trivial:
    """On the metrics that need such `answers`. `given` is what the one answer puts in `Items.numbers`."""
    items = task.paired.items
    numbers = {
        name: np.broadcast_to(np.array(value, float), (1, len(items), *np.shape(value)))
        for name, value in given.items()
    }
    numbers["truth"] = items.numbers["truth"][:1]
    constant = Items(items.ids, [""], items.inputs, items.references, [[spelt] * len(items)], numbers)
    scores = {
        metric.name: number(metric.score(metric.measure(constant), np.ones((1, len(items))))[0, 0, 0])
        for metric in map(unpooled, task.metrics)
        if metric.needs_answers == answers
    }
    return Trivial(spelt, scores)
