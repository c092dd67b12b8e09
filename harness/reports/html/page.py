"""Gathering the page's parts for its template."""

import base64
import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from harness.analysis.decision.choice import decide_run, remarks_on_task
from harness.analysis.decision.contest import Contest
from harness.core.display import visible
from harness.core.messages import Note, catalogue
from harness.reports import boards, details, outline
from harness.reports.html import charts
from harness.reports.html.errors import MOST_ROWS, errors_of
from harness.reports.html.grid import grid, text
from harness.reports.html.items import items_data
from harness.reports.html.links import packed, view
from harness.reports.html.pairs import pairs_data
from harness.reports.tables import ModelCell, ReportTable
from harness.reports.voice import Voice
from harness.results.folder import REPORT_MARK
from harness.results.stored import Stored

ASSETS = Path(__file__).with_name("assets")
_BOARD_COLUMNS, _OVERALL_COLUMNS = 8, 12
_MODULE_LINES = re.compile(r"^(?:import [^;]*;\n|export )", re.MULTILINE)
_SCRIPT_WORDS = (
    "all", "answered", "beaten_by", "beats_key", "beats_others", "context", "count_cut_off", "count_empty",
    "count_missing", "count_unparsed", "count_unsupported", "difference", "empty_text", "grid_some", "identical",
    "input", "matching", "metric", "no_verdict", "nobody", "not_compared", "not_shown", "only_alone", "ordered_by",
    "probability", "raw", "real", "real_higher", "reference", "sample", "show_all", "show_less", "tied_with",
    "unparsed_label", "verdict",
)  # fmt: skip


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


@cache
def _script() -> str:
    """The modules as one, with the one that starts the page last."""
    paths = sorted(ASSETS.glob("script/*.js"), key=lambda path: (path.stem == "main", path.name))
    return "".join(_MODULE_LINES.sub("", path.read_text("utf-8")) for path in paths)


def render(results: Stored, say: Voice) -> bytes:
    run, decision = results.result, decide_run(results.result)
    items = items_data(results, say) if say.quotes_texts else {}
    board, several = boards.overall_board(results, say), len(run.tasks) > 1
    tasks = [_task_parts(results, name, items.get(name), say) for name in run.tasks]
    facts = {
        "tasks": [each["facts"] for each in tasks],
        "first": visible(next(iter(Contest.of_run(run).tasks))),
        "words": {key: catalogue()[key][say.language] for key in _SCRIPT_WORDS},
    }
    return (
        templates()
        .get_template("report.html.j2")
        .render(
            say=say,
            grid=partial(grid, say=say),
            view=view,
            data=run,
            verdict=say.note(decision.verdict),
            settled=decision.ship is not None,
            reasons=[say.remark(each, several) for each in decision.reasons],
            doubts=[say.remark(each, several) for each in decision.doubts],
            overall=board
            and (
                _boards(
                    board, {name: view(name, "board") for name in run.tasks}, lambda model: None, say, _OVERALL_COLUMNS
                ),
                board.caption,
            ),
            notices=say.notes(run.notices),
            tasks=tasks,
            versions=details.versions_table(results, say),
            facts=facts,
            mark=Markup(REPORT_MARK),
            style=Markup((ASSETS / "report.css").read_text("utf-8")),
            script=Markup(_script()),
            script_hash=base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode(),
        )
        .encode()
    )


