"""Runs over time, as a page with a chart for each task."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import Any

from markupsafe import Markup

from harness.analysis.history import Entry
from harness.core.display import shorten
from harness.reports.history import history_sections, models_of, when
from harness.reports.html.charts import Axis
from harness.reports.html.grid import grid
from harness.reports.html.page import ASSETS, templates
from harness.reports.outline import MOST_MODELS_DRAWN
from harness.reports.voice import Voice
from harness.results.folder import REPORT_MARK

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 900, 300, 58, 16, 14, 40
_MOST_LABELS, _ROOM_FOR_DOTS = 6, 80


def render_history(tasks: Mapping[str, list[Entry]], say: Voice) -> bytes:
    return (
        templates()
        .get_template("history.html.j2")
        .render(
            say=say,
            grid=partial(grid, say=say),
            tasks=zip(history_sections(tasks, say), (_charts(entries, say) for entries in tasks.values()), strict=True),
            mark=Markup(REPORT_MARK),
            style=Markup((ASSETS / "report.css").read_text("utf-8")),
        )
        .encode()
    )


def _charts(entries: list[Entry], say: Voice) -> list[dict[str, Any]]:
    """One for each metric that has ranked the task, since their scales differ."""
    metrics = dict.fromkeys(entry.task.primary for entry in reversed(entries))
    charts = (
        _chart([entry for entry in entries if entry.task.primary == metric], say.metric(metric)) for metric in metrics
    )
    return list(filter(None, charts))


def _chart(entries: list[Entry], metric: str) -> dict[str, Any] | None:
    models, step = models_of(entries)[:MOST_MODELS_DRAWN], (_WIDTH - _LEFT - _RIGHT) / len(entries)
    scored = {
        model: [
            (at, entry, score)
            for at, entry in enumerate(entries)
            if (score := entry.score(model)) and score.value is not None
        ]
        for model in models
    }
    if not (
        ends := [
            end
            for own in scored.values()
            for *_, score in own
            for end in (score.low, score.value, score.high)
            if end is not None
        ]
    ):
        return None
    y = Axis.covering(metric, ends, _HEIGHT - _BOTTOM, _TOP)

    def across(at: float, model: str = "") -> float:
        """Models stand a little apart, so that their intervals can be told apart."""
        aside = (models.index(model) - (len(models) - 1) / 2) * min(5, step / 2 / len(models)) if model else 0
        return round(_LEFT + step * (at + 0.5) + aside, 1)

    def series(model: str) -> dict[str, Any]:
        points = [(entry, across(at, model), y(score.value or 0), score) for at, entry, score in scored[model]]
        stretches = groupby(points, key=lambda point: point[0].stretch)
        return {
            "name": model,
            "line": "".join("M" + "L".join(f"{x},{height}" for _, x, height, _ in own) for _, own in stretches),
            "intervals": "".join(
                f"M{x},{y(score.low)}V{y(score.high)}"
                for _, x, _, score in points
                if score.low is not None and score.high is not None
            ),
            "dots": [(x, height) for _, x, height, _ in points if len(entries) <= _ROOM_FOR_DOTS],
            "changes": [
                (x, height, entry.changes[model]) for entry, x, height, _ in points if entry.changes.get(model)
            ],
        }

    labelled = range(0, len(entries), -(-len(entries) // _MOST_LABELS))
    return {
        "size": (_WIDTH, _HEIGHT),
        "y": y,
        "ends": (_LEFT, _WIDTH - _RIGHT),
        "labels": [(across(at), shorten(entries[at].name, 22), when(entries[at].run)) for at in labelled],
        "breaks": [across(at - 0.5) for at in range(1, len(entries)) if entries[at].stretch != entries[at - 1].stretch],
        "series": list(map(series, models)),
    }
