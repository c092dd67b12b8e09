"""The chance that at least one of k samples is right (Chen et al. 2021)."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field, PrivateAttr

from harness.config.fields import Name
from harness.core.arrays import Array
from harness.core.errors import bad, quote, suggest
from harness.core.items import Items
from harness.metrics.base import Metric, Needs, signature
from harness.metrics.pooled import Pooled
from harness.metrics.shapes import Mean, Numeric, Share


class PassAt(Share, Numeric, Mean):
    k: int = Field(ge=1)
    of: Name | None = None  # by default, the task's first other metric

    needs_answers: ClassVar[str | None] = "outputs"

    _of: Metric = PrivateAttr()

    def link_metrics(self, metrics: Mapping[str, Metric]) -> None:
        others = [name for name, each in metrics.items() if not each.run_needs.metrics]
        self.of = self.of or next(iter(others), "")
        if self.of not in others:
            remedy = f"List it under `metrics` too. {suggest(self.of, others)}".strip()
            raise bad(f"`of` is {quote(self.of)}, which is none of the task's other metrics", remedy)
        self._of = metrics[self.of]

    @property
    def run_needs(self) -> Needs:
        return Needs(metrics=(self.of or "",), samples=self.k)

    @property
    def signature(self) -> str:
        return signature(self.kind, k=self.k, of=f"({self._of.signature})")

    def measure(self, items: Items) -> Array:
        rows = items.numbers[str(self.of)]
        scores = self._of.sample_scores(rows) if isinstance(self._of, Pooled) else self._of.item_scores(rows)
        if scores is None or not np.isin(np.nan_to_num(scores := scores[..., 0]), (0, 1)).all():
            remedy = "Choose one that is right or wrong, such as exact_match, number_match or a `check`."
            raise bad(f"{quote(self.of)} scores some samples neither 0 nor 1", remedy)
        scores = scores.reshape(*rows.shape[:2], -1)
        count, wrong = np.count_nonzero(~np.isnan(scores), axis=2), np.count_nonzero(scores == 0, axis=2)
        all_wrong = np.ones(count.shape)
        for drawn in range(self.k):
            all_wrong *= np.maximum(wrong - drawn, 0) / np.maximum(count - drawn, 1)
        return np.where(count >= self.k, 1 - all_wrong, np.nan)[..., None]
