"""Imported judgments as metrics."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import PrivateAttr

from harness.core.arrays import Array, divide, group_means
from harness.core.items import Items
from harness.core.ratings import Ratings
from harness.data.ratings import mqm
from harness.data.ratings.gather import Rated
from harness.metrics.base import UNBOUNDED, Context, Meaning, signature
from harness.metrics.shapes import Loss, Mean, Numeric
from harness.stats.bradley_terry import SIDE_SPREAD, elo, fit_votes
from harness.stats.draws import Scorer
from harness.stats.fit import Fit, Term
from harness.stats.intervals import NORMAL_QUANTILE

_EVEN_SIDES = 0.1


class Rating(Numeric):
    """Reads `items.ratings`. It is listed by its name, and its options are its source's."""

    level: str = "interval"  # of the raters' agreement; "" where another metric reports it

    @property
    def task_file_entry(self) -> str:
        return self.name

    @property
    def score_meaning(self) -> Meaning:
        return Meaning(sampled=True)

    def judgments(self, items: Items) -> Ratings:
        return items.ratings[self.name]


class MeanRating(Rating, Mean):
    """The mean over rated items of the mean over each item's raters."""

    ends: tuple[float, float] | None = None
    higher: bool = True
    standardized: bool = False

    @property
    def higher_is_better(self) -> bool:
        return self.higher

    @property
    def limits(self) -> tuple[float, float]:
        return UNBOUNDED if self.standardized else self.ends or UNBOUNDED

    @property
    def signature(self) -> str:
        scale = self.ends and f"{self.ends[0]:g}-{self.ends[1]:g}"
        return signature(self.name, scale=scale, standardize="rater" if self.standardized else "no")

    def measure(self, items: Items) -> Array:
        ratings, shape = items.ratings[self.name], (len(items.models), len(items), 1)
        values = _z_scores(ratings.raters, ratings.values)[0] if self.standardized else ratings.values
        return group_means(ratings.models * len(items) + ratings.items, values, shape[0] * shape[1]).reshape(shape)

    def comparable(self, ratings: Ratings) -> Ratings:
        """As the tests take them. A z-score has lost its rater's mean, and with it how good that rater's models were.
        So the mean is put back, for the fit to tell kindness from quality."""
        if not self.standardized or not len(ratings.values):
            return ratings
        scores, means, spread = _z_scores(ratings.raters, ratings.values)
        return replace(ratings, values=scores + (means - means.mean()) / spread)

    def fit_models(self, rows: Array, ratings: Ratings | None, groups: Array) -> Fit | None:
        return super().fit_models(rows, ratings and self.comparable(ratings), groups)


def _z_scores(raters: Array, values: Array) -> tuple[Array, Array, float]:
    """With each value's rater's mean, and the raters' usual standard deviation."""
    means = group_means(raters, values)[raters]
    spread = np.sqrt(group_means(raters, (values - means) ** 2))[raters]
    usual = float(np.sqrt(divide(spread @ spread, len(spread), 0))) or 1.0
    return np.where(spread > 1e-9, values - means, 0) / np.maximum(spread, 1e-9), means, usual


class Mqm(Loss, MeanRating):
    weights: dict[str, float] = mqm.WEIGHTS

    @property
    def scale(self) -> tuple[float, float]:
        return (max(self.weights.values()) or 1.0, 0.0)

    @property
    def signature(self) -> str:
        return signature(self.name, **{error: f"{weight:g}" for error, weight in self.weights.items()})


