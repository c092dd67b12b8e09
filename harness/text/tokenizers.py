"""The packages' tokenizers, applied to all of a batch's texts at once.

A rule that looks no further than a word is applied once to each distinct word.
"""

import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, Literal

from harness.errors import bad
from harness.items import Items
from harness.text.languages import Language
from harness.text.tokens import Alphabet, Tokens, Words

_LINE_END_HYPHEN = re.compile(r"-(?:<skipped>)*\n")
_LONG_GAP = re.compile(r"[ \t\n]{1000,}")
_MECAB_WHOLE, _MECAB_PIECE = 150_000, 10_000
MECABS = ("ja-mecab", "ko-mecab")


@cache
def _unspaced() -> Alphabet:
    return Alphabet(lambda character: not character.isspace())


@cache
def _letters() -> Alphabet:
    return Alphabet(lambda character: unicodedata.category(character)[0] in "LMN", lowercase=True)


@cache
def _english_letters() -> Alphabet:
    from rouge_score.tokenize import tokenize

    return Alphabet(lambda character: bool(tokenize(character, None)), lowercase=True)


@cache
def sacrebleu_metric(kind: str, **options: Any) -> Any:
    """One instance for each set of options: sacrebleu's caches keep every tokenizer alive."""
    import sacrebleu

    try:
        return getattr(sacrebleu, kind)(**options)
    except RuntimeError:
        if options.get("tokenize") != "ko-mecab":
            raise
        remedy = "In the project's folder, run: pip install '.[ko]'"
        raise bad("Korean words need MeCab's Korean dictionary, which is the `ko` extra", remedy) from None


def _uncached(tokenizer: Any) -> Callable[[str], str]:
    """sacrebleu would otherwise keep the last 65,536 texts in memory."""
    return partial(getattr(type(tokenizer).__call__, "__wrapped__", type(tokenizer).__call__), tokenizer)


def _each_distinct(change: Callable[[str], str], texts: Sequence[str]) -> list[str]:
    changed = {text: change(text) for text in set(texts)}
    return [changed[text] for text in texts]


def segment(name: str, texts: Sequence[str]) -> list[str]:
    """The texts with spaces between tokens, by one of sacrebleu's tokenizers."""
    tokenize = _uncached(sacrebleu_metric("BLEU", tokenize=name).tokenizer)
    return _each_distinct(partial(_with_mecab, tokenize) if name in MECABS else tokenize, texts)


def _with_mecab(tokenize: Callable[[str], str], text: str) -> str:
    if len(text) > _MECAB_PIECE:
        text = _LONG_GAP.sub(" ", text)  # MeCab drops what follows 65,536 spaces
    if len(text) <= _MECAB_WHOLE:
        return tokenize(text)
    # Its time grows with the square of an unbroken run of one script.
    return " ".join(tokenize(text[at : at + _MECAB_PIECE]) for at in range(0, len(text), _MECAB_PIECE))


def spaced_words(items: Items, segmenter: str | None = None) -> Words:
    def split() -> Words:
        return _unspaced().words(segment(segmenter, items.texts) if segmenter else items.texts)

    return items.shared(("words", segmenter), split)


def characters(items: Items) -> Tokens:
    return items.shared("characters", lambda: _unspaced().characters(items.texts))


def bleu_tokens(items: Items, name: str, lowercase: bool) -> Tokens:
    texts = [text.lower() for text in items.texts] if lowercase else items.texts
    if name == "char":
        return _unspaced().characters(texts)
    if name in MECABS and not lowercase:
        return spaced_words(items, name)
    if name == "13a":
        # 13a joins a word that is hyphenated at a line's end: its one rule that crosses white space.
        texts = [_LINE_END_HYPHEN.sub("<skipped>", text.rstrip()) if "\n" in text else text for text in texts]
        return _unspaced().words(texts).rewrite(_split_13a)
    if name == "zh":
        return _chinese_tokens(texts)
    return _unspaced().words(segment(name, [text.rstrip() for text in texts]))


