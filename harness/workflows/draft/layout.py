"""Which of a task's files play which part."""

import re

from harness.data.pairing.groups import names_a_group
from harness.data.sources.table import BARE, loose
from harness.workflows.draft.guesses import are_labels
from harness.workflows.draft.joins import best_join, disagreeing
from harness.workflows.draft.judgments import judgments_in
from harness.workflows.draft.survey import Found

SLICE_NAMES = ("domain", "category", "topic", "genre", "difficulty", "subject", "level", "カテゴリ", "分野")
_NOT_THE_TEST = re.compile(r"(?<![a-z])(train|val|valid|validation|dev)(?![a-z])")


class Layout:
    """Of files among which some hold references."""

    def __init__(self, files: list[Found]) -> None:
        self.all, self.doubts = files, list[str]()
        self.ratings = [each for each in files if judgments_in(each)]
        answering = [each for each in files if "output" in each.roles and each not in self.ratings]
        self.references = self._references([each for each in files if each not in self.ratings], answering)
        self.main = self.references[0]
        others = [each for each in files if each not in self.ratings and self._pairs_with_main(each)]
        self.outputs = [each for each in answering if each in others and self._may_answer(each)]
        inputs = sorted((each for each in others if "input" in each.roles), key=self._distance)
        self.inputs = [] if "input" in self.main.roles else inputs[:1]
        self.metadata = [
            each for each in others if not each.roles and (self.named(each, SLICE_NAMES) or self.groups(each))
        ][:1]
        self._join([*self.outputs, *self.inputs, *self.metadata])

    def _references(self, files: list[Found], outputs: list[Found]) -> list[Found]:
        holders = [each for each in files if "reference" in each.roles]
        # Each model's file may carry a copy of the references, and one copy is enough.
        holders = [each for each in holders if "output" not in each.roles] or holders[:1]

        def fit(found: Found) -> tuple[int, bool]:
            pairing = sum(len(each.table) == len(found.table) or bool(best_join(found, each)) for each in outputs)
            return pairing, not _NOT_THE_TEST.search(found.path.lower())

        best = [each for each in holders if fit(each) == max(map(fit, holders))] if len(holders) > 1 else holders
        if all(BARE in each.table.columns for each in best) and not are_labels(best[0].sample("reference")):
            return [each for each in best if len(each.table) == len(best[0].table)]
        if any(each.sample("reference") != best[0].sample("reference") for each in best):
            self.doubts.append(f"{best[0].path} was taken for the references, but {best[1].path} fits as well")
        return best[:1]

    def _distance(self, found: Found) -> tuple[int, int]:
        return abs(len(found.table) - len(self.main.table)), -len(found.tokens & self.main.tokens)

    def _pairs_with_main(self, found: Found) -> bool:
        """A file that is a few lines off is kept, so that the check says so."""
        if "id" in found.columns or "model" in found.columns or best_join(self.main, found):
            return True
        return abs(len(found.table) - len(self.main.table)) <= max(2, len(self.main.table) // 10)

    def _may_answer(self, found: Found) -> bool:
        """Beside labels, a file of long texts that nothing calls an output holds what was labelled."""
        texts = found.sample("output")
        if BARE not in found.table.columns or found.hinted or not are_labels(self.main.sample("reference")):
            return True
        return len(set(texts)) < 0.9 * len(texts) or not texts or sum(map(len, texts)) < 20 * len(texts)

    def _join(self, others: list[Found]) -> None:
        others = [each for each in others if each is not self.main and "format" not in each.options]
        joins = {each: join for each in others if (join := best_join(self.main, each))}
        if joins:
            self.main.columns["id"] = column = max(sorted(own := [ours for ours, _ in joins.values()]), key=own.count)
            for each, (ours, theirs) in joins.items():
                each.columns["id"] = theirs if ours == column else column if column in each.table.columns else theirs
        for each in others:
            if columns := disagreeing(self.main, each):
                self.doubts.append(
                    f"{each.path} and {self.main.path} differ in `{columns[0]}` on rows that would be paired"
                )

    @staticmethod
    def named(found: Found, names: tuple[str, ...]) -> list[str]:
        return [name for name in found.table.columns if loose(name) in names and name not in found.columns.values()]

    @staticmethod
    def groups(found: Found) -> list[str]:
        return [name for name in found.table.columns if names_a_group(name) and name not in found.columns.values()]
