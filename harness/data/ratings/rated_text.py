"""A rating belongs to the text that was rated."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from harness.core.arrays import codes_of
from harness.core.errors import Problem, Problems, quote
from harness.core.items import Items
from harness.data.pairing.roster import Roster
from harness.data.ratings.judgments import Judgments
from harness.data.sources.table import as_text

DIGEST = "output_digest"  # in a sheet's key, which raters cannot edit
# By MQM's spans, escapes and spreadsheets.
_ADDED = re.compile(r"</?v>|\\x[0-9a-f]{2}|\\u[0-9a-f]{4}|_x[0-9A-F]{4}_|[\s\0-\x1f\u200b-\u200f\ufeff\ufffd\"'“”„‘’]")
_SHOWN_IN_PART = 1000  # characters, beyond which a text may have been cut short for the raters


def digest(output: str) -> str:
    return hashlib.sha256(output.encode()).hexdigest()[:16]


def check_rated_texts(judgments: list[Judgments], roster: Roster, items: Items) -> None:
    position = np.append(codes_of(roster.ids, items.ids), [-1, -1])
    with Problems() as problems:
        for each in judgments:
            problems.add_some(_other_texts(each, position[roster.locate(each.table)].tolist(), items), most=3)


def _other_texts(judged: Judgments, positions: list[int], items: Items) -> Iterator[Problem]:
    table = judged.table
    if judged.opponents is not None:
        sides = [(table.find("output_a"), judged.models), (table.find("output_b"), judged.opponents)]
    else:
        target = table.find("target") if judged.source.kind == "mqm" else None
        sides = [(table.columns.get(DIGEST) or table.role("output") or target, judged.models)]
    slots = defaultdict(list)
    for slot, name in enumerate(items.models):
        slots[name].append(slot)
    for cells, models in (side for side in sides if side[0]):
        rated = np.any([~np.isnan(values) for values in judged.values.values()], axis=0)
        for row, (cell, model, item) in enumerate(zip(cells or (), models, positions, strict=True)):
            if item < 0 or not rated[row] or not (shown := as_text(cell)):
                continue
            samples = ((items.outputs[slot][item], items.raw[slot][item]) for slot in slots[model])
            by_digest = DIGEST in table.columns
            if not any(shown in map(digest, texts) if by_digest else _is_one_of(shown, texts) for texts in samples):
                cause = f"this rates another text than {quote(models[row])} now has for item {quote(items.ids[item])}"
                remedy = "Have the new outputs rated, keep the rated ones as a model of their own, or `exclude` these."
                yield Problem(cause, remedy, table.place(row))


def _is_one_of(shown: str, texts: tuple[str, str]) -> bool:
    if shown in texts:
        return True
    cut_short = len(shown) > _SHOWN_IN_PART or shown.endswith(("…", "..."))
    shown = shown.removesuffix("…").removesuffix("...")
    plain, scored, raw = (_ADDED.sub("", unicodedata.normalize("NFKC", text)).casefold() for text in (shown, *texts))
    # Between what is scored and what came lie the steps of cleaning, any of which the raters may have seen.
    return (plain in raw and (scored in plain or cut_short)) or plain == scored
