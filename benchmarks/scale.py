"""Large inputs through the command line, and the parts of a run that must stay small."""

import csv
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import metrics

import harness
from benchmarks.corpus import Corpus
from benchmarks.timing import HARNESS, against, duration, peak_memory, print_table, seconds
from harness.analysis.board import build_board
from harness.core.cache import Cache
from harness.measuring.shards import measure
from harness.stats.draws import DRAWS
from harness.workflows.assemble import assemble_run
from harness.workflows.plan import load_plan

MODELS = 10
_LOOP_DRAWS = 20


def _run(work: str, folder: Path, task: str) -> list[str]:
    (folder / "task.yaml").write_text(task, "utf-8")
    start = time.perf_counter()
    memory = peak_memory(HARNESS, "run", folder / "task.yaml", "--out", folder / "out", "--no-cache")
    size = (folder / "out/report.html").stat().st_size / 1e6
    return [work, duration(time.perf_counter() - start), f"{memory:.2f} GB", f"{size:.1f} MB"]


def _write_csv(path: Path, columns: dict[str, np.ndarray]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*(each.tolist() for each in columns.values()), strict=True)])


def _text_task(corpus: Corpus, folder: Path, metrics: str) -> str:
    corpus.write(folder)
    files = "references: references.txt\noutputs: '{model}.txt'"
    return f"type: translation\nlanguage: {corpus.language}\n{files}\nmetrics: {metrics}"


def _labels(items: int, classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    chance = np.random.default_rng(0)
    truth = chance.integers(classes, size=items)
    answers = np.where(chance.random((MODELS, items)) < 0.8, truth, chance.integers(classes, size=(MODELS, items)))
    return truth, answers, ((answers == 1) / 2 + chance.random(answers.shape) / 2).round(6)


def _label_task(folder: Path, classes: int) -> str:
    truth, answers, probabilities = _labels(100_000, classes)
    _write_csv(folder / "references.csv", {"reference": truth})
    for model, (own, chances) in enumerate(zip(answers, probabilities, strict=True)):
        _write_csv(folder / f"model-{model}.csv", {"output": own} | ({"probability": chances} if classes == 2 else {}))
    return "type: classification\nreferences: references.csv\noutputs: '{model}.csv'\n" + "positive: 1" * (classes == 2)


def _rating_task(folder: Path, items: int) -> str:
    chance, rows = np.random.default_rng(0), 1_000_000
    highest = {"id": items, "model": MODELS, "rater": 500, "quality": 5}
    _write_csv(folder / "ratings.csv", {name: chance.integers(high, size=rows) + 1 for name, high in highest.items()})
    return "type: human\nratings: {path: ratings.csv, criteria: {quality: {scale: [1, 5]}}}"


def _vote_task(folder: Path, models: int, votes: int) -> str:
    chance = np.random.default_rng(0)
    first = chance.integers(models, size=votes)
    sides = {"model_a": first, "model_b": (first + chance.integers(1, models, votes)) % models}
    winners = {"winner": chance.choice(["left", "right", "tie"], votes), "rater": chance.integers(500, size=votes)}
    _write_csv(folder / "votes.csv", sides | winners)
    return "type: human\nratings: {path: votes.csv, kind: votes}"


def _large_runs(corpus: Corpus) -> Iterator[list[str]]:
    text = "[bleu, chrf, rouge1, rouge2, rougeL]"
    small_model = "[{bertscore: {model: distilbert/distilbert-base-uncased, layer: 1}}]"
    tasks = {
        **{
            f"ROUGE, BLEU and chrF: {MODELS} models × {copies * len(corpus.references):,} items": partial(
                _text_task, corpus.first(MODELS).times(copies), metrics=text
            )
            for copies in (10, 50, 101)
        },
        **{
            f"BERTScore, one layer: 2 models × {copies * len(corpus.references):,} items": partial(
                _text_task, corpus.first(2).times(copies), metrics=small_model
            )
            for copies in (1, 5)
        },
        f"2 classes with AUC: {MODELS} models × 100,000 items": partial(_label_task, classes=2),
        f"1,000 classes: {MODELS} models × 100,000 items": partial(_label_task, classes=1000),
        **{
            f"1,000,000 ratings of {MODELS} models on {items:,} items": partial(_rating_task, items=items)
            for items in (30_000, 300_000)
        },
        **{
            f"{votes:,} votes on {models} models": partial(_vote_task, models=models, votes=votes)
            for models, votes in ((200, 100_000), (20, 1_000_000))
        },
    }
    for work, write in tasks.items():
        with tempfile.TemporaryDirectory() as folder:
            yield _run(work, Path(folder), write(folder=Path(folder)))


def _scikit_learn_loop() -> float:
    truth, answers, probabilities = _labels(100_000, 2)
    chance, start = np.random.default_rng(0), time.perf_counter()
    for picks in chance.integers(len(truth), size=(_LOOP_DRAWS, len(truth))):
        for own, chances in zip(answers[:, picks], probabilities[:, picks], strict=True):
            metrics.accuracy_score(truth[picks], own)
            metrics.precision_recall_fscore_support(truth[picks], own)
            metrics.roc_auc_score(truth[picks], chances)
    return time.perf_counter() - start


def _parts(corpus: Corpus) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "task.yaml")
        size = f"{len(corpus.outputs)} models × {len(corpus.references):,} items"
        path.write_text(_text_task(corpus, Path(name), "[bleu, chrf, rougeL]"), "utf-8")
        (task,), _ = assemble_run(load_plan(path))
        rows = measure(task.metrics, task.paired, Cache(enabled=False))
        yield [f"All statistics: {size} × 3 metrics", duration(seconds(lambda: build_board(task, rows, 0, DRAWS, "")))]
        results = harness.run(path, cache=False)
        first = seconds(results.report, most=1)
        yield [f"The page: {size}, {len(results.report()) / 1e6:.1f} MB", duration(first)]
    with tempfile.TemporaryDirectory() as name:
        Path(name, "task.yaml").write_text(_label_task(Path(name), 2))
        ours = seconds(partial(harness.run, Path(name, "task.yaml")), most=2)
    loop = against(_scikit_learn_loop() * DRAWS / _LOOP_DRAWS, ours)
    yield [f"2 classes with AUC; a scikit-learn loop, scaled up from {_LOOP_DRAWS} draws", f"{duration(ours)}; {loop}"]


def report(corpora: dict[str, Corpus], *, packages: bool) -> None:
    print_table("Parts of a run", ["work", "time"], _parts(corpora["de"]))
    print_table("Large runs", ["work", "whole process", "peak memory", "page"], _large_runs(corpora["de"]))
