"""The shapes that most metrics share, each of which fills in a part of the contract."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from pydantic import PrivateAttr

from harness.core.arrays import Array, divide
from harness.core.cache import Cache
from harness.core.items import Items
from harness.core.ratings import Ratings
from harness.metrics.base import NOT_NEGATIVE, Metric
from harness.stats.draws import Scorer
from harness.stats.fit import Fit
from harness.stats.sums import summer


class Numeric(Metric):
    """Reads `items.numbers` and no text, so it is measured in one piece."""

    needs_references: ClassVar[bool] = False
    shard_characters: ClassVar[int | None] = None


class Loss(Metric):
    """Runs from 0, which is best, upward."""

    @property
    def higher_is_better(self) -> bool:
        return False

    @property
    def limits(self) -> tuple[float, float]:
        return NOT_NEGATIVE


class Share(Metric):
    """Runs from 0 to 1."""

    @property
    def limits(self) -> tuple[float, float]:
        return (0.0, 1.0)


class Additive(Metric):
    """A function of the weighted sum of the rows."""

    @abstractmethod
    def from_sums(self, sums: Array, weight: Array) -> Array:
        """[..., outputs] from sums [..., k] and the total weight [..., 1]."""

    def scorer(self, rows: Array) -> Scorer:
        add_up = summer(rows)

        def values(weights: Array) -> Array:
            sums, weight = add_up(weights)
            return np.where(weight > 0, self.from_sums(sums, weight), np.nan)

        return values

    def item_scores(self, rows: Array) -> Array | None:
        return self.from_sums(rows, np.ones(1))


class Mean(Additive):
    """The mean of a score for each item."""

    def from_sums(self, sums: Array, weight: Array) -> Array:
        return divide(sums[..., : len(self.outputs)], weight)

    def fit_models(self, rows: Array, ratings: Ratings | None, groups: Array) -> Fit | None:
        """Plain means will do where every model was scored on the same items, by nobody in particular."""
        measured = ~np.isnan(rows[..., 0])
        scored = measured[measured.any(1)]
        if not len(scored) or ((scored == scored[0]).all() and not (ratings and ratings.rater_names)):
            return None
        from harness.stats.mixed.scores import fit_scores

        return fit_scores(ratings or Ratings.of_scores(self.from_sums(rows, np.ones(1))[..., 0]), groups, len(rows))


class ItemMetric(Mean):
    """The simplest metric to write: a number for each output."""

    @abstractmethod
    def rate(self, output: str, references: tuple[str, ...]) -> float: ...

    def measure(self, items: Items) -> Array:
        scores = [list(map(self.rate, outputs, items.references)) for outputs in items.outputs]
        return np.array(scores, float)[..., None]


class PrecisionRecall(Mean):
    """Rows start with F1, precision and recall. NAME_precision and NAME_recall can be listed alone."""

    PARTS: ClassVar[tuple[str, ...]] = ("", "_precision", "_recall")
    needs_answers: ClassVar[str | None] = "text"

    @property
    def _part(self) -> int:
        return max(index for index, part in enumerate(self.PARTS) if self.kind.endswith(part))

    @property
    def family(self) -> str:
        """Its kind without the part. A family's members measure the same rows."""
        return self.kind.removesuffix(self.PARTS[self._part])

    @property
    def outputs(self) -> list[str]:
        return [self.name] if self._part else [self.name + part for part in self.PARTS]

    @property
    def limits(self) -> tuple[float, float]:
        return (0.0, 1.0)

    def from_sums(self, sums: Array, weight: Array) -> Array:
        return super().from_sums(sums[..., self._part :], weight)


class Remote(Metric):
    """Asks a service, so it runs where the keys are and caches each reply as it arrives."""

    _reasons: list[list[str | None]] = PrivateAttr(default_factory=list)

    @abstractmethod
    def ask(self, items: Items, cache: Cache, advance: Callable[[int], None]) -> Array:
        """Rows, calling `advance(pairs)` as they are done."""

    def requests_to_send(self, items: Items, cache: Cache) -> int:
        return len(items.models) * len(items)

    def measure(self, items: Items) -> Array:
        return self.ask(items, Cache(enabled=False), lambda pairs: None)

    def explain_rows(self, items: Items, rows: Array) -> list[list[str | None]]:
        return self._reasons


def f_rows(precision: Array, recall: Array) -> Array:
    return np.stack([divide(2 * precision * recall, precision + recall, 0), precision, recall], axis=-1)
