"""The columns that metrics ask for by name. An output's own column wins over its item's."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from harness.core.errors import bad, quote, suggest
from harness.core.items import ByAnswer
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.roster import Roster
from harness.data.pairing.testset import TestSet
from harness.data.sources.table import BARE, Cells, Table, as_text
from harness.text.chat import as_prose, transcript
from harness.text.cleaning import Cleaner
from harness.text.lists import written_list

Wanted = Mapping[str, str | None]  # each field, with the place that asks for it; None if it may be lacking
TEXTS = "the outputs themselves"  # among those, unless only numbers that come with them are scored
_OTHER_CONTEXTS = ("contexts", "retrieved_contexts")  # as Ragas names it


def read_field(
    name: str, roster: Roster, models: Collection[ModelOutputs], cleaner: Cleaner, place: str | None = ""
) -> tuple[Cells | None, ByAnswer]:
    """The items' own column, if they have one, and each answer's value. None where there is no value."""
    of_outputs = [part.table for model in models for part in model.parts]
    # A file that holds outputs too may say something else of an item on each model's row.
    output_files = {table.name for table in of_outputs}
    of_items: Cells | None = None
    for table in roster.tables:
        if table.name not in output_files and (cells := _column(table, name, cleaner)) is not None:
            of_items = _first_given(of_items, roster.spread(table, cells, name))
    columns = [[_column(part.table, name, cleaner) for part in model.parts] for model in models]
    if of_items is None and not any(map(any, columns)) and place is not None:
        known = [column for table in (*roster.tables, *of_outputs) for column in table.columns if column != BARE]
        remedy = suggest(name, known) or "Give `metadata` that has it."
        raise bad(f"the field {quote(name)} is needed, but no file of the task has it", remedy, place)
    shared = of_items or [None] * len(roster.ids)
    return of_items, [
        # A model that found no passage is not judged against the item's.
        (model.gather(own) if name == "context" else _first_given(model.gather(own), shared)) if any(own) else shared
        for model, own in zip(models, columns, strict=True)
    ]


def what_was_asked(test: TestSet, model: ModelOutputs, outputs: list[str], cleaner: Cleaner) -> list[str]:
    """The model's own `input`, or else the item's, after the earlier turns with this model's answers."""
    columns = [None if BARE in part.table.columns else _column(part.table, "input", cleaner) for part in model.parts]
    asked = [as_prose(own) or shared for own, shared in zip(model.gather(columns), test.inputs, strict=True)]
    for item in test.previous:
        asked[item] = transcript(test.conversation(item, test.inputs.__getitem__, outputs.__getitem__))
    return asked


def _first_given(first: Cells | None, second: Cells) -> Cells:
    return (
        second if first is None else [other if one is None else one for one, other in zip(first, second, strict=True)]
    )


def _passages(cell: Any) -> Any:
    """A list that was written into a cell, perhaps with every letter escaped."""
    return (written_list(cell) or cell) if isinstance(cell, str) and cell.startswith("[") else cell


def _column(table: Table, name: str, cleaner: Cleaner) -> Cells | None:
    def plain(cell: Any) -> Any:
        """Text, or lists and mappings of text, so that every format gives the same."""
        if isinstance(cell, dict):
            return {key: plain(each) for key, each in cell.items()}
        if isinstance(cell, list | tuple):
            return list(map(plain, cell))
        return cleaner.clean([text], Counter())[0] if (text := as_text(cell)) else None

    cells = table.role(name)
    if name == "context":
        cells = cells or next(filter(None, map(table.role, _OTHER_CONTEXTS)), None)
        cells = cells and [_passages(cell) for cell in cells]
    if cells and set(map(type, cells)) == {str}:
        return [text or None for text in cleaner.clean(cells, Counter())]
    return cells and list(map(plain, cells))
