import pytest

import harness
from tests.helpers import keys, scored, value


def checked(metric, outputs, language="ja"):
    task = scored(outputs, None, type="generation", language=language, metrics=[metric])
    return value(task, task["primary"])


@pytest.mark.parametrize(
    ("options", "share"),
    [
        ({"matches": ["猫", "。$"]}, 1 / 3),
        ({"lacks": "(?i)sorry"}, 2 / 3),
        ({"max_characters": 5}, 2 / 3),
        ({"max_words": 3}, 2 / 3),
        ({"max_words": 3, "matches": "猫"}, 1 / 3),
    ],
)
def test_a_check(options, share):
    assert checked({"check": options}, ["猫が眠る。\n", "猫が窓辺で眠る", "Sorry"]) == pytest.approx(share)


def test_a_search_that_never_ends_fails_its_output():
    metrics = [{"check": {"lacks": r"^(a|a)+\1(?<!a)$"}}]
    task = scored(["a" * 60, "b"], None, type="generation", language="en", metrics=metrics)
    assert value(task, "check") == 0.5 and "check_gave_up" in keys(task["notices"])
    with pytest.raises(harness.InputError, match="checks nothing"):
        checked("check", ["a"])


@pytest.mark.parametrize(
    ("output", "language", "on"),
    [
        ("東京", "ja", 1),
        ("Kubernetes の Pod を `kubectl delete pod name` で消します。", "ja", 1),
        ("42", "ja", 1),
        ("Yes.", "ja", 0),
        ("", "ja", 0),
        ("The word for this animal is ねこ, and it sleeps for most of the day.", "ja", 0),
        ("这家商店每天早上九点开门营业。", "ja", 0),
        ("네", "ja", 0),
        ("はい", "en", 0),
        ("Der Laden ist nicht auf, und das ist gut.", "en", 0),
        ("The shop is open.", "en", 1),
    ],
)
def test_on_language(output, language, on):
    assert checked("on_language", [output], language) == on


def test_neither_end_of_length_is_better():
    outputs = {"long": ["a b c"] * 30, "short": ["a"] * 30}
    results = harness.score(outputs, type="generation", language="en", metrics=["length", "on_language"])
    task = results.tasks["task"]
    assert (task["primary"], value(task, "length", "long"), task["scores"]["long"]["length"]["rank"]) == (
        "on_language",
        3,
        None,
    )
    assert "long is higher" in results.compare("long", "short")
    with pytest.raises(harness.InputError, match="cannot rank"):
        checked("length", ["a"])
