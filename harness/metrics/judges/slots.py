"""What each placeholder of a judge's rubric or prompt stands for."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from harness.core.items import ASKED, Items

# The names that published prompts use. The first of each is ours.
_USUAL = {
    "output": ("output", "answer", "pred", "prediction", "response", "completion", "submission"),
    "input": ("input", "question", "instruction", "input_text", "query"),
    "reference": ("reference", "references", "ref_answer", "output_text", "reference_answer"),
    "context": ("context", "contexts"),
}
_ROLES = {name: role for role, names in _USUAL.items() for name in names}
_NAME = re.compile(r"(?P<base>.+?)(?:_(?P<side>[ab]))?(?:_(?P<turn>[1-9]))?")


class Slot(NamedTuple):
    field: str  # a role, or a column
    side: int | None = None  # of a pair
    turn: int = 0  # of the conversation, where it is not the item's own
    column: str = ""  # which wins over the role, if the task has it

    @property
    def needs(self) -> dict[str, bool]:
        own = {"output": {}, "reference": {}, "input": {ASKED: True}}.get(self.field, {self.field: not self.column})
        return ({self.column: False} if self.column else {}) | own


def slots_of(names: Sequence[str], chosen: Mapping[str, str], *, pairs: bool, whole: bool) -> dict[str, Slot]:
    """In a `whole` prompt without {output}, a name such as {answer} is the output, whatever columns there are."""
    slots = {}
    for name in names:
        parts = _NAME.fullmatch(meant := chosen.get(name, name))
        role = parts and _ROLES.get(parts["base"])
        if not parts or not role or (parts["side"] and not pairs):
            slots[name] = Slot(meant)
        elif role == "output" and parts["base"] != role:
            is_output = (
                whole
                and name not in chosen
                and not any(
                    chosen.get(each, each).startswith("output") and not each.startswith("output_text") for each in names
                )
            )
            slots[name] = _usual(role, parts) if is_output else Slot(meant)
        else:
            slots[name] = _usual(role, parts)._replace(column="" if parts["base"] == role else meant)
    by_turn = any(slot.turn > 1 for slot in slots.values())
    return slots if by_turn else {name: slot._replace(turn=0) for name, slot in slots.items()}


def _usual(role: str, parts: re.Match[str]) -> Slot:
    return Slot(role, "ab".index(parts["side"]) if parts["side"] else None, int(parts["turn"] or 0))


def value_of(slot: Slot, items: Items, model: int, item: int) -> Any:
    if slot.column and (cell := items.fields[slot.column][model][item]) is not None:
        return cell
    if slot.turn:
        item = items.shared("positions", lambda: {id: at for at, id in enumerate(items.ids)}).get(
            f"{items.ids[item].rpartition('/')[0]}/{slot.turn}", item
        )
    if slot.field == "output":
        return items.whole_outputs[model][item]
    if slot.field == "reference":
        return tuple(filter(None, items.references[item]))
    if slot.field == "input":
        return items.inputs[item] if slot.turn else items.fields[ASKED][model][item]
    return items.fields[slot.field][model][item]
