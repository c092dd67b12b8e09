"""Where data comes from."""

import math
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from harness.config.fields import FilePath, Filter, Name, Names, Scale, Strict, as_list, as_path_mapping
from harness.core.errors import quote, suggest

FileFormat = Literal[
    "text", "jsonl", "json", "csv", "tsv", "xlsx", "parquet",
    "lm-eval", "inspect", "openai-batch", "promptfoo", "label-studio",
]  # fmt: skip

OUTPUT_ROLES = ("probability", "input_tokens", "output_tokens", "latency", "cost", "finish_reason")
RATING_ROLES = ("rater", "criterion", "score", "model_a", "model_b", "winner", "category", "severity", "comment")
OUTCOME_ROLES = ("converted", "revenue", "cost", "satisfaction", "minutes", "churned")
_ITEM_ROLES = ("id", "model", "input", "context", "reference", "output", "sample", "turn")
ROLES = (*_ITEM_ROLES, *OUTPUT_ROLES, *RATING_ROLES, *OUTCOME_ROLES)


class Dataset(Strict):
    """A Hugging Face data set: a hub name or a folder."""

    path: FilePath
    name: str | None = None
    split: str | None = None
    revision: str | None = None


class Source(Strict):
    """A file or data set, and how to read it."""

    path: FilePath | None = Field(None, description="May hold {model} or *.")
    dataset: Annotated[Dataset | None, BeforeValidator(as_path_mapping, json_schema_input_type=str | Dataset)] = None
    format: FileFormat | None = Field(None, description="By default, from the file's extension.")
    encoding: str = Field("utf-8-sig", description="cp932 for a CSV from Japanese Excel.")
    sheet: str | None = None
    header: Names = Field([], description="Column names for a file that has no header row.")
    separator: Annotated[str, Field(min_length=1, max_length=1, pattern='[^"\r\n]')] | None = None
    quoted: bool | None = Field(None, description="Whether double quotes wrap cells in a TSV file.")
    model: Name | None = None
    columns: dict[str, str] = Field({}, description="role: column. Dots reach into nested records.")
    where: Filter = Field({}, description="Rows kept: all must match.")
    exclude: Filter = Field({}, description="Rows dropped: any may match.")

    @field_validator("columns")
    @classmethod
    def _known_roles(cls, columns: dict[str, str]) -> dict[str, str]:
        for role in columns:
            if role not in ROLES:
                hint = suggest(role, ROLES, most=30)
                raise ValueError(f"{quote(role)} is no role. {hint} Each entry reads `role: your column`")
        return columns

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError("this is no text encoding; try utf-8, cp932, cp1252 or utf-16") from None
        return encoding

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.dataset is None):
            raise ValueError("give either `path` or `dataset`")
        return self


class Criterion(Strict):
    """One thing that raters scored."""

    column: str | None = None
    scale: Scale | Literal["z"] | None = Field(None, description="Its two ends, or z for standardized scores.")
    values: dict[str, float | None] = Field({}, description="Worded answers, such as {agree: 4}.")
    level: Literal["interval", "ordinal", "nominal"] = "interval"
    higher_is_better: bool = True

    @field_validator("scale", mode="wrap")
    @classmethod
    def _one_fault(cls, given: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(given)
        except ValueError:
            raise ValueError("give the lowest value and then the highest, such as [1, 5]; or z for z-scores") from None

    @property
    def ends(self) -> tuple[float, float]:
        if self.scale == "z":
            return -math.inf, math.inf
        numbers = [value for value in self.values.values() if value is not None]
        return self.scale or (min(numbers, default=0), max(numbers, default=0))

    @model_validator(mode="after")
    def _has_scale(self) -> Self:
        low, high = self.ends
        if low == high:
            raise ValueError("give its `scale`, such as [1, 5] or z, or `values`, such as {yes: 1, no: 0}")
        if any(value is not None and not low <= value <= high for value in self.values.values()):
            raise ValueError("a number in `values` lies outside `scale`")
        return self


class RatingSource(Source):
    """People's judgments, or a model's."""

    by: Literal["human", "model"] = "human"
    against: Name | None = Field(None, description="The model that win rates are taken against.")
    kind: Literal["scores", "votes", "mqm"] = "scores"
    criteria: dict[Name, Criterion] = {}
    standardize: Literal["rater"] | None = None
    key: FilePath | None = Field(None, description="The key that `harness sample` wrote with the sheet.")
    values: dict[str, Literal["a", "b", "tie"] | None] = Field({}, description="Other words for a winner.")
    winners: Literal["sides", "names"] | None = Field(None, description="For models named a or b.")
    sides: Literal["shuffled"] | None = Field(None, description="If raters saw each pair in a random order.")
    weights: dict[Name, Annotated[float, Field(ge=0, le=1e6)]] = Field({}, description="By severity or category.")

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        if self.kind == "scores" and not self.criteria:
            raise ValueError("scores need `criteria`, such as {accuracy: {scale: [1, 5]}}")
        owners = {
            "criteria": "scores",
            "standardize": "scores",
            "values": "votes",
            "winners": "votes",
            "sides": "votes",
            "against": "votes",
            "weights": "mqm",
        }
        for key, kind in owners.items():
            if getattr(self, key) and self.kind != kind:
                raise ValueError(f"`{key}` belongs to `kind: {kind}`")
        return self


def _as_sources(value: Any) -> Any:
    return [as_path_mapping(each) for each in as_list(value)]


Sources = Annotated[
    list[Source], BeforeValidator(_as_sources, json_schema_input_type=str | Source | list[str | Source])
]
RatingSources = Annotated[
    list[RatingSource], BeforeValidator(_as_sources, json_schema_input_type=RatingSource | list[RatingSource])
]
