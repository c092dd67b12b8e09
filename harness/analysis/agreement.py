"""What the results say about raters."""

from dataclasses import replace

import numpy as np

from harness.core.arrays import group_means, number
from harness.core.ratings import Ratings
from harness.results.records import Agreement, Rater
from harness.stats.agreement import agreement_with_others, krippendorff_alpha


def rater_agreement(given: Ratings, level: str) -> Agreement:
    """Of the values as the raters gave them. For votes, a rater's mean is their share for the side shown first."""
    ratings = given
    if given.opponents is not None:  # a pair is one thing, whichever side each model stood on
        first, second = np.minimum(given.models, given.opponents), np.maximum(given.models, given.opponents)
        shares = np.where(given.models == first, given.values, 1 - given.values)
        ratings = replace(given, models=first, opponents=second, values=shares).one_for_each_rater()
    units, raters, values, names = ratings.units, ratings.raters, ratings.values, ratings.rater_names
    if ratings.samples is not None:  # two raters can only agree on one text
        units = np.unique(units * (ratings.samples.max(initial=0) + 1) + ratings.samples, return_inverse=True)[1]
    size = max(len(names), int(raters.max(initial=0)) + 1)
    agreement, shared = agreement_with_others(units, raters, values, size)
    counts, means = np.bincount(raters, minlength=size), group_means(given.raters, given.values, size)
    return Agreement(
        alpha=number(krippendorff_alpha(units, values, level)),
        level=level,
        ratings=len(values),
        rated_twice=int((np.bincount(units) > 1).sum()),
        raters={
            name: Rater(int(counts[rater]), number(means[rater]), number(agreement[rater]), int(shared[rater]))
            for rater, name in enumerate(names)
            if counts[rater]
        },
    )
