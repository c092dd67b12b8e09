"""What raters wrote beside their ratings."""

from collections import defaultdict

import numpy as np

from harness.core.arrays import codes_of
from harness.core.items import Items
from harness.core.ratings import COMMENT, UNNAMED
from harness.data.pairing.roster import Roster
from harness.data.ratings.judgments import Judgments
from harness.data.sources.table import as_text
from harness.text.cleaning import repair

UNSIGNED_COMMENT = "the comment of no one rater"


def gather_comments(judgments: list[Judgments], roster: Roster, items: Items) -> list[list[str | None]] | None:
    """[model][item], each after its rater's name. A vote's stands with its first model."""
    found: dict[tuple[str, int], dict[str, None]] = defaultdict(dict)
    for each in judgments:
        signed = each.raters if UNSIGNED_COMMENT not in each.table.columns else None
        if not (cells := each.table.columns.get(UNSIGNED_COMMENT) or each.table.role(COMMENT)):
            continue
        positions = np.append(codes_of(roster.ids, items.ids), [-1, -1])[roster.locate(each.table)]
        for row, cell in enumerate(cells):
            if positions[row] >= 0 and (text := (as_text(cell) or "").strip()):
                rater = f"{signed[row]}: " if signed and not signed[row].endswith(UNNAMED) else ""
                pair = f"({each.models[row]} / {each.opponents[row]}) " if each.opponents else ""
                found[each.models[row], positions[row]][repair(pair + rater + text)] = None
    if not found:
        return None
    return [
        ["\n".join(sorted(found.get((model, item), ()))) or None for item in range(len(items))]
        for model in items.models
    ]
