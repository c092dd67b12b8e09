"""The contract: a metric measures each item once into a row of numbers, and scores rows under weights.

The headline score has weights of 1 and a bootstrap draw has counts, so no metric knows of
intervals, tests, slices, shards or the cache. An integer weight must equal repeating the row.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import PrivateAttr

from harness.config.fields import Name, Strict
from harness.config.run import ModelFacts
from harness.core.arrays import Array
from harness.core.items import Items
from harness.core.languages import Language
from harness.core.messages import Note
from harness.core.ratings import Ratings
from harness.metrics.own_code import code_hash, remember_source
from harness.results.records import Verification
from harness.stats.draws import Scorer
from harness.stats.fit import Fit

UNBOUNDED = (-math.inf, math.inf)
NOT_NEGATIVE = (0.0, math.inf)
EXACT = 1e-9  # how far a score may lie from its package's


@dataclass(frozen=True)
class Context:
    """What a metric may know beyond the items. It travels to workers with the metric."""

    language: Language = field(default_factory=lambda: Language("en", "en", "Latn"))
    folder: Path = Path()
    baseline: str | None = None
    models: Mapping[str, ModelFacts] = field(default_factory=dict)
    users: float | None = None
    device: str = "auto"
    names_language: bool = False  # or English only stands in


@dataclass
class Review:
    """What a metric has to tell about its rows."""

    counts: dict[str, Array] = field(default_factory=dict)  # each [models]
    notices: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Needs:
    """What a metric's options ask of the run, known before any data is read."""

    columns: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # of numbers in the outputs, with ranges
    endpoints: tuple[str, ...] = ()  # models of the run config that it asks
    metrics: tuple[str, ...] = ()  # whose rows it finds in `items.numbers`, under their names
    fields: Mapping[str, bool] = field(default_factory=dict)  # beside `needs_fields`, with whether each must be there
    samples: int = 1  # of every item


@dataclass(frozen=True)
class WorkerNeeds:
    gpu: bool = False
    files: Mapping[str, Path] = field(default_factory=dict)  # by their names in the folder that `use_copy` is given
    files_key: str = ""  # changes when the files do


@dataclass(frozen=True)
class Meaning:
    """How a metric's figures are to be read."""

    unit: str = ""  # "money" stands for the run's currency
    item_score: str = ""  # what one item's score is called, where the metric's own name would mislead
    quality: bool = True  # false for what an answer cost in money or time
    sampled: bool = False  # only some items are meant to have a score, as with ratings
    break_even: float | None = None  # for a score that is already a gain over the baseline
    directed: bool = True  # false where neither end is better
    quotes_faults: bool = False  # its reasons are the parts of the output that it faults, one to a line
    anchor: str | None = None  # the model that the others are measured against, whose own score is exact


