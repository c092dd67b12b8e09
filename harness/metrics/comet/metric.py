"""COMET's options, signature and rows."""

import glob
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import PrivateAttr

from harness.core.arrays import Array, bounds_of
from harness.core.errors import bad, quote
from harness.core.items import Items
from harness.metrics.base import Context
from harness.metrics.comet.layout import INDEX, segments_of, stated_settings
from harness.metrics.learned import LONG, DistinctTexts, Learned, Long
from harness.metrics.shapes import Mean


class Comet(Learned, Mean):
    """Rows start with the mean over an item's references."""

    long: Long = "window"

    needs_references: ClassVar[bool] = False  # its checkpoint says
    index_file: ClassVar[str] = INDEX
    held_against: ClassVar[str] = "inputs and references"
    _weights_file: str = PrivateAttr("checkpoints/model.ckpt")

    @property
    def default_model(self) -> str:
        return "Unbabel/wmt22-comet-da"

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        if (file := context.folder / Path(str(self.model)).expanduser()).is_file():  # as the package is given it
            self._folder, self._weights_file = (
                file.absolute().parent.parent.resolve(),
                "/".join(file.absolute().parts[-2:]),
            )

    @property
    def more_files(self) -> tuple[str, ...]:
        return (glob.escape(self._weights_file),)

    @cached_property
    def segments(self) -> tuple[str, ...]:
        return segments_of(stated_settings(self.checkpoint))

    def prepare(self, items: Items) -> None:
        super().prepare(items)
        if "ref" not in self.segments:
            self._references = None
        elif not any(map(any, items.references)):
            remedy = "Add them, or choose a reference-free `model`, such as Unbabel/wmt22-cometkiwi-da."
            raise bad(f"{quote(self.model)} needs `references`", remedy)
        if "src" in self.segments and not all(items.inputs):
            lacking = items.ids[items.inputs.index("")]
            cause = f"{quote(self.name)} needs the text that was translated, and item {quote(lacking)} has none"
            raise bad(cause, "Give every item's as `inputs`.")

    def settings(self, *, whole: bool) -> dict[str, object]:
        return {"long": self.long, "precision": self.precision}

    def measure(self, items: Items) -> Array:
        from harness.metrics.comet.estimator import Estimator

        estimator = self.load(Estimator, self._weights_file)
        references = items.references if "ref" in self.segments else [("",)] * len(items)
        owners = np.repeat(np.arange(len(items)), counts := np.array(list(map(len, references))))
        given = {"src": [items.inputs[item] for item in owners], "ref": list(chain(*references))}
        others = [given[segment] for segment in self.segments]
        texts = DistinctTexts(estimator.tokenizer, chain(*others, *items.outputs))
        outputs = np.stack([texts.find(own)[owners] for own in items.outputs])
        groups = np.stack(np.broadcast_arrays(outputs, *map(texts.find, others)), axis=-1)
        scores = estimator.scores(texts.ids, groups.reshape(-1, groups.shape[2]), truncate=self.long == "truncate")
        starts = bounds_of(counts)[:-1]
        means = np.add.reduceat(scores.reshape(outputs.shape).astype(float), starts, axis=1) / counts
        rows = np.dstack([means, texts.last_columns(groups, starts)])
        rows[..., LONG] = np.logical_or.reduceat(estimator.are_long(texts.lengths[groups]), starts, axis=1)
        return rows
