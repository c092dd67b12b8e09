"""Sections in a terminal, at most 100 columns wide."""

import shutil
import sys
from typing import TextIO

from rich import box
from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from harness.core.display import one_line
from harness.core.errors import listing
from harness.reports.tables import Cell, Number, Rank, ReportTable, ScoreCell, Section

WIDTH = 100
_WIDEST_NAME, _WIDEST_TEXT = 36, 56
_GAP = 2
_RULE = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)
# Japanese terminals draw a dash two columns wide, and others one.
_NARROW = str.maketrans({"–": "-"})


def console_for(stream: TextIO) -> Console:
    width = min(WIDTH, max(40, shutil.get_terminal_size().columns)) if stream.isatty() else WIDTH
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def show(sections: list[Section], stream: TextIO | None = None, notices: TextIO | None = None) -> None:
    console = console_for(stream or sys.stdout)
    explained: set[str] = set()
    sharing: dict[str, list[str]] = {}  # a notice that several tasks have is given once
    for section in sections:
        for notice in section.notices:
            sharing.setdefault(notice, []).append(section.title)
    for section in sections:
        if section.tables or section.sentences:
            console.print(Text.assemble((one_line(section.title), "bold"), (f"  {section.subtitle}".rstrip(), "dim")))
        for index, table in enumerate(section.tables):
            show_table(console, table)
            if table.caption and table.caption not in explained:
                _show_prose(console, [table.caption], "dim")
                explained.add(table.caption)
            if index == 0 and section.sentences:
                console.print()
                _show_prose(console, section.sentences)
        if not section.tables:
            _show_prose(console, section.prose)
        if section.small_print:
            console.print()
            _show_prose(console, section.small_print, "dim")
        for notice in filter(sharing.__contains__, section.notices):
            titles = sharing.pop(notice)
            print(one_line(f"note: {listing(titles) + ': ' if titles[1:] else ''}{notice}"), file=notices or sys.stderr)
        console.print()


def _show_prose(console: Console, sentences: list[str], style: str = "") -> None:
    for sentence in map(one_line, sentences):
        # Japanese may break anywhere, and breaking it at its few spaces leaves lines half empty.
        wide = cell_len(sentence) > 1.2 * len(sentence)
        console.print(Text("\n".join(chop_cells(sentence, console.width)) if wide else sentence, style))


def _text(cell: Cell, starred: bool) -> Text:
    if isinstance(cell, ScoreCell) and cell.value is not None:
        mark = "*" if cell.top else " " * starred
        return Text.assemble((cell.figure + mark, "bold" if cell.top else ""), (cell.rest, "dim"))
    return Text(str(cell).translate(_NARROW) if isinstance(cell, ScoreCell | Number | Rank) else one_line(str(cell)))


def _column(table: ReportTable, column: int) -> list[Text]:
    cells = [row[column] for row in table.all_rows]
    scores = [cell for cell in cells if isinstance(cell, ScoreCell)]
    texts = [_text(cell, any(score.top for score in scores)) for cell in cells]
    widest = max((len(score.figure) for score in scores), default=0)
    for cell, text in zip(cells, texts, strict=True):
        if isinstance(cell, ScoreCell):  # so that decimal points line up
            text.pad_left(widest - len(cell.figure))
    return texts


def show_table(console: Console, table: ReportTable) -> None:
    if not table.rows:
        return
    console.print()
    if table.title:
        console.print(Text(one_line(table.title), "bold"))

    def width_of(column: int) -> int:
        widest = max(text.cell_len for text in _column(table, column))
        heading = cell_len(one_line(table.headings[column]))
        return (
            min(max(widest, min(heading, _WIDEST_NAME)), _WIDEST_NAME if column < table.keys else _WIDEST_TEXT) + _GAP
        )

    widths = list(map(width_of, range(len(table.columns))))
    for index, part in enumerate(table.split(widths.__getitem__, console.width + _GAP)):
        grid = Grid(box=_RULE, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for column, heading in enumerate(part.headings):
            grid.add_column(
                Text(one_line(heading)),
                justify="right" if part.holds(column, Number) else "left",
                overflow="fold",
                no_wrap=part.holds(column, ScoreCell, Number, Rank),
                max_width=_WIDEST_NAME if column < part.keys else None,
            )
        for row in zip(*(_column(part, column) for column in range(len(part.columns))), strict=True):
            grid.add_row(*row)
        if index:
            console.print()
        console.print(grid)
