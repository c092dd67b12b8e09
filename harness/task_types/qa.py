"""Questions with short answers, or with none."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.core.messages import Note
from harness.data.pairing.reading import WordsReading
from harness.data.sources.table import Table
from harness.task_types.base import ITEM_SOURCES
from harness.task_types.text import TextType
from harness.text.decoration import without_decoration

_NO_ANSWER = (
    "no answer",
    "unanswerable",
    "i don't know",
    "回答なし",
    "回答不能",
    "答えなし",
    "わかりません",
    "分かりません",
)


class QuestionReading(WordsReading):
    @classmethod
    def references_in(cls, table: Table, outputs: Sequence[Table], notices: list[Note]) -> list[tuple[str, ...]]:
        """A question without an answer has the empty text as its reference."""
        found = zip(super().references_in(table, outputs, notices), table.need("reference", main=True), strict=True)
        return [("",) if cell in ([], "[]") else own for own, cell in found]

    def find_answers(self, outputs: list[str]) -> list[str]:
        found = super().find_answers(outputs)
        if ("",) not in self.test.references:
            return found
        declines = {_plain(text) for text in (*_NO_ANSWER, *self.config.no_answer)}
        return [
            "" if own == ("",) and _plain(text) in declines else text
            for text, own in zip(found, self.test.references, strict=True)
        ]


def _plain(text: str) -> str:
    return without_decoration(text).casefold().replace("’", "'")


class Questions(TextType):
    default_metrics = ("exact_match", "token_f1")
    taken_keys = (*ITEM_SOURCES, "labels", "no_answer")
    reading = QuestionReading

    def defaults_for(self, task_file: Mapping[str, Any]) -> tuple[str, ...]:
        return ("number_match",) * (task_file.get("answer") == "number") + self.default_metrics
