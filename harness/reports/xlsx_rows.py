"""A worksheet that is filled row after row. This is all that is used of XlsxWriter beyond its public interface."""

from collections.abc import Sequence
from typing import Any

from xlsxwriter.worksheet import Worksheet

BLANK = "<c/>"


class RowSheet(Worksheet):  # type: ignore[misc]
    """Cells are kept as their XML, where XlsxWriter makes an object and a dozen calls for each."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[str] = []

    def text_cell(self, text: str, style: Any = None) -> str:
        index = self.str_table._get_shared_string_index(text)
        return f'<c s="{style._get_xf_index() if style else 0}" t="s"><v>{index}</v></c>'

    def number_form(self, style: Any) -> str:
        """For the % operator."""
        return f'<c s="{style._get_xf_index()}"><v>%.16G</v></c>'

    def add_rows(self, columns: Sequence[Sequence[str]]) -> None:
        """A sheet with more rows than Excel allows would not open at all."""
        rows = list(map("".join, zip(*columns, strict=True))) or [""]
        self._rows += rows[: self.xls_rowmax - len(self._rows)]
        self._check_dimensions(len(self._rows) - 1, max(0, len(columns) - 1))

    def _write_sheet_data(self) -> None:
        rows = (f'<row r="{number}">{cells}</row>' for number, cells in enumerate(self._rows, 1))
        self.fh.write(f"<sheetData>{''.join(rows)}</sheetData>")