def _split_13a(words: list[str]) -> list[Sequence[str]]:
    # 13a leaves letters and digits alone, so one call serves all words that differ only in their letters.
    split: list[Sequence[str]] = [(word,) for word in words]
    tokenize = sacrebleu_metric("BLEU", tokenize="13a").tokenizer
    for index, word in enumerate(words):
        if word.isalnum():
            continue
        stem = word.strip(string.punctuation)
        if stem.isalpha() and "&" not in word and "<" not in word:
            before, _, after = word.partition(stem)
            split[index] = tokenize(f"{before}x{after}").replace("x", stem).split()
        else:
            split[index] = _uncached(tokenize)(word).split()
    return split


def _chinese_tokens(texts: Sequence[str]) -> Tokens:
    """sacrebleu's zh tokenizer asks about each character in turn; one table answers for all of them."""
    tokenizer = sacrebleu_metric("BLEU", tokenize="zh").tokenizer
    spaced = {ord(each): f" {each} " for each in set("".join(texts)) if tokenizer._is_chinese_char(each)}
    # The rest are 13a's rules, which see no space before a text's first word or after its last. NUL marks those.
    marked = [f"\0{text.strip().translate(spaced)}\0" for text in texts]
    punctuate = _uncached(tokenizer._post_tokenizer)

    def rule(words: list[str]) -> list[list[str]]:
        return [punctuate(f" {word} ".replace(" \0", "").replace("\0 ", "")).split() for word in words]

    return _unspaced().words(marked).rewrite(rule)


def chrf_words(items: Items) -> Tokens:
    split = sacrebleu_metric("CHRF")._remove_punctuation
    return spaced_words(items).rewrite(lambda words: list(map(split, words)))


def ter_tokens(items: Items, segmenter: str | None, options: dict[str, bool]) -> Tokens:
    tokenize = _uncached(sacrebleu_metric("TER", **options).tokenizer)
    texts = segment(segmenter, items.texts) if segmenter else items.texts
    texts = _each_distinct(lambda text: tokenize(text.rstrip()), texts)
    references = items.reference_bounds[-1]
    # sacrebleu tokenizes references twice, and a second pass can split them further.
    return _unspaced().words([*map(tokenize, texts[:references]), *texts[references:]])


def rouge_tokens(texts: Items | Sequence[str], name: str, stem: "Stemmer | None" = None) -> Tokens:
    """Lowercased words without punctuation. Given items, MeCab's work is shared with other metrics."""
    plain = texts.texts if isinstance(texts, Items) else texts
    if name in MECABS:
        words = spaced_words(texts, name) if isinstance(texts, Items) else _unspaced().words(segment(name, plain))
        return words.rewrite(lambda found: [(word.lower(),) if has_letter(word) else () for word in found])
    if name == "char":
        return _letters().characters(plain)
    words = (_english_letters() if name == "english" else _letters()).words(plain)
    return words.rewrite(stem) if stem else words


def has_letter(word: str) -> bool:
    return word.isalnum() or any(map(str.isalnum, word))


class Stemmer:
    """rouge-score's stemming, once for each distinct word."""

    def __init__(self) -> None:
        self._stems: dict[str, list[str]] = {}

    def __call__(self, words: list[str]) -> list[list[str]]:
        from rouge_score.tokenizers import DefaultTokenizer

        words = [word.lower() for word in words]
        if new := list(set(words).difference(self._stems)):
            stems = DefaultTokenizer(use_stemmer=True).tokenize(" ".join(new))
            self._stems.update((word, [stem]) for word, stem in zip(new, stems, strict=True))
        return [self._stems[word] for word in words]


def word_tokenizer(language: Language) -> Literal["english", "words", "char", "ja-mecab"]:
    """The name of the rouge_tokens that suit a language."""
    if language.english:
        return "english"
    return "ja-mecab" if language.script == "Jpan" else "char" if language.unspaced else "words"
