"""Picking an answer out of an output with the user's regex."""

import math
import unicodedata
from functools import cache
from typing import Any

_PATIENT, _CURT, _PER_CHARACTER = 0.25, 0.002, 2e-6  # seconds
_PATIENCE = 8  # outputs that may use up the longer time


@cache
def _plain_forms() -> dict[int, str]:
    """Full-width and circled letters and digits, one for one, so that positions stay."""
    codes = (*range(0xFF01, 0xFF5F), *range(0x2460, 0x2469), *range(0x24B6, 0x24EB), 0x3000)
    return {code: unicodedata.normalize("NFKC", chr(code)) for code in codes}


class Extractor:
    def __init__(self, pattern: str, *, any_width: bool = False) -> None:
        import regex  # unlike re, it can be told to stop

        self._pattern, self._any_width = regex.compile(pattern), any_width
        self.gave_up = 0

    def __call__(self, text: str) -> str | None:
        """Of the last match, the first group that holds anything; or all of it, where there are no groups."""
        forms = [text]
        if self._any_width and not text.isascii() and (plain := text.translate(_plain_forms())) != text:
            forms.append(plain)
        try:
            match = max(filter(None, map(self._last_match, forms)), key=lambda each: each.end(), default=None)
        except TimeoutError:
            self.gave_up += 1
            return None
        if not match:
            return None
        spans = [span for span in map(match.span, range(1, self._pattern.groups + 1) or [0]) if span[0] >= 0]
        return next((text[start:stop] for start, stop in spans if stop > start), "" if spans else None)

    def finds(self, text: str) -> float:
        """1 or 0, and NaN where it gave up."""
        try:
            return self._pattern.search(text, timeout=self._seconds(text)) is not None
        except TimeoutError:
            self.gave_up += 1
            return math.nan

    def _seconds(self, text: str) -> float:
        return (_PATIENT if self.gave_up < _PATIENCE else _CURT) + _PER_CHARACTER * len(text)

    def _last_match(self, text: str) -> Any:
        # A pattern such as (.*) also matches nothing at the very end, which is not the answer.
        matches = [match for match in self._pattern.finditer(text, timeout=self._seconds(text)) if match[0]]
        return matches[-1] if matches else None
