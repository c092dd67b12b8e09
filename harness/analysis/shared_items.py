"""Which items of two runs are the same."""

from dataclasses import dataclass

import numpy as np

from harness.core.arrays import Array, codes_of
from harness.core.errors import bad
from harness.results.measured import TaskMeasurements

_SCORE_AGAIN = "Score its outputs again on today's test set."


@dataclass(frozen=True)
class SharedItems:
    now: Array
    earlier: Array
    counts: dict[str, int]  # of those added, dropped and changed


def shared_items(now: TaskMeasurements, earlier: TaskMeasurements) -> SharedItems:
    """By id; but an item that is like no other keeps its partner when its id moves, as a line's number does."""
    parts = sorted(now.fingerprints.keys() & earlier.fingerprints.keys(), reverse=True)
    ours, theirs = (_contents(run, parts) for run in (now, earlier))
    places = codes_of(now.ids, earlier.ids)
    same = (places >= 0) & (ours == theirs[places])
    singles = [_singles(contents) for contents in (ours, theirs)]
    _, here, there = np.intersect1d(ours[singles[0]], theirs[singles[1]], return_indices=True)
    here, there = singles[0][here], singles[1][there]
    changed = np.flatnonzero((places >= 0) & ~same & ~np.isin(places, there) & ~np.isin(np.arange(len(ours)), here))
    places[here], same[here] = there, True
    if not (count := len(kept := np.flatnonzero(same)) + len(changed)):
        raise bad("the two runs have no item in common", "Name a run of the same test set.")
    for part in parts:
        differing = np.count_nonzero(now.fingerprints[part][changed] != earlier.fingerprints[part][places[changed]])
        if 2 * differing >= count:
            what = part.removeprefix("field.").replace("input", "inputs")
            raise bad(
                f"the earlier run has other {what} for {differing:,} of the {count:,} items in both", _SCORE_AGAIN
            )
    if not len(kept):
        raise bad("every item has changed since the earlier run", _SCORE_AGAIN)
    counts = {"added": len(ours) - count, "dropped": len(theirs) - count, "changed": len(changed)}
    return SharedItems(kept, places[kept], counts)


def has_content(run: TaskMeasurements) -> bool:
    """Whether anything but their ids tells its items apart."""
    return any(len(np.unique(own)) > 1 for own in run.fingerprints.values())


def _contents(run: TaskMeasurements, parts: list[str]) -> Array:
    contents = np.zeros(len(run.ids), np.uint64)
    for part in parts:
        contents = contents * np.uint64(31) + run.fingerprints[part]
    return contents


def _singles(contents: Array) -> Array:
    _, first, counts = np.unique(contents, return_index=True, return_counts=True)
    return first[counts == 1]
