"""GitHub-flavoured Markdown."""

import re

from harness.core.display import one_line
from harness.reports.outline import whole
from harness.reports.tables import Cell, Number, Rank, ReportTable, ScoreCell, Section
from harness.reports.voice import Voice
from harness.results.stored import Stored

# No backslash stops a host from making links, mentions and emoji of these; a code span does.
_LIVE = r"(?:[\w.+-]{1,64}(?=@|://)|(?<!\w))(?:://|www\.|@\w|#\d|:[\w+-]{1,40}:)[\w./:@#?=&%+~-]*+"
_SPECIAL = re.compile(rf"(?P<live>{_LIVE})|[\\`*\[\]<>|$~&#!]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\s*\d*)([-+.)=])")


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"`{match[0]}`" if match["live"] else f"\\{match[0]}", one_line(text))


def _sentence(text: str) -> str:
    return _LIST_MARK.sub(r"\1\\\2", escape(text).strip())


def _cell(cell: Cell) -> str:
    if isinstance(cell, ScoreCell) and cell.top:
        return f"**{cell.figure}**\\*{cell.rest}"
    return str(cell) if isinstance(cell, ScoreCell | Rank) else escape(str(cell))


def _table(table: ReportTable) -> list[str]:
    aligns = ["---:" if table.holds(column, Number, ScoreCell) else "---" for column in range(len(table.columns))]
    rows = [list(map(escape, table.headings)), aligns, *(list(map(_cell, row)) for row in table.all_rows)]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows) if table.rows else ""
    return [table.title and f"### {escape(table.title)}", grid, _sentence(table.caption)]


def markdown_of(sections: list[Section]) -> str:
    blocks = []
    for section in sections:
        blocks += [f"## {escape(section.title)}", _sentence(section.subtitle), *map(_sentence, section.sentences)]
        heading, points = section.listed
        blocks += [f"{heading}:", "\n".join(f"- {_sentence(point)}" for point in points)] if points else []
        first, *rest = map(_table, section.tables) if section.tables else ([],)
        blocks += [*first, "\n".join(f"- {_sentence(notice)}" for notice in section.notices)]
        blocks += [block for table in rest for block in table]
    return "\n\n".join(filter(None, blocks)) + "\n"


def render(results: Stored, say: Voice) -> bytes:
    return f"# {escape(results.result.name)}\n\n{markdown_of(whole(results, say))}".encode()
