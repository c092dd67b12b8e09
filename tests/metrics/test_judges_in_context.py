"""Judges that see fields, follow a whole prompt, or choose between two."""

import json

import pytest

import harness
from harness.text.verdicts import read_winner
from tests.helpers import error_of, keys, records, value, write
from tests.stand_in import completion


def config(server, metric, language="en", items=None, **outputs):
    write(
        "items.jsonl", items or records("input", ["Where?"], reference=["Oslo"], answer=["gold"], aspect=["be brief"])
    )
    for model, rows in (outputs or {"a": records("output", ["In Oslo."])}).items():
        write(f"outputs/{model}.jsonl", rows)
    sources = "references: items.jsonl\noutputs: outputs/{model}.jsonl"
    write("task.yaml", f"type: generation\nlanguage: {language}\n{sources}\nmetrics:\n  - {json.dumps(metric)}")
    endpoint = {"base_url": server.url, "model": "m", "concurrency": 1, "retries": 0}
    return json.dumps({"tasks": ["task.yaml"], "models": {"j": {"endpoint": endpoint}}})


def run(*arguments, **more):
    return harness.run(write("run.yaml", config(*arguments, **more))).tasks["task"]


def told(server):
    return [[message["content"] for message in request["messages"]] for request in server.requests]


def test_each_answer_is_judged_against_its_own_passages(server):
    server.answer = lambda case: completion("5")
    outputs = {model: records("output", ["Oslo"], context=[[f"of {model}", "more"]]) for model in "ab"}
    run(server, {"judge": {"model": "j", "rubric": "Does it keep to {context}? Also {aspect}."}}, **outputs)
    assert ["to of a\n\nmore? Also be brief." in system for system, _ in told(server)] == [True, False]
    run(server, {"judge": {"model": "j", "rubric": "faithfulness"}}, **outputs)
    assert json.loads(told(server)[-1][1]) == {"input": "Where?", "context": ["of b", "more"], "output": "Oslo"}


def test_an_input_that_holds_a_model_s_own_passage(server):
    server.answer = lambda case: completion("5")
    outputs = {model: records("output", ["Oslo"], input=[f"{model * 9} Where?"]) for model in "ab"}
    run(server, {"judge": {"model": "j", "rubric": "accuracy"}}, **outputs)
    assert [json.loads(case)["input"][0] for _, case in told(server)] == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rubric": "Is it {aspcet}"}, "task.yaml, line 6: the field 'aspcet' is needed"),
        ({"prompt": "Grade {input}", "scale": [1, 5]}, "does not show what is to be judged"),
        ({"prompt": "Grade {output}"}, "what its scale is"),
        ({"prompt": "Grade {output}", "rubric": "safety"}, "one thing to go by"),
    ],
)
def test_faults_are_found_before_any_request(server, options, words):
    assert words in error_of(config(server, {"judge": {"model": "j"} | options}), "run.yaml") and not server.requests


def test_a_japanese_task_is_judged_in_japanese(server):
    server.answer = lambda case: completion("4点")
    assert value(run(server, {"judge": {"model": "j", "rubric": "safety"}}, "ja"), "judge", "a") == 4
    assert "採点基準: 出力には" in told(server)[0][0]


@pytest.mark.parametrize(
    "prompt", ["{question}|{ref_answer_1}|{aspect}|{answer} [[n]]", "{input_text}|{output_text}|{aspect}|{pred} [[n]]"]
)
def test_a_published_prompt_is_sent_as_it_is(server, prompt):
    server.answer = lambda case: completion("Good. Rating: [[8]]")
    write("prompt.txt", prompt)
    task = run(server, {"judge": {"model": "j", "prompt_file": "prompt.txt", "scale": [1, 10]}})
    assert (value(task, "judge", "a"), told(server)) == (8, [["Where?|Oslo|be brief|In Oslo. [[n]]"]])
    assert "response_format" not in server.requests[0]


def test_a_later_turn_is_judged_after_the_model_s_own_earlier_ones(server):
    server.answer = lambda case: completion("3")
    chat = {"items": records("input", [["u1", "u2"]], reference=[["r1", "r2"]]), "a": records("output", [["a1", "a2"]])}
    task = run(server, {"judge": {"model": "j", "rubric": "helpfulness"}}, **chat)
    assert (task["items"], task["groups"]) == (2, 1)
    assert json.loads(told(server)[1][1]) == {
        "input": "user: u1\n\nassistant: a1\n\nuser: u2",
        "references": ["r2"],
        "output": "a2",
    }
    prompt = "{question_1} {answer_1} {ref_answer_1} {question_2} {answer_2}"
    task = run(server, {"judge": {"model": "j", "prompt": prompt, "scale": [1, 5]}}, **chat)
    assert told(server)[2:] == [["u1 a1 r1 u2 a2"]] and task["counts"]["a"]["unjudged"] == 0


