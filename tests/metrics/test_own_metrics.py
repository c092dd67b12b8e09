"""A user's own metric: where its code comes from, what it sees, and what is cached of it."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.metrics.base import Metric
from tests.helpers import error_of, records, value, write

CONSTANT = """from __future__ import annotations
from typing import Literal
import harness
{start}

class Own(harness.ItemMetric):
    unit: Literal["x"] = "x"
    slow = True

    def rate(self, output, references):
        return {score}
"""
SEEING = """import harness, numpy

class Seen(harness.Mean):
    slow = {slow}
    needs_references = False
    needs_fields = {fields}

    def measure(self, items):
        seen = lambda m, i: {seen}
        return numpy.array([[[seen(m, i)] for i in range(len(items))] for m in range(len(items.models))], float)
"""


def task_in(folder, score, start="", module="my_metrics"):
    write(f"{folder}/{module.replace('.', '/')}.py", CONSTANT.format(score=score, start=start))
    write(f"{folder}/a.txt", ["x", "y"])
    yaml = f"type: generation\nlanguage: en\nreferences: a.txt\noutputs: ./a.txt\nmetrics: ['{module}:Own']"
    return write(f"{folder}/{folder}.yaml", yaml)


def scores(path):
    return [value(task, "Own", "a") for task in harness.run(path).tasks.values()]


@pytest.mark.parametrize("module", ["my_metrics", "mine.metrics"])
def test_each_folder_runs_its_own_module_and_its_own_helpers(module):
    for folder, score in (("one", 1), ("two", 2)):
        task_in(folder, f"{score} + helper.MORE", "import helper", module)
        write(f"{folder}/helper.py", f"MORE = {score}0")
    assert scores(write("run.yaml", "tasks: [one/one.yaml, two/two.yaml]")) == [11, 22]
    assert not {"my_metrics", "mine", "helper"} & sys.modules.keys()


def test_the_task_s_folder_wins_over_a_module_of_the_session_but_not_over_a_library(monkeypatch):
    task_in("session", 1)
    monkeypatch.syspath_prepend("session")
    imported = importlib.import_module("my_metrics")
    for library in ("colorsys", "tabulate"):
        write(f"two/{library}.py", "raise SystemExit")
    assert scores(task_in("two", 2, "import colorsys, tabulate")) == [2]
    assert sys.modules.pop("my_metrics") is imported


def test_an_edit_is_run_and_hashed_even_within_the_same_second():
    found, signatures = [], set()
    for score, more in ((1, 0), (2, 0), (2, 5), (1, 0)):
        write("one/helper.py", f"MORE = {more}")
        path = task_in("one", f"{score} + helper.MORE", "import helper")
        for each in Path("one").glob("*.py"):
            os.utime(each, (1e9, 1e9))
        task = harness.run(path).tasks["one"]
        found.append(value(task, "Own", "a"))
        signatures.add(task["metrics"]["Own"]["signature"])
    assert (found, len(signatures)) == ([1, 2, 7, 1], 3)


def test_an_object_of_the_old_code_is_not_cached_as_the_new(monkeypatch):
    def scored_by(module):
        results = harness.score(["x"], ["x"], type="generation", language="en", metrics=[module.Own()])
        return value(results.tasks["task"], "Own")

    task_in("one", 1, module="edited")
    monkeypatch.syspath_prepend("one")
    module = importlib.import_module("edited")
    task_in("one", 22, module="edited")
    assert (scored_by(module), scored_by(importlib.reload(module))) == (1, 22)
    del sys.modules["edited"]


def test_classes_that_a_function_makes_and_own_signatures_do_not_share_a_cache():
    def made(score):
        class Own(harness.ItemMetric):
            slow = True
            more: int = 0
            signature = property(lambda self: "mine")

            def rate(self, output, references):
                return score + self.more

        return Own

    first = made(1)
    metrics = [first(), made(2)(), first(more=4)]
    tasks = [harness.score(["x"], ["x"], type="generation", language="en", metrics=[each]).tasks for each in metrics]
    assert [value(each["task"], "Own") for each in tasks] == [1, 2, 5]


def test_a_row_that_was_not_measured_is_tried_again():
    path = task_in("one", "1 if output == 'x' or os.path.exists('ready') else float('nan')", "import os")
    assert harness.run(path).tasks["one"]["scores"]["a"]["Own"]["n"] == 1
    write("ready", "")
    assert harness.run(path).tasks["one"]["scores"]["a"]["Own"]["n"] == 2


def seen(expression, fields=(), slow=True, more=""):
    write("seeing.py", SEEING.format(seen=expression, fields=fields, slow=slow))
    yaml = f"type: generation\nlanguage: en\ninputs: items.jsonl\noutputs: o/*.jsonl\nmetrics: ['seeing:Seen']\n{more}"
    return harness.run(write("task.yaml", yaml)).items["task"].scores["Seen"].tolist()


@pytest.mark.parametrize("slow", [True, False])
def test_fields_reach_a_metric_and_an_output_s_own_wins(slow, monkeypatch):
    monkeypatch.setattr(Metric, "shard_characters", 30)
    write("items.jsonl", records("input", "iii", Context=[["p"], ["p", "q"], None])[::-1])
    write("o/a.jsonl", records("output", "xxx"))
    write("o/b.jsonl", records("output", "xxx", context=[list("pqr"), None, list("pqrs")]))
    assert seen("len(items.fields['context'][m][i] or '')", ("context",), slow) == [[1, 2, 0], [3, 0, 4]]


@pytest.mark.parametrize(
    ("expression", "items", "outputs"),
    [
        ("items.inputs[i]", {"input": ["1", "2"]}, {}),
        ("items.references[i][0]", {"reference": ["1", "2"]}, {}),
        ("items.fields['n'][m][i]", {"n": [1, 2]}, {}),
        ("items.fields['n'][m][i]", {}, {"n": [1, 2]}),
        ("items.samples[m][i]", {}, {"sample": [1, 2]}),
        ("items.raw[m][i][7]", {}, {"output": ["<think>1</think>x", "<think>2</think>x"]}),
    ],
)
def test_all_that_a_slow_metric_sees_is_in_its_cache_key(expression, items, outputs):
    write("items.jsonl", records("input", "ii", **{"reference": "rr", "n": "00"} | items))
    write("o/a.jsonl", records("output", "xx", **outputs))
    assert seen(f"float({expression})", ("n",), more="references: items.jsonl") == [[1, 2]]


def test_an_unknown_field_is_named_with_the_nearest():
    write("items.jsonl", records("input", "i", context="c"))
    write("o/a.jsonl", records("output", "x"))
    with pytest.raises(harness.InputError, match=r"task.yaml.*'contxt'.*Did you mean 'context'"):
        seen("0", ("contxt",))


def test_a_module_that_exits_is_bad_input():
    task_in("one", 1, "raise SystemExit(1)")
    assert "cannot import" in error_of(Path("one/one.yaml").read_text(), "one/one.yaml")


@pytest.mark.parametrize(
    ("start", "score", "helper"),
    [
        (
            "import os, sys; sys.path.insert(0, os.path.dirname(__file__) + '/lib'); import helper",
            "helper.N",
            "lib/helper.py",
        ),
        ("import os, sys; sys.path.insert(0, os.path.dirname(__file__))", "__import__('helper').N", "helper.py"),
        ("", "__import__('helper').N", "helper.py"),
        ("import pathlib; N = float(pathlib.Path(__file__).with_name('n.txt').read_text()[3:])", "N", "n.txt"),
    ],
)
def test_helpers_and_data_are_each_folder_s_own_and_never_stale(start, score, helper):
    path, run = list(sys.path), write("run.yaml", "tasks: [one/one.yaml, two/two.yaml]")
    for numbers in ([1, 2], [3, 2], [3, 2]):
        for folder, number in zip(("one", "two"), numbers, strict=True):
            task_in(folder, score, start)
            write(f"{folder}/{helper}", f"N = {number}")
        assert scores(run) == numbers
    assert sys.path == path


def test_a_script_s_values_and_functions_are_in_the_cache_key():
    script = """
