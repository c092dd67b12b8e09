"""One metric as one table of models by tasks."""

import io
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from rich.cells import cell_len

from harness.core.display import digits_for, one_line
from harness.core.errors import bad, quote, suggest
from harness.reports import latex, markdown
from harness.reports.boards import is_adjusted
from harness.reports.csv import csv_bytes
from harness.reports.tables import Cell, ReportTable, ScoreCell
from harness.reports.voice import Voice
from harness.results.records import TaskResult
from harness.results.stored import Stored

LATEX_MARK, MARKDOWN_MARK = "% A table by harness. It needs booktabs.", "<!-- A table by harness -->"
# In characters and rows of small type, in a paper of two columns.
_COLUMN, _PAGE, _GAP, _ROWS = 42, 88, 2, 42


def render_table(results: Stored, metric: str, format: str, say: Voice) -> bytes:
    tasks = {name: task for name, task in results.result.tasks.items() if metric in task.metrics}
    if not tasks:
        known = dict.fromkeys(name for task in results.result.tasks.values() for name in task.metrics)
        raise bad(f"no task has the metric {quote(metric)}", suggest(metric, known))
    if format not in _WRITERS:
        raise bad(f"a table cannot be {format}", f"Give --format one of {', '.join(_WRITERS)}.")
    return _WRITERS[format](_table(tasks, metric, say), tasks, metric, say)


def _table(tasks: dict[str, TaskResult], metric: str, say: Voice) -> ReportTable:
    scores = {
        name: {model: own[metric].ranked_by for model, own in task.scores.items() if own[metric].value is not None}
        for name, task in tasks.items()
    }
    about = next(iter(tasks.values())).metrics[metric]
    places: dict[str, list[float]] = defaultdict(list)
    for own in scores.values():
        for place, model in enumerate(sorted(own, key=lambda model: -about.sign * (own[model].value or 0))):
            places[model].append(place / len(own))
    digits = (
        1
        if about.scale and max(about.scale) == 100
        else digits_for(score.value for own in scores.values() for score in own.values())
    )
    rows: list[list[Cell]] = [
        [
            model,
            *(
                ScoreCell(own[model].value, digits=digits, top=own[model].top and len(own) > 1)
                if model in own
                else ScoreCell(None)
                for own in scores.values()
            ),
        ]
        for model in sorted(places, key=lambda model: (-len(places[model]), sum(places[model]), model))
    ]
    return ReportTable("", [say("model"), *tasks], rows)


def _heading(tasks: dict[str, TaskResult], metric: str, say: Voice) -> str:
    adjusted = any(is_adjusted(task, metric) for task in tasks.values())
    return say("adjusted", metric=say.metric(metric)) if adjusted else say.metric(metric)


def _caption(tasks: dict[str, TaskResult], metric: str, say: Voice) -> str:
    signatures: dict[str, list[str]] = defaultdict(list)
    for name, task in tasks.items():
        signatures[task.metrics[metric].signature].append(name)
    usual, *others = sorted(signatures, key=lambda each: -len(signatures[each]))
    signed = [usual]
    for other in others:
        own = "|".join(part for part in other.split("|") if part not in usual.split("|")) or other
        signed.append(f"{', '.join(signatures[other])}: {own}")
    first = next(iter(tasks.values()))
    caption = say("paper_caption", metric=_heading(tasks, metric, say), correction=say(f"with_{first.correction}"))
    return f"{caption}{say('paper_lower') * (first.metrics[metric].sign < 0)} {say('signature')}: {'; '.join(signed)}"


