import pytest

import harness
from tests.helpers import keys, scored, value

RARE = ["fraud"] + ["fine"] * 99


def classified(outputs, references, **options):
    return scored(outputs, references, type="classification", **options)


def test_confusion_and_each_class():
    task = classified(list("aabb?"), list("abbbb"))
    assert task["confusion"]["model"] == {"a": {"a": 1, "b": 0}, "b": {"a": 1, "b": 2, "(unparsed)": 1}}
    assert task["classes"]["model"]["b"] == {"precision": 1, "recall": 0.5, "f1": pytest.approx(2 / 3), "support": 4}
    assert "'?' ×1" in task["notices"][0]["text"] and "answer: choice" in task["notices"][0]["text"]


def test_always_saying_no_does_not_win():
    task = classified(["fine"] * 100, RARE, positive="fraud")
    assert task["primary"] == "macro_f1"
    assert [value(task, metric) for metric in ("accuracy", "recall", "f1", "precision")] == [0.99, 0, 0, None]
    assert task["trivial"]["answer"] == "fine" and task["trivial"]["scores"]["accuracy"] == 0.99
    assert "imbalanced_accuracy" not in keys(task["notices"])


def test_ranking_by_accuracy_on_rare_positives_gets_the_baseline_s_figure():
    assert "99.0%" in "".join(note["text"] for note in classified(RARE, RARE, primary="accuracy")["notices"])
    assert "imbalanced_accuracy" not in keys(classified(list("abab"), list("abab"), primary="accuracy")["notices"])


def test_accuracy_on_summaries_names_what_to_use():
    with pytest.raises(harness.InputError, match="rougeL"):
        scored(["x"], ["x"], type="summarization", language="en", metrics=["accuracy"])


def test_recall_on_three_positives_proves_nothing():
    truth = ["yes"] * 3 + ["no"] * 500
    task = classified(
        {"keen": ["yes"] * 60 + ["no"] * 443, "blind": ["no"] * 503}, truth, positive="yes", metrics=["recall"]
    )
    assert task["comparisons"][0]["p"] >= 0.25
    assert task["scores"]["keen"]["recall"]["low"] < 0.5


def test_a_slice_that_lacks_a_label_is_not_marked_down():
    task = classified(list("abcc"), list("abcc"), metadata={"part": list("xxyy")}, slices=["part"])
    assert task["slices"]["part"]["x"]["scores"]["model"]["macro_f1"]["value"] == 1


def test_a_label_whose_items_were_all_skipped_is_not_marked_down():
    assert value(classified(["a", "b", None], list("abc"), missing="skip"), "macro_f1") == 1


def test_a_listed_label_that_never_occurs_counts_in_the_average():
    assert value(classified(list("ab"), list("ab"), labels=list("abc")), "macro_f1") == pytest.approx(2 / 3)


def test_thresholds_and_curves_from_probabilities_alone():
    outputs = [{"probability": chance} for chance in (0.9, 0.8, 0.7, 0.4, 0.3, 0.1)]
    task = classified(outputs, list("ynyynn"), positive="y", thresholds={"recall": [1], "precision": [0.7, 1]})
    assert value(task, "accuracy") == pytest.approx(4 / 6) and value(task, "auc") == pytest.approx(7 / 9)
    assert [(row["threshold"], row["precision"], row["recall"]) for row in task["thresholds"]] == [
        (0.4, 0.75, 1),
        (0.4, 0.75, 1),
        (0.9, 1, 1 / 3),
    ]
    curve = task["curves"]["model"]["y"]["roc"]
    assert (curve[0], curve[-1], len(curve)) == ([0, 0], [1, 1], 7)


@pytest.mark.parametrize(
    "shape",
    [
        lambda own: {"probability": dict(zip("abc", own, strict=True))},
        lambda own: {"probability": list(own)},
        lambda own: {f"probability_{label}": chance for label, chance in zip("abc", own, strict=True)},
    ],
)
def test_probabilities_for_every_class(shape):
    chances = [(0.8, 0.1, 0.1), (0.2, 0.3, 0.5), (0.1, 0.4, 0.5)]
    task = classified(list(map(shape, chances)), list("abc"), labels=list("abc"))
    assert value(task, "auc") == pytest.approx((1 + 0.5 + 0.75) / 3)


def test_a_model_without_probabilities_has_no_auc():
    outputs = {"sure": [{"output": "y", "probability": 0.9}, {"output": "n", "probability": 0.2}], "plain": ["y", "n"]}
    task = classified(outputs, ["y", "n"], positive="y")
    assert (value(task, "auc", "sure"), value(task, "auc", "plain")) == (1, None)


@pytest.mark.parametrize(
    ("outputs", "options", "words"),
    [
        (["Answer: a", "Answer: b"], {}, "no output matches a label"),
        (["a", "b"], {"positive": "A!x"}, "no label"),
        (["a", "b"], {"labels": ["a", "c"]}, "references, item 2: the reference 'b' is not in `labels`"),
        (["a", "b"], {"metrics": ["f1"]}, "`positive`"),
        (["a", "b"], {"metrics": ["auc"]}, "needs probabilities"),
        ([{"output": "a", "probability": "high"}] * 2, {"positive": "a"}, "is no number"),
        (["a", "b"], {"labels": {"a": ["x"], "b": ["x"]}}, "more than one label"),
    ],
)
def test_label_faults(outputs, options, words):
    with pytest.raises(harness.InputError, match=words):
        classified(outputs, ["a", "b"], **options)


def test_regression_reads_typed_numbers_and_shows_the_mean():
    task = scored(["１，２００円", "$1.5e2", "−30"], [1000, 100, -20], type="regression")
    assert value(task, "mae", "model") == pytest.approx(260 / 3)
    assert task["trivial"]["scores"]["mae"] == pytest.approx((640 + 260 + 380) / 3)


def test_mape_with_a_zero_reference_is_undefined_and_says_why():
    task = scored([1, 2], [0, 2], type="regression")
    assert value(task, "mape") is None
    assert "undefined_mape" in keys(task["notices"])


def test_an_answer_that_is_no_number_is_missing():
    with pytest.raises(harness.InputError, match="'about five' is no number"):
        scored(["about five", "2"], [5, 3], type="regression")
    task = scored(["about five", "2"], [5, 3], type="regression", missing="skip")
    assert (task["items"], value(task, "mae"), task["counts"]["model"]["missing"]) == (1, 1, 1)
