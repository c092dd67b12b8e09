"""A metric that can score stored rows, without the files, models or code that measured them."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.core.arrays import Array
from harness.core.items import Items
from harness.metrics.base import Context, Metric
from harness.metrics.catalogue import built_in, family_of, own_metric
from harness.metrics.human import RATINGS, Rating
from harness.metrics.own_modules import OwnModules
from harness.metrics.pooled import most_samples, unpooled
from harness.metrics.shapes import Mean, PrecisionRecall
from harness.results.measured import Measurement
from harness.results.records import MetricInfo


class StoredMean(Mean):
    """Most metrics are this, once they are measured."""

    names: list[str]
    first: int  # the column of the first score
    ends: tuple[float | None, float | None]
    higher: bool

    def measure(self, items: Items) -> Array:
        return items.numbers[self.name]

    def from_sums(self, sums: Array, weight: Array) -> Array:
        return super().from_sums(sums[..., self.first :], weight)

    @property
    def outputs(self) -> list[str]:
        return self.names

    @property
    def higher_is_better(self) -> bool:
        return self.higher

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.ends
        return -math.inf if low is None else low, math.inf if high is None else high


def state_of(pooled: Metric) -> dict[str, Any]:
    metric, state = unpooled(pooled), {"samples": most_samples(pooled), "anchor": pooled.score_meaning.anchor}
    if isinstance(metric, Rating):
        return state | {"options": metric.model_dump(mode="json")}
    plain = (Mean.from_sums, PrecisionRecall.from_sums)
    if isinstance(metric, Mean) and type(metric).from_sums in plain and type(metric).scorer is Mean.scorer:
        return state | {"mean": {"names": metric.outputs, "first": getattr(metric, "_part", 0)}}
    return state | {"own": metric.scoring_state, "needs": metric.run_needs.metrics}


def restore(name: str, stored: Measurement, about: MetricInfo, own_versions: Mapping[str, str]) -> Metric:
    state, kind = stored.state, about.kind
    metric: Metric
    if "mean" in state:
        metric = StoredMean(name=name, ends=about.limits, higher=about.higher_is_better, **state["mean"])
    elif "options" in state:
        metric = RATINGS[kind][0](**state["options"])
    else:
        assert isinstance(stored.spec, dict)
        family = family_of(kind)
        found = built_in(family, own_versions.get(family)) if family else own_metric(kind, OwnModules(Path()))
        metric = found.model_validate(stored.spec[kind])
        metric.restore_state(state["own"])
    Metric.bind(metric, kind, Context())
    return metric
