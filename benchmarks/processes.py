"""Whole processes: the command line beside sacrebleu's, and beside a script that calls rouge-score."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.corpus import Corpus
from benchmarks.timing import HARNESS, against, duration, peak_memory, print_table, process, seconds

_ROUGE_SCRIPT = """
import sys
from rouge_score.rouge_scorer import RougeScorer
scorer = RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"])
references, outputs = (open(path, encoding="utf-8").read().split("\\n")[:-1] for path in sys.argv[1:])
scores = [scorer.score(*pair) for pair in zip(references, outputs)]
print({kind: sum(score[kind].fmeasure for score in scores) / len(scores) for kind in scores[0]})
"""


def _command(corpus: Corpus, files: list[str], kind: str, *more: str) -> list[str]:
    out = str(Path(files[0]).with_name("out"))
    return [HARNESS, "score", *files, "--type", kind, "--language", corpus.language, "--out", out, "--no-cache", *more]


def _row(work: str, corpus: Corpus, copies: int, ours: list[str], peer: list[str] | None) -> list[str]:
    memory, taken = peak_memory(*ours), seconds(partial(process, *ours), most=3)
    theirs = against(seconds(partial(process, *peer), most=3), taken) if peer else "–"
    return [work, corpus.language, f"{copies}×", duration(taken), f"{memory:.2f} GB", theirs]


def _rows(corpora: dict[str, Corpus], packages: bool) -> Iterator[list[str]]:
    for usual in (corpora[language] for language in ("de", "uk", "ja")):
        for copies in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                files = (corpus := usual.times(copies)).write(Path(folder))
                peer = [sys.executable, "-m", "sacrebleu", files[0], "-i", *files[1:], "-l", f"en-{corpus.language}"]
                jobs = "1" if corpus.language == "ja" else "2"  # sacrebleu cannot hand MeCab to a second process
                peer += ["-m", "bleu", "chrf", "--paired-bs", "--paired-jobs", jobs, "-f", "text"]
                ours = _command(corpus, files, "translation")
                yield _row(
                    "BLEU and chrF, all pairs, report", corpus, copies, ours, peer if packages and copies == 1 else None
                )
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            files = (corpus := corpora["en"].first(1, 100).times(copies)).write(Path(folder))
            peer = [sys.executable, "-c", _ROUGE_SCRIPT, *files]
            yield _row("ROUGE, 100 items", corpus, copies, _command(corpus, files, "summarization"), peer)


def _first_runs(corpus: Corpus) -> Iterator[list[str]]:
    yield ["`harness --help`", duration(seconds(partial(process, HARNESS, "--help")))]
    with tempfile.TemporaryDirectory() as folder:
        files = corpus.write(Path(folder))
        for work, kind, more in (
            ("BLEU and chrF", "translation", []),
            ("ROUGE", "summarization", []),
            ("TER", "translation", ["--metric", "ter"]),
        ):
            cold = {"NUMBA_CACHE_DIR": str(Path(folder, work))}
            taken = seconds(partial(process, *_command(corpus, files, kind, *more), env=cold), most=1)
            yield [f"{work}, with compiling", duration(taken)]


def report(corpora: dict[str, Corpus], *, packages: bool) -> None:
    print_table(
        "Whole processes", ["work", "language", "size", "harness", "peak memory", "peer"], _rows(corpora, packages)
    )
    print_table("Starting up", ["work", "time"], _first_runs(corpora["en"].first(1, 100)))
