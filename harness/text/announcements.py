"""Where an output says that its answer follows, in English or Japanese."""

import re
from collections.abc import Iterator

from harness.text.decoration import fold_width

_BOX = re.compile(r"\\(?:boxed|fbox) ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}")
_FILLER = r"[\s*:=、,`]*+"
_ENGLISH = re.compile(
    r'(?:nswer|NSWER|ption|hoice|abel)(?:[*"]*+(?: ?[:=]|(?= *\n))|'
    r" (?:to [^\n.]{1,60}? )?(?:is|would be|must be)\b(?! not))"
)
_JAPANESE = re.compile(r"(?<!不)(?:答え?|正解|結論|正しいの|正しい選択肢|適切なの)[*】]*+(?:[:=]|は|(?<=】)|(?=\s))")
_NOT_MEANT = ("wrong a", "incorrect a", "誤った", "誤った回", "誤った解", "間違った", "間違った回", "間違った解", "誤")
_WEAKER = re.compile(r"(?:(?:^|\n)A:|I (?:would )?(?:choose|pick|select|go with))")
_CONCLUSION = re.compile(r"(?:Therefore|Thus|Hence|So)\b|よって|したがって|従って|以上より|ゆえに")
_WORKING = re.compile(r"[\s*]*+(?:まず|ステップ|手順|[^\n。]{0,80}[=+×÷]|[^\n。]{20})")
_LEAD = re.compile(_FILLER)
_REACH, _MOST = 200, 4


def plain(text: str) -> str:
    return text if text.isascii() else fold_width(text)


def boxed(text: str) -> str | None:
    """What the last box holds."""
    start = max(text.rfind("\\boxed"), text.rfind("\\fbox"))
    return match[1] if start >= 0 and (match := _BOX.match(text, start)) else None


def announced(text: str) -> Iterator[str]:
    """What follows each announcement, the most telling first. Of two, the later may correct the earlier."""
    ends = []
    if (mark := text.rfind("####")) >= 0 and not _is_heading(text[mark + 4 : mark + 30]):
        ends.append(mark + 4)
    phrases = [*_ENGLISH.finditer(text), *(() if text.isascii() else _JAPANESE.finditer(text))]
    if phrases := [each for each in phrases if _names_the_answer(text, each)]:
        phrases.sort(key=lambda each: ("would" in each[0], -each.end()))
        ends += [each.end() for each in phrases[:_MOST]]
    if "A:" in text or "I " in text:
        # An "A:" that opens a long text only marks the reply.
        ends += [each.end() for each in _WEAKER.finditer(text) if each.start() or len(text) < 20 or "I" in each[0]][-1:]
    for end in ends:
        lead = _LEAD.match(text, end)
        yield text[(start := lead.end() if lead else end) : start + _REACH]


def concluded(text: str) -> str:
    """What follows the last "therefore"."""
    return text[marks[-1].end() :] if (marks := list(_CONCLUSION.finditer(text))) else ""


def _is_heading(rest: str) -> bool:
    """Such as "#### Step 2" or "#### 1. Setting up"."""
    return bool(re.match(r" *\**(?:[^\W\d]{2}|[0-9]+[.)] +\S)", rest))


def _names_the_answer(text: str, phrase: re.Match[str]) -> bool:
    before = text[max(0, phrase.start() - 12) : phrase.start()].lower()
    if phrase[0].startswith(("ption", "hoice")):
        return before.endswith(("correct o", "correct c", "best o", "best c", "my c", "final c"))
    # A heading such as 回答: over several lines of working marks the reply, not its result.
    heading = before.strip("#*【 ") in ("回", "解") and _WORKING.match(text, phrase.end())
    return not (heading or before.endswith(_NOT_MEANT))
