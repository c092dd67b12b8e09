"""Sets of labels, JSON records and rankings."""

import json

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer

import harness
from tests.helpers import error_of, keys, records, run_task, scored, value, write

LABELS = ["a", "b", "c, d", "猫"]
SETS = st.lists(st.sampled_from(LABELS), unique=True)
IDS = st.sampled_from([f"d{at}" for at in range(8)])
AVERAGES = [(average, what) for average in ("macro", "micro", "weighted") for what in ("precision", "recall", "f1")]


@given(st.lists(st.tuples(SETS, SETS), min_size=1, max_size=12), st.sampled_from([LABELS, LABELS[:2]]))
def test_sets_equal_scikit_learn(pairs, over):
    truth, answers = map(list, zip(*pairs, (["a"], ["a"]), strict=True))
    listed = [{f"{average}_{what}": {"labels": over} if over != LABELS else {}} for average, what in AVERAGES]
    task = scored(
        answers, truth, type="multilabel", labels=LABELS, metrics=["set_f1", "set_match", *listed], statistics=False
    )
    both = [MultiLabelBinarizer(classes=LABELS).fit_transform(each) for each in (truth, answers)]
    assert value(task, "set_f1") == pytest.approx(sk.f1_score(*both, average="samples", zero_division=1))
    assert value(task, "set_match") == pytest.approx(sk.accuracy_score(*both))
    for average, what in AVERAGES:
        wanted = getattr(sk, f"{what}_score")(*both, average=average, labels=range(len(over)), zero_division=0)
        assert value(task, f"{average}_{what}") == pytest.approx(wanted)


def test_a_macro_average_over_some_labels_of_a_classifier():
    truth, answers = list("aabbccc"), list("abbccca")
    task = scored(answers, truth, type="classification", metrics=[{"macro_f1": {"labels": ["a", "b"]}}])
    assert value(task, "macro_f1") == pytest.approx(sk.f1_score(truth, answers, labels=["a", "b"], average="macro"))
    with pytest.raises(harness.InputError, match="'x' is none of the task's labels"):
        scored(answers, truth, type="classification", metrics=[{"macro_f1": {"labels": "x"}}])


@pytest.mark.parametrize(
    "output",
    [
        "b、a",
        "- A\n- **b**.",
        "1. a\n2. b",
        "['a', 'b']",
        '```json\n{"labels": ["a", "b"]}\n```',
        "a; b; a",
        "a・b",
        "[a, b]",
        "「a」「b」",
    ],
)
def test_a_set_as_it_is_written(output):
    assert value(scored([output, "なし"], ["a, b", ""], type="multilabel"), "set_match") == 1


def test_what_is_no_label_is_a_false_alarm_and_failing_labels_come_first():
    results = harness.score(["a, x", "a"], [["a"], ["a", "b"]], type="multilabel")
    task = results.tasks["task"]
    assert (value(task, "micro_f1"), value(task, "macro_f1")) == pytest.approx((2 / 3, 0.5))
    assert "unknown_labels" in keys(task["notices"])
    page = results.report("markdown").decode()
    assert page.index("| model | b |") < page.index("| model | a |") and "(others)" in page


@given(
    st.lists(
        st.tuples(st.dictionaries(IDS, st.integers(0, 3), min_size=1), st.lists(IDS, unique=True, min_size=1)),
        min_size=1,
        max_size=8,
    ),
    st.integers(1, 9),
)
def test_rankings_equal_trec_eval(queries, k):
    grades, rankings = map(list, zip(*queries, strict=True))
    task = {
        "type": "retrieval",
        "metrics": [{kind: {"k": k}} for kind in ("ndcg", "mrr", "recall_at")],
        "statistics": False,
    }
    ours = harness.score(rankings, [{"reference": each} for each in grades], **task).items["task"].scores
    judge = pytrec_eval.RelevanceEvaluator(
        {str(at): own for at, own in enumerate(grades)}, {f"ndcg_cut.{k}", "recip_rank", f"recall.{k}"}
    )
    theirs = judge.evaluate(
        {str(at): {id: -rank for rank, id in enumerate(own[:k])} for at, own in enumerate(rankings)}
    )
    for kind, name in {"ndcg": f"ndcg_cut_{k}", "mrr": "recip_rank", "recall_at": f"recall_{k}"}.items():
        np.testing.assert_allclose(ours[kind][0], [theirs[str(at)][name] for at in range(len(grades))], atol=1e-12)


@pytest.mark.parametrize(
    "output",
    [[7, 1, 1], "7, 1", "1. 7\n2. 1\n", "[7, 1]", {"1": 0.2, "7": 0.9}, [{"id": 7}, {"id": 1}], [[7, 0.9], [1, 0.2]]],
)
def test_a_ranking_as_it_is_written(output):
    write("a.jsonl", records("output", [output], reference=[[1]]))
    task = run_task("type: retrieval\nreferences: a.jsonl\noutputs: a.jsonl")
    assert [value(task, kind, "a") for kind in ("mrr", "recall_at")] == [0.5, 1]


