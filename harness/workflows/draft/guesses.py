"""Guessing a task's type and language from its references."""

import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from statistics import median

from harness.core.languages import Language
from harness.data.sources.table import as_text
from harness.text.numbers import AmbiguousNumberError, read_numbers
from harness.workflows.draft.survey import Found

_BY_SCRIPT = ("zh", "ko", "th", "ru", "ar", "hi", "el", "he", "km", "my", "ta", "bn")
_COMMON_WORDS = {
    "en": "the and of to is that with for was it",
    "de": "der die und das ist nicht mit ein zu den",
    "fr": "le la les et est des une que pour dans",
    "es": "el los y que es una por con del las",
    "it": "il di che e non per una sono della gli",
    "pt": "o que e não uma para com os do da",
    "nl": "de het een en van is niet dat op te",
}
_MOST_LABELS, _ENOUGH, _SHORT = 50, 10, 15
_SOLVED = re.compile(r"\n(?:####|A:) *-?[0-9][0-9,.]*$")


def guess_language(texts: list[str], pair: str = "") -> str:
    """A `pair` such as en-cs knows more languages than the texts show."""
    with suppress(ValueError):
        if re.fullmatch("[a-z]{2,3}-[a-z]{2,3}", pair) and not Language.parse(
            target := pair.partition("-")[2]
        ).foreign_sample(texts):
            return target
    if Language.parse("en").foreign_sample(texts):
        if re.search("[ぁ-ヿ]", "".join(texts)):
            return "ja"
        return next((tag for tag in _BY_SCRIPT if not Language.parse(tag).foreign_sample(texts)), "en")
    words = Counter(re.findall(r"\w+", " ".join(texts)[:200_000].lower()))
    return max(_COMMON_WORDS, key=lambda tag: sum(words[word] for word in _COMMON_WORDS[tag].split()))


def are_labels(references: list[str]) -> bool:
    distinct = set(references)
    return 0 < len(distinct) <= min(_MOST_LABELS, max(2, len(references) / 2)) and max(map(len, distinct)) <= 40


def guess_answer(references: list[str], outputs: list[str]) -> str | None:
    """What has to be found in outputs that say more than their references."""
    if sum(bool(_SOLVED.search(text)) for text in references) >= 0.9 * len(references):
        return "number"
    if not outputs or median(map(len, outputs)) <= 8 + 2 * max(map(len, references)):
        return None
    return "number" if _are_numbers(references) else "choice" if are_labels(references) else None


def guess_type(references: list[str], inputs: list[str], outputs: list[str], paths: str) -> str:
    distinct, few = set(references), are_labels(references)
    if guess_answer(references, outputs) == "number" or re.search("samples_.*jsonl|[.]eval", paths):
        return "qa"
    if _are_numbers(references) and not (
        few and all(text.removesuffix(".0").lstrip("-").isdecimal() or "." not in text for text in outputs)
    ):
        return "regression"
    if few and (len(distinct) < len(references) or (distinct.issuperset(outputs) and max(map(len, distinct)) <= 12)):
        return "classification"
    if len(references) >= _ENOUGH and median(map(len, references)) <= _SHORT:
        return "qa"
    if inputs and guess_language(inputs) != guess_language(references):
        return "translation"
    if re.search("summ|要約", paths) or (inputs and median(map(len, inputs)) > 2 * median(map(len, references)) > 40):
        return "summarization"
    return "translation" if re.search(r"transl|翻訳|wmt|\b[a-z]{2}-[a-z]{2}\b", paths) else "generation"


def guess_positive(outputs: Found, labels: set[str]) -> str | None:
    """Where a single probability stands beside two answers or more: the answer that it rises with."""
    cells = outputs.table.find("probability") if "output" in outputs.columns else None
    chances: dict[str, list[float]] = defaultdict(list)
    for answer, cell in zip(outputs.cells("output"), cells or (), strict=False):
        with suppress(TypeError, ValueError):
            chance = float(cell)
            if (label := as_text(answer)) in labels:
                chances[label].append(chance)
    return max(chances, key=lambda label: median(chances[label])) if len(chances) > 1 else None


def _are_numbers(texts: list[str]) -> bool:
    try:
        return not any(map(math.isnan, read_numbers(texts).values()))
    except AmbiguousNumberError:
        return True
