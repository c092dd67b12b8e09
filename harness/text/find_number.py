"""The number that a longer output gives as its answer."""

import math
import re

from harness.core.languages import Language
from harness.text.announcements import announced, boxed, plain

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: at for at, word in enumerate(_WORDS.split())} | {
    word: 10 * at for at, word in enumerate(_TENS.split(), 2)
}
_MULTIPLES = {"十": 10, "百": 100, "千": 1000, "hundred": 100}
_MAGNITUDES = {"万": 1e4, "億": 1e8, "兆": 1e12, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_DIGITS = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})++(?![0-9])|[0-9]++)(?:\.[0-9]++)?|\.[0-9]++)"
_BIG = "(?:hundred|thousand|[mb]illion|trillion)"
_AMOUNT = rf"{_DIGITS}(?:[十百千万億兆]++(?:{_DIGITS}[十百千万億兆]*+)*+|(?: {_BIG}\b)++)?"
_SIGN = r"(?P<sign>(?<![0-9)])(?:[-▲△]|(?<![ァ-ー])ー|マイナス|minus |negative )[$¥€£]?)?"
_IN_DIGITS = re.compile(
    rf"(?=[-0-9.\\マmn▲△ー])(?<![0-9A-Za-z^_]){_SIGN}(?:"
    rf"(?:(?P<whole>[0-9]++) ?)?\\[dt]?frac\{{(?P<top>-?{_DIGITS})\}}\{{(?P<bottom>{_DIGITS})\}}"
    rf"|(?:(?P<mixed>[0-9]++) (?=[0-9]{{1,2}}/))?(?P<amount>{_AMOUNT})"
    rf"(?: ?/ ?(?P<under>{_DIGITS})|分の(?P<over>{_DIGITS})|\^\{{?(?P<power>-?[0-9]{{1,2}})\}}?"
    r"|(?:[eE]| ?(?:×|x|\*|\\times|\\cdot) ?10\^\{?)(?P<exponent>[-+]?[0-9]{1,2})\}?)?)"
)
_ENGLISH = rf"(?:{'|'.join(_SMALL)})\b"
_IN_WORDS = re.compile(
    rf"{_SIGN}(?P<amount>[〇一二三四五六七八九十百千][〇一二三四五六七八九十百千万億兆]*+(?![応番般緒部方致旦体定切分])"
    rf"|\b{_ENGLISH}(?:(?: and)?[ -](?:{_ENGLISH}|{_BIG}\b))*+)",
    re.I,
)
_PART = re.compile(r"[0-9.]+|[〇一二三四五六七八九]+|[a-z]+|[十百千万億兆]")
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_TEX_DRESS = re.compile(r"\\[!,;$%]|\\(?:left|right)\b|\^\{?\\circ\}?")
_BARE_FRACTION = re.compile(r"frac ?([0-9]) ?([0-9])")
_TEX_WORDS = re.compile(r"\\(?:text|mathrm|textbf|mathbf|mbox)\{([^{}]*)\}(?:\^[23])?")
_NOT_ONE_NUMBER = re.compile(r"[0-9]|\\[a-z]|[π√]")
_SENTENCE_END = re.compile(r"[.!?] |[。\n(]|, |です|であ|[にと]な[りる]|[でが]、")
_KANA = re.compile("[ぁ-ん]")
_TAIL, _LONGEST = 48, 60
_POINT_LANGUAGES = ("en", "ja", "zh", "ko", "th", "hi", "he", "ms", "tl")
_COMMA_STYLE = re.compile(r"(?<![0-9.,])[0-9]{1,3}(?:\.[0-9]{3})+(?:,[0-9]+)?(?![0-9])|(?<![0-9.,])[0-9]+,[0-9]+")


class NumberFinder:
    """What is boxed, else what is announced, else the last number. It is spelt in one way, so equal numbers match."""

    def __init__(self, language: Language) -> None:
        self._decimal_comma = language.code not in _POINT_LANGUAGES

    def __call__(self, text: str) -> str | None:
        if text.isascii() and text.isdecimal() and len(text) < 16:
            return text.lstrip("0") or "0"
        text = plain(text)
        if "\\" in text or "{" in text:
            text = _BARE_FRACTION.sub(r"frac{\1}{\2}", _TEX_DRESS.sub("", text.replace("{,}", ",")))
        if self._decimal_comma:
            text = _COMMA_STYLE.sub(lambda match: match[0].replace(".", "").replace(",", "."), text)
        match = _only(inside) if (inside := boxed(text)) else _announced(text) or _last(text)
        value = _value(match) if match and len(match[0]) <= _LONGEST else math.nan
        return spell(value) if math.isfinite(value) else None


def spell(value: float) -> str:
    return str(int(value)) if value == int(value) and abs(value) < 2**53 else f"{value:.15g}"


def _only(inside: str) -> re.Match[str] | None:
    text = _TEX_WORDS.sub(r"\1", inside).rpartition("=")[2]
    match = _IN_DIGITS.search(text)
    return None if not match or _NOT_ONE_NUMBER.search(text[: match.start()] + text[match.end() :]) else match


def _announced(text: str) -> re.Match[str] | None:
    for rest in announced(text):
        sentence = _SENTENCE_END.split(rest.lstrip("("), maxsplit=1)[0].rpartition("=")[2]
        # In Japanese, what qualifies a number comes before it: 1人あたり500円.
        if matches := list(_IN_DIGITS.finditer(sentence)):
            return matches[-1 if _KANA.search(sentence) else 0]
        if match := _IN_WORDS.fullmatch(sentence.strip(" .*")):
            return match
    return None


def _last(text: str) -> re.Match[str] | None:
    # Most outputs end with it. A search that starts at a line or after a word cuts no number in two.
    start = max(text.rfind("\n", 0, -_TAIL), text.rfind("s ", 0, -_TAIL), 0)
    for at in (start, 0):
        if matches := list(_IN_DIGITS.finditer(text, at)):
            return matches[-1]
    if (
        "分の" in text
        and (fraction := _IN_DIGITS.search(text.translate(_KANJI_DIGITS)))
        and fraction["over"]
        and "十" not in text
    ):
        return fraction
    in_words = [each for each in _IN_WORDS.finditer(text) if each[0].lower() not in ("one", "一") or len(text) < 8]
    return in_words[-1] if in_words else None


def _value(match: re.Match[str]) -> float:
    part = {name: text.replace(",", "") for name, text in match.groupdict().items() if text}
    try:
        value = float(part["top"]) / float(part["bottom"]) if "top" in part else _amount(part["amount"])
        if len(part) > 1:
            value = float(part["over"]) / value if "over" in part else value / float(part.get("under", 1))
            value = value ** int(part.get("power", 1)) * 10.0 ** int(part.get("exponent", 0))
            value += float(part.get("whole") or part.get("mixed") or 0)
    except (ZeroDivisionError, OverflowError, ValueError):
        return math.nan
    return -value if "sign" in part else value


def _amount(text: str) -> float:
    """Such as 1万2000, 三百五十 or two hundred and five."""
    if text[-1] <= "9" and text.isascii():
        return float(text)
    total = section = units = 0.0
    for part in _PART.findall(text.lower()):
        if part in _MAGNITUDES:
            total, section, units = total + (section + units or 1) * _MAGNITUDES[part], 0, 0
        elif part in _MULTIPLES:
            section, units = section + (units or 1) * _MULTIPLES[part], 0
        elif part != "and":
            units += _SMALL[part] if part in _SMALL else float(part.translate(_KANJI_DIGITS))
    return float(f"{total + section + units:.15g}")
