"""Writing a report over nothing but an earlier report."""

import zipfile
from pathlib import Path
from typing import get_args

from harness.core.errors import bad
from harness.core.files import cannot_write, write_whole
from harness.core.messages import ReportLanguage
from harness.reports.paper import LATEX_MARK, MARKDOWN_MARK
from harness.reports.voice import Voice

_READ = 8192  # bytes, at each end of a file
_MARKS = (
    '<meta name="generator" content="llm-output-harness">',
    ".\n\\documentclass{article}\n\\usepackage[a4paper,margin=18mm]{geometry}\n\\usepackage{array,booktabs,longtable,iftex}",
    LATEX_MARK,
    MARKDOWN_MARK,
    '<testsuite name="harness gate: ',
)


def save_report(path: Path, content: bytes) -> None:
    if not _may_replace(path):
        raise bad(
            "this file is no report of the harness, and will not be replaced", "Move it, or choose another name.", path
        )
    write_whole(path, content, overwrite=True)


def _may_replace(path: Path) -> bool:
    voices = list(map(Voice, get_args(ReportLanguage)))
    try:
        if not path.is_file() or not (size := path.stat().st_size):
            return True
        with path.open("rb") as file:
            start = file.read(_READ).decode("utf-8-sig", "replace").replace("\r", "")
            file.seek(max(0, size - _READ))
            end = file.read().decode(errors="replace").replace("\r", "")
        if start.startswith("PK"):
            with zipfile.ZipFile(path) as book, book.open("xl/workbook.xml") as sheets:
                names = sheets.read(2**20).decode(errors="replace")
            return any(f'<sheet name="{say("method")}' in names for say in voices)
    except OSError as error:
        raise cannot_write(path, error) from None
    except (zipfile.BadZipFile, KeyError):
        return False
    headers = [
        each
        for say in voices
        for each in (f"{say('task')},{say('slice_column')},", f"{say('model')} × {say('task')}: ")
    ]
    as_csv = start.replace('"', "").startswith(tuple(headers))
    as_markdown = start.startswith("# ") and any(f"\n## {say('method')}\n" in end for say in voices)
    return as_csv or as_markdown or (start.startswith(("<", "%")) and any(mark in start for mark in _MARKS))
