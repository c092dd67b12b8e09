"""Scores made elsewhere, and what an answer cost in money and time."""

import numpy as np
from pydantic import Field

from harness.arrays import Array
from harness.config.fields import Name, Scale
from harness.items import Items
from harness.messages import note
from harness.metrics.base import NOT_NEGATIVE, UNBOUNDED, Mean, Numeric, Review, signature
from harness.stats.draws import Scorer


class Column(Numeric, Mean):
    """A score for each output, read from a column of the outputs."""

    name: Name
    column: str | None = None
    higher: bool = Field(True, alias="higher_is_better")
    range: Scale | None = None

    @property
    def source(self) -> str:
        return self.column or self.name

    @property
    def higher_is_better(self) -> bool:
        return self.higher

    @property
    def limits(self) -> tuple[float, float]:
        return self.range or UNBOUNDED

    @property
    def signature(self) -> str:
        return signature("column", source=self.source)

    def measure(self, items: Items) -> Array:
        return items.numbers[f"column:{self.source}"][..., None]


class Expense(Numeric):
    @property
    def higher_is_better(self) -> bool:
        return False

    @property
    def limits(self) -> tuple[float, float]:
        return NOT_NEGATIVE


class Cost(Expense, Mean):
    """For 1,000 items: the `cost` column, or else tokens at the model's price."""

    def measure(self, items: Items) -> Array:
        unknown = np.full((len(items.models), len(items)), np.nan)
        cost, used, made = (items.numbers.get(role, unknown) for role in ("cost", "input_tokens", "output_tokens"))
        prices = [facts.price if (facts := self._context.models.get(model)) else None for model in items.models]
        rates = np.array([(price.input, price.output) if price else (np.nan, np.nan) for price in prices])
        priced = (used * rates[:, :1] + made * rates[:, 1:]) / 1e6
        return 1000 * np.where(np.isnan(cost), priced, cost)[..., None]

    def review(self, items: Items, rows: Array) -> Review:
        unknown = [model for model, costs in zip(items.models, rows, strict=True) if np.isnan(costs).all()]
        return Review(notices=[note("unknown_cost", models=unknown)] if unknown else [])


class Latency(Expense):
    """A percentile of the seconds for each answer."""

    def measure(self, items: Items) -> Array:
        return items.numbers["latency"][..., None]

    def scorer(self, rows: Array) -> Scorer:
        from harness.stats.ordered import Order, by_item, quantiles

        share = int(self.kind.removeprefix("latency_p")) / 100
        series = [(Order.of(seconds).items, seconds) for seconds in np.ascontiguousarray(rows[..., 0])]
        return lambda weights: np.stack(
            [quantiles(order, seconds, share, by_item(weights)) for order, seconds in series], axis=1
        )[..., None]

    def item_scores(self, rows: Array) -> Array:
        return rows
