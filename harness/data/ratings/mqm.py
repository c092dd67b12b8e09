"""MQM error annotations."""

from collections.abc import Mapping, Sequence

import numpy as np

from harness.config.sources import RatingSource
from harness.core.errors import bad, listing
from harness.data.ratings.judgments import Judgments, raters_of
from harness.data.sources.table import Table

_SEVERITIES = {"critical": 5.0, "major": 5.0, "minor": 1.0, "trivial": 0.1}
_CATEGORIES = {"non-translation": 25.0, "source issue": 0.0, "reinterpretation": 0.0}
_NO_ERROR = ("neutral", "noerror", "hotwtest")  # the last checks the rater's attention
WEIGHTS = _SEVERITIES | {"punctuation": 0.1} | _CATEGORIES
Marked = tuple[str, str]  # a category and a severity


def weights_of(source: RatingSource) -> dict[str, float]:
    usual = {_plain(name): name for name in WEIGHTS}
    return WEIGHTS | {usual.get(_plain(name), name): weight for name, weight in source.weights.items()}


def read_mqm(source: RatingSource, table: Table) -> Judgments:
    table.need("id")
    errors, weights = _errors(table), weights_of(source)
    penalties = {error: _penalty(error, weights) for error in set(errors)}
    unknown = (row for row, error in enumerate(errors) if penalties[error] is None)
    severities = [severity for _, severity in errors]
    remedy = "Correct it, or give it a weight under `weights`."
    table.refuse(unknown, severities, "severity", "is not critical, major, minor, neutral or no-error", remedy)
    return Judgments(
        source, table, table.models(), raters_of(table), {"mqm": np.array([penalties[each] for each in errors])}
    )


def check_weights(source: RatingSource, tables: Sequence[Table]) -> None:
    """A misspelt name would change nothing, unseen."""
    if own := weights_of(source).keys() - WEIGHTS.keys():
        errors = {error for table in tables for error in _errors(table)}
        if idle := [name for name in own if not any(_names(name, error) for error in errors)]:
            cause = f"`weights` names {listing(sorted(idle))}, which no row has as its severity or category"
            raise bad(cause, "Correct or remove it.", tables[0].name)


def _errors(table: Table) -> list[Marked]:
    columns = (table.names(table.need(role), role, required=False) for role in ("category", "severity"))
    return list(zip(*columns, strict=True))


def _plain(name: str) -> str:
    return "".join(each for each in name.casefold() if each.isalnum() or each == "/")


def _names(name: str, error: Marked) -> bool:
    """Whether it is a run of the levels of severity/category/subcategory."""
    return f"/{_plain(name)}/" in f"/{_plain(error[1])}/{_plain(error[0])}/"


def _penalty(error: Marked, weights: Mapping[str, float]) -> float | None:
    """The user's longest name for the category, else a usual category's weight, else the severity's."""
    category, severity = map(_plain, error)
    by_severity = dict.fromkeys(_NO_ERROR, 0.0) | {_plain(name): weight for name, weight in weights.items()}
    if not severity and category in ("", "noerror"):
        return 0.0 if category else np.nan
    own = [name for name in weights if name not in WEIGHTS and _plain(name) != severity and _names(name, error)]
    if own and severity not in _NO_ERROR:
        return weights[max(own, key=lambda name: (name.count("/"), len(name)))]
    usual = [name for name in _CATEGORIES if _plain(name) in category]
    usual += ["punctuation"] * (severity == "minor" and category.endswith("punctuation"))
    return weights[usual[0]] if usual else by_severity.get(severity)
