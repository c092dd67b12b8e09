"""A folder of runs, as each task's entries in order of time."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

from harness.analysis.history import Entry, trace
from harness.core.errors import bad, quote, suggest
from harness.results.finding import all_runs
from harness.results.stored import read_headlines
from harness.task_types import task_type


def read_history(folder: Path, only: list[str]) -> dict[str, list[Entry]]:
    runs = {}
    for path in sorted(all_runs(folder), reverse=True):  # a copy of a run is the same run
        result, measured = read_headlines(path)
        runs[result.run] = (
            (path.relative_to(folder).as_posix() if path != folder else path.resolve().name),
            result,
            measured,
        )
    tasks: dict[str, list[Entry]] = defaultdict(list)
    for name, result, measured in sorted(
        runs.values(), key=lambda run: (datetime.fromisoformat(run[1].created).timestamp(), len(run[0]), run[0])
    ):
        for task, own in result.tasks.items():
            tasks[task].append(Entry(name, result, own, measured.get(task)))
    for task in set(only) - tasks.keys():
        raise bad(f"no run has the task {quote(task)}", suggest(task, tasks), folder)
    chosen = {task: entries for task, entries in tasks.items() if not only or task in only}
    for entries in chosen.values():
        trace(entries, lambda kind: task_type(kind).own_metrics)
    return chosen
