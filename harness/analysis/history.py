"""Each model's primary score from run to run, and which of its changes are real."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from harness.analysis.across_runs import Side, can_pair, settings_of, side_by_side
from harness.analysis.pairs import compare_all
from harness.core.arrays import Array, codes_of
from harness.results.measured import TaskMeasurements
from harness.results.records import RunResult, Score, TaskResult
from harness.stats import ALPHA
from harness.stats.draws import DRAWS
from harness.stats.ranking import corrected

_SIDES_AT_ONCE = 64  # which share their draws


@dataclass
class Entry:
    """One task in one run."""

    name: str  # of the run's folder
    run: RunResult
    task: TaskResult
    measured: TaskMeasurements | None
    stretch: int = 0  # between two breaks
    broken_by: str = ""  # "metric" or "items", where a stretch begins after another
    order: Array | None = None  # where it has the items of its stretch's first run, if in another order
    changes: dict[str, int | None] = field(default_factory=dict)  # 1 or -1 if really better or worse; None if untested

    @property
    def items(self) -> Array:
        return np.arange(self.task.items) if self.order is None else self.order

    def score(self, model: str) -> Score | None:
        return self.task.scores[model][self.task.primary].ranked_by if model in self.task.scores else None


def trace(entries: list[Entry], own_versions: Callable[[str], Mapping[str, str]]) -> None:
    """Fills in the breaks and changes of one task's entries, which are in order of time."""
    for earlier, later in pairwise(entries):
        later.order = _order_after(earlier, later)
        later.broken_by = _break_between(earlier, later)
        later.order = None if later.broken_by else later.order
        later.stretch = earlier.stretch + bool(later.broken_by)
    series: dict[tuple[int, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        for model in entry.task.scores:
            series[entry.stretch, model].append(entry)
    tested: list[tuple[Entry, str, float, int]] = []
    for (_, model), own in series.items():
        for entry in own[1:]:
            entry.changes[model] = None
        for window in _windows(own, model):
            tested += _tested(window, model, own_versions(own[0].task.type))
    adjusted = corrected(np.array([p for *_, p, _ in tested]), entries[-1].task.correction) if tested else ()
    for (entry, model, _, direction), p in zip(tested, adjusted, strict=True):
        entry.changes[model] = direction if p < ALPHA else 0


def _break_between(earlier: Entry, later: Entry) -> str:
    old, new = (each.task.metrics[each.task.primary] for each in (earlier, later))
    if settings_of(old) != settings_of(new):
        return "metric"
    if not earlier.measured or not later.measured:  # all that is left to go by is the count
        return "" if earlier.task.items == later.task.items else "items"
    if later.order is None and earlier.measured.ids != later.measured.ids:
        return "items"
    prints, others = earlier.measured.fingerprints, later.measured.fingerprints
    parts = prints.keys() & others.keys()
    return (
        "" if all(np.array_equal(prints[part][earlier.items], others[part][later.items]) for part in parts) else "items"
    )


def _order_after(earlier: Entry, later: Entry) -> Array | None:
    if not earlier.measured or not later.measured or len(earlier.measured.ids) != len(later.measured.ids):
        return None
    if earlier.measured.ids == later.measured.ids:
        return earlier.order
    places = codes_of(earlier.measured.ids, later.measured.ids)[earlier.items]
    return places if places.min() >= 0 else None


def _rows(entry: Entry, model: str) -> Array | None:
    """None where a change cannot be tested. A win rate's opponent may have changed too."""
    task, measured = entry.task, entry.measured
    if not measured or not can_pair(task, measured, task.primary):
        return None
    stored = measured.metrics[task.primary]
    alone = not stored.state["anchor"] and not stored.state.get("needs")
    return stored.rows[measured.models.index(model), entry.items] if alone and stored.rows is not None else None


def _windows(entries: list[Entry], model: str) -> Iterator[list[Entry]]:
    """Runs in a row to be scored together. A model that was not run again is no test, and costs the others no power."""
    window: list[Entry] = []
    for earlier, later in pairwise(entries):
        if (old := _rows(earlier, model)) is None or (new := _rows(later, model)) is None:
            yield window
            window = []
        elif np.array_equal(old, new, equal_nan=True):
            later.changes[model] = 0
        else:
            # Where a score rests on a fit, other runs would have a say in it.
            apart = later.task.metrics[later.task.primary].sampled or np.isnan(old[:, 0] + new[:, 0]).any()
            if apart or len(window) >= _SIDES_AT_ONCE:
                yield window
                window = []
            window = [*(window or [earlier]), later]
            if apart:
                yield window
                window = []
    yield window


def _tested(
    window: list[Entry], model: str, own_versions: Mapping[str, str]
) -> Iterator[tuple[Entry, str, float, int]]:
    if not window:
        return
    sides = [Side(each.task, each.measured, model, each.items) for each in window[::-1] if each.measured]
    primary = window[-1].task.primary
    sides = [
        replace(side, measured=replace(side.measured, metrics={primary: side.measured.metrics[side.task.primary]}))
        for side in sides
    ]
    (estimate,) = side_by_side(sides, [primary], own_versions, window[-1].run.seed, DRAWS)
    pairs = compare_all(estimate, "none")
    for at, entry in enumerate(window[:0:-1]):
        if np.isfinite(difference := pairs.tests.difference[pair := pairs.index(at, at + 1)]):
            yield entry, model, float(pairs.tests.p[pair]), int(np.sign(estimate.sign * difference))
