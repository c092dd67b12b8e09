import random
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.core.messages import catalogue
from tests.helpers import ROOT, column_results, records, write

TRUTH = list("ab" * 150)


def answers(share, seed=0, **more):
    chance = random.Random(seed)
    return [{"output": each if chance.random() < share else "ba"[each == "b"], **more} for each in TRUTH]


def classified(outputs, **options):
    return harness.score(outputs, TRUTH, type="classification", **{"metrics": ["accuracy"]} | options)


def said(remarks):
    return {each.note.key: each.note.text for each in remarks}


def run_of(tasks, more=""):
    """Each task is its models' shares of right answers, and its weight."""
    for name, (shares, _) in tasks.items():
        write(f"{name}/gold.jsonl", [row | {"id": name + row["id"]} for row in records("reference", TRUTH)])
        for model, share in shares.items():
            write(f"{name}/out/{model}.jsonl", answers(share, name + model))
    listed = "".join(
        f"- {{name: {name}, weight: {weight}, type: classification, references: {name}/gold.jsonl,"
        f" outputs: '{name}/out/{{model}}.jsonl'}}\n"
        for name, (_, weight) in tasks.items()
    )
    return harness.run(write("run.yaml", f"tasks:\n{listed}{more}"))


@pytest.mark.parametrize(("baseline", "sentence"), [("old", "Ship new."), ("new", "Keep new.")])
def test_a_real_lead_decides(baseline, sentence):
    decision = classified({"old": answers(0.7), "new": answers(0.9, 1)}, baseline=baseline).decision
    assert (decision.verdict.text, decision.ship, decision.doubts) == (sentence, "new", [])


def test_lower_is_better_where_the_metric_says_so():
    noise = np.random.default_rng(0).random(40)
    results = column_results(
        {"few": noise.tolist(), "many": (noise[::-1] + 1).tolist()}, column={"higher_is_better": False}
    )
    assert results.decision.ship == "few"


def test_a_close_call_says_what_would_settle_it_and_what_is_known_meanwhile():
    outputs = {"old": answers(0.6, cost=1), "x": answers(0.9, 1, cost=3), "y": answers(0.9, 2, cost=3.5)}
    decision = classified(outputs | {"cheap": answers(0.89, 3, cost=2)}, baseline="old").decision
    assert (decision.verdict.key, decision.ship, set(decision.verdict.args["models"])) == (
        "decide_close",
        None,
        {"x", "y", "cheap"},
    )
    assert {"smallest_gap", "any_beats_baseline"} <= said(decision.reasons).keys()
    assert "cheap is the cheapest" in said(decision.reasons)["cheapest_of_tied"]


@pytest.mark.parametrize(("lacking", "ship"), [(150, None), (3, "current")])
def test_missing_outputs_stand_beside_the_decision_and_hold_it_back_if_they_could_turn_it(lacking, ship):
    candidate = [{"output": None}] * lacking + answers(0.95 if ship is None else 0.6, 1)[lacking:]
    results = classified({"current": answers(0.8), "candidate": candidate}, missing="empty")
    assert results.decision.ship == ship
    assert f"candidate has no output for {lacking} of 300 items" in results.decision.doubts[0].note.text
    first_screen = results.report().decode().partition('id="at=decision"')[2].partition("</section>")[0]
    assert ("its lead over every other model is real" in first_screen) == bool(
        ship
    ) and "candidate has no" in first_screen


def test_unparsed_answers_count_only_where_they_could_be_the_whole_gap():
    def doubts(unparsed):
        rival = [{"output": "Hm"}] * unparsed + answers(0.9 if unparsed > 50 else 0.6, 1)[unparsed:]
        return said(classified({"a": answers(0.9), "rival": rival}).decision.doubts)

    assert "rival (100)" in doubts(100)["mishaps_matter"] and not doubts(2)