def _task_parts(results: Stored, name: str, items: dict[str, Any] | None, say: Voice) -> dict[str, Any]:
    task, baseline = results.result.tasks[name], results.result.baseline
    models, findings = boards.model_order(task), outline.findings_of(name, task)
    tracking = [each for each in findings if each.key.startswith("tracking")]
    errors = {model: errors_of(name, task, model, say, linked=bool(items)) for model in models}
    return {
        "name": name,
        "about": boards.about_task(task.type, task.metrics, task.items, task.groups, say),
        "description": task.description,
        "findings": [_sentence(each, say) for each in findings if each not in tracking],
        "headline": [_sentence(each, say) for each in (*findings[:1], *remarks_on_task(name, task))],
        "notices": say.notes(task.notices),
        "metrics": {
            metric: _metric_parts(results, name, metric, say, linked=bool(items)) for metric in task.ranked_metrics
        },
        "pairs": task.comparisons and packed(pairs_data(results, task, say)),
        "errors": errors if any(any(each.values()) for each in errors.values()) else {},
        "curves": list(charts.curve_charts(task, say)),
        "frontier": charts.frontier_chart(results, task, say),
        "tracking": say.notes(tracking),
        "raters": [
            *details.rating_tables(task, say, MOST_ROWS),
            *details.comment_tables(results, name, say, MOST_ROWS),
        ],
        "held": items and packed(items),
        "method": list(details.method_tables(task, say, MOST_ROWS)),
        "facts": {
            "name": visible(name),
            "models": list(map(visible, models)),
            "baseline": visible(baseline) if baseline in task.scores and baseline else None,
            "metrics": [(visible(metric), visible(say.metric(metric))) for metric in task.ranked_metrics],
        },
    }


def _metric_parts(results: Stored, name: str, metric: str, say: Voice, *, linked: bool) -> dict[str, Any]:
    task = results.result.tasks[name]
    board, about = boards.task_board(results, task, say, metric), task.metrics[metric]
    ranking = {
        heading: view(name, "board", metric=each)
        for each in task.ranked_metrics
        for plain in [boards.metric_heading(results, task, each, say)]
        for heading in (plain, say("adjusted", metric=plain))
        if each != metric
    }

    def of_slice(table: ReportTable, column: str) -> Markup:
        values = boards.largest({value: part.items for value, part in task.slices[column].items()}, outline.MOST_SLICES)

        def link(row: int | None, at: int) -> str | None:
            if row is None or not at or not linked:
                return None
            return view(
                name, "items", a=table.rows[row][0], order="worst", slice=f"{column}: {values[at - 1] or say('blank')}"
            )

        return grid(table, say, shading="table", link=link)

    direction = say("neither_better" if not about.directed else "higher_better" if about.sign > 0 else "lower_better")
    low, high = about.limits
    tables = boards.slice_tables(task, say, outline.MOST_SLICES, metric)
    return {
        "scale": say.joined(
            [
                say("runs_between", metric=say.metric(metric), low=f"{low:g}", high=f"{high:g}")
                if None not in about.limits
                else "",
                direction,
            ]
        ),
        "board": _boards(board, ranking, lambda model: view(name, "pairs", a=model) if task.comparisons else None, say),
        "key": board.caption,
        "slices": [
            (table, of_slice(table, column)) for table, column in zip(tables, task.slices, strict=True) if table.rows
        ],
    }


def _boards(
    board: ReportTable,
    of_heading: dict[str, str],
    of_model: Callable[[str], str | None],
    say: Voice,
    most: int = _BOARD_COLUMNS,
) -> Markup:
    """In as many parts as its columns need."""

    def link(part: ReportTable, row: int | None, column: int) -> str | None:
        if row is None:
            return of_heading.get(part.columns[column]) if column >= part.keys else None
        return of_model(cell.name) if isinstance(cell := part.rows[row][column], ModelCell) else None

    parts = board.split(lambda column: 1, most)
    return Markup().join(grid(part, say, board=True, link=partial(link, part)) for part in parts)


def _sentence(finding: Note, say: Voice) -> Markup:
    """With the model that it is about in bold."""
    args = finding.args
    if not (subject := next((key for key in ("model", "best") if key in args), None)):
        return text(say.note(finding))
    around = say.note(replace(finding, args=args | {subject: "\0"})).split("\0")
    return Markup("<b>{}</b>").format(text(args[subject])).join(map(text, around))
