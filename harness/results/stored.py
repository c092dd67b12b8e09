"""A run's results, in memory or read back from their folder."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from harness.config.fields import tidy_name
from harness.core.errors import InputError, bad, quote, suggest
from harness.results import FORMAT, ITEMS, MEASURED, RESULTS
from harness.results.consistency import DamageError
from harness.results.encoding import from_data, to_data
from harness.results.item_table import TaskItems, read_items
from harness.results.measured import TaskMeasurements, read_measurements
from harness.results.records import RunResult

# Items and measurements are made or read only if they are needed.
Parts = tuple[RunResult, Callable[[], dict[str, TaskItems]], Callable[[], dict[str, TaskMeasurements]]]


class Stored:
    def __init__(self, parts: Parts) -> None:
        self.result, self._items, self._measurements = parts

    @cached_property
    def data(self) -> dict[str, Any]:
        return to_data(self.result)

    @property
    def tasks(self) -> dict[str, dict[str, Any]]:
        return self.data["tasks"]

    @cached_property
    def items(self) -> dict[str, TaskItems]:
        """Each item's texts and scores, by task."""
        return self._items()

    @cached_property
    def measurements(self) -> dict[str, TaskMeasurements]:
        """The rows that the scores and tests rest on, by task. Format 1 has none."""
        return self._measurements()

    def known_model(self, name: str) -> str:
        if (model := tidy_name(name)) not in self.result.models:
            raise bad(f"these results have no model {quote(name)}", suggest(name, self.result.models))
        return model


def damaged(path: Path, how: str) -> InputError:
    return bad(f"it is damaged, or the harness did not write it: {how}", "Run the config again.", path)


def read_results(folder: Path) -> Parts:
    result = _read_result(folder / RESULTS)
    measurements = partial(read_measurements, folder / MEASURED, result) if result.format > 1 else dict
    return result, partial(read_items, folder / ITEMS, result), measurements


def read_headlines(folder: Path) -> tuple[RunResult, dict[str, TaskMeasurements]]:
    """Without pairs and slices, and with only the primary metrics' rows, if it still has any."""
    result = _read_result(folder / RESULTS, without={"comparisons": [], "slices": {}, "correlations": []})
    has_rows = (folder / MEASURED).exists()
    return result, read_measurements(folder / MEASURED, result, only_primary=True) if has_rows else {}


def _read_result(path: Path, without: Mapping[str, Any] | None = None) -> RunResult:
    try:
        data = json.loads(path.read_bytes())
        version = data.get("format") if isinstance(data, dict) else None
        if not isinstance(version, int) or version < 1:
            raise DamageError("it has no `format`")
        if version > FORMAT:
            cause = f"these results are in format {version}, and this harness reads up to format {FORMAT}"
            raise bad(cause, "Upgrade the harness to open them.", path)
        for task in data["tasks"].values() if without and isinstance(data.get("tasks"), dict) else ():
            if isinstance(task, dict):
                task |= without or {}
        return from_data(data)
    except OSError as error:
        raise bad(f"cannot read it: {error.strerror}", "Name a folder that `harness run` wrote.", path) from None
    except DamageError as error:
        raise damaged(path, str(error)) from None
    except (ValueError, RecursionError) as error:
        line = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise damaged(path, f"it stops being JSON{line}") from None
