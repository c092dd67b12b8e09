"""ROC and precision-recall curves, and the thresholds that reach a required recall or precision."""

from decimal import ROUND_FLOOR, Context
from typing import Literal

import numpy as np

from harness.config.task import ThresholdLevels
from harness.core.arrays import Array
from harness.core.items import Items
from harness.core.samples import weights_of
from harness.metrics.classification import scored_labels
from harness.results.records import CurveAnalysis, Curves, Threshold

_Required = Literal["recall", "precision"]
_POINTS = 100
_MOST_LABELS = 20  # the commonest; AUC itself covers all
_ROUNDING = 1e-12


def analyse_curves(parts: list[Items], levels: ThresholdLevels) -> CurveAnalysis:
    found = [_analysed(items, levels) for items in parts]
    curves = {model: own for each in found for model, own in each.curves.items()}
    return CurveAnalysis(curves, [row for each in found for row in each.thresholds])


def _analysed(items: Items, levels: ThresholdLevels) -> CurveAnalysis:
    truth = items.numbers["truth"][0]
    frequency = np.bincount(truth.astype(int), minlength=len(items.labels))
    scored = [
        each
        for each in enumerate(scored_labels(len(items.labels), items.positive))
        if 0 < frequency[each[1]] < len(truth)
    ]
    scored = sorted(sorted(scored, key=lambda each: -frequency[each[1]])[:_MOST_LABELS])
    curves: dict[str, dict[str, Curves]] = {}
    thresholds = []
    wanted: dict[_Required, list[float]] = {"recall": levels.recall, "precision": levels.precision}
    for model, probabilities in zip(items.models, items.numbers["probability"], strict=True):
        for column, label in () if np.isnan(probabilities).any() else scored:
            curve, name = _Curve(probabilities[:, column], truth == label, weights_of(items)), items.labels[label]
            curves.setdefault(model, {})[name] = curve.points()
            thresholds += [
                Threshold(model, name, required, level, *curve.best(required, level))
                for required, own in wanted.items()
                for level in own
            ]
    return CurveAnalysis(curves, thresholds)


class _Curve:
    """At each distinct probability, falling: what calling everything from there up positive would give."""

    def __init__(self, probabilities: Array, positive: Array, weights: Array) -> None:
        distinct, codes = np.unique(-probabilities, return_inverse=True)
        found, flagged = np.cumsum(np.bincount(codes, positive * weights)), np.cumsum(np.bincount(codes, weights))
        self.thresholds = -distinct + 0.0
        self.recall = found / found[-1]
        self.precision = found / flagged
        self.false_alarms = (flagged - found) / (flagged[-1] - found[-1])

    def points(self) -> Curves:
        travelled = self.recall + self.false_alarms
        shown = np.unique(np.searchsorted(travelled, np.linspace(0, 2, _POINTS)))
        shown = np.arange(len(travelled)) if len(travelled) <= _POINTS else shown

        def line(across: Array, up: Array) -> list[tuple[float, float]]:
            return list(zip(across[shown].round(5).tolist(), up[shown].round(5).tolist(), strict=True))

        return Curves([(0.0, 0.0), *line(self.false_alarms, self.recall)], line(self.recall, self.precision))

    def best(self, required: _Required, level: float) -> tuple[float | None, ...]:
        """The threshold, its precision and recall, and the threshold in few digits."""
        held, sought = (self.recall, self.precision) if required == "recall" else (self.precision, self.recall)
        if not len(allowed := np.flatnonzero(held >= level - _ROUNDING)):
            return None, None, None
        at = allowed[np.lexsort((held[allowed], sought[allowed]))[-1]]
        threshold, below = float(self.thresholds[at]), self.thresholds[at + 1 :].max(initial=-np.inf)
        return threshold, float(self.precision[at]), float(self.recall[at]), _rounded_down(threshold, below)


def _rounded_down(threshold: float, below: float) -> float:
    """To four significant digits, or as many more as keep it above the next probability."""
    shortened = (float(Context(digits, ROUND_FLOOR).create_decimal(repr(threshold))) for digits in range(4, 18))
    return next(each for each in shortened if each > below)
