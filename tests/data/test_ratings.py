import numpy as np
import pytest
from scipy import stats

from tests.helpers import LINES, TEXT_TASK, error_of, keys, records, run_task, value, write

SCORES = "type: human\nratings: {path: r.csv, criteria: {q: {scale: [1, 5]%s}}%s}"
VOTES = "type: human\nratings: {path: r.csv, kind: votes%s}"


def rated(rows, criterion="", source="", header="id,model,rater,q"):
    write("r.csv", [header, *rows])
    return run_task(SCORES % (criterion, source))


def test_repeats_then_raters_then_items_are_averaged():
    task = rated(["1,a,x,1", "1,a,x,3", "1,a,y,5", "2,a,x,1.5", "2,a,y,", "3,b,x,"])
    assert (value(task, "human.q", "a"), task["scores"]["a"]["human.q"]["n"]) == (2.5, 2)
    assert (value(task, "human.q", "b"), task["scores"]["b"]["human.q"]["rank"]) == (None, None)


def test_a_row_for_each_criterion():
    write("r.csv", ["id;model;criterion;score", "1;a;Style;4,5", "1;a;正確性;2", "2;a;style;３"])
    task = run_task(
        "type: human\n"
        "ratings: {path: r.csv, criteria: {style: {scale: [1, 5]}, accuracy: {column: 正確性, scale: [1, 5]}}}"
    )
    assert (value(task, "human.style", "a"), value(task, "human.accuracy", "a")) == (3.75, 2)
    assert "line 3: the criterion '正確性' is not in `criteria`" in error_of(
        "type: human\nratings: {path: r.csv, criteria: {style: {scale: [1, 5]}}}"
    )


def test_worded_answers():
    rows = ["1,a,x,strongly AGREE", "2,a,x,4 - good", "3,a,x,No", "4,a,x,n/a", "5,a,x,２点"]
    assert value(rated(rows, ", values: {Strongly agree: 5, no: 1, N/A: null}"), "human.q", "a") == 3


def test_z_scores_take_out_a_harsh_rater():
    rows = ["1,a,harsh,2", "1,b,harsh,1", "2,a,kind,5", "2,b,kind,4", "3,a,flat,3", "3,b,flat,3"]
    task = rated(rows, source=", standardize: rater")
    assert (value(task, "human.q", "a"), task["metrics"]["human.q"]["scale"]) == (pytest.approx(2 / 3), None)


def test_each_rater_s_count_mean_and_agreement():
    given = {"x": [1, 2, 3, 5], "y": [2, 2, 4, 5], "z": [5, 1, 2, 1], "flat": [3, 3, 3, 3]}
    quality = rated([f"{at},a,{rater},{score}" for rater, own in given.items() for at, score in enumerate(own)])[
        "agreement"
    ]["human.q"]
    others = np.mean([given[rater] for rater in ("y", "z", "flat")], axis=0)
    assert quality["raters"]["x"] == {
        "count": 4,
        "mean": 2.75,
        "agreement": pytest.approx(stats.pearsonr(given["x"], others).statistic),
        "shared": 4,
    }
    assert quality["raters"]["flat"]["agreement"] is None
    assert rated(["1,a,x,1", "2,a,x,5"])["agreement"]["human.q"]["alpha"] is None


def test_models_are_compared_on_the_items_that_they_share():
    """`lucky` has the best mean only because it alone was also rated on easy items."""
    hard = [f"h{at},{model},x,{score + at % 2}" for at in range(20) for model, score in (("good", 2), ("lucky", 1))]
    task = rated([*hard, *(f"e{at},lucky,x,5" for at in range(60))])
    (row,) = task["comparisons"]
    assert (row["basis"], row["n"], row["difference"]) == ("shared", 20, pytest.approx(1))
    assert value(task, "human.q", "lucky") > value(task, "human.q", "good") and task["scores"]["good"]["human.q"][
        "rank"
    ] == [1, 1]
    assert "compared_on_shared" in keys(task["notices"]) and keys(task["findings"]) == [
        "leader_clear",
        "leader_adjusted",
    ]


def test_models_with_no_item_in_common_are_flagged():
    task = rated([f"{model}{at},{model},x,{1 + at % 5}" for at in range(20) for model in "ab"])
    assert task["comparisons"][0]["basis"] == "unpaired" and "compared_unpaired" in keys(task["notices"])


def test_votes_in_every_spelling():
    write("r.csv", ["model_a,model_b,winner", "x,y,a", "y,x,Right", "x,y,x", "x,y,tie", "x,y,second", "x,y,"])
    task = run_task(VOTES % ", values: {second: b}")
    assert value(task, "human.preference", "x") == pytest.approx(1000 + 200 * np.log10(3.5 / 1.5))


def test_a_winner_that_could_be_a_side_or_a_name():
    write("r.csv", ["model_a,model_b,winner", "b,a,a", "b,a,a", "a,b,tie"])
    assert "line 2: the winner 'a' could be a side or a model's name" in error_of(VOTES % "")
    assert (
        value(run_task(VOTES % ", winners: names"), "human.preference", "a")
        > 1000
        > value(run_task(VOTES % ", winners: sides"), "human.preference", "a")
    )


def test_a_model_with_few_votes_is_not_shown_to_be_better():
    write("r.csv", ["model_a,model_b,winner", *["x,y,a", "x,y,b"] * 100, *["new,x,a"] * 3])
    assert run_task(VOTES % "")["scores"]["new"]["human.preference"]["rank"] == [1, 3]


