"""Gathering the page's parts for its template."""

import base64
import hashlib
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from harness.core.display import figure
from harness.core.messages import Note
from harness.reports import boards, details, outline
from harness.reports.html import charts
from harness.reports.html.examples import browser_data
from harness.reports.html.grid import grid, text
from harness.reports.tables import Section
from harness.reports.voice import Voice
from harness.results.folder import REPORT_MARK
from harness.results.records import TaskResult
from harness.results.stored import Stored
from harness.stats import ALPHA

ASSETS = Path(__file__).with_name("assets")
_MOST_ROWS = 120
_BOARD_COLUMNS = 8
_MOST_MODELS_IN_MATRIX = 80
_SCRIPT_WORDS = ("input", "reference", "all_slices", "matching", "unsupported", "empty_text")


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        finalize=text,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # it is compiled for one use
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def render(results: Stored, say: Voice) -> bytes:
    script = (ASSETS / "report.js").read_text("utf-8")
    overall = outline.overall_section(results, say)
    examples = browser_data(results, say) if say.quotes_texts else []
    return (
        templates()
        .get_template("report.html.j2")
        .render(
            say=say,
            grid=partial(grid, say=say),
            data=results.result,
            overall=overall[0] if overall else Section(""),
            findings=[_sentence(each, say) for each in results.result.findings],
            tasks=[_task_parts(results, name, say) for name in results.result.tasks],
            versions=details.versions_table(results, say),
            browser=examples and {"tasks": examples, "words": {key: say(key) for key in _SCRIPT_WORDS}},
            mark=Markup(REPORT_MARK),
            style=Markup((ASSETS / "report.css").read_text("utf-8")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        .encode()
    )


def _task_parts(results: Stored, name: str, say: Voice) -> dict[str, Any]:
    task = results.result.tasks[name]
    models = boards.model_order(task)
    drawn = models[: outline.MOST_MODELS_DRAWN]
    section = outline.task_section(results, name, say)
    tracking = [each for each in task.findings if each.key.startswith("tracking")]
    findings = [each for each in task.findings if each not in tracking]
    parts = {
        "tracking": say.notes(tracking),
        "confusion": {
            model: details.confusion_table(task.label_analysis, model, say)
            for model in drawn
            if task.label_analysis and task.label_analysis.confusion
        },
        "curves": list(charts.curve_charts(task, say)),
        "scatters": list(charts.scatter_charts(task, say)),
        "frontier": charts.frontier_chart(results, task, say),
        "tables": [
            *details.label_tables(task, say, _MOST_ROWS),
            *details.rating_tables(task, say, _MOST_ROWS),
            *details.comment_tables(results, name, say, _MOST_ROWS),
        ],
        "outcomes": not task.shared_items and task.comparisons and _outcomes(results, task, say),
    }
    return parts | {
        "has_details": any(parts.values()),
        "section": section,
        "description": task.description,
        "findings": [_sentence(each, say) for each in findings],
        "headline": [
            _sentence(each, say)
            for each in findings
            if not each.key.startswith(("items_", "same", "smallest", "margin"))
        ],
        "boards": list(section.tables[0].split(lambda column: 1, _BOARD_COLUMNS)),
        "matrix": _who_beats_whom(task, say),
        "slices": list(boards.slice_tables(task, say, outline.MOST_SLICES)),
        "some_models": boards.with_remainder("", len(drawn), len(models), say),
        "method": list(details.method_tables(task, say, _MOST_ROWS)),
    }


def _sentence(finding: Note, say: Voice) -> Markup:
    """With the model that it is about in bold."""
    args = finding.args
    if not (subject := next((key for key in ("model", "best") if key in args), None)):
        return text(say.note(finding))
    around = say.note(replace(finding, args=args | {subject: "\0"})).split("\0")
    return Markup("<b>{}</b>").format(text(args[subject])).join(map(text, around))


def _outcomes(results: Stored, task: TaskResult, say: Voice) -> Any:
    baseline = results.result.baseline
    rows = [row for row in task.comparisons if baseline not in task.scores or baseline in (row.a, row.b)]
    # The baseline goes second, so that a gain reads as a plus.
    rows = [row.turned() if row.a == baseline else row for row in rows[:_MOST_ROWS]]
    table = boards.pairs_table(task, [replace(row, basis="paired") for row in rows], say)
    table.title, table.caption = say("outcomes"), say("outcomes_key")
    return table


def _who_beats_whom(task: TaskResult, say: Voice) -> dict[str, Any] | None:
    metric, sign = task.primary, task.metrics[task.primary].sign
    scored = [model for model in boards.model_order(task) if task.scores[model][metric].value is not None]
    models = scored[:_MOST_MODELS_IN_MATRIX]
    digits = boards.digits_of(task, metric)
    cells = {}
    for row in task.comparisons:
        if row.metric == metric:
            for first, second, difference in (
                (row.a, row.b, row.difference),
                (row.b, row.a, -row.difference),
            ):
                kind, mark = (
                    ("open", "·")
                    if row.p_adjusted >= ALPHA
                    else ("win", "▲")
                    if sign * difference > 0
                    else ("loss", "▼")
                )
                cells[first, second] = (
                    f'<td class="{kind}" title="{figure(difference, digits, signed=True)}">{mark}</td>'
                )
    if len(models) < 2 or not cells:
        return None
    return {
        "rows": {
            first: Markup("".join(cells.get((first, second), "<td></td>") for second in models)) for first in models
        },
        "caption": boards.with_remainder(
            say("beats_key", metric=say.metric(metric), correction=say(f"with_{task.correction}")),
            len(models),
            len(scored),
            say,
        ),
    }