class WinRate(MeanRating):
    against: str = ""
    level: str = ""
    sided: bool = True
    ends: tuple[float, float] | None = (0, 1)

    _leaning: Array = PrivateAttr()  # by model: 1 if it always stood first, and -1 if always second

    def prepare(self, items: Items) -> None:
        votes, against = items.ratings[self.name.replace("win_rate", "preference")], items.models.index(self.against)
        assert votes.opponents is not None
        first, second = votes.models[votes.opponents == against], votes.opponents[votes.models == against]
        sides = np.repeat([1, -1], [len(first), len(second)])
        self._leaning = np.nan_to_num(group_means(np.append(first, second), sides, len(items.models))) * self.sided

    def fit_models(self, rows: Array, ratings: Ratings | None, groups: Array) -> Fit | None:
        """A model that keeps its side may win by that alone."""
        if ratings is None or not len(ratings.values) or np.abs(self._leaning).max() < _EVEN_SIDES:
            return super().fit_models(rows, ratings, groups)
        from harness.stats.mixed.scores import fit_scores

        fit, gain = fit_scores(ratings, groups, len(rows)), self._leaning * SIDE_SPREAD / 4  # a logit's slope at a half
        side = Term(np.outer(gain, gain), np.zeros((len(gain), len(gain))))
        return replace(fit, terms=(*fit.terms, side), unresampled=np.hypot(fit.unresampled, NORMAL_QUANTILE * gain))

    @property
    def score_meaning(self) -> Meaning:
        return Meaning(sampled=True, anchor=self.against)

    @property
    def signature(self) -> str:
        return signature(self.name, against=self.against, tie="half", sides=None if self.sided else "shuffled")


class Preference(Rating):
    """Bradley–Terry on the Elo scale. Rows: the model's share of the wins on the item, and the item's position."""

    level: str = "nominal"
    sided: bool = True  # raters saw the first model on the first side

    joint: ClassVar[bool] = True

    _wins: Any = PrivateAttr()

    @property
    def signature(self) -> str:
        return signature(
            self.name,
            model="bradley-terry",
            tie="half",
            scale="elo",
            mean=1000,
            sides=None if self.sided else "shuffled",
        )

    def _both_sides(self, items: Items) -> tuple[Array, Array, Array, Array]:
        """Each vote once for each of its models: the item, the model, its opponent, and its share of the win."""
        votes = items.ratings[self.name]
        assert votes.opponents is not None
        sides = np.append(votes.models, votes.opponents), np.append(votes.opponents, votes.models)
        return np.tile(votes.items, 2), *sides, np.append(votes.values, 1 - votes.values)

    def prepare(self, items: Items) -> None:
        from scipy.sparse import csr_array

        voted, winners, losers, wins = self._both_sides(items)
        models = len(items.models)
        self._wins = csr_array((wins, (voted, winners * models + losers)), (len(items), models * models))

    def measure(self, items: Items) -> Array:
        voted, models, _, wins = self._both_sides(items)
        cells, codes = np.unique(models * len(items) + voted, return_inverse=True)
        rows = np.full((2, len(items.models), len(items)), np.nan)
        rows[0].flat[cells], rows[1] = group_means(codes, wins), np.arange(len(items))
        return np.moveaxis(rows, 0, -1)

    def scorer(self, rows: Array) -> Scorer:
        models = len(rows)
        wins = self._wins[rows[0, :, 1].astype(int)].T
        return lambda weights: elo((wins @ weights.T).T.reshape(len(weights), models, models))[..., None]

    def item_scores(self, rows: Array) -> Array:
        return rows[..., :1]

    def fit_models(self, rows: Array, ratings: Ratings | None, groups: Array) -> Fit | None:
        return fit_votes(ratings, groups, len(rows), self.sided) if ratings else None


# By the `kind` of their source: the class, its name, its range, and when to choose it.
RATINGS: dict[str, tuple[type[Rating], str, str, str]] = {
    "scores": (MeanRating, "human.CRITERION", "its scale", "Only people can tell; from scores in `ratings`"),
    "votes": (Preference, "human.preference", "Elo", "Raters chose between two answers"),
    "wins": (WinRate, "human.win_rate", "0–1", "Votes with `against`: how often each model beats that one"),
    "mqm": (Mqm, "human.mqm", "0 and up", "Translators marked errors"),
}


def rating_metric(rated: Rated) -> Rating:
    options: dict[str, Any] = {}
    if criterion := rated.criterion:
        options = {
            "ends": None if criterion.scale == "z" else criterion.ends,
            "higher": criterion.higher_is_better,
            "level": criterion.level,
        }
        options["standardized"] = rated.source.standardize is not None
    if rated.source.weights:
        options["weights"] = mqm.weights_of(rated.source)
    if rated.kind == "wins":
        options["against"] = rated.source.against
    if rated.source.sides == "shuffled":
        options["sided"] = False
    metric = RATINGS[rated.kind][0](name=rated.name, **options)
    metric.bind(rated.kind, Context())
    return metric
