"""What `harness metrics` prints."""

import math
from collections import defaultdict
from typing import Any, Literal, get_args, get_origin

from harness.core.errors import bad, quote, suggest
from harness.metrics.base import Context, Metric
from harness.metrics.catalogue import CATALOGUE, all_kinds, built_in, family_of
from harness.metrics.human import RATINGS
from harness.reports.tables import Cell, ReportTable, Section
from harness.task_types import TASK_TYPES, task_type

_TITLES = {"text": "Text", "outputs": "Any task with outputs", "ratings": "Human ratings"}


def metric_sections(name: str | None) -> list[Section]:
    family = name and family_of(name)
    ratings = {kind: each for kind, each in RATINGS.items() if name in (None, each[1])}
    if name is not None and not family and not ratings:
        raise bad(f"there is no metric {quote(name)}", suggest(name, all_kinds()))
    rows: dict[str, list[list[Cell]]] = defaultdict(list)  # by the answers that the metrics need
    for kind in [name] if name and family else () if name else CATALOGUE:
        metric = _with_defaults(built_in(family or kind), kind)
        advice = f"{CATALOGUE[family or kind][1]}. {_options(type(metric))}".strip()
        rows[metric.needs_answers or "outputs"].append([kind, _range(metric), _direction(metric), advice])
    for kind, (rating, listed, ends, advice) in ratings.items():
        rows["ratings"].append([listed, ends, _direction(_with_defaults(rating, kind)), advice])
    return [_section(answers, own) for answers, own in rows.items()]


def _section(answers: str, rows: list[list[Cell]]) -> Section:
    types = {name: own for name in TASK_TYPES if (own := task_type(name)).offers[:1] == (answers,)}
    defaults = [
        f"Default for {name}: {', '.join(own.default_metrics)}" for name, own in types.items() if own.default_metrics
    ]
    table = ReportTable("", ["Metric", "Range", "Better", "Choose it when"], rows, keys=3)
    return Section(_TITLES.get(answers) or next(iter(types), answers).capitalize(), sentences=defaults, tables=[table])


def _with_defaults(metric: type[Metric], kind: str) -> Metric:
    """Enough of a metric to ask about, even where it has options that must be given."""
    made = metric.model_construct()
    Metric.bind(made, kind, Context())
    return made


def _direction(metric: Metric) -> str:
    if not metric.score_meaning.directed:
        return "neither"
    return "higher" if metric.higher_is_better else "lower"


def _range(metric: Metric) -> str:
    low, high = metric.limits
    if math.isinf(low):
        return "any" if math.isinf(high) else f"up to {high:g}"
    return f"{low:g} and up" if math.isinf(high) else f"{low:g}{' to ' if low < 0 else '–'}{high:g}"


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _options(metric: type[Metric]) -> str:
    fields = {
        field.alias or name: _choices(field.annotation) for name, field in metric.model_fields.items() if name != "name"
    }
    options = [f"{name} ({'|'.join(choices)})" if choices else name for name, choices in fields.items()]
    return f"Options: {', '.join(options)}." if options else ""
