"""What stands around an answer without being part of it. All else counts: -x is not x, and < 6 is not 6."""

import re
import unicodedata
from collections.abc import Container

_MOST_LAYERS = 12
_FENCE = re.compile(r"(?P<fence>`{3,}|~{3,})[ \t]*[\w+#.-]*[ \t]*\r?\n(?P<inside>.*?)\r?\n?[ \t]*(?P=fence)", re.S)
_WRAPPERS = (
    *((f"<{name}>", f"</{name}>") for name in ("answer", "final_answer", "response", "output", "Output")),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|open|>response<|sep|>", "<|close|>response<|sep|>"),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|START_TEXT|>", "<|END_TEXT|>"),
    ("", "[END FINAL RESPONSE]"),
    ("<|begin_of_box|>", "<|end_of_box|>"),
    *(("", f"<|{name}|>") for name in ("end", "return", "im_end", "eot_id", "eom_id", "eot", "END_OF_TURN_TOKEN")),
    *(("", f"<|{name}|>") for name in ("endoftext", "end_of_text", "user", "plamo:eos", "plamo:op")),
    *(("", end) for end in ("<|close|>message<|sep|>", "<end_of_turn>", "<turn|>", "<｜end▁of▁sentence｜>")),
    *(("<pad>", "</s>"), ("<s>", "</s>"), ("", "</s>"), ("", "<eos>")),
)

WRAPPER_SIGNS = ("`", "~", ">", "E]")

_TAG = re.compile(r"</?(?:b|i|u|p|em|strong|code|span|answer|label)>", re.I)
_RAISED, _LOWERED = re.compile(r"(?<=\d)[⁰¹²³⁴-⁹⁻]+"), re.compile(r"(?<=\d)[₀-₉]+")
_UNSEEN = "".join(map(chr, (*range(33), 0x7F, 0x85, *range(0x200B, 0x2010), 0x2060, 0xFEFF)))
_QUOTES = "\"'`“”‘’„‚«»‹›「」『』【】〈〉《》"
_LEADING, _TRAILING = f"{_UNSEEN}{_QUOTES}¿¡•・", f"{_UNSEEN}{_QUOTES}.,;:!?。、،؟।"
_PAIRS = (
    *(("*",) * 2, ("_",) * 2, ("$",) * 2, ("~~",) * 2, (r"\(", r"\)"), (r"\[", r"\]")),
    *((rf"\{name}{{", "}") for name in ("boxed", "text", "textbf", "mathrm")),
)
_BRACKETS = ("()", "[]")
# A heading, a list's or a quotation's mark before a word, a stray stop, an amount's dollar sign, and a rule.
_MARKER = re.compile(
    r"#+ |[-*>—] (?=[^\W\d_]{2}|[*\"'])|[.,:]+ |\.\.\.|\*\*(?!.*\*\*)|\$(?=\d[\d,.]*\Z)|([-=&#])\1{2,}+(?!$)"
)
_OPTION = re.compile(r"\w\)")
_OPERAND = re.compile(r"(?:\d|(?<![^\W_])[a-z]|\))\Z")  # after which ! and ' are signs


def unwrap(text: str) -> str:
    """Without a code fence, an answer tag or a template's end mark around the whole of it."""
    inner = bare = text.strip()
    for _ in range(_MOST_LAYERS):
        if (peeled := _unwrapped_once(inner.strip())) is None:
            break
        inner = peeled
    return text if inner is bare else inner


def _unwrapped_once(text: str) -> str | None:
    if text.endswith(("```", "~~~")) and (fence := _FENCE.fullmatch(text)):
        return None if f"\n{fence['fence']}" in fence["inside"] else fence["inside"]
    for opens, closes in _WRAPPERS:
        if text.startswith(opens) and text.endswith(closes) and closes not in text[: -len(closes)]:
            return text[len(opens) : -len(closes)].strip()
    return None


def fold_width(text: str) -> str:
    if not unicodedata.is_normalized("NFKC", text):
        # Without a sign between, 10² would become 102.
        text = unicodedata.normalize("NFKC", _LOWERED.sub(r"_\g<0>", _RAISED.sub(r"^\g<0>", text)))
    text = text.replace("−", "-").replace("–", "-")
    return _TAG.sub(" ", text) if "<" in text else text


def without_decoration(text: str, keep: Container[str] = ()) -> str:
    """In half width, without the spaces, quotes, emphasis and sentence marks around it, but for those to `keep`."""
    text = fold_width(text)
    for _ in range(_MOST_LAYERS):
        if text.isalnum() or (peeled := _peeled(text, keep)) == text:
            break
        text = peeled
    return " ".join(text.split())


def _peeled(text: str, keep: Container[str]) -> str:
    leading, trailing = ("".join(c for c in each if c not in keep) if keep else each for each in (_LEADING, _TRAILING))
    core = text.lstrip(leading)
    quoted = any(each in _QUOTES for each in text[: len(text) - len(core)])
    ending = core[len(core := core.rstrip(trailing)) :]
    if ending[:1] in ("!", *(() if quoted else "'\"")) and _OPERAND.search(core[-2:]):
        core += ending[: len(ending) - len(ending.lstrip(ending[0]))]
    if (marker := _MARKER.match(core)) and marker[0][0] not in keep:
        return core[marker.end() :]
    if _OPTION.fullmatch(core) and ")" not in keep:
        return core[0]
    for opens, closes in (*_PAIRS, *_BRACKETS):
        inside = core[len(opens) : -len(closes)]
        if core.startswith(opens) and core.endswith(closes) and inside and opens[0] not in keep:
            # (0, 1) and [0, 1] are two things, and the brackets of (a)(b) are no pair.
            if opens + closes in _BRACKETS and any(each in inside for each in ",;()[]"):
                break
            return inside
    return core
