"""Generating from messages, turns, several prompts and several samples."""

import json
from pathlib import Path

import pytest

import harness
from tests.helpers import records, scored, value, write
from tests.stand_in import completion


def config(server, inputs, task="", references=None, **models):
    write(
        "items.jsonl",
        records("input", inputs, reference=references or ["x"] * len(inputs), context=[["p1", "p2"]] * len(inputs)),
    )
    write("task.yaml", "type: qa\nlanguage: en\nreferences: items.jsonl\noutputs: outputs/{model}.jsonl\n" + task)
    endpoint = {
        "endpoint": {"base_url": server.url, "model": "m", "concurrency": 1, "retries": 0, "settings": {"seed": 7}}
    }
    listed = {name: endpoint | own for name, own in (models or {"m": {}}).items()}
    return write("run.yaml", json.dumps({"tasks": ["task.yaml"], "models": listed}))


def sent(server):
    return [
        " ".join(f"{each['role'][0]}:{each['content']}" for each in request["messages"]) for request in server.requests
    ]


def chat(*texts):
    return [
        {"role": role, "content": text}
        for role, text in zip(("system", "user", "assistant", "user"), texts, strict=False)
    ]


@pytest.mark.parametrize("spell", [list, json.dumps, repr])
def test_messages_are_sent_as_messages(cli, server, spell):
    assert cli("generate", config(server, [spell(chat("s", "a", "b", "c"))])).status == 0
    assert server.requests[0]["messages"] == chat("s", "a", "b", "c")
    assert harness.run("run.yaml").items["task"].inputs == ["system: s\n\nuser: a\n\nassistant: b\n\nuser: c"]


def test_two_prompts_are_two_models(cli, server):
    models = {"plain": {}, "cited": {"prompt": "{context}|{input}", "system": "Cite."}}
    assert cli("generate", config(server, ["q", chat("own", "r")], "system: Be brief.", **models)).status == 0
    assert sent(server) == ["s:Be brief. u:q", "s:Be brief. u:r", "s:Cite. u:p1\n\np2|q", "s:Cite. u:p1\n\np2|r"]
    done = cli("generate", config(server, ["q", chat("own", "r")], "system: Be kind.", **models))
    assert "2 answers of 'plain' came from another prompt" in done.err and "'cited'" not in done.err


def test_turns_are_answered_one_by_one_and_go_on_after_a_failure(cli, server):
    server.answer = lambda prompt: (500, "") if prompt == "b" else completion(f"<think>hm</think>{prompt.upper()}")
    path = config(server, [["a", "b", "c"], ["d"]], references=[["A", "B", "no"], "D"])
    assert cli("generate", path).status == 2
    server.answer = lambda prompt: completion(prompt.upper())
    assert cli("generate", path).status == cli("generate", path).status == 0
    assert sent(server) == ["u:a", "u:a a:A u:b", "u:d", "u:a a:A u:b", "u:a a:A u:b a:B u:c"]
    results = harness.run(path)
    assert (results.items["task"].ids, results.tasks["task"]["groups"]) == (["q2", "q1/1", "q1/2", "q1/3"], 2)
    assert value(results.tasks["task"], "exact_match", "m") == 0.75


def test_answers_by_turn_in_files_and_a_list_that_is_one_input():
    task = {"type": "qa", "language": "en", "inputs": [["u1", "u2"]], "slices": ["turn"]}
    by_row = [{"id": 1, "turn": 2, "output": "b"}, {"id": 1, "turn": 1, "output": "x"}]
    for outputs in ([["x", "b"]], by_row, ["x", "b"]):
        slices = scored(outputs, [["a", "b"]], **task)["slices"]["turn"]
        assert [value(slices[turn], "exact_match") for turn in "12"] == [0, 1]
    assert scored(["b"], [["a", "b"]], **task | {"slices": []})["items"] == 1
    with pytest.raises(harness.InputError, match="2 turns, but not as many outputs"):
        scored([["a", "b", "c"]], [["a", "b"]], **task)


def test_samples_are_added_to_those_that_there_are_with_seeds_of_their_own(cli, server):
    server.answer = lambda prompt: completion("xy"[server.requests[-1]["seed"] % 2])
    cli("generate", config(server, ["q"], "prompt: '{input}'"))
    path = config(server, ["q"], "samples: 4\nmetrics: [exact_match, {pass_at: {k: 2}}]")
    assert cli("generate", path).status == cli("generate", path).status == 0
    assert [each["seed"] for each in server.requests] == [7, 8, 9, 10]
    assert value(harness.run(path).tasks["task"], "pass_at", "m") == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    ("inputs", "task", "words"),
    [
        ([[{"role": "human", "content": "a"}]], "", "items.jsonl, line 1: the input's message 1 has none of the roles"),
        ([[{"role": "user", "text": "a"}]], "", "message 1 has no `content`"),
        ([[{"from": "human", "value": "a"}]], "", "is no list of messages"),
        ([chat("s", "a", "the answer")], "", "end with the assistant's"),
        (["q"], "system: Use {contxt}", "Did you mean 'context'"),
        (["q"], "samples: 2\nmetrics:\n- exact_match\n- pass_at: {k: 3}", "line 8: 'pass_at' needs 3 samples"),
    ],
)
def test_faults_are_found_before_any_request(cli, server, inputs, task, words):
    done = cli("generate", config(server, inputs, task))
    assert done.status == 2 and words in done.err and not server.requests and not Path("outputs").exists()
