"""Finding where the rows of a file have slipped against their references, or stand in another order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from harness.core.arrays import Array

if TYPE_CHECKING:  # labels need no kernels
    from harness.text.sketches import Sketches

_NEAR = (-1, 1, -2, 2, -3, 3)
_CLEARLY_BETTER, _CLEARLY_ITS_OWN = 0.1, 0.05
_SHORTEST_RUN, _BEYOND_DOUBT = 4, 3  # in items that clearly match a neighbour
_PROBES, _FEWEST_ASTRAY, _SHORTEST_TEXT = 48, 5, 12
_FARTHEST_LABEL = 20


@dataclass(frozen=True)
class Shift:
    first: int  # item positions
    last: int
    offset: int  # the output at i matches the reference at i + offset
    certain: bool
    scattered: bool = False  # each by another offset; this is the first's


def find_shift(outputs: "Sketches", references: "Sketches") -> Shift | None:
    own = outputs.likeness(slice(None), references)

    def gains(offsets: Sequence[int]) -> Array:
        """How much more each output resembles the reference so far off than its own: [offset, item]."""
        return _at_offsets(offsets, len(own), lambda here, there: outputs.likeness(here, references, there) - own[here])

    near = gains(_NEAR)
    # Where references are alike, as labels are, an output fits several of its neighbours, which shows nothing.
    rivals = np.sort(near, axis=0)
    if (shift := _strongest_run(near, rivals[-2], _NEAR)) and shift.certain:
        return shift
    # Where outputs in a row fit their references no better than they fit others, their own may lie anywhere.
    unfit = np.convolve(near.max(0) > -_CLEARLY_ITS_OWN, np.ones(_SHORTEST_RUN), "valid") >= _SHORTEST_RUN
    suspects = np.flatnonzero(np.convolve(unfit, np.ones(_SHORTEST_RUN))[: len(own)] * outputs.sizes)
    probes = suspects[np.unique(np.linspace(0, len(suspects) - 1, _PROBES).astype(int))] if len(suspects) else suspects
    astray = {at: home for at in probes.tolist() if (home := _true_place(at, outputs, references)) is not None}
    far = [offset for offset, count in Counter(home - at for at, home in astray.items()).most_common(3) if count > 2]
    if far and (moved := _strongest_run(gains(far), rivals[-1], far)) and moved.certain:
        # Outputs that also stand in their own places were repeated in place of others, and nothing has slipped.
        here, there = (slice(moved.first + by, moved.last + by + 1) for by in (0, moved.offset))
        taken = own[there] > outputs.likeness(here, references, there) - _CLEARLY_ITS_OWN
        return replace(moved, certain=bool(taken.mean() < 0.5))
    return _scattered(near.max(0) >= 0, probes, astray, outputs.sizes >= _SHORTEST_TEXT) or shift


def _scattered(unfit: Array, probes: Array, astray: dict[int, int], telling: Array) -> Shift | None:
    """A stretch where few outputs fit their places, and many fit another place whose own output does not."""
    if not (run := _shift_of(_best_runs(np.where(unfit, 0.3, -0.7)[None]), [0], 1, 0)):
        return None
    inside = range(run.first, run.last + 1)
    astray = {at: home for at, home in astray.items() if at in inside and telling[at] and unfit[home]}
    if len(set(astray.values())) < max(_FEWEST_ASTRAY, sum(at in inside for at in probes.tolist()) / 5):
        return None
    return Shift(first := min(astray), max(astray), astray[first] - first, certain=True, scattered=True)


def _at_offsets(offsets: Sequence[int], count: int, compare: Callable[[slice, slice], Array]) -> Array:
    found = np.zeros((len(offsets), count), np.float32)
    for row, offset in zip(found, offsets, strict=True):
        if abs(offset) < count:
            here = slice(max(0, -offset), count - max(0, offset))
            row[here] = compare(here, slice(max(0, offset), count - max(0, -offset)))
    return found


def _true_place(at: int, outputs: "Sketches", references: "Sketches") -> int | None:
    """The one other reference that this output resembles far more than any."""
    likeness = outputs.likeness(at, references)
    rest = np.delete(likeness, best := int(likeness.argmax()))
    if best == at or len(rest) < _SHORTEST_RUN:
        return None
    return best if likeness[best] - rest.max() > max(1.5 * rest.std(), 0.03) else None


def _best_runs(votes: Array) -> Array:
    """For each offset and item, the highest sum of a run that ends just before it."""
    running = np.cumsum(np.pad(votes, ((0, 0), (1, 0))), axis=1, dtype=float)
    return running - np.minimum.accumulate(running, axis=1)


def _shift_of(rise: Array, offsets: Sequence[int], needed: float, beyond_doubt: float) -> Shift | None:
    row, stop = map(int, np.unravel_index(np.argmax(rise), rise.shape))
    if rise[row, stop] < needed:
        return None
    start = int(np.flatnonzero(rise[row, :stop] == 0)[-1])
    return Shift(start, stop - 1, offsets[row], bool(rise[row, stop] >= needed + beyond_doubt))


def _strongest_run(gains: Array, rivals: Array, offsets: Sequence[int]) -> Shift | None:
    # A longer file gives chance more places to make a run.
    needed = max(_SHORTEST_RUN, 1 + np.log2(gains.shape[1]) / 2)
    rise = _best_runs(np.where((gains > _CLEARLY_BETTER) & (gains > rivals), 1, np.where(gains > 0, -0.25, -1.5)))
    return _shift_of(rise, offsets, needed, _BEYOND_DOUBT)


def find_label_shift(given: Array, truth: Array) -> Shift | None:
    """Where just one of two places fits an answer, it is the other place at most half of the time, unless the file has
    slipped. The votes are the log odds of 85% against that."""
    right = (given == truth).astype(np.int8)
    needed = np.log(2 * _FARTHEST_LABEL * len(given) * 1e4)
    wrong = _best_runs(np.where(right, -0.1, 0.53)[None])  # most runs of a sound model end here, at little cost
    if wrong.max() < needed / 2:
        return None
    offsets = [sign * far for far in range(1, _FARTHEST_LABEL + 1) for sign in (-1, 1)]
    gains = _at_offsets(offsets, len(given), lambda here, there: (given[here] == truth[there]) - right[here])
    rise = _best_runs(np.where(gains > 0, np.float32(0.53), 1.2 * gains))
    second, best = np.sort(rise.max(1))[-2:]
    return _shift_of(rise, offsets, needed, 0) if second < 0.7 * best else None  # labels that take turns fit many
