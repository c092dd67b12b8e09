"""Which columns really join two tables."""

import re

from harness.data.sources.table import loose
from harness.workflows.draft.survey import COLUMN_NAMES, Found

_LIKE_AN_ID = re.compile(r"(?:.*[_ .-]|)(?:id|idx|index|uid|uuid|no|number|key|name)|.*(?:番号|コード)|\w{1,12}id")
_JOINED = 0.9  # of the outputs' rows


def id_columns(found: Found) -> list[str]:
    taken = {column for role, column in found.columns.items() if role != "id"}
    return [
        name
        for name in found.table.columns
        if name not in taken and (_LIKE_AN_ID.fullmatch(loose(name)) or loose(name) in COLUMN_NAMES["id"].split())
    ]


def names_each_row(found: Found, column: str) -> bool:
    """Within each model, and apart from samples."""
    others = [name for name in (found.columns.get("model"), "sample", "turn", "filter") if name in found.table.columns]
    rows = list(zip(*map(found.texts, [column, *others]), strict=True))
    return all(row[0] for row in rows) and len(set(rows)) == len(rows)


def best_join(items: Found, other: Found) -> tuple[str, str] | None:
    """A column of each. One that only counts the rows joins anything, so it comes last."""
    joins = []
    for ours in (name for name in id_columns(items) if names_each_row(items, name)):
        known = set(items.texts(ours))
        for theirs in (name for name in id_columns(other) if names_each_row(other, name)):
            ids = other.texts(theirs)
            if (share := sum(id in known for id in ids) / len(ids)) >= _JOINED:
                counts = _only_counts(items.texts(ours)) and _only_counts(list(dict.fromkeys(ids)))
                joins.append(
                    ((not counts, share, loose(ours) == loose(theirs), ours == items.columns.get("id")), ours, theirs)
                )
    return max(joins)[1:] if joins else None


def disagreeing(items: Found, other: Found) -> list[str]:
    """Columns of both that look like ids, and differ between the rows that would be paired."""
    keys = [
        each.texts(each.columns["id"]) if "id" in each.columns else list(range(len(each.table)))
        for each in (items, other)
    ]
    differing = []
    for name in sorted(set(id_columns(items)) & set(id_columns(other))):
        known = dict(zip(keys[0], items.texts(name), strict=True))
        counts = _only_counts(items.texts(name)) and _only_counts(other.texts(name))
        if not counts and any(
            known.get(key, text) != text for key, text in zip(keys[1], other.texts(name), strict=True)
        ):
            differing.append(name)
    return differing


def _only_counts(ids: list[str]) -> bool:
    return any(ids == list(map(str, range(start, start + len(ids)))) for start in (0, 1))
