"""Scores on a scale: a column for each criterion, or a row for each."""

import re
from itertools import islice

import numpy as np

from harness.config.sources import Criterion, RatingSource
from harness.core.arrays import Array
from harness.core.errors import Problems, listing
from harness.data.ratings.judgments import Judgments, raters_of
from harness.data.sources.logs.label_studio import flat_rating
from harness.data.sources.table import Cells, Table, is_no_value, loose
from harness.text.numbers import half_width

_NUMBER_WITH_WORDS = re.compile(
    r"\s*([-+]?[0-9]+(?:[.,][0-9]+)?)\s*(?:点|stars?|[-–—:=.)(]\s*[^\W\d_]\D*|\s[^\W\d_]\D*)\s*"
)
# An input method offers several of each.
_MARKS = str.maketrans("〇◯⭕⚪✕✖✗✘❌☓╳", "○○○○×××××××", "\ufe0e\ufe0f")


def read_scores(source: RatingSource, table: Table) -> Judgments:
    table.need("id")
    columns = {name: criterion.column or name for name, criterion in source.criteria.items()}
    by_row = table.role("criterion") is not None and all(
        table.find(column) is None for column in columns.values() if loose(column) != "score"
    )
    values = {}
    with Problems() as problems:
        cells = _rows_of_each(table, columns) if by_row else {}
        for name, criterion in source.criteria.items():
            with problems.gather():
                values[name] = _numbers(table, cells[name] if by_row else table.column(columns[name]), name, criterion)
        return Judgments(source, table, table.models(), raters_of(table), values)


def _rows_of_each(table: Table, columns: dict[str, str]) -> dict[str, Cells]:
    named, scores = table.names(table.need("criterion"), "criterion"), table.need("score")
    known = {loose(column): name for name, column in columns.items()}
    meant = {text: known.get(loose(text)) for text in set(named)}
    remedy = f"Add it beside {listing(columns.values())}, or drop its rows with `exclude`."
    table.refuse(
        (row for row, text in enumerate(named) if not meant[text]), named, "criterion", "is not in `criteria`", remedy
    )
    return {
        name: [score if meant[text] == name else None for text, score in zip(named, scores, strict=True)]
        for name in columns
    }


def _numbers(table: Table, cells: Cells, name: str, criterion: Criterion) -> Array:
    if any(
        isinstance(cell, list) or (isinstance(cell, str) and cell.startswith("[{"))
        for cell in islice(filter(None, cells), 100)
    ):
        cells = list(map(flat_rating, cells))
    texts, what = table.texts(cells, name), f"{name} rating"
    worded = {_alike(word): value for word, value in criterion.values.items()}
    spelt = {text: _without_words(text or "", worded) for text in set(texts)}
    if unknown := {
        text for text, number in spelt.items() if not is_no_value(number) and not any(map(str.isdigit, number))
    }:
        remedy = "Map it to a number under the criterion's `values`, or to null if it is no rating."
        table.refuse((row for row, text in enumerate(texts) if text in unknown), texts, what, "is no number", remedy)
    values = table.numbers([spelt[text] for text in texts], what)
    low, high = criterion.ends
    off_scale = np.flatnonzero((values < low) | (values > high))
    table.refuse(off_scale, texts, what, f"is off the scale of {low:g} to {high:g}", "Correct it, or widen `scale`.")
    return values


def _alike(word: str) -> str:
    return loose(word).translate(_MARKS)


def _without_words(text: str, worded: dict[str, float | None]) -> str:
    if _alike(text) in worded:
        return "" if (value := worded[_alike(text)]) is None else f"{value:.17e}"
    match = _NUMBER_WITH_WORDS.fullmatch(half_width(text[:200]))
    return match[1] if match else text
