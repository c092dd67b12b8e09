"""Which stored run a path stands for."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic_core import from_json

from harness.core.errors import bad, listing
from harness.results import RESULTS
from harness.results.folder import HOME, finish_replacing
from harness.results.stored import Stored, read_results

_OPENING = 4096  # bytes, which hold the time unless a tool has reordered the keys


def open_results(path: Path | None) -> Stored:
    return Stored(read_results(find_results(path)))


def open_earlier(path: Path, now: Stored) -> Stored:
    """Of a folder of runs, the newest that was made before this one and has one of its tasks."""
    folder, runs = _runs_at(path)
    made = datetime.fromisoformat(now.result.created).timestamp()
    for run in (run for time, run in runs if time < made) if runs else [folder]:
        earlier = Stored(read_results(run))
        if earlier.result.run == now.result.run:
            raise bad("this is the very run that is being judged", "Name an earlier run's folder.", path)
        if not runs or earlier.result.tasks.keys() & now.result.tasks.keys():
            return earlier
    cause = f"no run here was made before this one and has {listing(now.result.tasks)}"
    raise bad(cause, "Name one run's own folder.", folder)


def find_results(path: Path | None) -> Path:
    """A run's folder; or the newest run in a folder of runs, which by default is results/."""
    folder, runs = _runs_at(path)
    return runs[0][1] if runs else folder


def _runs_at(path: Path | None) -> tuple[Path, list[tuple[float, Path]]]:
    """The folder, and unless it is a run itself, its runs with their times, the newest first."""
    folder = path.parent if path and path.name == RESULTS else path or HOME
    with suppress(OSError):
        finish_replacing(folder)
        if (folder / RESULTS).exists():
            return folder, []
        runs = [each for each in folder.iterdir() if not each.name.startswith(".")]
        # Format 1 counts whole seconds, within which a later run has a longer or higher name.
        if dated := [(time, len(run.name), run) for run in runs if (time := _created(run))]:
            return folder, [(time, run) for time, _, run in sorted(dated, reverse=True)]
    raise bad("there are no results here", "Make some with `harness run`, or name the folder that it wrote.", folder)


def all_runs(folder: Path) -> list[Path]:
    """In it and in its folders, to any depth."""
    runs = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        runs += [Path(parent)] if RESULTS in names and _created(Path(parent)) else []
    if not runs:
        raise bad("there are no results here", "Name the folder that holds your runs' folders.", folder)
    return runs


def _created(folder: Path) -> float | None:
    """The time that the run itself states, since copying changes a file's. None for what is no run."""
    finish_replacing(folder)
    if not (path := folder / RESULTS).is_file():
        return None
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING)
            with suppress(ValueError, LookupError, TypeError):
                return _time_in(from_json(opening, allow_partial=True))
            whole = from_json(opening + file.read())
        return _time_in(whole) if isinstance(whole, dict) and "harness" in whole else None
    except (OSError, ValueError, LookupError, TypeError):
        # Passing over it could hand a gate last week's results.
        cause = "it is damaged or cannot be read, so the newest run is not known"
        raise bad(cause, "Name a run's own folder, or remove this one.", path) from None


def _time_in(data: dict[str, str]) -> float:
    if "harness" not in data:
        raise KeyError("harness")
    return datetime.fromisoformat(data["created"]).timestamp()
