"""A LaTeX document of booktabs tables."""

import re

from rich.cells import cell_len

from harness.core.display import one_line
from harness.reports.outline import whole
from harness.reports.tables import Cell, Number, ReportTable, ScoreCell, Section
from harness.reports.voice import Voice
from harness.results.stored import Stored

_ROOM, _WIDEST_TEXT, _GAP = 126, 90, 3  # in characters of the tables' small type
_ROWS_ON_A_PAGE = 45
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
        "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar\allowbreak{}",
        '"': r'\texttt{"}', "'": r"\textquotesingle{}", "`": r"\textasciigrave{}",
        "…": r"\ldots{}", "↓": r"$\downarrow$", "≥": r"$\geq$", "×": r"$\times$",
        "α": r"$\alpha$", "τ": r"$\tau$",
    }
)  # fmt: skip
# A pair of these makes a ligature, and at a row's start the last two would be options of the line break before it.
_NOT_AS_TYPED = re.compile(r"-(?=[-\0])|\0(?=-)|,(?=,)|\A(?=\s*[\[*])")
_PREAMBLE = r"""% Compile with {engine}.
\documentclass{{article}}
\usepackage[a4paper,margin=18mm]{{geometry}}
\usepackage{{array,booktabs,longtable,iftex}}
\ifPDFTeX
  \usepackage[T1]{{fontenc}}
  \IfFileExists{{lmodern.sty}}{{\usepackage{{lmodern}}}}{{}}
{stand_ins}\fi
{japanese}\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{0.6ex}}
\setlength{{\LTleft}}{{0pt}}
\sloppy
\begin{{document}}
"""
_JAPANESE = "\\ifLuaTeX\\usepackage{luatexja}\\fi\n\\ifXeTeX\\usepackage{xeCJK}\\fi\n"


def escape(text: str) -> str:
    return _NOT_AS_TYPED.sub(r"\g<0>{}", one_line(text).replace("–", "\0").translate(_ESCAPES)).replace("\0", "--")


def _cell(cell: Cell) -> str:
    if isinstance(cell, ScoreCell) and cell.value is not None:
        figure = cell.figure.replace("-", "$-$")
        rest = cell.rest.replace("-", "$-$")
        return (rf"\textbf{{{figure}}}*" if cell.top else figure) + (rf" {{\scriptsize{rest}}}" if rest else "")
    return escape(str(cell))


def _width(table: ReportTable, column: int) -> int:
    return max(map(cell_len, [table.headings[column], *(str(row[column]) for row in table.all_rows)]))


def _alignment(table: ReportTable, column: int) -> str:
    if _width(table, column) > _WIDEST_TEXT:
        return r">{\raggedright\arraybackslash}p{0.7\linewidth}"
    return "r" if table.holds(column, Number) else "l"


def _grid(table: ReportTable) -> list[str]:
    """A plain tabular, which can be pasted into a paper, unless it needs several pages."""
    kind = "tabular" if len(table.all_rows) <= _ROWS_ON_A_PAGE else "longtable"
    aligns = "".join(_alignment(table, column) for column in range(len(table.columns)))
    rows: list[list[Cell]] = [[*table.headings], *table.all_rows]
    head, *body = (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    opening = rf"\medskip{{\footnotesize\begin{{{kind}}}{{{aligns}}}"
    return [opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", rf"\end{{{kind}}}\par}}"]


def _table(table: ReportTable) -> list[str]:
    lines = [rf"\subsection*{{{escape(table.title)}}}"] if table.title else []
    for part in table.split(lambda column: min(_width(table, column), _WIDEST_TEXT) + _GAP, _ROOM):
        lines += _grid(part) if table.rows else []
    return [*lines, rf"{{\footnotesize {escape(table.caption)}\par}}" if table.caption else ""]


def _section(section: Section) -> list[str]:
    lines = [rf"\section*{{{escape(section.title)}}}"]
    lines += [
        escape(sentence) + r"\par" for sentence in (section.subtitle, *section.prose, *section.notices) if sentence
    ]
    return lines + [line for table in section.tables for line in _table(table)]


def render(results: Stored, say: Voice) -> bytes:
    lines = [rf"{{\LARGE {escape(results.result.name)}\par}}"]
    body = "\n".join(lines + [line for section in whole(results, say) for line in _section(section)])
    # pdfLaTeX stops at a character that it has no glyph for, so each of those gets its code as a stand-in.
    beyond = sorted(ord(character) for character in set(body) if ord(character) > 0xFF)
    preamble = _PREAMBLE.format(
        engine="lualatex" if beyond else "pdflatex or lualatex",
        stand_ins="".join(f"  \\DeclareUnicodeCharacter{{{code:04X}}}{{{{[U+{code:04X}]}}}}\n" for code in beyond),
        japanese=_JAPANESE if any(0x2E80 <= code <= 0xFFEF for code in beyond) else "",
    )
    return f"{preamble}{body}\n\\end{{document}}\n".encode()
