"""Tasks whose answers are ranked lists of documents' ids."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar

from harness.core.arrays import Array
from harness.core.errors import Problem, bad, listing
from harness.core.messages import Note, note
from harness.data.pairing.outputs import ModelOutputs
from harness.data.pairing.reading import Outputs, Reading
from harness.data.sources.table import Cells, Table, as_text
from harness.metrics.retrieval import GRADES
from harness.task_types.base import TaskType
from harness.text.lists import LISTED, as_lines, lines_of, pieces_of, spell_lists, written_list

_ID_KEYS = ("id", "doc_id", "docid", "document_id", "_id")
_ENOUGH_TO_TELL = 20  # answers
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
_NO_IDS = Problem("these documents have no ids", f"Give each one of the keys {listing(_ID_KEYS)}, or list the ids.")


def _id_of(entry: Any) -> str:
    if isinstance(entry, dict):
        entry = entry[next((key for key in _ID_KEYS if key in entry), "id")]
    return (as_text(entry[0] if isinstance(entry, list | tuple) else entry) or "").strip()


def _ranking(cell: Any) -> Any:
    """As lines. A map from id to score goes from the highest, and at a tie from the last id, as in trec_eval."""
    try:
        if isinstance(cell, dict):
            return as_lines(sorted(map(str, cell), key=lambda id: (float(cell[id]), id), reverse=True))
        if isinstance(cell, list):
            return as_lines(cell if set(map(type, cell)) == {str} else list(map(_id_of, cell)))
    except (LookupError, ValueError, TypeError):
        return _NO_IDS
    return cell


def _ids(text: str) -> list[str]:
    return [piece.strip("\"'`") for line in lines_of(text) for piece in pieces_of(line)]


def _grades(cell: Any) -> Any:
    """As JSON."""
    if isinstance(cell, list) and set(map(type, cell)) == {str}:
        return _ENCODER.encode(dict.fromkeys(filter(None, map(str.strip, cell)), 1.0))
    if isinstance(cell, str):
        cell = _ids(cell) if (found := written_list(cell)) is None else found
    try:
        if isinstance(cell, list) and not any(isinstance(each, tuple) for each in cell):  # Parquet's maps are pairs
            cell = dict.fromkeys(map(_id_of, cell), 1)
        elif not isinstance(cell, dict | list) and (id := as_text(cell)):
            cell = {id: 1}
        grades = {
            str(id).strip(): float(grade) for id, grade in dict(cell or {}).items() if grade is not None and id != ""
        }
        return _ENCODER.encode(grades) if grades else None
    except (LookupError, ValueError, TypeError):
        return Problem(
            "this reference is neither a list of ids nor a map from id to grade", 'Write ["d1"] or {"d1": 2}.'
        )


class RankingReading(Reading):
    structured: ClassVar[bool] = True

    @classmethod
    def references_in(cls, table: Table, outputs: Sequence[Table], notices: list[Note]) -> list[tuple[str, ...]]:
        texts = table.texts(list(map(_grades, table.need("reference", main=True))), "reference")
        return [(text,) if text else () for text in texts]

    def read_references(self) -> None:
        self._grades = json.loads(f"[{','.join(text or '{}' for text in self.single_references())}]")

    def spelt(self, outputs: Cells) -> Cells:
        return spell_lists(outputs, _ranking)

    def find_answers(self, outputs: list[str]) -> list[str]:
        """A list that was written as text is put on lines too."""

        def lines(text: str) -> str:
            ranked = None if (found := written_list(text)) is None else _ranking(found)
            return ranked if isinstance(ranked, str) else as_lines(_ids(text))

        listed = [text if text.endswith(LISTED) else lines(text) for text in outputs]
        return outputs if listed == outputs else listed

    def parse(self, models: list[ModelOutputs], outputs: Outputs) -> tuple[dict[str, Array], Array]:
        self.fields[GRADES] = [self._grades] * len(models)
        return super().parse(models, outputs)

    def review(self, models: list[ModelOutputs], outputs: Outputs, unparsed: Array) -> None:
        judged = {id for grades in self._grades for id in grades}
        for model in models:
            own = [text for text in outputs[model.key] if text]
            if not own or not all(judged.isdisjoint(text.split("\n")) for text in own):
                continue
            if len(own) < _ENOUGH_TO_TELL:
                self.test.notices.append(note("no_id_met", model=model.name))
            else:
                cause = (
                    f"none of its ids, such as {listing(own[0].split()[:2])}, is among the references', "
                    f"such as {listing(sorted(judged)[:2])}"
                )
                raise bad(cause, "Spell the ids of both in one way.", model.place(0))


class Retrieval(TaskType):
    default_metrics = ("ndcg", "mrr", "recall_at")
    offers = ("rankings", "outputs")
    reading = RankingReading
