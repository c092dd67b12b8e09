"""BLEU, chrF, ROUGE and TER through the Python API, beside the packages and the fastest peers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import bleuscore
import fastchrf
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from rouge_score_rs import rouge_scorer, tokenizers

import harness
from benchmarks.corpus import Corpus
from benchmarks.timing import against, duration, print_table, seconds
from harness.text.sentences import split_sentences

ROUGES = ["rouge1", "rouge2", "rougeL"]


def _pairs(corpus: Corpus) -> tuple[list[str], list[str]]:
    return corpus.references * len(corpus.outputs), [text for own in corpus.outputs.values() for text in own]


def _segmented(corpus: Corpus) -> Corpus:
    """No peer splits Japanese into words, so its users run MeCab first."""
    if corpus.language != "ja":
        return corpus
    mecab = sacrebleu.BLEU(tokenize="ja-mecab").tokenizer
    outputs = {name: list(map(mecab, own)) for name, own in corpus.outputs.items()}
    return Corpus("ja", list(map(mecab, corpus.references)), outputs)


def _fastchrf(corpus: Corpus) -> None:
    outputs = list(map(list, zip(*corpus.outputs.values(), strict=True)))
    fastchrf.aggregate_chrf(outputs, [[text] for text in corpus.references])


def _bleuscore(corpus: Corpus) -> None:
    corpus = _segmented(corpus)
    references = [[text] for text in corpus.references]
    for outputs in corpus.outputs.values():
        bleuscore.compute(references=references, predictions=outputs, max_order=4, smooth=False)


def _rouge_rs(kinds: list[str], stem: bool, corpus: Corpus) -> None:
    tokenizer = None if corpus.language == "en" or stem else tokenizers.UnicodeTokenizer()
    rouge_scorer.RougeScorer(kinds, use_stemmer=stem, tokenizer=tokenizer).score_batch(*_pairs(_segmented(corpus)))


def _in_lines(corpus: Corpus) -> Corpus:
    def lines(texts: list[str]) -> list[str]:
        return ["\n".join(split_sentences(text, corpus.language)) for text in texts]

    return Corpus(corpus.language, lines(corpus.references), {name: lines(own) for name, own in corpus.outputs.items()})


def _sacrebleu(kind: str, corpus: Corpus) -> None:
    options: dict[str, Any] = {"BLEU": {"trg_lang": corpus.language}, "CHRF": {}, "TER": {}}[kind]
    if kind == "TER" and corpus.language == "ja":
        corpus, options = _segmented(corpus), {"normalized": True, "asian_support": True}
    metric = getattr(sacrebleu, kind)(references=[corpus.references], **options)
    for outputs in corpus.outputs.values():
        metric.corpus_score(outputs, None)


def _rouge_score(kinds: list[str], stem: bool, corpus: Corpus) -> None:
    tokenizer = SimpleNamespace(tokenize=str.split) if corpus.language == "ja" else None
    scorer = RougeScorer(kinds, use_stemmer=stem, tokenizer=tokenizer)
    for reference, output in zip(*_pairs(_segmented(corpus)), strict=True):
        scorer.score(reference, output)


@dataclass(frozen=True)
class Work:
    name: str
    metrics: list[Any]
    package: Callable[[Corpus], None] | None
    peer: Callable[[Corpus], None] | None
    prepare: Callable[[Corpus], Corpus] = lambda corpus: corpus
    languages: tuple[str, ...] = ("en", "de", "ja")


WORKS = [
    Work("chrF", ["chrf"], partial(_sacrebleu, "CHRF"), _fastchrf),
    Work("BLEU", ["bleu"], partial(_sacrebleu, "BLEU"), _bleuscore),
    Work("ROUGE-1/2/L", ROUGES, partial(_rouge_score, ROUGES, False), partial(_rouge_rs, ROUGES, False)),
    Work(
        "ROUGE-1/2/L, stemmed",
        [{kind: {"stem": True, "tokenize": "english"}} for kind in ROUGES],
        partial(_rouge_score, ROUGES, True),
        partial(_rouge_rs, ROUGES, True),
        languages=("en", "de"),
    ),
    Work(
        "ROUGE-Lsum",
        [{"rougeLsum": {"sentences": "lines"}}],
        partial(_rouge_score, ["rougeLsum"], False),
        partial(_rouge_rs, ["rougeLsum"], False),
        _in_lines,
        languages=("en", "de"),
    ),
    Work(
        "ROUGE-Lsum, finding sentences",
        ["rougeLsum"],
        None,
        lambda corpus: _rouge_rs(["rougeLsum"], False, _in_lines(corpus)),
    ),
    Work("TER, 1 system", ["ter"], partial(_sacrebleu, "TER"), None, lambda corpus: corpus.first(1), ("en", "de")),
    Work(
        "TER, 1 system × 50 segments",
        ["ter"],
        partial(_sacrebleu, "TER"),
        None,
        lambda corpus: corpus.first(1, 50),
        ("ja",),
    ),
]


def _row(work: Work, corpus: Corpus, copies: int, packages: bool) -> list[str]:
    corpus = work.prepare(corpus).times(copies)
    score = partial(
        harness.score,
        corpus.outputs,
        corpus.references,
        type="translation",
        language=corpus.language,
        metrics=work.metrics,
        cache=False,
    )
    ours, with_statistics = seconds(partial(score, statistics=False)), seconds(score)
    peer = against(seconds(partial(work.peer, corpus)), ours) if work.peer else "–"
    package = (
        against(seconds(partial(work.package, corpus), most=2), ours)
        if work.package and packages and copies == 1
        else "–"
    )
    return [work.name, corpus.language, f"{copies}×", duration(ours), duration(with_statistics), peer, package]


def report(corpora: dict[str, Corpus], *, packages: bool) -> None:
    def rows() -> Iterator[list[str]]:
        for work in WORKS:
            small = corpora["en"].first(2, 20)
            harness.score(
                small.outputs, small.references, type="translation", language="en", metrics=work.metrics, cache=False
            )
            yield from (
                _row(work, corpora[language], copies, packages) for language in work.languages for copies in (1, 10)
            )

    print_table(
        "Text metrics", ["work", "language", "size", "scores", "with statistics", "fastest peer", "package"], rows()
    )
