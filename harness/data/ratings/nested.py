"""Ratings that stand in a list or map inside each record, as in annotations.*.consistency."""

from dataclasses import replace
from typing import Any

from harness.config.sources import RatingSource
from harness.core.errors import bad, listing, quote
from harness.core.ratings import COMMENT
from harness.data.ratings.comments import UNSIGNED_COMMENT
from harness.data.sources.table import Table


def a_row_for_each_rating(source: RatingSource, table: Table) -> Table:
    """The keys of a map name the raters, unless `columns` does."""
    named = [*source.columns.values(), *(criterion.column or name for name, criterion in source.criteria.items())]
    if not (paths := [name for name in named if "*" in name.split(".") and name not in table.columns]):
        return table
    parent, *others = dict.fromkeys(path.partition(".*")[0] for path in paths)
    if others:
        cause = f"its ratings stand in both {listing([parent, *others])}"
        raise bad(cause, "Name the file once for each, as a source of its own.", table.name)
    if flat := [name for name, each in source.criteria.items() if (each.column or name) not in paths]:
        cause = f"{listing(flat)} would be copied to every entry of {quote(parent)}"
        raise bad(cause, "Name the file once more for that, as a source of its own.", table.name)
    cells = table.column(parent)
    table.refuse((row for row, cell in enumerate(cells) if isinstance(cell, str)), cells, parent, "is no list or map")
    entries: list[tuple[int, Any, Any]] = [
        (row, key, entry)
        for row, cell in enumerate(cells)
        for key, entry in (cell.items() if isinstance(cell, dict) else ((None, each) for each in cell or ()))
    ]
    if not entries:
        raise bad(f"{quote(parent)} is empty in every record", "Check the name.", table.name)
    rows, keys, records = map(list, zip(*entries, strict=True))
    table = table.take(rows)
    if COMMENT not in source.columns and (comments := table.role(COMMENT)):  # the record's own, and no one rater's
        table = table.with_roles({COMMENT: [None] * len(rows), UNSIGNED_COMMENT: comments})
    raters = {"rater": keys} if any(keys) and "rater" not in source.columns else {}
    return replace(table, columns=table.columns | {f"{parent}.*": records} | raters)
