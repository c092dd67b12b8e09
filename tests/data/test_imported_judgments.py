import pytest

import harness
from tests.helpers import error_of, records, run_task, value, write

VOTES = ["id,model_a,model_b,winner", "1,x,old,a", "1,old,x,a", "2,x,old,a", "2,y,old,tie", "3,x,y,b"]


@pytest.mark.parametrize(("by", "prefix"), [("human", "human"), ("model", "judge")])
def test_win_rates_and_whose_they_are(by, prefix):
    write("votes.csv", VOTES)
    yaml = f"type: human\nratings: {{path: votes.csv, kind: votes, by: {by}, against: old}}\nprimary: {prefix}.win_rate"
    results = harness.run(write("task.yaml", yaml))
    assert [value(results.tasks["task"], f"{prefix}.win_rate", model) for model in ("x", "y", "old")] == [
        0.75,
        0.5,
        0.5,
    ]
    for language, word in (("ja", "人手"), ("en", "human")):
        assert (word in results.report("html", language=language).decode()) == (by == "human")
    assert "`against` is 'olde'" in error_of(yaml.replace("old", "olde"))


def test_a_model_s_scores_are_held_against_people_s():
    write("r.csv", ["id,model,q", *(f"{at // 3},{'xyz'[at % 3]},{1 + at % 3}" for at in range(30))])
    source = "{path: r.csv, by: %s, criteria: {q: {scale: [1, 5]}}}"
    task = run_task(f"type: human\nratings: [{source % 'human'}, {source % 'model'}]")
    assert {(row["metric"], row["with"]) for row in task["correlations"]} == {("judge.q", "human.q")}


@pytest.mark.parametrize(
    ("annotations", "more"),
    [
        ({"x": {"q": 1}, "y": {"q": 4}}, ""),
        ([{"q": 1, "who": "x"}, {"q": 4, "who": "y"}], "columns: {rater: annotations.*.who}"),
    ],
)
def test_ratings_nested_in_a_record(annotations, more):
    write("r.jsonl", records("annotations", [annotations, None], model="mm"))
    task = run_task(
        f"type: human\nratings: {{path: r.jsonl, criteria: {{q: {{column: annotations.*.q, scale: [1, 5]}}}}, {more}}}"
    )
    assert (value(task, "human.q", "m"), list(task["agreement"]["human.q"]["raters"])) == (2.5, ["x", "y"])


def test_z_scores_need_no_scale():
    write("r.csv", ["id,model,q", "1,m,-7.5", "2,m,0.5"])
    task = run_task("type: human\nratings: {path: r.csv, criteria: {q: {scale: z}}}")
    assert (value(task, "human.q", "m"), task["metrics"]["human.q"]["scale"]) == (-3.5, None)


def test_circles_and_crosses():
    write("r.csv", ["id,model,q", *(f"{at},m,{mark}" for at, mark in enumerate(["○", "〇", "⭕️", "✕"]))])
    assert (
        value(run_task("type: human\nratings: {path: r.csv, criteria: {q: {values: {○: 1, ×: 0}}}}"), "human.q", "m")
        == 0.75
    )


@pytest.mark.parametrize(("sides", "real"), [("", False), (", sides: shuffled", True)])
def test_a_win_rate_from_one_side_may_be_the_side_s(sides, real):
    write("votes.csv", ["id,model_a,model_b,winner", *(f"{at},x,old,{'aab'[at % 3]}" for at in range(300))])
    task = run_task(f"type: human\nratings: {{path: votes.csv, kind: votes, against: old{sides}}}")
    assert [row["p"] < 0.05 for row in task["comparisons"]] == [real, real]


def test_a_flat_criterion_is_not_copied_to_nested_raters():
    write("r.jsonl", records("all", [[{"q": 1}, {"q": 2}]], model="m", z=[0.3]))
    yaml = "type: human\nratings: {path: r.jsonl, criteria: {q: {column: all.*.q, scale: [1, 5]}, z: {scale: z}}}"
    assert "'z' would be copied" in error_of(yaml)
