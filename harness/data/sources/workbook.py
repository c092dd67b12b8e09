"""Excel workbooks."""

import datetime
import io
import re
import zipfile
from collections.abc import Collection
from typing import Any

from harness.config.sources import Source
from harness.core import limits
from harness.core.errors import Problem, bad, listing, quote, suggest
from harness.data.sources.content import open_archive
from harness.data.sources.grid import Row, find_header, is_blank, table_of_rows
from harness.data.sources.table import Table, as_text, loose

_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^>]{0,200}?\bt=)"e"')
# A script cannot work out a formula. It leaves no value, or 0 and a request that Excel work them all out.
_FORMULA = rb'<((?:\w+:)?)c r="(\w+)"(?:(?! t="str")[^>/]){0,200}><\1f\b[^>]*?(?:/>|>[^<]*</\1f>)(?:%s)?</\1c>'
_NO_VALUE, _OR_ZERO = rb"<\1v ?/>|<\1v></\1v>", rb"|<\1v>0</\1v>"
_UNCALCULATED = "#UNCALCULATED!"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]{0,200}?\br="([A-Z]{1,3})([0-9]{1,7})"[^>/]{0,200}>')


def read_workbook(name: str, data: bytes, source: Source, wanted: Collection[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    data = _prepared(name, data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if source.sheet is not None:
            chosen = [title for title in titles if loose(title) == loose(source.sheet)]
            if not chosen:
                raise bad(f"there is no sheet {quote(source.sheet)}", suggest(source.sheet, titles), name)
            titles = chosen[:1]
        sheets = {title: _rows(book.get_sheet_by_name(title, load_merged_cells=True)) for title in titles}
    except CalamineError as error:
        raise bad(f"it is not a readable workbook ({error})", "Save it again as .xlsx.", name) from None
    hits = {title: find_header(rows, wanted)[1] for title, rows in sheets.items() if not all(map(is_blank, rows))}
    best = [title for title in hits if hits[title] == max(hits.values())]
    if len(best) > 1:
        remedy = "Name one with `sheet`; to read several, list the file once for each."
        raise bad(f"the sheets {listing(best)} could each be the table", remedy, name)
    rows = sheets[best[0]] if best else []
    name = f"{name}, sheet {best[0]}" if best and len(book.sheet_names) > 1 else name
    table = table_of_rows(name, rows, list(range(1, len(rows) + 1)), source.header, wanted)
    remedy = "Open the workbook in Excel or LibreOffice and save it, or write the value itself."
    fault = Problem("this cell is a formula that was saved without its value", remedy, name)
    for cells in (cells for cells in table.columns.values() if _UNCALCULATED in cells):
        cells[:] = [fault if cell == _UNCALCULATED else cell for cell in cells]
    return table


def _prepared(name: str, data: bytes) -> bytes:
    """The workbook within the size limits, with text in the cells that the reader would take for blanks."""
    with open_archive(data, name, "workbook") as archive:
        mended = {}
        book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""
        formula = re.compile(_FORMULA % (_NO_VALUE + _OR_ZERO * (b'calcId="124519" fullCalcOnLoad="1"' in book)))
        for member in archive.namelist():
            if "worksheets/" in member and member.endswith(".xml"):
                _check_extent(name, sheet := archive.read(member))
                changed = _ERROR_CELL.sub(rb'\1"str"', sheet) if b't="e"' in sheet else sheet
                if b"f>" in sheet:
                    changed = formula.sub(rb'<\1c r="\2" t="str"><\1v>%s</\1v></\1c>' % _UNCALCULATED.encode(), changed)
                if changed != sheet:
                    mended[member] = changed
        if not mended:
            return data
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as rewritten:
            for member in dict.fromkeys(archive.namelist()):
                rewritten.writestr(member, mended.get(member) or archive.read(member))
        return copy.getvalue()


def _check_extent(name: str, sheet: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could ask for all memory."""
    height, letters = 0, set()
    for cell in _FILLED_CELL.finditer(sheet):
        height = max(height, int(cell[2]))
        letters.add(cell[1])
    last = max(letters, key=lambda column: (len(column), column), default=b"A")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
    if width * height > limits.CELLS:
        cause = f"a sheet reaches to {last.decode()}{height}, past {limits.CELLS:,} cells"
        raise bad(cause, "Delete the stray cells outside the table.", name)


def _rows(sheet: Any) -> list[Row]:
    rows = sheet.to_python(skip_empty_area=False)
    # A cell merged down a column, such as an id beside several models' rows, is the value of each of its rows.
    for (top, column), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if column == right else ():
            row[column : column + 1] = rows[top][column : column + 1]
    left = sheet.start[1] if sheet.start else 0
    return [[cell if type(cell) is str else _typed_cell(cell) for cell in row[left:]] for row in rows]


def _typed_cell(cell: Any) -> str | None:
    if isinstance(cell, float):
        # Excel shows 15 digits: 0.1 + 0.2 reads 0.3 there.
        return as_text(float(f"{cell:.15g}"))
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else as_text(cell)
