"""nDCG, MRR and recall among the first k documents, as trec_eval defines them."""

from itertools import chain
from typing import ClassVar

import numpy as np
from pydantic import Field

from harness.core.arrays import Array, divide
from harness.core.items import Items
from harness.metrics.base import signature
from harness.metrics.shapes import Mean, Share

GRADES = "the grade of each document"  # a field


class Retrieved(Share, Mean):
    k: int = Field(10, ge=1, le=100_000)

    needs_answers: ClassVar[str | None] = "rankings"

    @property
    def signature(self) -> str:
        return signature(self.kind, k=self.k)

    def measure(self, items: Items) -> Array:
        grades = items.fields[GRADES][0]
        answers, ranks, gains = items.shared(("found", self.k), lambda: _found(items, self.k))
        size, shape = len(items.models) * len(items), (len(items.models), len(items))
        if self.kind == "ndcg":
            best = [sorted((each for each in own.values() if each > 0), reverse=True)[: self.k] for own in grades]
            owners, places = _places(list(map(len, best)))
            ideal = np.bincount(owners, np.fromiter(chain.from_iterable(best), float) / np.log2(places + 2), len(items))
            return divide(np.bincount(answers, gains / np.log2(ranks + 2), size).reshape(shape), ideal, 0)[..., None]
        if self.kind == "mrr":
            np.maximum.at(first := np.zeros(size), answers, 1 / (ranks + 1))
            return first.reshape(*shape, 1)
        relevant = [sum(grade > 0 for grade in own.values()) for own in grades]
        return divide(np.bincount(answers, minlength=size).reshape(shape), relevant, 0)[..., None]


def _places(lengths: list[int]) -> tuple[Array, Array]:
    """For lists laid end to end: each entry's list, and its place in it."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]


def _found(items: Items, k: int) -> tuple[Array, Array, Array]:
    """The answer, rank and grade of each relevant document among the first k. A repeat of one gains nothing."""
    found: list[float] = []
    answer = 0
    for outputs in items.outputs:
        for text, grades in zip(outputs, items.fields[GRADES][0], strict=True):
            ids = text.split("\n", k)[:k]
            for id in grades if len(grades) < k else grades.keys() & ids:
                if id in ids:
                    found += (answer, ids.index(id), grades[id])
            answer += 1
    table = np.array(found).reshape(-1, 3)
    table = table[table[:, 2] > 0]
    table = table[np.lexsort((table[:, 1], table[:, 0]))]  # so that sums do not depend on a set's order
    return table[:, 0].astype(int), table[:, 1], table[:, 2]