def test_the_overall_leader_s_weak_spots_and_the_tasks_that_do_not_count_are_named():
    strong, weak = {"a": 0.95, "b": 0.6, "c": 0.62}, {"a": 0.65, "b": 0.9, "c": 0.8}
    tasks = {
        "one": (strong, 1),
        "two": (strong | {"d": 0.99}, 1),
        "translation": (weak, 1),
        "extra": (weak | {"c": 0.5}, 0),
    }
    decision = run_of(tasks).decision
    doubts = said(decision.doubts)
    assert decision.ship == "a" and "Over 3 tasks, a is ahead of b by 0.1" in said(decision.reasons)["overall_lead"]
    assert (
        "last at translation, with a real gap to b." in doubts["last_at"]
        and "extra, with a real gap to b." in doubts["beaten_at"]
    )
    assert "Only 3 of the 4 tasks" in doubts["counts_partly"] and doubts["not_in_contest"].endswith(": d.")


@pytest.mark.parametrize(
    ("waits", "sentence"),
    [
        ((9, 1, 1), "Ship good."),
        ((9, 9, 1), "Keep old."),
        ((9, 9, 9), "Ship none of them yet: no model meets the requirements."),
    ],
)
def test_a_broken_requirement_rules_a_model_out_and_the_best_of_the_rest_is_chosen(waits, sentence):
    shares = {"best": 0.95, "good": 0.8, "old": 0.6}
    outputs = {
        name: answers(share, name, latency=wait) for (name, share), wait in zip(shares.items(), waits, strict=True)
    }
    decision = classified(outputs, baseline="old", gate={"require": {"latency_p50": "<= 2"}}).decision
    assert decision.verdict.text == sentence and decision.reasons[0].note.text.startswith("best is ruled out")
    assert "leader_clear" not in said(decision.reasons)


@pytest.mark.parametrize(
    ("big_cost", "require", "ship"), [(0.005, {}, "mid"), (None, {}, "big"), (0.005, {"accuracy": ">= 0.83"}, "big")]
)
def test_a_cheaper_model_within_the_margin_is_chosen_if_it_is_known_to_be_cheaper_and_allowed(big_cost, require, ship):
    outputs = {"big": answers(0.85, cost=big_cost), "mid": answers(0.8, cost=0.001)}
    facts = {"mid": {"development_cost": 500}}
    decision = classified(outputs, baseline="big", models=facts, gate={"margin": "15%", "require": require}).decision
    assert decision.ship == ship and ("saving" in said(decision.reasons)) == (ship == "mid")
    assert ({"worse_than_baseline", "development_unweighed"} <= said(decision.doubts).keys()) == (ship == "mid")


def test_a_baseline_of_unknown_cost_is_not_given_up_to_save_money():
    outputs = {"big": answers(0.85, cost=0.005), "old": answers(0.85), "mid": answers(0.8, cost=0.001)}
    assert classified(outputs, baseline="old", gate={"margin": "15%"}).decision.ship is None


def test_a_model_cannot_win_by_leaving_out_what_it_would_get_wrong():
    picky = [
        row if row["output"] == truth else {"output": None} for row, truth in zip(answers(0.7, 1), TRUTH, strict=True)
    ]
    decision = classified({"old": answers(0.75), "picky": picky}, missing="skip").decision
    assert (
        decision.verdict.args == {"models": ["picky"]} and "picky has no score" in said(decision.doubts)["lacks_scores"]
    )
    blanks = column_results({"old": [0.5, 0.0] * 50, "picky": [0.6, None] * 50}, column={"range": [0, 1]}).decision
    assert blanks.verdict.key == "decide_missing"


def test_missing_outputs_weigh_by_their_task_s_share_of_the_overall_board():
    def verdict(weight):
        run_of({"one": ({"a": 0.9, "b": 0.7}, 1), "two": ({"a": 0.9, "b": 0.7}, weight)})
        write("two/out/b.jsonl", [{"output": None}] * 200 + answers(0.7)[200:])
        config = Path("run.yaml").read_text().replace("type:", "missing: empty, type:")
        return harness.run(write("run.yaml", config)).decision.verdict.key

    assert (verdict(0.1), verdict(10)) == ("decide_ship", "decide_missing")


