"""Whether rows that were joined are about the same item, by the input and reference that each of them repeats."""

import os
import unicodedata
from collections.abc import Iterable

from harness.config.task import TaskConfig
from harness.core.arrays import Array
from harness.core.errors import Problem, Problems, quote
from harness.core.messages import note
from harness.data.pairing.alignment import ALLOW
from harness.data.pairing.testset import TestSet
from harness.data.sources.table import Table

_OVERLAP = 0.5  # of the shorter text's runs of three characters
_QUESTION = 16  # characters
_CORRECTED = 0.2  # the share of references that may have been corrected since the outputs were made


def check_same_items(
    config: TaskConfig, test: TestSet, placed: Iterable[tuple[Table, Array]], of_references: list[Table]
) -> None:
    """`placed` are tables, each with its rows' items. A further reference may be worded as it likes."""
    inputs, references = dict(enumerate(test.inputs)), {at: own[0] for at, own in enumerate(test.references) if own}
    with Problems() as problems:
        for table, items in placed:
            if table.identity == "doc_hash":
                continue  # lm-eval's input is the model's own prompt, and the hash says more
            found = _strays(table, items, "input", inputs)
            by_line = table.role("id") is None
            if not found and by_line:
                others = _strays(table, items, "reference", references, any(table is each for each in of_references))
                found = others if len(others) > _CORRECTED * len(table) else []
            if found and config.shifted == "allow":
                test.notices.append(
                    note("other_inputs", file=table.file.name if table.file else table.name, count=len(found))
                )
            elif found:
                problems.add_some(found, most=1)


def _strays(table: Table, items: Array, role: str, known: dict[int, str], reworded: bool = False) -> list[Problem]:
    """An item that has no such text takes this table's, for later tables to be held against."""
    cells = table.role(role) or ()
    rows = {
        row: (item, cell)
        for row, (item, cell) in enumerate(zip(items.tolist(), cells, strict=False))
        if item >= 0 and isinstance(cell, str) and cell.strip()
    }
    if role == "input":
        known |= {item: cell for item, cell in rows.values() if not known.get(item)}
    rows = {row: (item, cell) for row, (item, cell) in rows.items() if known.get(item)}
    if all(cell == known[item] for item, cell in rows.values()):
        return []
    given, wanted = (
        _cores(list(texts)) for texts in zip(*((cell, known[item]) for item, cell in rows.values()), strict=True)
    )
    others, remedy = set(wanted), f"Put the rows in one order, or give them ids that mean the same items. {ALLOW}"
    return [
        Problem(
            f"this row's {role} is {quote(cell, 40)}, but its item's is {quote(known[item], 40)}",
            remedy,
            table.place(row),
        )
        for (row, (item, cell)), one, other in zip(rows.items(), given, wanted, strict=True)
        if one != other
        and _plain(cell) != _plain(known[item])
        and (one in others or not (reworded or _overlap(one, other)))
    ]


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _cores(texts: list[str]) -> list[str]:
    """Without what they all start and end with, such as a prompt's template."""
    plain = list(map(_plain, texts))
    if len(set(plain)) < 2:
        return plain
    plain = [text[start:] for start in [len(os.path.commonprefix(plain))] for text in plain]
    return [
        text[: len(text) - end] for end in [len(os.path.commonprefix([text[::-1] for text in plain]))] for text in plain
    ]


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    # Prompts with different examples or passages still start or end with one question.
    ends_alike = one[-_QUESTION:] == other[-_QUESTION:] or one[:_QUESTION] == other[:_QUESTION]
    if shorter in longer or (len(shorter) > _QUESTION and ends_alike):
        return True
    runs, theirs = ({text[at : at + 3] for at in range(max(len(text) - 2, 1))} for text in (shorter, longer))
    return len(runs & theirs) >= _OVERLAP * len(runs)
