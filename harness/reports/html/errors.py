"""Where one model goes wrong. Each count, cell and point leads to its items."""

from typing import Any

from harness.core.items import FLAG_KINDS
from harness.reports import details
from harness.reports.html import charts
from harness.reports.html.grid import Link, grid
from harness.reports.html.links import view
from harness.reports.tables import Cell, Number, ReportTable
from harness.reports.voice import Voice
from harness.results.records import UNPARSED, LabelAnalysis, TaskResult

MOST_ROWS = 120


def errors_of(name: str, task: TaskResult, model: str, say: Voice, *, linked: bool) -> dict[str, Any]:
    def items(**filters: object) -> str | None:
        return view(name, "items", a=model, order="worst", **filters) if linked else None

    analysis, counts = task.label_analysis, task.counts.get(model, {})
    tables = _confusions(analysis, model, items, say) if analysis and analysis.confusion else []
    tables += [(_without_model(each), None) for each in details.label_tables(task, say, MOST_ROWS, model)]
    return {
        "worst": items(),
        "counts": [
            (f"{say.count(kind)}: {count:,}", items(flag=kind) if kind in (*FLAG_KINDS, "unsupported") else None)
            for kind, count in counts.items()
            if count
        ],
        "tables": [
            (table, grid(table, say, link=link, shading="rows" if link and table.keys == 1 else None))
            for table, link in tables
            if table.rows
        ],
        "scatter": charts.scatter_chart(task, model, say, items),
    }


def _confusions(
    analysis: LabelAnalysis, model: str, items: charts.Address, say: Voice
) -> list[tuple[ReportTable, Link | None]]:
    matrix, labels = details.confusion_table(analysis, model, say), details.commonest_labels(analysis)
    answers = dict(enumerate(labels, 1))
    if len(matrix.columns) > len(labels) + 1 and matrix.columns[-1] == say("unparsed_label"):
        answers[len(matrix.columns) - 1] = UNPARSED
    confused = details.most_confused(analysis, model)
    rows: list[list[Cell]] = [
        [truth, say("unparsed_label") if answer == UNPARSED else answer, Number(count)]
        for truth, answer, count in confused
    ]

    def cell(row: int | None, column: int) -> str | None:
        if row is None or column not in answers or str(matrix.rows[row][column]) == "0":
            return None
        return items(truth=labels[row], answer=answers[column])

    def pair(row: int | None, column: int) -> str | None:
        return items(truth=confused[row][0], answer=confused[row][1]) if row is not None and column == 2 else None

    matrix.title = say("confusion")
    return [
        (matrix, cell),
        (ReportTable(say("confused"), list(map(say, ("truth", "answered", "items"))), rows, keys=2), pair),
    ]


def _without_model(table: ReportTable) -> ReportTable:
    return ReportTable(table.title, table.columns[1:], [row[1:] for row in table.rows], table.caption, table.keys - 1)
