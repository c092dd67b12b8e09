"""Building blocks of the schema."""

import os
import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

from harness.config.document import Unquoted

_NUMBER = re.compile(r"[-+]?(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?")


class Strict(BaseModel):
    """Refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True)


def tidy_name(name: str) -> str:
    """A name as it is compared everywhere: without surrounding spaces, and in NFC."""
    return unicodedata.normalize("NFC", name.strip())


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def as_path_mapping(value: Any) -> Any:
    return {"path": os.fspath(value)} if isinstance(value, str | os.PathLike) else value


def typed(value: Any) -> Any:
    """For what becomes JSON, where .2 and true must not be text."""
    if isinstance(value, dict):
        return {key: typed(each) for key, each in value.items()}
    if isinstance(value, list):
        return [typed(each) for each in value]
    if not isinstance(value, Unquoted):
        return value
    if _NUMBER.fullmatch(text := value.lower()) and not re.match("0[0-9]", text):
        return float(text) if "." in text or "e" in text else int(text)
    return {"true": True, "false": False, "null": None}.get(text, str(value))


def _as_patterns(value: Any) -> Any:
    # YAML's null and an empty value both ask for blank cells.
    values = [None] if value is None else as_list(value)
    return ["" if each is None else str(each).lower() if isinstance(each, bool) else each for each in values]


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("give the lowest value and then the highest, such as [1, 5]")
    return ends


Scalar = str | float | bool  # what an editor's YAML parser makes of text without quotes
Name = Annotated[str, StringConstraints(min_length=1, strip_whitespace=True), AfterValidator(tidy_name)]
Names = Annotated[list[Name], BeforeValidator(as_list, json_schema_input_type=Scalar | list[Scalar])]
FilePath = Annotated[str, StringConstraints(min_length=1, pattern=r"^[^\x00]*$")]
Patterns = Annotated[list[str], BeforeValidator(_as_patterns, json_schema_input_type=Scalar | list[Scalar])]
Filter = dict[str, Patterns]
Scale = Annotated[tuple[float, float], AfterValidator(_rising)]
Correction = Literal["holm", "fdr", "none"]
