"""Several answers to one item."""

import json
import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import harness
from tests.helpers import error_of, records, run_task, scored, sentences, value, worsened, write

QA = {"type": "qa", "language": "en"}


def test_repeats_never_count_as_more_items():
    references = sentences(40)
    once = {model: worsened(references, 0.3, ord(model)) for model in "ab"}
    often = {"a": [[each] * (1 + at % 3) for at, each in enumerate(once["a"])], "b": [[each] * 5 for each in once["b"]]}
    plain, sampled = (
        scored(each, references, type="translation", language="en", verify=True) for each in (once, often)
    )
    assert sampled["items"] == 40 and sampled["verified"]["bleu"]["passed"]
    for one, other in zip(plain["comparisons"], sampled["comparisons"], strict=True):
        assert one == pytest.approx(other)


def test_labels_probabilities_and_latency_weigh_each_item_once():
    chance = random.Random(0)
    truth = chance.choices("ab", k=30)
    rows = [
        {
            "id": at + 1,
            "sample": sample,
            "output": chance.choice("ab"),
            "probability": chance.random(),
            "latency": 1 + 9 * (at == 0),
        }
        for at in range(30)
        for sample in range(40 if at == 0 else 1 + at % 3)
    ]
    chance.shuffle(rows)
    task, frame = scored(rows, truth, type="classification", positive="a"), pd.DataFrame(rows)
    actual, weights = np.array(truth)[frame.id - 1], {"sample_weight": 1 / frame.groupby("id").id.transform("size")}
    assert value(task, "macro_f1") == pytest.approx(sk.f1_score(actual, frame.output, average="macro", **weights))
    assert value(task, "auc") == pytest.approx(sk.roc_auc_score(actual == "a", frame.probability, **weights))
    assert value(task, "latency_p50") == 1
    assert np.mean([own["f1"] for own in task["classes"]["model"].values()]) == pytest.approx(value(task, "macro_f1"))
    assert sum(sum(row.values()) for row in task["confusion"]["model"].values()) == len(rows)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_pass_at_is_the_share_of_all_draws_of_k(k):
    outputs = [list("abb"), list("aabbb"), list("bbbb")]
    wanted = np.mean([np.mean(["a" in drawn for drawn in combinations(own, k)]) for own in outputs])
    task = scored(outputs, ["a"] * 3, metrics=["exact_match", {"pass_at": {"k": k}}], **QA)
    assert value(task, "pass_at") == pytest.approx(wanted)


def test_faults():
    write("a.jsonl", records("output", [["a b", "a"], ["a", "b", "c"]], reference="aa"))
    yaml = "type: qa\nlanguage: en\nreferences: a.jsonl\noutputs: a.jsonl\nmetrics:\n- token_f1\n- pass_at: {k: %d}"
    assert "line 7: 'pass_at' needs 3 samples, but 'a' has 2 for item 'q1'" in error_of(yaml % 3)
    assert "neither 0 nor 1" in error_of(yaml % 2)
    write("a.jsonl", [{"id": 1, "sample": 1, "output": "a", "reference": "a"}] * 2)
    assert "has two answers" in error_of(yaml % 1)


def test_a_failed_sample_is_missing_and_each_answer_is_counted_once():
    write("a.jsonl", records("output", [["<think>x</think>", "a", None], "<think>x</think>"], reference="aa"))
    yaml = "type: qa\nlanguage: en\nreferences: a.jsonl\noutputs: a.jsonl"
    assert "is missing 1" in error_of(yaml)
    task = run_task(yaml + "\nmissing: empty")
    assert [task["counts"]["a"][kind] for kind in ("missing", "empty", "reasoning_dropped")] == [1, 2, 2]
    assert value(task, "exact_match", "a") == pytest.approx(1 / 6)


def test_a_long_frame_goes_in_and_each_item_s_scores_come_back():
    rows = [
        (id, model, sample, "a", "ab"[(id + sample) % 2 * (model == "y")])
        for id in (1, 2)
        for model in "xy"
        for sample in (1, 2)
    ]
    frame = pd.DataFrame(rows, columns=["id", "model", "sample", "reference", "output"])
    ratings = pd.DataFrame({"id": [1, 1], "model": ["x", "y"], "q": [5, 2], "output": "a"})
    harness.score(frame, ratings=ratings, criteria={"q": {"scale": [1, 5]}}, **QA).save("out")
    items = harness.load("out").items_to_pandas().set_index(["id", "model"])
    assert items.exact_match.tolist() == [1, 0.5, 1, 0.5] and items["human.q"].dropna().tolist() == [5, 2]
    samples = json.loads(items["output.samples"]["1", "y"])
    assert [(each["output"], each["scores"]["exact_match"]) for each in samples] == [("a", 1), ("b", 0)]


def test_lists_that_pandas_wrote_into_cells():
    pd.DataFrame({"reference": ["1", "2"], "output": [["5", "1"], ["2", "2"]]}).to_csv("model.csv")
    yaml = "type: qa\nlanguage: en\nreferences: model.csv\noutputs: model.csv"
    assert value(run_task(yaml), "exact_match") == 0.75
    pd.DataFrame({"input": [["u", "v"]], "reference": [["a", "b"]], "output": [["a", "x"]]}).to_csv("model.csv")
    assert (run_task(yaml)["items"], value(run_task(yaml), "exact_match")) == (2, 0.5)


def test_raters_of_different_samples_have_nothing_to_agree_on():
    ratings = pd.DataFrame({"id": 1, "model": "model", "sample": [1, 2, 2], "rater": list("xyz"), "q": [5, 1, 1]})
    task = scored([["a", "b"]], ["a"], ratings=ratings[:2], criteria={"q": {"scale": [1, 5]}}, **QA)
    both = scored([["a", "b"]], ["a"], ratings=ratings, criteria={"q": {"scale": [1, 5]}}, **QA)
    assert [each["agreement"]["human.q"]["rated_twice"] for each in (task, both)] == [0, 1]
