"""A text as statements that can each be judged alone, whatever Markdown it is set in."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import regex

from harness.text.sentences import split_sentences
from harness.text.tokenizers import has_letter

_LIST_MARK = regex.compile(r"\s*(?:(?:[-*+•]|\d{1,2}[.)])\s+|・)")
_HEADING = regex.compile(r"\s*(?:#{1,6}\s.*|\*\*[^*]*[^*.!。！]\*\*|.*[:：]\**)\s*")
_TABLE_RULE = regex.compile(r"[\s:-]*\|[\s|:-]*-[\s|:-]*")
_CITATION = r"\s?(?:\[\^?(?:doc|source|ref|出典|文書)?\s?\d+(?:\s?[,–-]\s?\d+)*\]|【\d[^】]{0,30}】)"
_MARKUP = regex.compile(rf"{_CITATION}|\*\*|^\s*#{{1,6}}\s", regex.IGNORECASE)
_FINISHED = (".", "!", "。", "！")
_COURTESY = regex.compile(
    r"(?:(?:hello|hi|sure|certainly|of course|(?:great|good) question|thanks?(?: you)?(?: for \w+(?: \w+){0,2})?"
    r"|(?:i )?hope (?:this|that) helps|(?:please )?(?:let (?:me|us) know|feel free to \w+(?: \w+)?) if [^\d]*"
    r"|こんにちは|承知(?:いた)?しました|かしこまりました|\w{0,12}ありがとうございま(?:す|した)|よろしくお願い(?:いた)?します"
    r"|\w{0,8}(?:ご不明|ご質問)[^\d]{0,12}(?:あれば|ましたら)[^\d]{0,20}ください)\W*)+",
    regex.IGNORECASE,
)


class Statement(NamedTuple):
    quote: str  # as it stands in the text
    text: str  # without markup or citations, and with the headings that give it its meaning
    frames: bool = False  # a heading, a courtesy or a question, which asserts nothing


def claims_of(text: str, language: str) -> list[Statement]:
    """A text that is all frame is judged as it is, so that it cannot pass for saying nothing."""
    statements = list(statements_of(text, language))
    return [each for each in statements if not each.frames] or statements


def statements_of(text: str, language: str) -> Iterator[Statement]:
    lines, heading = text.split("\n"), ""
    columns: list[str] = []
    for line, following in zip_longest(lines, lines[1:], fillvalue=""):
        if not has_letter(line):
            continue
        if "|" in line and _TABLE_RULE.fullmatch(following):
            columns = _cells(line)
        elif "|" in line and columns:
            named = zip_longest(columns, _cells(line), fillvalue="")
            yield Statement(
                line.strip(), ", ".join(f"{name}: {cell}".removeprefix(": ") for name, cell in named if cell)
            )
        else:
            mark, columns = _LIST_MARK.match(line), []
            body = line[mark.end() :] if mark else line
            sentences = [each.strip() for each in split_sentences(body, language) if has_letter(_plain(each))]
            heads = bool(sentences and _HEADING.fullmatch(body))
            for sentence in sentences:
                plain, last = _plain(sentence), sentence is sentences[-1]
                under = f"{heading}: " if heading and mark and not heads and not plain.endswith(_FINISHED) else ""
                idle = (
                    (heads and last) or plain.endswith(("?", "？")) or (len(plain) < 200 and _COURTESY.fullmatch(plain))
                )
                yield Statement(sentence, under + plain, bool(idle) and not any(map(str.isdigit, plain)))
            heading = _plain(sentences[-1]).rstrip(":：") if heads else heading if mark else ""


def _plain(text: str) -> str:
    return _MARKUP.sub("", text).strip()


def _cells(line: str) -> list[str]:
    return list(map(_plain, line.strip().strip("|").split("|")))
