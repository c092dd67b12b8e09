"""The confusion matrix, and each class's scores."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from harness.core.arrays import Array, number
from harness.core.items import Items
from harness.core.samples import weights_of
from harness.metrics.classification import Tally, tallier
from harness.metrics.sets import MARKS
from harness.results.records import UNPARSED, ClassScores, LabelAnalysis

_DENSE_LABELS = 30  # past this, a confusion matrix keeps only the cells that are not 0


def analyse_labels(parts: list[Items]) -> LabelAnalysis:
    labels, positive = parts[0].labels, parts[0].positive
    return LabelAnalysis(
        labels=list(labels),
        positive=None if positive is None else labels[positive],
        confusion={
            model: _confusion(labels, items.numbers["truth"][0], own)
            for items in parts
            for model, own in zip(items.models, items.numbers["answer"], strict=True)
        },
        classes={model: own for items in parts for model, own in _classes(items).items()},
    )


def analyse_marks(parts: list[Items], *, fields: bool = False) -> LabelAnalysis:
    """Of sets of labels, or of records' fields, which have no confusion matrix."""
    labels, classes = [*parts[0].labels, UNPARSED], {}
    for items in parts:
        for model, marks in zip(items.models, items.fields[MARKS], strict=True):
            weights = np.repeat(weights_of(items), list(map(len, marks)))
            counts = np.bincount(np.fromiter(chain.from_iterable(marks), int), weights, 3 * len(labels))
            classes[model] = _class_scores(labels, Tally.of_marks(counts))
    if not any(own[UNPARSED].precision == 0 for own in classes.values()):
        classes = {model: {label: own[label] for label in labels[:-1]} for model, own in classes.items()}
    return LabelAnalysis(list(next(iter(classes.values()))), None, {}, classes, fields)


def _confusion(labels: tuple[str, ...], truth: Array, answers: Array) -> dict[str, dict[str, int]]:
    names, width = (*labels, UNPARSED), len(labels) + 1
    matrix = {label: dict.fromkeys(labels, 0) if len(labels) <= _DENSE_LABELS else {} for label in labels}
    cells, counts = np.unique((truth * width + answers % width).astype(int), return_counts=True)
    for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
        matrix[names[cell // width]][names[cell % width]] = count
    return matrix


def _classes(items: Items) -> dict[str, dict[str, ClassScores]]:
    rows = np.stack([items.numbers["truth"], items.numbers["answer"]], axis=-1)
    tally = tallier(rows, len(items.labels))(weights_of(items)[None])
    return {
        model: _class_scores(items.labels, Tally(*(counts[0, row] for counts in tally)))
        for row, model in enumerate(items.models)
    }


def _class_scores(labels: Sequence[str], tally: Tally) -> dict[str, ClassScores]:
    scores = zip(*(map(number, tally.measure(what, np.nan)) for what in ("precision", "recall", "f1")), strict=True)
    return {
        label: ClassScores(precision, recall, f1, round(support))
        for label, (precision, recall, f1), support in zip(labels, scores, tally.actual, strict=True)
    }