import harness, sys
WORDS = {sys.argv[1], "b", "c"}
def more(): return 0
class Own(harness.ItemMetric):
    slow = True
    def rate(self, output, references):
        print("measured", end=" ")
        return (output in WORDS) + more()
def show():
    print(harness.score(["a"], ["a"], type="generation", language="en", metrics=[Own()]).to_pandas().value[0], end=" ")
show()
def more(): return 10
show()
"""
    command = [sys.executable, write("script.py", script)]
    said = [subprocess.check_output([*command, word], text=True).strip() for word in "aza"]
    assert said == ["measured 1.0 measured 11.0", "measured 0.0 measured 10.0", "1.0 11.0"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("def __init__(self, k=3): self.k = k", "no __init__"),
        ("threshold = 3", "give an option a type"),
        ("needs_fields = ('topic')", "with the comma"),
        ("def prepare(self, items): self.model = 1", "my_metrics.py, line 12: your metric 'Own' raised ValueError"),
        ("def from_sums(self, sums, weight): return 1 / 0", "line 12: your metric 'Own' raised ZeroDivisionError"),
        ("def rate(self, output, references): return float('inf')", "infinite value for item '1'"),
        ("def rate(self, output, references): return 'good'", "your metric 'Own' raised ValueError"),
        ("def broken(", "SyntaxError"),
    ],
)
def test_ordinary_mistakes_get_a_message(cli, body, words):
    done = cli("run", task_in("one", f"1\n    {body}"))
    assert done.status == 2 and words in done.err and "Install" not in done.err