def test_a_reply_that_was_cut_off_gives_no_part_s_grade(server):
    server.answer = lambda case: completion("Fluency: 2/5. As for", "length")
    assert run(server, {"judge": {"model": "j", "rubric": "safety"}})["counts"]["a"]["unjudged"] == 1


@pytest.mark.parametrize("refusal", [None, "unknown field response_format", "bad request"])
def test_structured_output_where_the_server_has_it_and_the_count_beforehand(server, cli, refusal):
    server.answer = lambda case: (
        (400, refusal) if refusal and "response_format" in server.requests[-1] else completion("3")
    )
    outputs = {model: records("output", [text]) for model, text in zip("abc", "xyy", strict=True)}
    path = write("run.yaml", config(server, {"judge": {"model": "j", "rubric": "safety"}}, **outputs))
    assert "would send 2 requests" in cli("check", path).out and not server.requests
    assert value(harness.run(path).tasks["task"], "judge", "c") == 3
    assert ["response_format" in each for each in server.requests] == (
        [True, False, False] if refusal else [True, True]
    )
    assert "would send 0 requests" in cli("check", path).out


def pairs(server, choose):
    server.answer = lambda case: completion(json.dumps({"reason": "So.", "winner": choose(**json.loads(case))}))
    items = records("reference", ["r"] * 8)
    outputs = {
        "old": records("output", ["xxxx"] * 8),
        "new": records("output", ["y" * n for n in (2, 3, 5, 6, 7, 8, 9, 9)]),
    }
    task = run(
        server, {"judge_pairs": {"model": "j", "rubric": "helpfulness", "against": "old"}}, items=items, **outputs
    )
    return task, [
        value(task, f"judge_pairs{part}", "new") for part in ("", "_order_decided", "_longer_won", "_at_equal_length")
    ]


def test_a_judge_that_likes_the_first_decides_nothing(server):
    task, scores = pairs(server, lambda **_: "a")
    assert scores == [0.5, 1, None, 0.5] and len(server.requests) == 14
    assert "in 100% of the pairs" in str(task["notices"])


def test_a_judge_that_likes_the_longer_is_shown_up(server):
    task, scores = pairs(server, lambda output_a, output_b, **_: "ab"[len(output_b) > len(output_a)])
    assert scores[:3] == [0.75, 0, 1] and scores[3] < 0.55 and value(task, "judge_pairs", "old") == 0.5
    assert "judge_length" in keys(task["notices"]) and task["scores"]["old"]["judge_pairs"]["low"] == 0.5


@pytest.mark.parametrize(
    ("reply", "share"),
    [
        ("A is terse.\n[[B]]", 0),
        ("[[C]]", 0.5),
        ("[[A>>B]]", 1),
        ("**A**", 1),
        ('{"winner": "tie"}', 0.5),
        ("[[A]] or [[B]]", None),
    ],
)
def test_reading_a_winner(reply, share):
    found, _ = read_winner(reply)
    assert found != found if share is None else found == share


def test_no_rate_at_equal_length_where_no_lengths_are_equal(server):
    server.answer = lambda case: completion("[[A]]" if sum(case.encode()) % 3 else "[[B]]")
    outputs = {
        name: records("output", [name * (size + at) for at in range(8)]) for name, size in (("x", 100), ("y", 200))
    }
    metric = {"judge_pairs": {"model": "j", "rubric": "safety", "against": "x"}}
    task = run(server, metric, items=records("reference", ["r"] * 8), **outputs)
    assert value(task, "judge_pairs_at_equal_length", "y") is None


def test_a_model_without_passages_is_not_lent_the_item_s(server):
    server.answer = lambda case: completion("5")
    items = records("input", ["Where?"], reference=["Oslo"], context=["gold"])
    task = run(
        server,
        {"judge": {"model": "j", "rubric": "faithfulness"}},
        items=items,
        a=records("output", ["x"], context=[None]),
    )
    assert "gold" not in told(server)[0][1] and "judged_by_input" in keys(task["notices"])
