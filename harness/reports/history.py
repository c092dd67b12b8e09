"""Runs over time, as tables."""

from collections.abc import Mapping
from datetime import datetime
from itertools import islice

from harness.analysis.history import Entry
from harness.core.display import digits_for, shorten
from harness.reports.boards import score_of
from harness.reports.tables import Cell, ReportTable, Section
from harness.reports.voice import Voice
from harness.results.records import RunResult

MARKS = {1: "▲", -1: "▼", 0: "", None: "?"}
_CHANGES_SAID = 4


def models_of(entries: list[Entry]) -> list[str]:
    """Those of the latest runs first."""
    return list(dict.fromkeys(model for entry in reversed(entries) for model in entry.task.scores))


def when(run: RunResult) -> str:
    return f"{datetime.fromisoformat(run.created):%Y-%m-%d %H:%M}"


def about_run(run: RunResult) -> str:
    commit = run.commit and run.commit[:7] + "*" * run.commit.endswith("dirty")
    return " ".join(filter(None, [when(run), commit, shorten(run.note, 60)]))


def history_sections(tasks: Mapping[str, list[Entry]], say: Voice, last: int | None = None) -> list[Section]:
    return [
        Section(name, say("history_about", count=len(entries)), _changes(entries, say), [_table(entries, say, last)])
        for name, entries in tasks.items()
    ]


def _table(entries: list[Entry], say: Voice, last: int | None) -> ReportTable:
    shown = entries[-last:] if last else entries
    models = models_of(shown)
    digits = digits_for(score.value for entry in shown for model in models if (score := entry.score(model)))

    def cell(entry: Entry, model: str) -> Cell:
        score = entry.score(model)
        return f"{score_of(score, digits)} {MARKS[entry.changes.get(model, 0)]}".strip() if score else ""

    rows: list[list[Cell]] = []
    for entry in shown:
        if entry.broken_by:
            rows.append(
                [
                    say(f"history_other_{entry.broken_by}", metric=say.metric(entry.task.primary)),
                    "",
                    *[""] * len(models),
                ]
            )
        rows.append([entry.name, about_run(entry.run), *(cell(entry, model) for model in models)])
    metrics = list(dict.fromkeys(say.metric(entry.task.primary) for entry in shown))
    caption = say("history_key", metric=metrics, correction=say(f"with_{entries[-1].task.correction}"))
    if len(shown) < len(entries):
        caption += " " + say("history_last", shown=len(shown), total=len(entries))
    return ReportTable("", [say("history_run"), say("history_made"), *models], rows, caption)


def _changes(entries: list[Entry], say: Voice) -> list[str]:
    """The latest first."""
    real = (
        say(key, models=models, run=entry.name, metric=say.metric(entry.task.primary))
        for entry in reversed(entries)
        for sign, key in ((-1, "history_worse"), (1, "history_better"))
        if (models := [model for model, change in entry.changes.items() if change == sign])
    )
    said = list(islice(real, _CHANGES_SAID))
    tested = any(change is not None for entry in entries for change in entry.changes.values())
    return said or [say("history_steady" if tested else "history_untested")]
