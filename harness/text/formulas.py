"""BLEU and chrF from sums of sacrebleu's statistics: [..., k] to [..., 1]. Each draw of each model needs one."""

import numpy as np

from harness.core.arrays import Array
from harness.core.compiled import kernel

BLEU_ORDER = 4
_RECALL_WEIGHT = 2**2
# What an order without a match counts as, what each such order shrinks that by, and what is added above order 1.
_SMOOTHINGS = {"exp": (1.0, 0.5, 0.0), "floor": (0.1, 1.0, 0.0), "add-k": (0.0, 1.0, 1.0), "none": (0.0, 1.0, 0.0)}


def bleu(sums: Array, smooth: str, *, sentence: bool) -> Array:
    return _bleu(_in_rows(sums), *_SMOOTHINGS[smooth], sentence).reshape(*sums.shape[:-1], 1)


def chrf(sums: Array) -> Array:
    return _chrf(_in_rows(sums)).reshape(*sums.shape[:-1], 1)


def _in_rows(sums: Array) -> Array:
    return np.require(sums, float, ["C", "W"]).reshape(-1, sums.shape[-1])


@kernel
def _bleu(sums: Array, unmatched: float, shrinking: float, added: float, sentence: bool) -> Array:
    scores = np.zeros(len(sums))
    for row in range(len(sums)):
        product, orders, instead = 1.0, 0, unmatched
        for order in range(BLEU_ORDER):
            more = added if order else 0.0
            matches, total = sums[row, 2 + order] + more, sums[row, 2 + BLEU_ORDER + order] + more
            if total == 0 and sentence:  # one sentence is scored on the orders that it is long enough to have
                break
            if matches == 0:
                instead *= shrinking
            product *= (matches if matches else instead) / total if total else 0.0
            orders += 1
        if sums[row, 2] > 0:
            length, wanted = sums[row, 0], sums[row, 1]
            mean = np.sqrt(np.sqrt(product)) if orders == 4 else product ** (1 / orders)
            scores[row] = 100 * mean * (np.exp(1 - wanted / length) if length < wanted else 1.0)
    return scores


@kernel
def _chrf(sums: Array) -> Array:
    scores = np.zeros(len(sums))
    for row in range(len(sums)):
        precision, recall, orders = 0.0, 0.0, 0
        for start in range(0, sums.shape[1], 3):
            given, wanted, matches = sums[row, start], sums[row, start + 1], sums[row, start + 2]
            if given > 0 and wanted > 0:
                precision, recall, orders = precision + matches / given, recall + matches / wanted, orders + 1
        if precision + recall > 0:
            scores[row] = (
                100 * (1 + _RECALL_WEIGHT) * precision * recall / (_RECALL_WEIGHT * precision + recall) / orders
            )
    return scores