class Metric(Strict):
    """A metric's fields are its options in the task file. Its members have long names, to stay out of their way."""

    name: Name = "metric"

    needs_answers: ClassVar[str | None] = None  # such as "text" or "labels", which a task's type must offer
    needs_references: ClassVar[bool] = True
    needs_fields: ClassVar[tuple[str, ...]] = ()  # columns, which it finds in `items.fields`
    slow: ClassVar[bool] = False  # worth caching; its rows may then depend only on the pair's texts and fields
    threaded: ClassVar[bool] = False  # shards may be measured side by side
    shard_characters: ClassVar[int | None] = 400_000
    joint: ClassVar[bool] = False  # a model's score depends on the others', and its `fit_models` stands in for draws

    _kind: str = PrivateAttr("")  # its name in the catalogue, for a class that serves several
    _context: Context = PrivateAttr(default_factory=Context)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        remember_source(cls)

    @abstractmethod
    def measure(self, items: Items) -> Array:
        """Rows [models, items, k]. A row of NaN was not measured."""

    @abstractmethod
    def scorer(self, rows: Array) -> Scorer:
        """A function from weights [draws, items] to values [draws, models, outputs].

        What all draws share, such as sorting, is done once, here.
        """

    def score(self, rows: Array, weights: Array) -> Array:
        return self.scorer(rows)(weights)

    def bind(self, kind: str, context: Context) -> None:
        self._kind, self._context = kind, context

    def prepare(self, items: Items) -> None:
        """Fix what depends on the whole task, before it is cut into shards. Refuses data that it cannot use."""

    @property
    def kind(self) -> str:
        return self._kind

    @property
    def outputs(self) -> list[str]:
        """The names of its scores. The first is ranked; the others are stored beside it."""
        return [self.name]

    @property
    def higher_is_better(self) -> bool:
        return True

    @property
    def limits(self) -> tuple[float, float]:
        """The values it can take."""
        return UNBOUNDED

    @property
    def scale(self) -> tuple[float, float] | None:
        """The values that count as 0 and 1 on the overall board."""
        if not all(map(math.isfinite, self.limits)):
            return None
        return self.limits if self.higher_is_better else self.limits[::-1]

    @property
    def signature(self) -> str:
        """All that decides the score, so that a reader can reproduce it."""
        return signature(self.kind, **self.model_dump(exclude={"name"}), code=code_hash(type(self)))

    @property
    def measuring_key(self) -> str:
        """Metrics with the same key measure the same rows."""
        return f"{type(self).__qualname__}|{self.signature}"

    def item_scores(self, rows: Array) -> Array | None:
        """Each item's own score [models, items, outputs], if it has one."""
        return None

    def influence(self, rows: Array) -> Array:
        """How much each item can move each model's score [models, items]: the sample that it rests on."""
        return ~np.isnan(rows[..., 0])

    def telling_rows(self, rows: Array) -> Array:
        """Equal for two models only on the items where they do equally well."""
        return rows

    @property
    def scoring_state(self) -> dict[str, Any]:
        """What `prepare` found that `scorer` needs, as JSON. It is stored, for a later run to score the rows."""
        return {}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        """In place of `prepare`."""

    def adopt_rows(self, rows: Array, state: Mapping[str, Any]) -> Array:
        """Another run's rows, which were measured in that state, as they would be here."""
        return rows

    def judgments(self, items: Items) -> Ratings | None:
        """The single ratings behind its rows."""
        return None

    def fit_models(self, rows: Array, ratings: Ratings | None, groups: Array) -> Fit | None:
        """Estimates to test and rank by, where the plain scores would mislead. `groups` has each item's."""
        return None

    def unseen_variance(self, rows: Array) -> Array | None:
        """What draws cannot show of each model's variance: [models]."""
        return None

    def exact_interval(self, rows: Array, groups: Array) -> Array | None:
        """In place of the draws': [models, 2]. NaN withholds it."""
        return None

    def link_metrics(self, metrics: Mapping[str, "Metric"]) -> None:
        """Meet the task's other metrics, before `prepare`."""

    def review(self, items: Items, rows: Array) -> Review:
        return Review()

    def explain_rows(self, items: Items, rows: Array) -> list[list[str | None]] | None:
        """What it has to say of each output, [model][item], which is stored and shown beside it."""
        return None

    def verify_rows(self, items: Items, rows: Array) -> Verification | None:
        """Score again through the public entry point of the package that defines the metric, if one does."""
        return None

    @property
    def task_file_entry(self) -> str | dict[str, Any]:
        return {self.kind: self.model_dump(mode="json", by_alias=True, exclude_none=True, fallback=repr)}

    @property
    def score_meaning(self) -> Meaning:
        return Meaning()

    @property
    def run_needs(self) -> Needs:
        return Needs()

    @property
    def worker_needs(self) -> WorkerNeeds:
        return WorkerNeeds()

    def use_copy(self, folder: Path) -> None:
        """On a worker: the files of `worker_needs` are in this folder."""


def signature(kind: str, /, **parts: object) -> str:
    words = {key: ("yes" if value else "no") if isinstance(value, bool) else value for key, value in parts.items()}
    return "|".join([kind, *(f"{key}:{value}" for key, value in words.items() if value is not None)])


def reference_count(items: Items) -> int | str:
    counts = set(map(len, items.references))
    return counts.pop() if len(counts) == 1 else "var"


def largest_difference(differences: Array) -> float:
    return float(np.nan_to_num(np.abs(differences), nan=1e9).max(initial=0))


def score_owners(metrics: Sequence[Metric]) -> dict[str, tuple[int, int]]:
    """For each stored score, the position of its metric and its position among that metric's outputs.

    rouge1 also gives rouge1_recall, which yields to a metric that is listed under that name.
    """
    listed = {metric.name for metric in metrics}
    return {
        name: (position, output)
        for position, metric in enumerate(metrics)
        for output, name in enumerate(metric.outputs)
        if name == metric.name or name not in listed
    }