def test_harm_in_a_trial_or_against_a_baseline_outside_the_running_stops_the_leader():
    rows = (
        f"{model}{at},{model},{int(at % often == 0)}" for model, often in (("old", 3), ("new", 9)) for at in range(300)
    )
    write("trial.csv", ["id,model,converted", *rows])
    trial = "- {name: trial, type: outcomes, outcomes: trial.csv}\nbaseline: old"
    decision = run_of({"quality": ({"old": 0.6, "new": 0.9}, 1)}, trial).decision
    assert (
        decision.verdict.key == "decide_worse" and "0.113 against 0.333" in said(decision.doubts)["worse_than_baseline"]
    )
    tasks = {"one": ({"old": 0.99, "x": 0.8, "y": 0.6}, 1), "two": ({"x": 0.8, "y": 0.6}, 1)}
    decision = run_of(tasks, "baseline: old").decision
    assert decision.verdict.key == "decide_worse" and "baseline_not_in_contest" in said(decision.doubts)


def test_a_slice_on_which_the_leader_collapses_is_named():
    scores = {"old": [1] * 30 + [0, 1] * 135, "new": [0] * 30 + [1] * 270}
    results = column_results(
        scores, column={"range": [0, 1]}, metadata={"tier": ["vip"] * 30 + ["usual"] * 270}, slices=["tier"]
    )
    assert results.decision.ship == "new" and said(results.decision.doubts)["weak_slices"].endswith(": tier = vip.")


def test_a_dearer_and_slower_leader_and_one_no_better_than_a_constant_are_doubted():
    outputs = {"a": answers(0.5, cost=0.002, latency=2), "b": answers(0.2, 1, cost=0.001, latency=1)}
    doubts = said(classified(outputs).decision.doubts)
    assert "2.00 for 1,000 items, where b costs 1.00" in doubts["more_money"]
    assert {"more_seconds", "no_better_than_trivial"} <= doubts.keys()


def test_another_metric_that_disagrees_is_named():
    noise = np.random.default_rng(0).random((2, 40))
    outputs = {
        name: [{"output": "x", "p": each + lead, "q": each - lead} for each in own]
        for name, own, lead in zip("ab", noise, (1, 0), strict=True)
    }
    metrics = [{"column": {"name": name}} for name in "pq"]
    decision = harness.score(outputs, inputs=["x"] * 40, type="generation", language="en", metrics=metrics).decision
    assert "on q in task, a is shown to be worse than b" in said(decision.doubts)["beaten_on"]


@pytest.mark.parametrize(
    ("gain", "key", "verdict"),
    [(30, "pays", "decide_ship"), (4.7, "does_not_pay", "decide_costly"), (10, "may_pay", "decide_ship")],
)
def test_a_trial_says_whether_the_model_pays(gain, key, verdict):
    rows = (
        f"{model}{at},{model},{at % 7 + more},1" for model, more in (("old", 0), ("new", gain)) for at in range(200)
    )
    write("trial.csv", ["id,model,revenue,cost", *rows])
    more = "- {name: trial, type: outcomes, outcomes: trial.csv, users: 100}\n"
    more += "baseline: old\nmodels: {new: {development_cost: 1000}}"
    results = run_of({"quality": ({"old": 0.6, "new": 0.9}, 1)}, more)
    decision = results.decision
    assert decision.verdict.key == verdict and key in said(decision.reasons + decision.doubts)
    assert (
        f"**{gain / 10 - 1:.3f}**" not in (board := results.report("markdown").decode())
        and f"{gain / 10 - 1:.3f}" in board
    )


@pytest.mark.parametrize(
    ("options", "models", "key"), [({}, "a", "decide_alone"), ({"statistics": False}, "ab", "decide_untested")]
)
def test_no_decision_without_a_test(options, models, key):
    decision = classified({model: answers(0.9, model) for model in models}, **options).decision
    assert (decision.verdict.key, decision.ship) == (key, None)


def test_too_few_items_are_not_called_a_close_race():
    assert column_results({"a": [9, 8, 9], "b": [1, 2, 1]}).decision.verdict.key == "decide_too_few"


def test_no_sentence_calls_a_change_for_the_worse_a_fall():
    assert not [key for key, words in catalogue().items() if "低下" in words["ja"]]


def test_the_terminal_is_short_and_ends_in_the_demo_s_decision(cli):
    short, long = (cli("run", ROOT / "configs/demo.yaml", *more).out for more in ([], ["--details"]))
    assert len(short.splitlines()) < 70 < len(long.splitlines()) and "|tok:ja-mecab" in long and "|tok:" not in short
    assert "Decision\nShip by-language." in short
