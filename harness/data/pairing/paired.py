"""A task's data, ready to be measured."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from harness.core.arrays import Array
from harness.core.items import Items
from harness.core.messages import Note, note
from harness.core.samples import Samples
from harness.data.pairing.testset import TestSet
from harness.data.sources.table import Cells
from harness.text.cleaning import CHANGES

COUNTS = ("empty", "missing", "unparsed", "long", "cut_off", *CHANGES)


@dataclass
class Paired:
    items: Items  # sorted by id and by model, so that the order of rows and files changes no number
    groups: list[str]
    slices: dict[str, list[str]]
    counts: dict[str, dict[str, int]]  # by model
    notices: list[Note] = field(default_factory=list)
    reference_changes: dict[str, int] = field(default_factory=dict)
    strata: list[str] | None = None  # for a trial: each item's model
    skipped: int = 0  # items left out because some model has no output for them
    has_outputs: bool = False
    text_signature: str = ""
    item_fields: dict[str, Cells] = field(default_factory=dict)  # those that do not come from the outputs
    samples: Samples | None = None  # where an item has several answers, of which `items` holds the first
    comments: list[list[str | None]] | None = None  # of raters: [model][item]

    @property
    def every_answer(self) -> Items:
        return self.samples.answers if self.samples else self.items

    def each_model(self) -> list[Items]:
        """Items that hold every answer once, for counting: all models together, or with samples each alone."""
        return self.samples.each_model() if self.samples else [self.items]

    @staticmethod
    def of(test: TestSet, items: Items, counts: dict[str, Counter[str]], item_fields: dict[str, Cells]) -> "Paired":
        """Keep and sort the items of lists that hold the whole roster."""
        order = sorted(test.kept, key=lambda item: (len(items.ids[item]), items.ids[item]))
        unchanged = order == list(range(len(items)))

        def pick(cells: Cells) -> Cells:
            return cells if unchanged else [cells[item] for item in order]

        samples = Samples.of(items := items if unchanged else items.take(order))
        if samples:
            least, most = samples.counts.min(), samples.counts.max()
            test.notices.append(note("with_samples", samples=f"{least}–{most}" if least < most else str(most)))
        return Paired(
            samples.firsts() if samples else items,
            pick(test.groups),
            {name: pick(values) for name, values in test.slices.items()},
            {model: {name: int(counts[model][name]) for name in COUNTS} for model in items.models},
            test.notices,
            dict(test.changes),
            item_fields={name: pick(cells) for name, cells in item_fields.items()},
            samples=samples,
        )

    @staticmethod
    def without_outputs(test: TestSet, models: list[str], numbers: dict[str, Array]) -> "Paired":
        ids = test.roster.ids
        items = Items(ids, models, test.inputs, test.references, [[""] * len(ids)] * len(models), numbers)
        return Paired.of(test, items, dict.fromkeys(models, Counter()), {})

    def fingerprints(self) -> dict[str, Array]:
        """For each part of an item, a hash that is the same in any run in which that part is."""
        from xxhash import xxh3_64_intdigest

        parts: dict[str, Iterable[str]] = {
            "input": self.items.inputs,
            "references": ("\0".join(sorted(own)) for own in self.items.references),
            **{
                f"field.{name}": (json.dumps(cell, sort_keys=True) for cell in cells)
                for name, cells in self.item_fields.items()
            },
        }
        return {
            part: np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64, len(self.items))
            for part, texts in parts.items()
        }
