"""One task file that stands for many tasks."""

import glob
import math
import re
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from harness.config.document import Document
from harness.config.fields import as_list
from harness.core import limits
from harness.core.errors import InputError, bad, listing, quote

Values = dict[str, str]
_NAME = re.compile(r"\{(\w+)\}")
_FORMS = "Give names that a path holds, as in `each: [source, target]`, or mappings: `each: [{lang: de}, {lang: ja}]`."


def expand(document: Document) -> list[Document]:
    """A task for each set of values, with those in place of their {names}."""
    if (each := document.data.get("each")) is None:
        return [document]
    if document.repeated_keys:
        raise InputError(*document.repeated_keys)
    sets = _sets_of_values(each, document)
    if not sets or len(sets) > limits.TASKS:
        raise bad(f"`each` makes {len(sets):,} tasks; the limit is {limits.TASKS:,}", _FORMS, document.place("each"))
    if "model" in sets[0]:
        raise bad("`each` cannot name `model`", "Keep {model} for the outputs' path.", document.place("each"))
    data = {key: value for key, value in document.data.items() if key != "each"}
    varies = any(len({values.get(name) for values in sets}) > 1 for name in _NAME.findall(str(data.get("name", ""))))
    return [
        replace(
            document,
            data=(filled := _filled(data, values))
            | ({} if varies else {"name": "-".join([*as_list(filled.get("name")), *values.values()])}),
        )
        for values in sets
    ]


def _filled(value: Any, values: Values) -> Any:
    if isinstance(value, dict):
        return {key: _filled(each, values) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, values) for each in value]
    return type(value)(_NAME.sub(lambda name: values.get(name[1], name[0]), value)) if isinstance(value, str) else value


def _sets_of_values(each: Any, document: Document) -> list[Values]:
    if isinstance(each, dict) and math.prod(len(as_list(own)) for own in each.values()) <= limits.TASKS:
        each = [dict(zip(each, values, strict=True)) for values in product(*map(as_list, each.values()))]
    listed = as_list(each)
    if listed and all(isinstance(name, str) and name.isidentifier() for name in listed):
        return _found(listed, document)
    if not all(
        isinstance(own, dict) and own and all(isinstance(value, str) for value in own.values()) for own in listed
    ):
        raise bad("`each` is neither a list of names nor one of mappings", _FORMS, document.place("each"))
    return [dict(own) for own in listed]


def _found(names: list[str], document: Document) -> list[Values]:
    """By the first path that holds all the names."""
    sources = (
        source for key in ("references", "inputs", "ratings", "outputs") for source in as_list(document.data.get(key))
    )
    paths = (source.get("path") if isinstance(source, dict) else source for source in sources)
    path = next((each for each in paths if isinstance(each, str) and set(names) <= set(_NAME.findall(each))), None)
    if path is None:
        raise bad(f"no path holds all of {listing(f'{{{name}}}' for name in names)}", _FORMS, document.place("each"))
    parts = re.split(r"(\{\w+\}|\*)", Path(path).expanduser().as_posix())
    wildcard = "".join("*" if index % 2 else glob.escape(part) for index, part in enumerate(parts))
    regex = ""
    for index, part in enumerate(parts):
        if not index % 2 or (name := part[1:-1]) not in names:
            regex += "[^/]*" if index % 2 else re.escape(part)
        else:
            regex += f"(?P={name})" if part in parts[:index] else f"(?P<{name}>[^/]+?)"
    matches = (re.fullmatch(regex, Path(found).as_posix()) for found in glob.glob(wildcard, root_dir=document.folder))
    if not (found := sorted({tuple(match[name] for name in names) for match in matches if match})):
        raise bad(
            f"no file matches {quote(path, 200)}",
            "Paths are relative to the file that names them.",
            document.place("each"),
        )
    return [dict(zip(names, values, strict=True)) for values in found]
