"""The messages that ask one model about an item."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.core.errors import bad, listing
from harness.data.pairing.fields import read_field
from harness.data.pairing.testset import TestSet
from harness.data.sources.table import Cells
from harness.text.chat import Messages, as_prose
from harness.text.cleaning import Cleaner
from harness.text.reasoning import drop_reasoning
from harness.text.templates import fill, placeholders


@dataclass
class Prompts:
    test: TestSet
    prompt: str | None
    system: str | None

    def __post_init__(self) -> None:
        test, names = self.test, placeholders(self.prompt or "{input}", self.system)
        if not names:
            raise bad("`prompt` is the same for every item", "Put a column in it, such as {input}.")
        self._columns = {name: self._column(name) for name in names}
        ids = test.roster.ids
        if blank := [
            ids[item] for item in test.kept if not any(as_prose(own[item]).strip() for own in self._columns.values())
        ]:
            cause = f"the items {listing(blank, 5)} have no {listing(sorted(names))} for the prompt"
            raise bad(cause, "Check `inputs`, or `exclude` them.")
        if answered := [
            ids[item] for item in test.kept if item in test.messages and test.messages[item][-1]["role"] == "assistant"
        ]:
            cause = f"the messages of the items {listing(answered, 5)} end with the assistant's, so nothing is asked"
            raise bad(cause, "Move that answer to `reference`.", test.roster.anchor.name)

    def _column(self, name: str) -> Cells:
        if name == "input":
            return self.test.inputs
        roster = self.test.roster
        return read_field(name, roster, [], Cleaner(nfc=False), None if name == "id" else "")[0] or roster.ids

    def _filled(self, template: str, item: int, **own: str) -> str:
        return fill(template, lambda name: own.get(name, self._columns[name][item]))

    def messages(self, item: int, answer_to: Callable[[int], str]) -> Messages:
        """`answer_to` gives what the model said at an earlier turn."""
        prompt = self.prompt or "{input}"
        if given := self.test.messages.get(item):
            *messages, last = given
            if self.prompt and last["role"] == "user" and isinstance(last["content"], str):
                last = last | {"content": self._filled(prompt, item, input=last["content"])}
            messages.append(last)
        else:
            messages = self.test.conversation(
                item, lambda turn: self._filled(prompt, turn), lambda turn: drop_reasoning(answer_to(turn))
            )
        if not self.system:
            return messages
        others = (each for each in messages if each["role"] not in ("system", "developer"))
        return [{"role": "system", "content": self._filled(self.system, item)}, *others]
