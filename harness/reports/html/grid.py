"""The table model as HTML. Every text passes through `text`."""

from collections.abc import Callable
from itertools import starmap
from typing import Literal

from markupsafe import Markup, escape

from harness.core.display import visible
from harness.reports.tables import Cell, ModelCell, Number, Rank, ReportTable, ScoreCell
from harness.reports.voice import Voice

Shading = Literal["table", "rows"]
Link = Callable[[int | None, int], str | None]  # a cell's address, by its row (None for the headings) and column


def text(value: object) -> Markup:
    return value if isinstance(value, Markup) else escape(visible(str(value)))


def _value(cell: Cell) -> float | None:
    return cell.value if isinstance(cell, ScoreCell | Number) else None


def _content(cell: Cell) -> str:
    if isinstance(cell, ModelCell):
        return f"<bdi>{text(cell.name)}</bdi>" + (
            f' <span class="tag">{text(cell.remark)}</span>' if cell.remark else ""
        )
    if isinstance(cell, ScoreCell) and cell.value is not None:
        figure = f"<strong>{cell.figure}*</strong>" if cell.top else f"<span>{cell.figure}</span>"
        return f"{figure} <small>{cell.rest.strip()}</small>" if cell.rest else figure
    return text(cell)


def _bar_drawer(cells: list[Cell]) -> Callable[[Cell], str]:
    ends = [
        end
        for cell in cells
        if isinstance(cell, ScoreCell)
        for end in (cell.low, cell.value, cell.high)
        if end is not None
    ]
    least, width = min(ends, default=0), max(ends, default=0) - min(ends, default=0)

    def draw(cell: Cell) -> str:
        if not isinstance(cell, ScoreCell) or cell.value is None:
            return '<td class="bar"></td>'
        low, value, high = (
            100 * ((cell.value if end is None else end) - least) / width if width else 50
            for end in (cell.low, cell.value, cell.high)
        )
        kind = "top" if cell.top else ""
        marks = f'<i style="left:{low:.1f}%;width:{high - low:.1f}%"></i><b style="left:{value:.1f}%"></b>'
        return f'<td class="bar"><div class="{kind}" aria-hidden="true">{marks}</div></td>'

    return draw


def _shader(table: ReportTable, shading: Shading | None) -> Callable[[list[Cell], int], str]:
    """On one scale for a whole table, the palest cell of any row or column is its weakest."""
    values = [value for row in table.rows for cell in row if (value := _value(cell)) is not None] if shading else []
    ends = min(values, default=0), max(values, default=0)

    def shade(row: list[Cell], column: int) -> str:
        if shading is None or (value := _value(row[column])) is None:
            return ""
        least, most = ends if shading == "table" else (0, sum(_value(cell) or 0 for cell in row))
        share = (value - least) / (most - least) if most > least else 0
        return f' style="--heat:{1 - share if column in table.lower_is_better else share:.2f}"'

    return shade


def grid(
    table: ReportTable, say: Voice, *, board: bool = False, shading: Shading | None = None, link: Link | None = None
) -> Markup:
    """On a board, the score that it ranks by has a bar for its interval."""
    kind, shade = "board" if board else "heat" if shading else "plain", _shader(table, shading)
    bar = _bar_drawer([row[table.keys] for row in table.all_rows]) if board and table.holds(0, Rank) else None
    classes = [
        ' class="name"'
        if column == table.keys - 1
        else ' class="n"'
        if table.holds(column, ScoreCell, Number)
        else ' class="rank"' * table.holds(column, Rank)
        for column in range(len(table.columns))
    ]
    headings = list(map(text, table.headings))
    # A narrow screen stacks a plain table's cells, each under its own heading.
    labels = [f' data-label="{heading}"' if kind == "plain" else "" for heading in headings]

    def linked(content: str, row: int | None, column: int) -> str:
        address = link(row, column) if link and (row is None or row < len(table.rows)) else None
        return f'<a href="{escape(address)}">{content}</a>' if address else content

    def line(at: int, row: list[Cell]) -> str:
        cells = []
        for column, cell in enumerate(row):
            tag, scope = ("th", ' scope="row"') if column == table.keys - 1 else ("td", "")
            attributes = f"{scope}{classes[column]}{labels[column]}{shade(row, column)}"
            cells.append(f"<{tag}{attributes}>{linked(_content(cell), at, column)}</{tag}>")
            cells.append(bar(cell) if bar and column == table.keys else "")
        return f"<tr>{''.join(cells)}</tr>"

    heads = "".join(
        f'<th scope="col"{classes[column]}>{linked(heading, None, column)}</th>'
        + '<td class="bar"></td>' * bool(bar and column == table.keys)
        for column, heading in enumerate(headings)
    )
    lines = list(starmap(line, enumerate(table.all_rows)))
    body = f"<thead><tr>{heads}</tr></thead><tbody>{''.join(lines[: len(table.rows)])}</tbody>"
    body += f"<tfoot>{''.join(lines[len(table.rows) :])}</tfoot>" if table.footer else ""
    label = text(table.title or say("leaderboards"))
    return Markup(
        f'<div class="scroll" tabindex="0" role="group" aria-label="{label}"><table class="{kind}">{body}</table></div>'
        if table.rows
        else ""
    )