def test_the_document_just_past_k_is_not_found():
    assert (
        value(
            scored([["a", "b", "c\n"], ["a", "b"]], [["c"], ["b"]], type="retrieval", metrics=[{"mrr": {"k": 2}}]),
            "mrr",
        )
        == 0.25
    )


def test_entries_that_are_all_partly_right_pair_best():
    truth = [{"name": name, "kind": name, "price": 1} for name in "ab"]
    assert value(
        scored([[each | {"price": 2} for each in truth[::-1]]], [truth], type="extraction"), "field_f1"
    ) == pytest.approx(2 / 3)


def test_ids_that_never_meet():
    with pytest.raises(harness.InputError, match="Spell the ids of both in one way"):
        scored([["doc-1"]] * 20, [["1"]] * 20, type="retrieval")


ORDER = {"items": [{"name": "tea", "price": 3}, {"name": "rice", "price": 5}], "paid": True}


@pytest.mark.parametrize(
    ("output", "f1"),
    [
        ({"paid": True, "items": [{"price": 5.0, "name": "rice"}, {"name": "tea", "price": 3}]}, 1),
        ({"paid": True, "items": [{"name": "rice", "price": 3}, {"name": "tea", "price": 5}]}, 0.6),
        (ORDER | {"items": ORDER["items"][1:]}, 0.75),
        (ORDER | {"paid": 1}, 0.8),
        (ORDER | {"paid": "true"}, 0.8),
        (ORDER | {"note": None}, 10 / 11),
        (f"Here:\n```json\n{json.dumps(ORDER)}\n```\nDone.", 1),
        (str(ORDER), 0),
        ('{"paid": NaN}', 0),
        ("[" * 100_000, 0),
        ("9" * 10_000, 0),
    ],
    ids=range(11),
)
def test_fields(output, f1):
    write("a.jsonl", records("output", [output], reference=[ORDER]))
    task = run_task("type: extraction\nreferences: a.jsonl\noutputs: a.jsonl")
    assert [value(task, kind, "a") for kind in ("field_f1", "json_match", "json_valid")] == pytest.approx(
        [f1, int(f1), np.ceil(f1)]
    )


def test_types_order_in_lists_and_the_fields_that_fail():
    write("a.jsonl", records("output", [{"n": "12", "tags": ["b", "a"]}], reference=[{"n": 12, "tags": ["a", "b"]}]))
    yaml = "type: extraction\nreferences: a.jsonl\noutputs: a.jsonl"
    assert {field: own["f1"] for field, own in run_task(yaml)["classes"]["a"].items()} == {"n": 0, "tags[]": 1}
    assert value(run_task(yaml + "\nlists: ordered"), "field_f1", "a") == 0
    write("a.jsonl", records("output", ["{}"], reference=["{n: 12}"]))
    assert "a.jsonl, line 1: the reference" in error_of(yaml)


def test_a_schema(server):
    write("a.txt", ['{"n": 3}', '{"n": 0}', "{}", "no"])
    yaml = "type: extraction\noutputs: a.txt\nmetrics:\n  - json_valid: {schema: %s}"
    schema = {"required": ["n"], "properties": {"n": {"minimum": 1}}}
    for spelt in (json.dumps(schema), write("schema.json", json.dumps(schema))):
        assert value(run_task(yaml % spelt), "json_valid", "a") == 0.25
    for faulty in ("{type: text}", "{n: integer}", f"{{$ref: '{server.url}/schema'}}"):
        assert "line 4: `schema` is no JSON Schema" in error_of(yaml % faulty)


@pytest.mark.parametrize("save", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("task", "references", "outputs"),
    [
        ("retrieval", [{"a": 2, "b": 1}, {"c": 1}], [[{"id": "a"}, {"id": "b"}], [{"id": "c"}]]),
        ("retrieval", [np.array([1, 2]), np.array([3])], [np.array([1, 2]), np.array([3, 4])]),
        ("extraction", [{"a": 1}, {"b": "x"}], ['{"a": 1}', '{"b": "x"}']),
        ("multilabel", [["a", "b"], []], [np.array(["b", "a"]), np.array([], str)]),
    ],
)
def test_as_pandas_saves_them(save, task, references, outputs):
    getattr(pd.DataFrame({"id": [1, 2], "reference": references, "output": outputs}), f"to_{save}")(f"model.{save}")
    for board in (
        run_task(f"type: {task}\nreferences: model.{save}\noutputs: model.{save}"),
        scored(outputs, references, type=task),
    ):
        assert value(board, board["primary"]) == 1
