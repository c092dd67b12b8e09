"""Numbers and untrusted text, made fit to read."""

import math
import re
from collections.abc import Iterable

# Control characters other than tab and line feed, direction overrides, and what XML forbids.
_ACTIVE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
UNDEFINED = "–"


def visible(text: str) -> str:
    """With every character that a terminal or page would act on spelt out."""
    return text if text.isprintable() else _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def digits_for(values: Iterable[float | None]) -> int:
    """Decimal places that give a column three or four significant digits."""
    largest = max((abs(value) for value in values if value is not None and math.isfinite(value)), default=0)
    if not largest:
        return 3
    places = 3 - math.floor(math.log10(largest))
    return min(10, max(0, places - (places > 3)))


def figure(value: float | None, digits: int, *, signed: bool = False) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if abs(value) >= 1e15:
        return f"{value:.3e}"
    return f"{value:{'+' if signed else ''}z{',' if abs(value) >= 1e4 else ''}.{digits}f}"


def span(low: float | None, high: float | None, digits: int, *, signed: bool = False) -> str:
    if low is None or high is None:
        return UNDEFINED
    return f"[{figure(low, digits, signed=signed)}, {figure(high, digits, signed=signed)}]"


def rank_range(rank: tuple[int, int] | None) -> str:
    return UNDEFINED if not rank else str(rank[0]) if rank[0] == rank[1] else f"{rank[0]}–{rank[1]}"
