"""The record of one criterion's judgments."""

from dataclasses import dataclass, replace

import numpy as np

from harness.core.arrays import Array, group_means
from harness.core.limits import MODELS

HUMAN, JUDGED = "human.", "judge."  # before a criterion that people rated, or a model
COMMENT = "comment"
UNNAMED = " (unnamed)"  # follows a file's name, for its rows that lack the name that others have


@dataclass(frozen=True)
class Ratings:
    """An entry for each score or vote, in an order that does not depend on the files'. A rater has at most one score
    for a model on an item."""

    items: Array  # positions among the task's items
    models: Array
    opponents: Array | None  # for votes, whose value is the model's share of the win
    raters: Array
    values: Array
    rater_names: list[str]  # raters with a higher code have no name
    samples: Array | None = None  # which of a model's answers to the item was rated

    @staticmethod
    def of_scores(scores: Array) -> "Ratings":
        """From [models, items], with NaN for no score."""
        models, items = np.nonzero(~np.isnan(scores))
        return Ratings(items, models, None, np.arange(len(items)), scores[models, items], [])

    def on_items(self, items: Array) -> "Ratings":
        """Those of some items, given in rising order, which are numbered anew."""
        own = self.only(np.isin(self.items, items))
        return replace(own, items=np.searchsorted(items, own.items))

    @property
    def signed(self) -> Array:
        """For each entry, whether it is known who gave it."""
        known = np.array([not name.endswith(UNNAMED) for name in self.rater_names] + [False])
        return known[np.minimum(self.raters, len(self.rater_names))]

    def only(self, kept: Array) -> "Ratings":
        opponents = None if self.opponents is None else self.opponents[kept]
        own = self.items[kept], self.models[kept], opponents, self.raters[kept], self.values[kept]
        return Ratings(*own, self.rater_names, None if self.samples is None else self.samples[kept])

    @property
    def units(self) -> Array:
        """A code for each thing that was rated: a model's answer, or two models' answers side by side."""
        count = int(self.items.max(initial=0)) + 1
        if self.opponents is None:
            return self.models * count + self.items
        return np.unique((self.models * MODELS + self.opponents) * count + self.items, return_inverse=True)[1]

    def one_for_each_rater(self, *, total: bool = False) -> "Ratings":
        """With each rater's one value for each thing: the mean of their repeats, or their total."""
        cells = self.units * (int(self.raters.max(initial=0)) + 1) + self.raters
        _, first, codes = np.unique(cells, return_index=True, return_inverse=True)
        values = np.bincount(codes, self.values) if total else group_means(codes, self.values)
        return replace(self.only(first), values=values)
