"""A model that grades each output on a scale."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from harness.config.fields import Scale
from harness.core.arrays import Array
from harness.core.cache import Cache
from harness.core.errors import bad
from harness.core.items import Items
from harness.metrics.base import Context
from harness.metrics.judges.judging import Judging, Question, Ruling
from harness.text.verdicts import read_verdict


class Judge(Judging):
    scale_ends: Scale = Field((1, 5), alias="scale")

    wrapper: ClassVar[str] = "grade"
    sides: ClassVar[tuple[str, ...]] = ("",)

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        if self.prompt and "scale_ends" not in self.model_fields_set:
            raise bad("a whole `prompt` does not say what its scale is", "Give it, such as `scale: [1, 10]`.")

    @property
    def limits(self) -> tuple[float, float]:
        return self.scale_ends

    @property
    def terms(self) -> dict[str, Any]:
        return dict(zip(("low", "high"), self.scale_ends, strict=True))

    @property
    def verdict_schema(self) -> dict[str, Any]:
        return {"score": {"type": "number"}}

    def questions(self, items: Items) -> list[Question | None]:
        return items.shared(
            ("questions", self.name, self._has_context),
            lambda: [
                self.question(items, [model], item) for model in range(len(items.models)) for item in range(len(items))
            ],
        )

    def read(self, reply: str, shown: str, *, cut_off: bool) -> Ruling:
        return read_verdict(reply, self.scale_ends, shown, cut_off=cut_off)

    def ask(self, items: Items, cache: Cache, advance: Callable[[int], None]) -> Array:
        verdicts, questions, shape = (
            self.verdicts(items, cache, advance),
            self.questions(items),
            (len(items.models), -1),
        )
        scores, reasons = zip(*((each and verdicts.get(each)) or (np.nan, None) for each in questions), strict=True)
        self._asked = np.array(list(map(bool, questions))).reshape(shape)
        self._reasons = np.array(reasons, object).reshape(shape).tolist()
        return np.array(scores).reshape(*shape, 1)
