"""What every metric that runs a model shares: which model, how it reaches a worker, and what it cannot read."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

import numpy as np
from pydantic import PrivateAttr

from harness.config.fields import FilePath
from harness.core.arrays import Array
from harness.core.errors import bad, quote
from harness.core.items import Items
from harness.core.messages import note
from harness.core.version import version_of
from harness.metrics.base import Context, Metric, Review, WorkerNeeds, largest_difference, reference_count, signature
from harness.models.checkpoint import Checkpoint, find_checkpoint
from harness.models.tokenizing import Ids, Tokenizer
from harness.results.records import Verification

_Loaded = TypeVar("_Loaded")
Long = Literal["window", "truncate"]
LONG, UNKNOWN_IN_OUTPUT, UNKNOWN_IN_GIVEN = -3, -2, -1
TOLERANCE = 1e-5  # how far a score may lie from its package's
_UNKNOWN_NOTICE, _UNKNOWN_ERROR = 0.02, 0.3


class Learned(Metric):
    """Rows end with whether a text outran the model's window, and with the shares of tokens that the model does not
    know, in the output and in what it is held against. PyTorch is imported only when there is something to measure."""

    model: FilePath | None = None
    revision: str | None = None
    precision: Literal["float32", "float16", "bfloat16"] = "float32"

    needs_answers: ClassVar[str | None] = "text"
    slow: ClassVar[bool] = True
    shard_characters: ClassVar[int | None] = 120_000
    index_file: ClassVar[str] = "config.json"
    held_against: ClassVar[str] = "references"

    _folder: Path | None = PrivateAttr(None)
    _references: int | str | None = PrivateAttr(1)

    @property
    @abstractmethod
    def default_model(self) -> str: ...

    @abstractmethod
    def settings(self, *, whole: bool) -> dict[str, object]:
        """What decides its scores, beside the model. Hashes are short unless `whole`."""

    def bind(self, kind: str, context: Context) -> None:
        super().bind(kind, context)
        if self.model is not None and (folder := context.folder / Path(self.model).expanduser()).is_dir():
            self._folder = folder.resolve()
        self.model = self.model or self.default_model

    def prepare(self, items: Items) -> None:
        self._references = reference_count(items)

    @property
    def more_files(self) -> tuple[str, ...]:
        """Patterns for what a model's folder holds beside the usual files."""
        return ()

    @cached_property
    def checkpoint(self) -> Checkpoint:
        name = str(self.model)
        if not self._folder and (name.startswith(("/", ".", "~")) or name.count("/") > 1 or name.endswith(".ckpt")):
            raise bad(f"there is no model at {quote(name, 200)}", "Paths are relative to the file that names them.")
        return find_checkpoint(str(self.model), self._folder, self.revision, self.index_file, self.more_files)

    @property
    def device(self) -> str:
        return self._context.device

    def load(self, kind: Callable[..., _Loaded], *more: object) -> _Loaded:
        from harness.models.loading import load

        return load(kind, self.checkpoint, self.device, self.precision, *more)

    @property
    def worker_needs(self) -> WorkerNeeds:
        files = {name: self.checkpoint.file(name) for name in self.checkpoint.files}
        return WorkerNeeds(self.device != "cpu", files, self.checkpoint.revision)

    def use_copy(self, folder: Path) -> None:
        self.checkpoint = replace(self.checkpoint, name=str(folder))

    @property
    def scale(self) -> tuple[float, float]:
        return (0.0, 1.0)

    @property
    def signature(self) -> str:
        return signature(self._describe(self.kind, whole=False), nrefs=self._references)

    @property
    def measuring_key(self) -> str:
        return self._describe(getattr(self, "family", self.kind), whole=True)

    def _describe(self, kind: str, *, whole: bool) -> str:
        model = (
            f"{self._folder.name if self._folder else self.model}@{self.checkpoint.revision[: None if whole else 12]}"
        )
        return signature(kind, model=model, **self.settings(whole=whole), transformers=version_of("transformers"))

    def review(self, items: Items, rows: Array) -> Review:
        review = Review({"long": rows[..., LONG].sum(1)})
        if (unknown := rows[..., UNKNOWN_IN_GIVEN].mean()) > _UNKNOWN_ERROR:
            cause = f"{quote(self.model)} does not know {unknown:.0%} of the tokens of the {self.held_against}"
            raise bad(f"{cause}, which would all look alike", "Choose a multilingual `model`.")
        if (unknown := max(unknown, rows[..., UNKNOWN_IN_OUTPUT].mean(1).max())) > _UNKNOWN_NOTICE:
            review.notices.append(note("unknown_tokens", metric=self.name, share=f"{unknown:.0%}"))
        if count := int(rows[..., LONG].sum()):
            review.notices.append(note(f"long_{getattr(self, 'long', 'window')}", metric=self.name, count=count))
        return review


class DistinctTexts:
    """Each text of a shard, tokenized once however often it occurs."""

    def __init__(self, tokenizer: Tokenizer, texts: Iterable[str], as_read: Callable[[str], str] = str) -> None:
        self.positions = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        self.ids: list[Ids] = tokenizer.split(list(map(as_read, self.positions)))
        self.lengths = np.array(list(map(len, self.ids)))
        self.long, self.unknown = self.lengths > tokenizer.room, tokenizer.unknown_shares(self.ids)

    def find(self, texts: Iterable[str]) -> Array:
        return np.array([self.positions[text] for text in texts], np.int64)

    def pairs(self, items: Items) -> Array:
        """[models, references, 2]: the positions of an output and of one of its references."""
        references, outputs = items.apart(self.find(items.texts))
        return np.stack(np.broadcast_arrays(outputs[:, items.reference_items], references), axis=-1)

    def last_columns(self, groups: Array, starts: Array) -> Array:
        """Of `Learned`'s rows, from positions [models, groups, texts] that each start with the output.
        `starts` has each item's first group."""
        unknown = self.unknown[groups]
        columns = np.stack([self.long[groups].any(2), unknown[..., 0], unknown[..., 1:].max(2)], axis=-1)
        return np.maximum.reduceat(columns, starts, axis=1)


def verification(package: str, differences: Array, left_out: dict[str, Array]) -> Verification:
    """`left_out` has, for each reason, the pairs that were not compared."""
    reasons = "; ".join(f"pairs {why}: {flags.sum():,}" for why, flags in left_out.items() if flags.any())
    return Verification.of(package, largest_difference(differences) if differences.size else None, TOLERANCE, reasons)