def test_mqm():
    rows = [
        "1,a,x,Accuracy/Omission,Major",
        "1,a,x,Fluency/Punctuation,minor",
        "1,a,y,Style,Minor",
        "2,a,x,No-error,No-error",
        "3,a,x,Non-translation!,Major",
    ]
    write("r.csv", ["id,model,rater,category,severity", *rows])
    task = run_task("type: human\nratings: {path: r.csv, kind: mqm}")
    assert value(task, "human.mqm", "a") == pytest.approx(((5.1 + 1) / 2 + 0 + 25) / 3)
    assert not task["metrics"]["human.mqm"]["higher_is_better"]


@pytest.mark.parametrize(
    ("error", "weights", "penalty"),
    [
        ("Accuracy/Mistranslation,Critical", "", 5),
        ("Source issue,major", "", 0),
        ("Accuracy/Creative Reinterpretation,minor", "", 0),
        ("Found,HOTW-test", "", 0),
        ("Fluency/Punctuation,Major", "", 5),
        ("Accuracy/Mistranslation,Critical", "critical: 25", 25),
        ("Style/Awkward,Major", "major: 10, style: 2", 2),
    ],
)
def test_mqm_weights(error, weights, penalty):
    write("r.csv", ["id,model,category,severity", f"1,a,{error}"])
    yaml = "type: human\nratings: {path: r.csv, kind: mqm, weights: {%s}}"
    assert value(run_task(yaml % weights), "human.mqm", "a") == penalty
    assert "`weights` names 'majr'" in error_of(yaml % "majr: 1")


def test_ratings_carry_their_own_groups_and_slices():
    write("r.csv", ["id,model,q,doc", "1,a,1,d1", "1,b,2,d1", "2,a,3,d1", "3,a,5,d2"])
    task = run_task(SCORES % ("", "") + "\ngroup: doc\nslices: [doc]")
    assert (task["groups"], task["slices"]["doc"]["d1"]["scores"]["a"]["human.q"]["value"]) == (2, 2)


@pytest.mark.parametrize(
    ("rows", "kind", "words"),
    [
        (
            ["id,model,q", "q1,gpt-4,4", "q2,gpt-4,55"],
            "",
            "r.csv, line 3: the q rating '55' is off the scale of 1 to 5",
        ),
        (["id,model,q", "q1,gpt-4,good"], "", "r.csv, line 2: the q rating 'good' is no number. Map it"),
        (["id,model,q", "q1,gpt-4,4-5"], "", "is no number"),
        (
            ["id,model,q", "q1,gpt4,4"],
            "",
            "r.csv, line 2: the model 'gpt4' has no outputs in this task. Did you mean 'gpt-4'?",
        ),
        (
            ["id,model,q", "q22,gpt-4,4"],
            "",
            "r.csv, line 2: the id 'q22' is not in references.jsonl. Did you mean 'q2'?",
        ),
        (
            ["id,model_a,model_b,winner", "q1,gpt-4,n,a", "q2,e,w,b"],
            "votes",
            "2 sets of models that never met: 'e', 'w'; 'gpt-4', 'n'",
        ),
        (["id,model_a,model_b,winner", "q1,gpt-4,n,w"], "votes", "r.csv, line 2: the winner 'w' is not understood"),
        (["id,model,category,severity", "q1,n,Style,Huge"], "mqm", "r.csv, line 2: the severity 'Huge'"),
    ],
)
def test_faults(rows, kind, words):
    write("references.jsonl", records("reference", LINES))
    for model in ("gpt-4", "n", "e", "w"):
        write(f"{model}.txt", LINES)
    write("r.csv", rows)
    options = f"kind: {kind}" if kind else "criteria: {q: {scale: [1, 5]}}"
    assert words in error_of(f"{TEXT_TASK}outputs: '{{model}}.txt'\nratings: {{path: r.csv, {options}}}")


def tracked(noise):
    chance = np.random.default_rng(0)
    truth = chance.normal(size=(5, 60)) + np.arange(5)[:, None] / 3
    columns = {
        "close": truth + chance.normal(size=truth.shape) * noise[0],
        "errors": -truth + chance.normal(size=truth.shape) * noise[1],
    }
    for model in range(5):
        write(
            f"o/{model}.jsonl",
            records("output", ["x"] * 60, **{name: own[model].tolist() for name, own in columns.items()}),
        )
    write(
        "r.jsonl",
        [{"id": f"q{item + 1}", "model": model, "q": truth[model, item]} for model in range(5) for item in range(40)],
    )
    metrics = "[{column: {name: close}}, {column: {name: errors, higher_is_better: false}}]"
    task = run_task(
        f"type: generation\nlanguage: en\noutputs: o/{{model}}.jsonl\nmetrics: {metrics}\n"
        "ratings: {path: r.jsonl, criteria: {q: {scale: [-9, 9]}}}"
    )
    return task, truth[:, :40], columns["close"][:, :40]


def test_correlations_with_raters_use_the_rated_items():
    task, truth, close = tracked((1, 1))
    found = {(row["level"], row["method"]): row for row in task["correlations"] if row["metric"] == "close"}
    for method, oracle in {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}.items():
        assert found["system", method]["value"] == pytest.approx(oracle(close.mean(1), truth.mean(1)).statistic)
        assert found["item", method]["value"] == pytest.approx(
            np.mean([oracle(*pair).statistic for pair in zip(close.T, truth.T, strict=True)])
        )
    assert all(row["low"] <= row["value"] <= row["high"] and row["low"] < row["high"] for row in found.values())


@pytest.mark.parametrize(
    ("noise", "key", "metric"),
    [((3, 0.2), "tracking_clear", "errors"), ((1, 1), "tracking_close", None), ((1e4, 1e4), "tracking_none", None)],
)
def test_which_metric_tracks_the_raters(noise, key, metric):
    finding = tracked(noise)[0]["findings"][-1]
    assert finding["key"] == key and metric in (None, finding["args"]["metric"])