def _latex(table: ReportTable, tasks: dict[str, TaskResult], metric: str, say: Voice) -> bytes:
    lines = [LATEX_MARK]
    for part in _parts(table):
        rows = [row for row in part.rows if any(isinstance(cell, ScoreCell) and cell.value is not None for cell in row)]
        kind = "table" if sum(_width(part, column) for column in range(len(part.columns))) <= _COLUMN else "table*"
        caption = _caption({name: tasks[name] for name in part.columns[1:]}, metric, say)
        for start in range(0, len(rows), _ROWS):
            lines += [
                rf"\begin{{{kind}}}[tp]",
                r"\centering\small\setlength{\tabcolsep}{4pt}",
                rf"\begin{{tabular}}{{l{'r' * (len(part.columns) - 1)}}}",
                r"\toprule",
                _latex_row([*part.columns]),
                r"\midrule",
                *map(_latex_row, rows[start : start + _ROWS]),
                r"\bottomrule",
                r"\end{tabular}",
                rf"\caption{{{latex.escape(caption)}}}",
                rf"\end{{{kind}}}",
            ]
    return "\n".join([*lines, ""]).encode()


def _width(table: ReportTable, column: int) -> int:
    figures = (cell.figure if isinstance(cell := row[column], ScoreCell) else one_line(str(cell)) for row in table.rows)
    return max(map(cell_len, [table.columns[column], *figures])) + _GAP


def _parts(table: ReportTable) -> Iterator[ReportTable]:
    """As few as fit the page, and as even as they can be."""
    widths = [_width(table, column) for column in range(len(table.columns))]
    fewest = len(list(table.split(widths.__getitem__, _PAGE)))
    room = next(room for room in range(_PAGE + 1) if len(list(table.split(widths.__getitem__, room))) <= fewest)
    return table.split(widths.__getitem__, room)


def _latex_row(cells: list[Cell]) -> str:
    def spelt(cell: Cell) -> str:
        if not isinstance(cell, ScoreCell):
            return latex.escape(str(cell))
        figure = "--" if cell.value is None else cell.figure.replace("-", "$-$")
        return rf"\textbf{{{figure}}}" if cell.top else figure

    return " & ".join(map(spelt, cells)) + r" \\"


def _markdown(table: ReportTable, tasks: dict[str, TaskResult], metric: str, say: Voice) -> bytes:
    def spelt(cell: Cell) -> str:
        if not isinstance(cell, ScoreCell):
            return markdown.escape(str(cell))
        return f"**{cell.figure}**" if cell.top else cell.figure

    rows = [
        list(map(spelt, table.columns)),
        ["---", *["---:"] * len(tasks)],
        *(list(map(spelt, row)) for row in table.rows),
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"{MARKDOWN_MARK}\n\n{grid}\n\n{markdown.escape(_caption(tasks, metric, say))}\n".encode()


def _csv(table: ReportTable, tasks: dict[str, TaskResult], metric: str, say: Voice) -> bytes:
    rows = ([cell.value if isinstance(cell, ScoreCell) else str(cell) for cell in row] for row in table.rows)
    return csv_bytes([[f"{say('model')} × {say('task')}: {_heading(tasks, metric, say)}", *tasks], *rows])


def _xlsx(table: ReportTable, tasks: dict[str, TaskResult], metric: str, say: Voice) -> bytes:
    from harness.reports.xlsx import HEADING, workbook, write_text

    with workbook(target := io.BytesIO()) as book:
        sheet, style = book.add_worksheet(say("score")), cache(lambda **properties: book.add_format(properties))
        rows: list[list[Cell]] = [[*table.columns], *table.rows]
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if not isinstance(cell, ScoreCell):
                    write_text(sheet, row, column, str(cell), None if row else style(**HEADING))
                elif cell.value is not None:
                    sheet.write_number(row, column, cell.value, style(bold=cell.top, num_format=f"{0:.{cell.digits}f}"))
        sheet.set_column(0, 0, min(_width(table, 0), 50))
        write_text(book.add_worksheet(say("method")), 0, 0, _caption(tasks, metric, say))
    return target.getvalue()


_WRITERS = {"latex": _latex, "markdown": _markdown, "csv": _csv, "xlsx": _xlsx}
