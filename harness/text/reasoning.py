"""Telling a model's answer from the reasoning that comes with it."""

import re

_THINK = r"(?:\w{1,20}[:|])?(?:\w{1,20}_)?think(?:_\w{1,10}|:\w{1,20})?"  # as in <seed:think>
_ASKED_FOR = r"(?P<section>thinking|thoughts?|reasoning|scratchpad|reflection|inner_monologue)"
# What chat templates and tools put around the reasoning. The opening is often part of the prompt, and so is not seen.
_MARKS = (
    (f"<{_THINK}>", f"</{_THINK}>"),
    ("◁think▷", "◁/think▷"),
    (r"\[think\]", r"\[/think\]"),
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|plamo:begin_think:plamo\|>", r"<\|plamo:end_think:plamo\|>"),
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    (r"<\|open\|>think<\|sep\|>", r"<\|close\|>think<\|sep\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    ("<unused94>thought", "<unused95>"),
    (r"<\|channel\|>analysis<\|message\|>", r"<\|channel\|>final[^\n]{0,40}?<\|message\|>"),
    (r"\Aanalysis(?=(?-i:[A-Z]))", "assistantfinal"),  # the same without its special tokens
    (r"\AHere are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
)
# These closings are ordinary text, unless the output starts with their opening.
_FROM_THE_START = (
    (r"Here(?: is|'s) my thought process:", r"Here(?: is|'s) my response:"),
    (r"Thinking\.\.\.", r"\.\.\.done thinking\."),
    (r"## Thinking\s", "## Final Response"),
    (r'<details type="reasoning"', "</details>"),
)
_MARK = re.compile(
    f"(?P<opens>{'|'.join(each for each, _ in _MARKS)})|{'|'.join(each for _, each in _MARKS)}|(?P<fence>```)", re.I
)
_LEAD = re.compile("|".join(f"{opens}.*?{closes}" for opens, closes in _FROM_THE_START), re.S)
_SECTION = re.compile(rf"<{_ASKED_FOR}>|(?P<fence>```)", re.I)
_QUOTES = "`\"'“”‘’「」『』"
_NAMED = re.compile(r" ?(?:(?:tag|token|block|element|marker)s?\b|タグ|トークン|ブロック|标签)")
_GOES_ON = re.compile(rf"(?:[^\n<]{{0,60}}</\w+>)?(?: [a-z]+ |[.,;:?!](?:\s|\Z)| ?[はがをにでとの]|{_NAMED.pattern})")
# A text with reasoning holds one of the first, or starts with one of the second.
SIGNS, STARTS = ("<", "◁", "assistantfinal", "K]", "k]", "E]"), ("analysis", "Here", "Thinking", "## ", " ", "\n")


def drop_reasoning(text: str) -> str:
    """Reasoning that never ends leaves no answer."""
    trimmed = text.lstrip()
    answer = trimmed[lead.end() :] if (lead := _LEAD.match(trimmed)) else trimmed
    answer = _without_sections(_after_the_last_closing(answer))
    return text if len(answer) == len(trimmed) else answer.lstrip()


def _after_the_last_closing(text: str) -> str:
    start, opened, fenced, quoting, before = 0, None, False, False, ""
    for mark in _MARK.finditer(text):
        if mark["fence"]:
            fenced = opened is None and not fenced and not _line_before(text, mark).strip()
        elif mark["opens"]:
            if opened is None and not (quoting := fenced or _is_mentioned(text, mark)):
                opened = mark.start()
        elif not (fenced or quoting or _is_mentioned(text, mark, inside=opened is not None)):
            before, start, opened = text[start:opened] if opened else "", mark.end(), None
        else:
            quoting = False
    answer = text[start:opened]
    return answer if answer.strip() or opened is not None else before  # an answer may come first


def _without_sections(text: str) -> str:
    """Sections that a prompt asked for may stand anywhere among the rest."""
    kept, start, fenced = [], 0, False
    for mark in _SECTION.finditer(text):
        if mark.start() < start:
            continue
        fenced ^= bool(mark["fence"])
        if mark["section"] and not fenced and not _is_mentioned(text, mark):
            kept.append(text[start : mark.start()])
            closing = re.compile(f"</{mark['section']}>", re.I).search(text, mark.end())
            start = closing.end() if closing else len(text)
    return "".join([*kept, text[start:]])


def _line_before(text: str, mark: re.Match[str]) -> str:
    return text[max(0, mark.start() - 500) : mark.start()].rpartition("\n")[2]


def _in_open_quote(line: str) -> bool:
    """Whether it ends with a quotation mark that opens."""
    if line.endswith('"'):
        return line.count('"') % 2 == 1
    word = line.rstrip("`'")[-1:]
    return not (word.isascii() and word.isalnum()) if line.endswith(("`", "'")) else line.endswith(tuple("“‘「『"))


def _is_mentioned(text: str, mark: re.Match[str], *, inside: bool = False) -> bool:
    """Whether the text speaks of the mark: in quotes, by the word "tag", or as a word of a sentence."""
    before, after = text[max(0, mark.start() - 2) : mark.start()], text[mark.end() : mark.end() + 100]
    quoted = _in_open_quote(_line_before(text, mark)) and (after.startswith(tuple(_QUOTES)) or mark[0][1] != "/")
    if _NAMED.match(after) or (quoted and (after.startswith(tuple(_QUOTES)) or not inside)):
        return True
    in_a_sentence = before.rstrip(" ")[-1:].isalpha() or before == ", "
    return not inside and in_a_sentence and bool(_GOES_ON.match(after))
