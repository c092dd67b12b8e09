"""JSON in an output, and the fields that two records share."""

import json
import re
from contextlib import suppress
from typing import Any

INVALID = object()
_FENCED = re.compile(r"```[ \t]*(?:json\w*|JSON)?[ \t]*\r?\n?((?:[^`]++|`(?!``))*+)```")
_MOST_PAIRS = 1_000_000


def _refuse(name: str) -> None:
    raise ValueError(name)


_DECODER = json.JSONDecoder(parse_constant=_refuse)


def find_json(text: str) -> Any:
    """The whole text, or else its last fenced block that is JSON."""
    try:
        value, end = _DECODER.raw_decode(text)
        if end == len(text):
            return value
    except (ValueError, RecursionError):
        pass
    for each in (text, *reversed(_FENCED.findall(text))):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(each.strip())
    return INVALID


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


class Fields:
    """Compares records leaf by leaf. A leaf is reported by the code of its path, in which a list's entries are one."""

    def __init__(self, *, ordered: bool) -> None:
        self.paths = [""]
        self.growing = True  # afterwards, a new path has the code -1
        self._children: list[dict[str | None, int]] = [{}]
        self._ordered = ordered

    def _child(self, code: int, key: str | None) -> int:
        if code < 0 or (key not in self._children[code] and not self.growing):
            return -1
        if key not in self._children[code]:
            self._children[code][key] = len(self.paths)
            self.paths.append(f"{self.paths[code]}[]" if key is None else f"{self.paths[code]}.{key}".removeprefix("."))
            self._children.append({})
        return self._children[code][key]

    def leaves(self, value: Any, code: int = 0, found: list[int] | None = None) -> list[int]:
        found = [] if found is None else found
        if not value or not isinstance(value, dict | list):
            found.append(code)
        elif isinstance(value, dict):
            for key, each in value.items():
                self.leaves(each, self._child(code, key), found)
        else:
            inner = self._child(code, None)
            for each in value:
                self.leaves(each, inner, found)
        return found

    def shared(self, truth: Any, given: Any, code: int = 0) -> list[int]:
        """The leaves that have the same value and type in both. 1.0 is 1, and true is not."""
        if not truth or not isinstance(truth, dict | list):
            return [code] if truth == given and (type(truth) is bool) == (type(given) is bool) else []
        found = []
        if isinstance(truth, dict) and isinstance(given, dict):
            children = self._children[code]
            for key, each in truth.items():
                if type(each) is str:
                    if given.get(key) == each:
                        found.append(children[key])
                elif key in given:
                    found += self.shared(each, given[key], children[key])
            return found
        if not (isinstance(truth, list) and isinstance(given, list)):
            return []
        inner = self._children[code][None]
        for one, other in zip(truth, given, strict=False):
            found += self.shared(one, other, inner)
        if self._ordered or len(truth) == len(given) == 1 or len(found) == len(self.leaves(truth, code)):
            return found
        return max(found, self._best_pairing(truth, given, inner), key=len)

    def _best_pairing(self, truth: list[Any], given: list[Any], code: int) -> list[int]:
        """Equal entries pair first, and the rest so that they share the most."""
        spare: dict[str, list[Any]] = {}
        for each in given:
            spare.setdefault(repr(each), []).append(each)
        found, unpaired = [], []
        for each in truth:
            if equal := spare.get(repr(each)):
                found += self.shared(each, equal.pop(), code)
            elif not isinstance(each, str):
                unpaired.append(each)
        others = [each for own in spare.values() for each in own if not isinstance(each, str)]
        if not unpaired or not others:
            return found
        if len(unpaired) * len(others) > _MOST_PAIRS:
            others = others[: max(1, _MOST_PAIRS // len(unpaired))]
        table = [[self.shared(one, other, code) for other in others] for one in unpaired]
        if len(unpaired) == 1:
            return found + max(table[0], key=len)
        from scipy.optimize import linear_sum_assignment

        rows, columns = linear_sum_assignment([list(map(len, row)) for row in table], maximize=True)
        return found + [leaf for row, column in zip(rows, columns, strict=True) for leaf in table[row][column]]
