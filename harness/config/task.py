"""The task file."""

import math
import operator
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from harness.config.document import Unquoted
from harness.config.fields import Correction, Filter, Name, Names, Scalar, Strict, as_list
from harness.config.sources import RatingSources, Sources
from harness.core.languages import Language

_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_REQUIREMENT = re.compile(r"\s*(>=|<=|>|<)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*")


def requirement(text: str) -> Callable[[float], bool]:
    """The test that text such as ">= 4.5" stands for."""
    if not (match := _REQUIREMENT.fullmatch(text)):
        raise ValueError('write a comparison in quotes, such as ">= 4.5"')
    return lambda value: _OPERATORS[match[1]](value, float(match[2]))


def _valid_requirement(text: str) -> str:
    requirement(text)
    return text


def margin_of(given: Any) -> float | str:
    """A number, or a share as text such as 2%."""
    text = unicodedata.normalize("NFKC", str(given)).strip()
    with suppress(ValueError):
        size = float(text.removesuffix("%"))
        if 0 <= size < (100 if text.endswith("%") else math.inf):
            return f"{size:g}%" if text.endswith("%") else size
    raise ValueError("give a share below 100% such as 2%, or a number from 0 up")


def valid_regex(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this is no valid regex: {error}") from None
    return pattern


def _false_or_name(given: Any) -> Any:
    if given is True or (isinstance(given, Unquoted) and given.lower() == "true"):
        raise ValueError("name a column, say false, or leave it out to have the groups found")
    return False if isinstance(given, Unquoted) and given.lower() == "false" else given


def _as_spellings(labels: Any) -> Any:
    if isinstance(labels, list | tuple) and all(isinstance(label, str | int) for label in labels):
        return {str(label): [] for label in labels}
    return labels


class GateConfig(Strict):
    margin: Annotated[float | str, BeforeValidator(margin_of)] = Field(
        0.0,
        description="The loss you can accept: a share of the baseline's score such as 2%, or in the metric's units.",
    )
    require: dict[Name, Annotated[str, AfterValidator(_valid_requirement)]] = {}


Shares = Annotated[list[Annotated[float, Field(gt=0, le=1)]], BeforeValidator(as_list)]


class ThresholdLevels(Strict):
    """The levels that the threshold table is asked to reach."""

    recall: Shares = [0.8, 0.9, 0.95]
    precision: Shares = [0.8, 0.9, 0.95]


class TaskConfig(Strict):
    """One task: what to pair, and how to score it."""

    name: Name | None = Field(None, description="By default, the file's stem.")
    each: list[str | dict[str, Scalar]] | dict[str, Any] | None = Field(
        None, description="A task for each set of values."
    )
    description: str = Field("", description="Shown above the board.")
    type: str
    language: str | None = Field(None, description="Of the outputs, such as en, ja or zh-TW.")
    references: Sources = []
    outputs: Sources = []
    inputs: Sources = []
    metadata: Sources = []
    ratings: RatingSources = []
    outcomes: Sources = []
    group: Annotated[str | Literal[False] | None, BeforeValidator(_false_or_name)] = Field(
        None, description="Items that share this column are resampled together. By default it is found; false for none."
    )
    slices: Names = []
    where: Filter = Field({}, description="Items kept: all must match.")
    exclude: Filter = Field({}, description="Items left out: any may match.")
    metrics: Annotated[list[Any], BeforeValidator(as_list)] = []
    primary: Name | None = Field(None, description="The metric that ranks. By default, the first.")
    correction: Correction | None = Field(None, description="For the number of pairs. By default the run's, or holm.")
    missing: Literal["error", "empty", "skip"] = "error"
    shifted: Literal["error", "allow"] = Field("error", description="For a file whose lines have slipped.")
    first_line_id: int = 1
    unicode: Literal["nfc", "raw"] = "nfc"
    reasoning: Literal["drop", "keep"] = "drop"
    markup: Literal["drop", "keep"] = Field("drop", description="A code fence or answer tag around a whole text.")
    extract: str | None = Field(None, description="A regex; the first filled group of its last match is the answer.")
    answer: Literal["number", "choice"] | None = Field(None, description="What to find in a longer output.")
    no_answer: Names = Field([], description="Further ways to say that a question has no answer.")
    lists: Literal["unordered", "ordered"] = Field("unordered", description="Whether order counts in JSON lists.")
    labels: Annotated[
        dict[Name, Names], BeforeValidator(_as_spellings, json_schema_input_type=list[Scalar] | dict[str, Any])
    ] = {}
    positive: Annotated[Name | None, BeforeValidator(lambda label: label, json_schema_input_type=Scalar)] = None
    thresholds: ThresholdLevels = Field(default_factory=ThresholdLevels)
    users: float | None = Field(None, gt=0, description="Users in one period, for ROI.")
    gate: GateConfig = Field(default_factory=GateConfig)
    prompt: str | None = Field(None, description='For `harness generate`, such as "Summarize: {input}".')
    system: str | None = Field(None, description="For `harness generate`: the system message.")
    samples: int | None = Field(None, ge=1, le=1000, description="How often `harness generate` asks for each item.")

    @property
    def named_columns(self) -> list[str]:
        """Those that its keys look for among the items' columns."""
        return list(dict.fromkeys([*([self.group] if self.group else []), *self.slices, *self.where, *self.exclude]))

    @field_validator("language")
    @classmethod
    def _known_language(cls, tag: str | None) -> str | None:
        return tag and Language.parse(tag).tag

    @field_validator("extract")
    @classmethod
    def _valid_regex(cls, pattern: str | None) -> str | None:
        return pattern and valid_regex(pattern)
