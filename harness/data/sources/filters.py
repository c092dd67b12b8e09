"""`where` and `exclude`, of a source's rows and of a task's items."""

from collections.abc import Callable
from fnmatch import fnmatchcase

import numpy as np

from harness.config.sources import Source
from harness.config.task import TaskConfig
from harness.core.arrays import Array
from harness.core.errors import NoRowsError, Problem, Problems
from harness.data.sources.table import tidy_cell


def apply_filters(
    rules: Source | TaskConfig, values_of: Callable[[str, str], list[str]], count: int, place: str
) -> tuple[Array, list[str]]:
    """Which of `count` are kept, and the columns whose `exclude` matches nothing.

    `values_of(column, key)` gives the column that the key names.
    """
    kept, idle = np.ones(count, bool), []
    with Problems() as problems:
        for key, columns in (("where", rules.where), ("exclude", rules.exclude)):
            for column, patterns in columns.items():
                with problems.gather():
                    hits = _matching(values_of(column, key), patterns)
                    kept &= hits if key == "where" else ~hits
                    idle += [column] if key == "exclude" and not hits.any() else []
    if not kept.any():
        what = "rows" if isinstance(rules, Source) else "items"
        raise NoRowsError(
            Problem(f"`where` and `exclude` leave no {what}", "Compare their values with the data's.", place)
        )
    return kept, idle


def _matching(values: list[str], patterns: list[str]) -> Array:
    """Which values equal one of the patterns or match it as a glob."""
    patterns = [tidy_cell(pattern) for pattern in patterns]
    globs = [pattern for pattern in patterns if set(pattern) & set("*?[")]
    hits = set(patterns) | {value for value in set(values) if any(fnmatchcase(value, glob) for glob in globs)}
    return np.fromiter(map(hits.__contains__, values), bool, len(values))
