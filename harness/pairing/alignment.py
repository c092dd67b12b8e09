"""Catching a file, paired by position, whose lines have slipped."""

from collections.abc import Mapping

import numpy as np

from harness.config.task import TaskConfig
from harness.errors import Problems, quote
from harness.items import Items
from harness.messages import note
from harness.pairing.outputs import ModelOutputs
from harness.pairing.testset import TestSet
from harness.text.languages import Language

_CERTAIN_RUN = 8  # a shorter run could be chance, and moves a score little
_TEXTS_AT_ONCE = 20_000


def check_alignment(
    config: TaskConfig, test: TestSet, models: Mapping[str, ModelOutputs], outputs: Mapping[str, list[str]]
) -> None:
    by_line = any(
        table.ids() is None for table in test.roster.tables if "reference" in table.columns or "" in table.columns
    )
    names = [name for name, model in models.items() if by_line or any(part.positional for part in model.parts)]
    if not names or not test.references[test.kept[0]]:
        return
    from harness.text.shifts import OPENING, find_shift, neighbour_gains

    references = [(test.references[item][0][:OPENING],) for item in test.kept]
    answers = [[outputs[name][item][:OPENING] for item in test.kept] for name in names]
    blank = [""] * len(references)
    gram = 2 if Language.parse(config.language or "en").unspaced else 3
    step = max(1, _TEXTS_AT_ONCE // len(references))
    batches = (
        Items(blank, names[at : at + step], blank, references, answers[at : at + step])
        for at in range(0, len(names), step)
    )
    gains = np.concatenate([neighbour_gains(batch, gram) for batch in batches])
    with Problems() as problems:
        for name, own in zip(names, gains, strict=True):
            if shift := find_shift(own):
                first, last = test.kept[shift.first], test.kept[shift.last]
                ids, lines = test.roster.ids, abs(shift.offset)
                if shift.length < _CERTAIN_RUN or config.shifted == "allow":
                    test.notices.append(note("shifted", model=name, first=ids[first], last=ids[last]))
                    continue
                problems.add(
                    f"the lines look shifted: from about here to item {quote(ids[last])}, the outputs of {quote(name)} "
                    f"match the references {lines} line{'s' * (lines > 1)} {'later' if shift.offset > 0 else 'earlier'} "
                    "better than their own",
                    "Look near here for a lost, added or split line. To score it as it is, set `shifted: allow`.",
                    models[name].place(first),
                )
