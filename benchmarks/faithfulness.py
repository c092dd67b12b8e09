"""How well `faithfulness` agrees with SummEval's experts, and tells a paraphrase from a changed copy."""

import argparse
import csv
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau

import harness
from benchmarks.timing import print_table


def _copied(output: str, source: str) -> float:
    own, given = (list(pairwise(re.findall(r"\w+", text.lower()))) for text in (output, source))
    return sum(map(set(given).__contains__, own)) / max(1, len(own))


def _scores(outputs: dict[str, list[str]], sources: list[str], language: str) -> dict[str, np.ndarray]:
    """[models, items], with the models in sorted order."""
    results = harness.score(outputs, inputs=sources, type="generation", language=language, metrics=["faithfulness"])
    copied = [list(map(_copied, outputs[model], sources)) for model in sorted(outputs)]
    return {"`faithfulness`": results.items["task"].scores["faithfulness"], "copied bigrams": np.array(copied)}


def _summeval(folder: Path) -> Iterator[list[str]]:
    docs, rows = (
        [*map(json.loads, (folder / name).read_text("utf-8").splitlines())] for name in ("docs.jsonl", "outputs.jsonl")
    )
    sources, cells = {doc["doc_id"]: doc["src"] for doc in docs}, {(row["system"], row["doc_id"]): row for row in rows}
    # The model and the rule were chosen on the other articles.
    articles, systems = sorted(sources)[1::2], sorted({system for system, _ in cells})
    rated = np.array([[cells[system, id]["scores"]["consistency"] for id in articles] for system in systems])
    outputs = {system: [cells[system, id]["sys_summ"] for id in articles] for system in systems}
    for name, scores in _scores(outputs, [sources[id] for id in articles], "en").items():
        # An article on which a metric tells no summary from another counts as 0.
        within = [
            np.nan_to_num(kendalltau(own, experts)[0])
            for own, experts in zip(scores.T, rated.T, strict=True)
            if np.ptp(experts)
        ]
        doubt = 1.96 * np.std(within, ddof=1) / np.sqrt(len(within))
        yield [name, f"{np.mean(within):.2f} ± {doubt:.2f}", f"{kendalltau(scores.mean(1), rated.mean(1))[0]:.2f}"]


def _pairs() -> Iterator[list[str]]:
    with Path(__file__).with_name("faithfulness_pairs.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for language in ("en", "ja"):
        own = [row for row in rows if row["language"] == language]
        outputs = {kind: [row[kind] for row in own] for kind in ("changed copy", "paraphrase")}
        changed, paraphrase = _scores(outputs, [row["source"] for row in own], language)["`faithfulness`"]
        yield [language, f"{np.count_nonzero(paraphrase > changed)} of {len(own)}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faithfulness", description=__doc__)
    parser.add_argument(
        "summeval", type=Path, nargs="?",
        help="docs.jsonl (doc_id, src) and outputs.jsonl (doc_id, system, sys_summ, scores.consistency) lie here",
    )  # fmt: skip
    print_table("Model-labelled pairs", ["language", "the paraphrase ranks higher"], _pairs())
    if folder := parser.parse_args().summeval:
        print_table("SummEval's consistency", ["metric", "τ within articles", "τ over systems"], _summeval(folder))
