"""How each answer was read, for the item table: its label or number, its context, and what befell it."""

from contextlib import suppress

import numpy as np

from harness.core.arrays import Array
from harness.core.items import FLAG_KINDS, FLAGS, ByAnswer, Items
from harness.data.pairing.paired import Paired
from harness.results.item_table import ANSWER, CONTEXT, MISHAPS, TRUTH
from harness.results.records import UNPARSED
from harness.text.chat import as_prose


def readings_of(paired: Paired) -> dict[str, ByAnswer]:
    """By column. A label or number is left out where the text already spells it. Samples have a line each."""
    items, every = paired.items, paired.every_answer
    slots = list(paired.samples.slots.values()) if paired.samples else [[each] for each in range(len(items.models))]
    found: dict[str, ByAnswer] = {}
    if "answer" in items.numbers:
        references = [own[0] for own in items.references]
        found[TRUTH] = [_spelt(items, items.numbers["truth"][0], references)] * len(slots)
        if samples := paired.samples:
            spelt = [_spelt(items, own, [""] * len(items)) for own in every.numbers["answer"]]
            found[ANSWER] = [
                [
                    "\n".join(str(spelt[slot][item]) for slot in own if samples.own[slot, item])
                    for item in range(len(items))
                ]
                for own in slots
            ]
        else:
            found[ANSWER] = [_spelt(items, *own) for own in zip(items.numbers["answer"], items.outputs, strict=True)]
    if any(map(any, contexts := items.fields.get("context", ()))):
        found[CONTEXT] = [[as_prose(cell) or None for cell in own] for own in contexts]
    if (flags := every.numbers.get(FLAGS, np.zeros(0))).any():
        words = [
            " ".join(kind for bit, kind in enumerate(FLAG_KINDS) if each >> bit & 1) or None
            for each in range(1 << len(FLAG_KINDS))
        ]
        found[MISHAPS] = [[words[each] for each in np.bitwise_or.reduce(flags[own]).tolist()] for own in slots]
    return {column: own for column, own in found.items() if any(map(any, own))}


def positive_probability(items: Items) -> Array | None:
    return (
        items.numbers["probability"][..., 0] if "probability" in items.numbers and items.positive is not None else None
    )


def _spelt(items: Items, values: Array, texts: list[str]) -> list[str | None]:
    if items.labels:
        labels = np.array([*items.labels, UNPARSED], object)[values.astype(int)]
        return [None if label == text else label for label, text in zip(labels.tolist(), texts, strict=True)]
    return [
        None if _is_plainly(text, value) else repr(value) for text, value in zip(texts, values.tolist(), strict=True)
    ]


def _is_plainly(text: str, value: float) -> bool:
    with suppress(ValueError):
        return text.isascii() and "_" not in text and float(text) == value
    return False
