"""What results.json holds. A field that has a default is left out of the file while it holds that default."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import NonNegativeInt, PositiveInt

from harness.config.fields import Correction
from harness.core.messages import Note
from harness.stats import CorrelationMethod

UNPARSED = "(unparsed)"  # in a confusion matrix, the answers that match no label
Basis = Literal["paired", "shared", "unpaired"]


@dataclass(frozen=True, slots=True)
class Interval:
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True)
class SliceScore(Interval):
    n: int


@dataclass(frozen=True, slots=True)
class Score(SliceScore):
    rank: tuple[int, int] | None
    top: bool
    adjusted: float | None = None  # with raters' kindness, items' difficulty and a liking for one side taken out
    adjusted_low: float | None = None
    adjusted_high: float | None = None

    @property
    def ranked_by(self) -> "Score":
        """With the adjusted estimate as its value, if it has one."""
        if self.adjusted is None:
            return self
        return Score(self.adjusted, self.adjusted_low, self.adjusted_high, self.n, self.rank, self.top)


@dataclass(frozen=True, slots=True)
class OverallScore(Interval):
    rank: tuple[int, int] | None
    top: bool
    mean_rank: float | None
    tasks: dict[str, float | None]
    weakest: str | None
    lacks: list[str]


@dataclass(frozen=True, slots=True)
class Difference:
    """Model a's score less model b's."""

    metric: str
    a: str
    b: str
    difference: float
    low: float | None
    high: float | None
    p: float
    p_adjusted: float
    differing: int  # groups

    def turned(self) -> Self:
        low, high = self.high and -self.high, self.low and -self.low
        return replace(self, a=self.b, b=self.a, difference=self.difference and -self.difference, low=low, high=high)


@dataclass(frozen=True, slots=True)
class Comparison(Difference):
    basis: Basis
    n: int
    groups: int
    effective_groups: float
    unchanged: bool = False  # the same outputs, as well as the same scores


@dataclass(frozen=True)
class MetricInfo:
    kind: str
    signature: str
    higher_is_better: bool
    ranked: bool
    scale: tuple[float, float] | None
    limits: tuple[float | None, float | None]  # None for no limit
    extremes: tuple[float, float] | None  # the lowest and highest score that the gate imagines for an unseen item
    unit: str = ""  # "money" stands for the run's currency
    item_score: str = ""  # what one item's score is called, where the metric's own name would mislead
    sampled: bool = False  # only some items are meant to have a score
    directed: bool = True  # false where neither end is better
    break_even: float | None = None  # for a score that is already a gain over the baseline
    quotes_faults: bool = False  # its reasons are the parts of the output that it faults, one to a line

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1


@dataclass(frozen=True)
class Slice:
    items: int
    groups: int
    exploratory: bool
    scores: dict[str, dict[str, SliceScore]]


@dataclass(frozen=True, slots=True)
class Rater:
    count: int
    mean: float | None
    agreement: float | None
    shared: int


@dataclass(frozen=True)
class Agreement:
    alpha: float | None
    level: str
    ratings: int
    rated_twice: int
    raters: dict[str, Rater]


@dataclass(frozen=True, slots=True)
class Correlation(SliceScore):
    metric: str
    criterion: str  # `with` in the file
    level: Literal["item", "system"]
    method: CorrelationMethod


@dataclass(frozen=True)
class GateTerms:
    margin: float | str  # or a share, such as 2%
    require: dict[str, str]


@dataclass(frozen=True)
class Trivial:
    """The scores of giving one answer to everything."""

    answer: str
    scores: dict[str, float | None]


@dataclass(frozen=True)
class Scatter:
    reference: list[float]
    outputs: dict[str, list[float]]


@dataclass(frozen=True, slots=True)
class ClassScores:
    precision: float | None
    recall: float | None
    f1: float | None
    support: int


@dataclass(frozen=True)
class LabelAnalysis:
    labels: list[str]
    positive: str | None
    confusion: dict[str, dict[str, dict[str, int]]]  # by model, true label and answer; empty for sets
    classes: dict[str, dict[str, ClassScores]]  # by model and label
    fields: bool = False  # the labels are the fields of records


@dataclass(frozen=True)
class Curves:
    roc: list[tuple[float, float]]
    precision_recall: list[tuple[float, float]]


@dataclass(frozen=True)
class Threshold:
    model: str
    label: str
    required: Literal["recall", "precision"]
    level: float
    threshold: float | None
    precision: float | None
    recall: float | None
    rounded: float | None = None  # the shortest number that parts these items as the threshold does


@dataclass(frozen=True)
class CurveAnalysis:
    curves: dict[str, dict[str, Curves]]  # by model and label
    thresholds: list[Threshold]


@dataclass(frozen=True)
class CostAnalysis:
    cost_metric: str
    frontier: list[str]
    recommended: str | None


@dataclass(frozen=True)
class Verification:
    package: str
    difference: float | None  # the largest; None where nothing could be compared
    tolerance: float
    left_out: str
    passed: bool

    @staticmethod
    def of(package: str, difference: float | None, tolerance: float, left_out: str = "") -> "Verification":
        return Verification(package, difference, tolerance, left_out, difference is None or difference <= tolerance)


@dataclass(frozen=True)
class TaskResult:
    type: str
    description: str
    language: str | None
    primary: str
    weight: float
    items: PositiveInt
    skipped: NonNegativeInt  # further items, left out because some model has no output for them
    groups: int
    effective_groups: float | None
    correction: Correction
    shared_items: bool  # false in a trial, where each model has its own
    metrics: dict[str, MetricInfo]
    scores: dict[str, dict[str, Score]]  # by model and metric
    counts: dict[str, dict[str, int]]
    reference_changes: dict[str, int]
    comparisons: list[Comparison]
    slices: dict[str, dict[str, Slice]]  # by column and value
    agreement: dict[str, Agreement]
    correlations: list[Correlation]
    gate: GateTerms
    findings: list[Note]
    notices: list[Note]
    inputs: dict[str, str]
    config: dict[str, Any]
    trivial: Trivial | None = None
    scatter: Scatter | None = None
    label_analysis: LabelAnalysis | None = None
    curve_analysis: CurveAnalysis | None = None
    cost_analysis: CostAnalysis | None = None
    verified: dict[str, Verification | None] | None = None

    @property
    def ranked_metrics(self) -> list[str]:
        """The primary metric first."""
        return list(dict.fromkeys([self.primary, *(name for name, about in self.metrics.items() if about.ranked)]))

    def value(self, metric: str, model: str) -> float | None:
        """What the model is ranked by."""
        return self.scores[model][metric].ranked_by.value if model in self.scores else None

    def comparison(self, metric: str, model: str, other: str) -> Comparison | None:
        """With the model as `a`."""
        turned = self._pairs.get((metric, other, model))
        return turned.turned() if turned else self._pairs.get((metric, model, other))

    def comparisons_on(self, metric: str) -> list[Comparison]:
        return self._by_metric.get(metric, [])

    @cached_property
    def _by_metric(self) -> dict[str, list[Comparison]]:
        found: dict[str, list[Comparison]] = {}
        for row in self.comparisons:
            found.setdefault(row.metric, []).append(row)
        return found

    @cached_property
    def _pairs(self) -> dict[tuple[str, str, str], Comparison]:
        return {(row.metric, row.a, row.b): row for row in self.comparisons}


@dataclass(frozen=True)
class RunResult:
    format: int
    harness: str
    run: str
    created: str
    name: str
    description: str
    seed: NonNegativeInt
    draws: int
    correction: Correction
    baseline: str | None
    currency: str
    findings: list[Note]
    notices: list[Note]
    overall: dict[str, OverallScore]
    overall_comparisons: list[Difference]
    tasks: dict[str, TaskResult]
    config: dict[str, Any]
    versions: dict[str, str]
    commit: str | None = None  # of the git repository that holds the config
    note: str = ""

    @property
    def models(self) -> list[str]:
        return sorted({model for task in self.tasks.values() for model in task.scores})
