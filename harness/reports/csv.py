"""One row for each score, in a file that Excel opens with Japanese intact."""

import csv
import io
import unicodedata
from collections.abc import Iterable

from harness.core.display import visible
from harness.reports.boards import all_scores
from harness.reports.voice import Voice
from harness.results.stored import Stored


def inert(text: str) -> str:
    """With a leading apostrophe where a spreadsheet would run it. Japanese Excel also runs full-width signs."""
    runs = text.startswith(("\t", "\r", "\n")) or unicodedata.normalize("NFKC", text.lstrip()[:1]) in (
        "=",
        "+",
        "-",
        "@",
    )
    return "'" * runs + visible(text)


def csv_bytes(rows: Iterable[Iterable[str | float | None]]) -> bytes:
    text = io.StringIO()
    # Quoted, since Excel in many countries would cut text at a semicolon and run what follows.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def render(results: Stored, say: Voice) -> bytes:
    return csv_bytes(
        zip(*([column.heading, *column.values] for column in all_scores(results, say).flat(say)), strict=True)
    )
