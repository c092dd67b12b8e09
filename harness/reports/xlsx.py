"""A workbook with a sheet for each task. Numbers are numbers, and text is never a formula."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import repeat
from typing import Any

import xlsxwriter
from rich.cells import cell_len

from harness.core.display import figure, one_line, shorten, visible
from harness.reports.outline import whole
from harness.reports.tables import FlatColumn, Section
from harness.reports.voice import Voice
from harness.reports.xlsx_rows import BLANK, RowSheet
from harness.results.stored import Stored

LONGEST_CELL = 32_767
_LONGEST_SHEET_NAME = 31
HEADING = {"bold": True, "bottom": 1, "bg_color": "#EEF1F5", "text_wrap": True, "valign": "top"}


@contextmanager
def workbook(target: io.BytesIO) -> Iterator[Any]:
    with xlsxwriter.Workbook(target, {"in_memory": True}) as book:
        yield book


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    sheet.write_string(row, column, _as_text(text), style)


def _as_text(text: str) -> str:
    text = shorten(visible(text), LONGEST_CELL)
    # XlsxWriter takes text of this shape for its own markup, and would write it unescaped.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _sheet_name(title: str, taken: set[str]) -> str:
    plain = re.sub(r"[\[\]:*?/\\]", "_", one_line(title))
    for attempt in range(1, len(taken) + 2):
        suffix = f" ({attempt})" if attempt > 1 else ""
        name = (plain[: _LONGEST_SHEET_NAME - len(suffix)].strip("'") or "_") + suffix
        if name.casefold() not in taken:
            break
    taken.add(name.casefold())
    return name


def render(results: Stored, say: Voice) -> bytes:
    target, taken = io.BytesIO(), {"history"}  # Excel keeps that name for itself
    with workbook(target) as book:
        style = cache(lambda **properties: book.add_format(properties))
        for section in whole(results, say, everything=True):
            _write_section(book.add_worksheet(_sheet_name(section.title, taken), RowSheet), section, say, style)
    return target.getvalue()


def _write_section(sheet: RowSheet, section: Section, say: Voice, style: Any) -> None:
    def line(*texts: str, **properties: object) -> None:
        sheet.add_rows([[sheet.text_cell(_as_text(text), style(**properties))] for text in texts])

    def cells(column: FlatColumn) -> list[str]:
        texts = {
            each: sheet.text_cell(_as_text(each)) for each in dict.fromkeys(column.values) if isinstance(each, str)
        }
        forms = {digits: sheet.number_form(style(num_format=f"{0:.{digits}f}")) for digits in {0, *column.digits}}
        return [
            texts[value] if isinstance(value, str) else BLANK if value is None else forms[digits] % value
            for value, digits in zip(column.values, column.digits or repeat(0), strict=False)
        ]

    line(section.title, bold=True, font_size=14)
    for sentence in filter(None, [section.subtitle, *section.prose, *section.notices]):
        line(sentence)
    widths = {0: 10}
    for table in section.tables:
        columns = table.flat(say)
        line("")
        line(table.title, bold=True)
        line(*(column.heading for column in columns), **HEADING)
        sheet.add_rows(list(map(cells, columns)))
        line(table.caption, italic=True, font_color="#555555")
        for at, column in enumerate(columns):
            widths[at] = max(widths.get(at, 12), min(32, _width(column) + 2))
    for at, width in widths.items():
        sheet.set_column(at, at, width)


def _width(column: FlatColumn) -> int:
    texts = {each for each in column.values if isinstance(each, str)}
    numbers = [each for each in column.values if isinstance(each, int | float)] or [0]
    ends = (figure(end(numbers), max(column.digits, default=0)) for end in (min, max))
    return max(map(cell_len, (*texts, *ends)))
