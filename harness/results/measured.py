"""measured.npz: the rows that a run's scores and tests rest on, so that they can be tested against another run's."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from harness.core.arrays import Array
from harness.core.errors import bad
from harness.core.ratings import Ratings
from harness.results.records import RunResult

_INDEX = "index"  # JSON that says which array is which
_MARK = "harness.run"
_FAULTS = (OSError, ValueError, LookupError, TypeError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Measurement:
    spec: str | dict[str, Any]  # the metric as a task file lists it, with all its options
    rows: Array | None  # [models, items, k]. Votes have none, since a vote belongs to two models
    ratings: Ratings | None = None  # for a rating: the single judgments behind its rows
    state: dict[str, Any] = field(default_factory=dict)  # what scoring the rows needs beside the spec


@dataclass(frozen=True)
class TaskMeasurements:
    ids: list[str]
    models: list[str]
    groups: list[str]
    strata: list[str] | None
    fingerprints: dict[str, Array]  # a hash of each item's input, of its references, and of each field that was read
    metrics: dict[str, Measurement]


def write_measurements(path: Path, tasks: Mapping[str, TaskMeasurements], run_id: str) -> None:
    names: dict[int, str] = {}
    with zipfile.ZipFile(path, "w") as archive:

        def write(name: str, values: Array) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)

        def plain(part: Any) -> Any:
            if not isinstance(part, np.ndarray):
                return vars(part)
            if id(part) not in names:  # metrics may share their rows
                write(names.setdefault(id(part), str(len(names))), _compact(part))
            return {"array": names[id(part)], "type": part.dtype.name}

        index = json.dumps({_MARK: run_id, "tasks": tasks}, default=plain)
        write(_INDEX, np.frombuffer(index.encode(), np.uint8))


def _compact(values: Array) -> Array:
    """Most rows are small counts, which need a quarter of the room."""
    with np.errstate(invalid="ignore"):
        small = values.astype(np.uint16, order="C")
    return small if np.array_equal(small, values) else np.ascontiguousarray(values)


def is_our_measurements(path: Path) -> bool:
    try:
        with np.load(path) as arrays:
            return _MARK in json.loads(arrays[_INDEX].tobytes())
    except _FAULTS:
        return False


def read_measurements(path: Path, result: RunResult, *, only_primary: bool = False) -> dict[str, TaskMeasurements]:
    try:
        with np.load(path) as arrays:

            def array(stored: dict[str, str]) -> Array:
                return arrays[stored["array"]].astype(stored["type"])

            def measurement(
                spec: Any, rows: dict[str, str] | None, ratings: dict[str, Any] | None, state: Any = None
            ) -> Measurement:
                parts: dict[str, Any] = {
                    key: array(part) if isinstance(part, dict) else part for key, part in (ratings or {}).items()
                }
                return Measurement(
                    spec, array(rows) if rows else None, Ratings(**parts) if parts else None, state or {}
                )

            def task(
                primary: str, fingerprints: dict[str, Any], metrics: dict[str, Any], **names: Any
            ) -> TaskMeasurements:
                return TaskMeasurements(
                    **names,
                    fingerprints={part: array(stored) for part, stored in fingerprints.items()},
                    metrics={
                        name: measurement(**stored)
                        for name, stored in metrics.items()
                        if name == primary or not only_primary
                    },
                )

            index = json.loads(arrays[_INDEX].tobytes())
            if index[_MARK] == result.run:
                return {name: task(own.primary, **index["tasks"][name]) for name, own in result.tasks.items()}
    except _FAULTS:
        pass
    raise bad("it is missing, damaged or from another run", "Run the config again.", path)
