"""A model that chooses between each output and one model's, asked in both orders."""

from collections.abc import Callable, Iterator
from itertools import chain, product
from typing import Any, ClassVar

import numpy as np

from harness.config.fields import Name
from harness.core.arrays import Array, divide
from harness.core.cache import Cache
from harness.core.display import figure
from harness.core.errors import bad, quote, suggest
from harness.core.items import Items
from harness.core.messages import note
from harness.metrics.base import Context, Meaning, Review, signature
from harness.metrics.judges.judging import Judging, Question, Ruling
from harness.metrics.shapes import Share
from harness.text.verdicts import read_winner

_Both = tuple[Question | None, Question | None]  # with the model's output first, and second
# The columns of a row.
_WIN, _ORDER_DECIDED, _LONGER_WON, _DECIDED, _LONGER, _LONGER_SQUARED, _LONGER_BY_WIN = range(7)
_MOST_SPREADS = 1.5  # between the mean gap in length and none


class JudgePairs(Share, Judging):
    against: Name | None = None  # by default, the baseline

    wrapper: ClassVar[str] = "choose"
    sides: ClassVar[tuple[str, ...]] = ("_a", "_b")

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        self.against = self.against or context.baseline
        if not self.against:
            raise bad(
                "there is no model to compare the others with", "Name it with `against`, or as the run's `baseline`."
            )

    def prepare(self, items: Items) -> None:
        if self.against not in items.models:
            raise bad(
                f"`against` is {quote(self.against)}, which has no outputs", suggest(str(self.against), items.models)
            )
        super().prepare(items)

    @property
    def outputs(self) -> list[str]:
        return [self.name + part for part in ("", "_order_decided", "_longer_won", "_at_equal_length")]

    @property
    def signature(self) -> str:
        return signature(super().signature, against=self.against, orders="both", tie="half")

    @property
    def score_meaning(self) -> Meaning:
        return Meaning(anchor=self.against)

    @property
    def verdict_schema(self) -> dict[str, Any]:
        return {"winner": {"type": "string", "enum": ["a", "b", "tie"]}}

    def _opponents(self, items: Items) -> list[int]:
        """A model's samples meet the other's in turn."""
        theirs = [at for at, name in enumerate(items.models) if name == self.against]
        return [theirs[(at - items.models.index(name)) % len(theirs)] for at, name in enumerate(items.models)]

    def _both_orders(self, items: Items) -> Iterator[_Both]:
        for (model, opponent), item in product(enumerate(self._opponents(items)), range(len(items))):
            yield self.question(items, [model, opponent], item), self.question(items, [opponent, model], item)

    def questions(self, items: Items) -> Iterator[Question | None]:
        # Where the two orders are one question, the answers are the same, and that is a tie.
        return chain.from_iterable(both for both in self._both_orders(items) if both[0] != both[1])

    def read(self, reply: str, shown: str, *, cut_off: bool) -> Ruling:
        return read_winner(reply, shown)

    def ask(self, items: Items, cache: Cache, advance: Callable[[int], None]) -> Array:
        verdicts, shape = self.verdicts(items, cache, advance), (len(items.models), len(items))
        shares, reasons, asked = [], [], []
        for both in self._both_orders(items):
            said = [
                (0.5, "") if each and both[0] == both[1] else (each and verdicts.get(each)) or (np.nan, None)
                for each in both
            ]
            shares.append((said[0][0], 1 - said[1][0]))
            why = [f"(as {side}) {reason}" for side, (_, reason) in zip("AB", said, strict=True) if reason]
            reasons.append(None if any(reason is None for _, reason in said) else "\n".join(why))
            asked.append(both[0] is not None)
        self._asked, self._reasons = np.reshape(asked, shape), np.array(reasons, object).reshape(shape).tolist()
        first, second = np.moveaxis(np.reshape(shares, (*shape, 2)), -1, 0)
        lengths = np.array([list(map(len, own)) for own in items.whole_outputs])
        theirs, wins = lengths[self._opponents(items)], (first + second) / 2
        longer = divide(lengths - theirs, lengths + theirs, 0)
        lead = np.sign(wins - 0.5) * np.sign(longer)
        return np.stack([wins, first != second, lead > 0, lead != 0, longer, longer**2, longer * wins], axis=-1)

    def from_sums(self, sums: Array, weight: Array) -> Array:
        mean = np.moveaxis(divide(sums, weight), -1, 0)
        spread = mean[_LONGER_SQUARED] - mean[_LONGER] ** 2
        # Where one model is nearly always the longer, no pair shows what equal lengths would give.
        spread = np.where((spread > 1e-12) & (mean[_LONGER] ** 2 <= _MOST_SPREADS**2 * spread), spread, 0)
        slope = divide(mean[_LONGER_BY_WIN] - mean[_LONGER] * mean[_WIN], spread)
        at_equal_length = np.clip(mean[_WIN] - np.where(mean[_LONGER] == 0, 0, slope) * mean[_LONGER], 0, 1)
        return np.stack(
            [mean[_WIN], mean[_ORDER_DECIDED], divide(mean[_LONGER_WON], mean[_DECIDED]), at_equal_length], -1
        )

    def telling_rows(self, rows: Array) -> Array:
        return rows[..., :1]

    def review(self, items: Items, rows: Array) -> Review:
        review = super().review(items, rows)
        others = rows[[name != self.against for name in items.models]].reshape(-1, rows.shape[2])
        if len(judged := others[~np.isnan(others[:, _WIN])]):
            _, order, longer, _ = self.from_sums(judged.sum(0), np.array([len(judged)]))
            review.notices.append(note("judge_order", metric=self.name, share=f"{order:.0%}", against=self.against))
            if not np.isnan(longer):
                review.notices.append(note("judge_length", metric=self.name, share=f"{longer:.0%}"))
                if rates := self._at_equal_length(items, rows):
                    review.notices.append(note("judge_equal_length", metric=self.name, models=rates))
        return review

    def _at_equal_length(self, items: Items, rows: Array) -> list[str]:
        found = []
        for name in dict.fromkeys(each for each in items.models if each != self.against):
            own = rows[[each == name for each in items.models]].reshape(1, -1, rows.shape[2])
            plain, *_, adjusted = self.score(own, np.ones((1, own.shape[1])))[0, 0]
            if not np.isnan(adjusted):
                found.append(f"{name} {figure(plain, 2)} → {figure(adjusted, 2)}")
        return found
