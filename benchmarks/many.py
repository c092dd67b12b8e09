"""Runs that are large in their number of slices, models, tasks or stored runs."""

import json
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import harness
from benchmarks.corpus import Corpus
from benchmarks.timing import HARNESS, duration, print_table, process, seconds


def _write(path: Path, rows: list[dict[str, object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")


def slices(folder: Path, corpus: Corpus, count: int) -> None:
    (corpus := corpus.times(3).first(10, 10 * count)).write(folder)
    _write(folder / "parts.jsonl", [{"part": item % count} for item in range(len(corpus.references))])
    files = "references: references.txt\noutputs: '{model}.txt'\nmetadata: parts.jsonl"
    (folder / "run.yaml").write_text(f"type: translation\nlanguage: de\n{files}\nslices: [part]")


def _labels(folder: Path, models: int, items: int, chance: random.Random) -> None:
    truth = chance.choices("abc", k=items)
    _write(folder / "references.jsonl", [{"reference": each} for each in truth])
    for model in range(models):
        answers = [each if chance.random() < 0.8 else chance.choice("abc") for each in truth]
        _write(folder / f"outputs/m{model}.jsonl", [{"output": each} for each in answers])


def models(folder: Path, corpus: Corpus, count: int) -> None:
    _labels(folder, count, 200, random.Random(0))
    (folder / "run.yaml").write_text(
        "type: classification\nreferences: references.jsonl\noutputs: outputs/{model}.jsonl"
    )


def tasks(folder: Path, corpus: Corpus, count: int) -> None:
    chance = random.Random(0)
    for task in range(count):
        _labels(folder / f"t{task}", 3, 100, chance)
    files = "references: '{task}/references.jsonl'\noutputs: '{task}/outputs/{model}.jsonl'"
    (folder / "run.yaml").write_text(f"each: [task]\nname: '{{task}}'\ntype: classification\n{files}")


def _rows(corpus: Corpus) -> Iterator[list[str]]:
    works = {
        "{:,} slices of 10 segments × 10 systems": (slices, (20, 200)),
        "{:,} classifiers × 200 items": (models, (50, 500)),
        "{:,} tasks of 100 items × 3 classifiers": (tasks, (50, 500)),
    }
    for work, (write, counts) in works.items():
        for count in counts:
            with tempfile.TemporaryDirectory() as name:
                write(folder := Path(name), corpus, count)
                command = partial(process, HARNESS, "run", folder / "run.yaml", "--out", folder / "out")
                export = partial(
                    process, HARNESS, "report", folder / "out", "--format", "xlsx", "--to", folder / "a.xlsx"
                )
                timed = (seconds(each, most=2) for each in (command, partial(harness.run, folder / "run.yaml"), export))
                yield [work.format(count), *map(duration, timed)]


def report(corpora: dict[str, Corpus], *, packages: bool) -> None:
    print_table("Many of one thing", ["work", "command", "Python, unsaved", "XLSX"], _rows(corpora["de"]))
