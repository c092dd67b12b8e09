"""A YAML file as plain values, with the line of each."""

from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harness.core import limits
from harness.core.errors import InputError, Problem, bad, quote, suggest

Location = tuple[str | int, ...]
Validated = TypeVar("Validated", bound=BaseModel)


class Unquoted(str):
    """A scalar without quotes. It stays text unless the schema asks for a number or a flag."""


@dataclass
class Document:
    data: dict[str, Any]
    path: Path | None = None  # None for options given in Python or on the command line
    lines: dict[Location, int] = field(default_factory=dict)
    repeated_keys: list[Problem] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    def part(self, *location: str | int) -> "Document":
        """A mapping inside it, with its lines."""
        data = reduce(getitem, location, self.data)  # type: ignore[arg-type]
        inside = {at[len(location) :]: line for at, line in self.lines.items() if at[: len(location)] == location}
        return Document(dict(data), self.path, inside)

    def place(self, *location: str | int) -> str:
        if self.path is None:
            return ""
        found: Location = ()
        # Short forms leave parts out: `outputs: a.txt` is validated as outputs[0].path.
        for part in location:
            if (*found, part) in self.lines:
                found = (*found, part)
        return f"{self.path}, line {self.lines[found]}" if found else str(self.path)

    def validate(self, model: type[Validated], data: Any, *location: str | int) -> Validated:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            raise InputError(*(self._problem(model, each, location) for each in error.errors())) from None

    def _problem(self, model: type[BaseModel], error: ErrorDetails, at: Location) -> Problem:
        location = (*at, *error["loc"])
        place = self.place(*location)
        keys = [part for part in location if isinstance(part, str)]
        name = ".".join(keys)
        if error["type"] == "extra_forbidden":
            known = _model_at(model, error["loc"][:-1]).model_fields
            return Problem(f"unknown key {quote(keys[-1])}", suggest(keys[-1], known, most=30), place)
        if error["type"] == "missing":
            return Problem(f"`{name}` is required", "Add it.", place)
        if error["type"] == "literal_error":
            choices = error["ctx"]["expected"].split("'")[1::2]
            given = str(error["input"])
            return Problem(f"`{name}` cannot be {quote(given)}", suggest(given, choices), place)
        cause = error["msg"].removeprefix("Value error, ")
        if error["type"] in ("model_type", "dict_type"):
            cause = "this should be a mapping of `key: value` pairs"
        if error["type"] == "string_type" and isinstance(error["input"], dict):
            cause = "this should be text, and text that starts with { needs quotes"
        # What stands under `endpoint` may be a secret in the wrong place, so it is never echoed.
        echo = isinstance(error["input"], str) and "endpoint" not in keys
        found = f" (found {quote(error['input'])})" if echo else ""
        return Problem(f"{f'`{name}`: ' if name else ''}{cause[0].lower()}{cause[1:]}{found}", "", place)


def _model_at(model: type[BaseModel], location: Location) -> type[BaseModel]:
    for part in location:
        if isinstance(part, str) and part in model.model_fields:
            model = _model_in(model.model_fields[part].annotation) or model
    return model


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def read_document(path: Path) -> Document:
    document = Document({}, path)
    data = _Converter(document).convert(_compose(path), ())
    if not isinstance(data, dict):
        raise bad("a config is a mapping of `key: value` lines", "See docs/config.md for an example.", path)
    document.data = data
    return document


def _compose(path: Path) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        if path.stat().st_size > limits.CONFIG_BYTES:
            raise bad("a config may be at most 1 MiB", "Keep data in files that the config names.", path)
        text = path.read_text("utf-8-sig")
        return YAML(typ="safe", pure=True).compose(text)
    except OSError as error:
        raise bad(f"cannot read it: {error.strerror}", "Name a YAML file.", path) from None
    except UnicodeDecodeError:
        raise bad("its encoding is not UTF-8", "Save it as UTF-8.", path) from None
    except RecursionError:
        raise _too_deep(path) from None
    except (YAMLError, AssertionError, ValueError) as error:  # the last two come from odd % directives
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise bad(
            f"this is not valid YAML: {cause}",
            "Indent with plain spaces, and put single quotes around text that holds {, *, \\ or a colon.",
            f"{path}, line {mark.line + 1}" if mark else path,
        ) from None


def _too_deep(path: Path | None) -> InputError:
    return bad(f"it is nested more than {limits.CONFIG_DEPTH} levels deep", "Flatten it.", path)


class _Converter:
    """Turns YAML nodes into dicts, lists and text, noting lines and counting what aliases expand to."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.values = 0

    def convert(self, node: Any, at: Location, depth: int = 0) -> Any:
        self.values += 1
        if self.values > limits.CONFIG_VALUES:
            cause = f"with its aliases expanded it holds more than {limits.CONFIG_VALUES:,} values"
            raise bad(cause, "Use fewer aliases.", self.document.path)
        if depth > limits.CONFIG_DEPTH:
            raise _too_deep(self.document.path)
        if node is None:
            return None
        self.document.lines.setdefault(at, node.start_mark.line + 1)
        if node.id == "scalar":
            text = node.value.encode(errors="replace").decode()  # an escape can spell half a character
            return text if node.style else Unquoted(text)
        if node.id == "sequence":
            return [self.convert(child, (*at, index), depth + 1) for index, child in enumerate(node.value)]
        return self._mapping(node, at, depth + 1)

    def _mapping(self, node: Any, at: Location, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line + 1
            place = f"{self.document.path}, line {line}"
            if key_node.id != "scalar":
                raise bad("a key must be plain text", "Put quotes around text that holds { or [.", place)
            key = str(self.convert(key_node, at, depth))
            if key in own:
                cause = f"the key {quote(key)} is repeated from line {self.document.lines[*at, key]}"
                self.document.repeated_keys.append(Problem(cause, "Keep one.", place))
            self.document.lines.setdefault((*at, key), line)
            value = self.convert(value_node, (*at, key), depth)
            parents = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(parent, dict) for parent in parents):
                for parent in parents:
                    merged = parent | merged
            else:
                own[key] = None if isinstance(value, Unquoted) and value in ("", "~", "null") else value
        return merged | own
