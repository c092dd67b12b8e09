import base64
import json
import re
import zlib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import harness
from harness.reports.html import charts, items
from harness.reports.html.pairs import pairs_data
from harness.reports.voice import Voice
from tests.helpers import column_results, records, sentences, unpacked, worsened, write


def held_items(page):
    (packed,) = re.findall(r'id="at=items".*?<script type="text/plain">(.*?)</script>', page.decode(), re.S)
    return json.loads(zlib.decompress(base64.b64decode(packed)))


@pytest.mark.parametrize(("metric", "title"), [("mae", "mae ↓"), ("r2", "r2")])
def test_the_frontier_says_when_lower_is_better(metric, title):
    write("references.jsonl", records("reference", ["1", "2", "1", "2"]))
    for model, cost in (("a", 1), ("b", 2)):
        write(f"outputs/{model}.jsonl", records("output", ["1", "2", "2", str(cost)], cost=[cost] * 4))
    task = f"references: references.jsonl\noutputs: outputs/{{model}}.jsonl\ntype: regression\nmetrics: [{metric}]"
    assert (
        f'rotate(-90)" text-anchor="middle">{title}</text>' in harness.run(write("task.yaml", task)).report().decode()
    )


def test_the_frontier_s_labels_neither_collide_nor_are_cut():
    names = [f"an-organisation/a-long-name-that-ends-in-{at}" for at in range(30)]
    outputs = {
        name: [{"output": "1" if item < 5 + at % 2 else "2", "cost": 1 + at / 99} for item in range(9)]
        for at, name in enumerate(names)
    }
    results = harness.score(outputs, ["1"] * 8 + ["2"], type="classification")
    points = charts.frontier_chart(results, results.result.tasks["task"], Voice()).points
    assert all(np.abs(np.subtract(one.place, other.place)).max() > 10 for one, other in combinations(points, 2))
    assert all(f"<li><bdi>{name}</bdi>" in results.report().decode() for name in names[:2])


def test_a_usual_run_is_held_whole(wide):
    data = held_items(page := wide.report())
    assert len(page) < 5_000_000
    assert len(data["ids"]) == 1000 and data["about"] == "This page holds all 1,000 items."


def test_past_the_budget_each_model_s_worst_is_held_and_the_page_says_what_it_lacks(monkeypatch):
    monkeypatch.setattr(items, "_TASK_BUDGET", 12_000)
    references = sentences(300)
    results = harness.score(
        {name: worsened(references, 0.2, ord(name)) for name in "ab"}, references, type="translation", language="en"
    )
    data, own = held_items(results.report()), results.items["task"]
    assert f"only {len(data['ids'])} of 300 items" in data["about"] and 10 < len(data["ids"]) < 100
    assert {own.ids[item] for item in own.scores["bleu"].argmin(1)} <= set(data["ids"])


def test_without_examples_the_page_holds_no_text_packed_or_plain():
    outputs = {name: [{"output": "secret-output", "context": "secret-passage"}] * 9 for name in "ab"}
    page = unpacked(harness.score(outputs, ["secret-reference"] * 9, type="qa", language="en").report(examples=False))
    assert b'"pairs":[[' in page and b"secret-" not in page and b'id="at=items"' not in page


def test_slices_name_the_models_that_they_lack_and_share_one_scale():
    scores = {"a": [9, 7] * 4, "b": [2, 6] * 4, "unrated": [None] * 8}
    page = column_results(scores, metadata={"part": ["x", "y"] * 4}, slices=["part"]).report().decode()
    assert "no score on it: unrated." in page
    assert re.findall(r'--heat:([\d.]+)"', page) == ["1.00", "0.71", "0.00", "0.57"]


@pytest.mark.parametrize(
    ("second", "words"),
    [(None, "nothing was rated twice"), ([1, 2, 3, 4], "| reliable |"), ([4, 1, 2, 3], "| too weak to rely on |")],
)
def test_agreement_says_how_weak_it_is_or_why_it_is_unknown(second, words):
    rows = [
        (id, "m", rater, score)
        for rater, own in enumerate([[1, 2, 3, 4], second or []])
        for id, score in enumerate(own)
    ]
    ratings = pd.DataFrame(rows, columns=["id", "model", "rater", "q"])
    assert (
        words
        in harness.score(type="human", ratings=ratings, criteria={"q": {"scale": [1, 5]}}).report("markdown").decode()
    )


def test_a_score_that_could_not_be_tested_has_no_star_and_latency_has_its_unit():
    outputs = {
        name: [{"output": "a", "latency": wait * (1 + at / 30)} for at in range(30)]
        for name, wait in (("slow", 0.3), ("none", 0))
    }
    board = (
        harness.score(outputs, ["a"] * 30, type="qa", language="en", metrics=["exact_match"])
        .report("markdown")
        .decode()
    )
    assert "latency_p95 (s) ↓" in board
    assert all("*" not in line.split("|")[-2] for line in board.splitlines() if re.match(r"\| 1–2 \|", line))


def test_a_pair_s_verdict_is_the_corrected_one(wide):
    task = wide.result.tasks["task"]
    outcomes = [pair[2] for pair in pairs_data(wide, task, Voice())["metrics"][0]["pairs"]]
    assert [each == "real" for each in outcomes] == [row.p_adjusted < 0.05 for row in task.comparisons_on("bleu")]
    assert "only_alone" in outcomes
