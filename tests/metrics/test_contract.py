"""What every metric promises, and a user's own metric."""

from pathlib import Path

import numpy as np
import pytest

import harness
from harness.core.cache import Cache
from harness.measuring.shards import measure
from harness.metrics.catalogue import CATALOGUE, built_in
from harness.task_types import task_type
from harness.workflows.assemble import assemble_run
from harness.workflows.plan import load_plan
from tests.comet_models import SETTINGS, save_comet
from tests.helpers import LINES, ROOT, TEXT_TASK, error_of, records, run_task, value, write
from tests.models import save_tiny_model
from tests.stand_in import completion

DEMO = ROOT / "tasks/demo"


@pytest.fixture
def every_metric(tiny_bert, server):
    server.answer = lambda case: completion(
        ["a", "b", "tie"][sum(case.encode()[::7]) % 3] if "output_a" in case else str(1 + len(case) % 5)
    )
    options = {
        "bertscore": f"{{model: {tiny_bert}}}",
        "similarity": f"{{model: {tiny_bert}}}",
        "comet": f"{{model: {save_comet('comet', SETTINGS['sparsemax'])}}}",
        "faithfulness": f"{{model: {save_tiny_model('nli', 'bert', labels=('entailment', 'other'))}}}",
        "column": "{name: tokens, column: input_tokens}",
        "assisted": "{rating: human.safety, by: chrf}",
        "judge": "{model: grader, rubric: safety}",
        "judge_pairs": "{model: grader, rubric: safety}",
        "check": "{max_words: 20}",
        "pass_at": "{k: 1, of: check}",
    }
    for kind, folder in {"summarization": "summary", "classification": "tickets", "regression": "stars"}.items():
        answers = task_type(kind).offers if kind == "summarization" else task_type(kind).offers[:1]
        listed = [name for name in CATALOGUE if built_in(name).needs_answers in answers and name != "number_match"]
        write(
            f"{kind}.yaml",
            f"type: {kind}\nlanguage: en\nreferences: {DEMO}/{folder}/items.jsonl\n"
            f"outputs: {DEMO}/{folder}/outputs/{{model}}.jsonl\n"
            f"metrics: [{', '.join(f'{{{name}: {options.get(name, {})}}}' for name in listed)}]\n"
            + f"ratings: {{path: {DEMO}/summary/ratings.csv, criteria: {{safety: {{scale: [1, 5]}}}}}}"
            * (folder == "summary")
            + "positive: urgent" * (folder == "tickets"),
        )
    write(
        "votes.csv",
        [
            "id,model_a,model_b,winner",
            *(f"{at % 9},{'xyz'[at % 3]},{'yzx'[at % 3]},{('a', 'b', 'tie', 'a')[at % 4]}" for at in range(60)),
        ],
    )
    write("scores.csv", ["id,model,q", *(f"{at % 9},{'xyz'[at % 2]},{at % 5}" for at in range(13))])
    write(
        "human.yaml",
        "type: human\nratings: [{path: votes.csv, kind: votes}, {path: scores.csv, criteria: {q: {scale: [0, 4]}}}]",
    )
    structured = {
        "multilabel": ([["a", "b"], ["a"], [], ["c"]], [["a"], ["a", "c", "x"], [], ["b"]], ""),
        "extraction": ([{"a": 1, "b": 2}] * 4, [{"a": 1}, "no", {"a": 1, "b": 2}, {}], ""),
        "retrieval": ([["a", "b"]] * 4, [["a"], ["c", "b"], [], ["c"]], ""),
        "qa": (list("1234"), ["1", ["2", "3"], "4", ["4", "4", "1"]], "answer: number"),
        "classification": (list("abab"), ["a", ["a", "b"], "b", ["b", "b", "a"]], "name: sampled"),
    }
    for kind, (references, outputs, more) in structured.items():
        write(f"{kind}.jsonl", records("reference", references, output=outputs))
        write(
            f"more-{kind}.yaml", f"type: {kind}\nlanguage: en\nreferences: {kind}.jsonl\noutputs: {kind}.jsonl\n{more}"
        )
    run = f"""
tasks: [{", ".join(f"more-{kind}.yaml" for kind in structured)},
  summarization.yaml, classification.yaml, regression.yaml, human.yaml, {ROOT}/tasks/simulated-trial.yaml]
baseline: flan-t5-small
models:
  flan-t5-base: {{price: {{input: 1, output: 2}}, development_cost: 100}}
  grader: {{endpoint: {{base_url: "{server.url}", model: m}}}}
"""
    tasks, _ = assemble_run(load_plan(write("run.yaml", run)))
    return [
        pair
        for task in tasks
        for pair in zip(task.metrics, measure(task.metrics, task.paired, Cache(enabled=False)), strict=True)
    ]


def test_an_integer_weight_equals_repeating_the_row(every_metric):
    assert {metric.kind for metric, _ in every_metric} >= {*CATALOGUE, "votes", "scores"}
    chance = np.random.default_rng(0)
    for metric, rows in every_metric:
        weights = chance.integers(0, 4, (3, rows.shape[1]))
        repeated = [metric.score(np.repeat(rows, own, axis=1), np.ones((1, own.sum())))[0] for own in weights]
        np.testing.assert_allclose(
            metric.score(rows, weights.astype(float)), repeated, rtol=1e-7, atol=1e-9, err_msg=metric.name
        )


def own_metric(name, body):
    write(
        f"{name}.py",
        "import harness\n\nclass Length(harness.ItemMetric):\n    unit: int = 1\n\n"
        f"    def rate(self, output, references):\n        {body}\n",
    )
    write("references.jsonl", records("reference", LINES))
    write("a.txt", ["ab", "abcd", "abcdef"])
    return TEXT_TASK + f"outputs: a.txt\nmetrics: [{{'{name}:Length': {{unit: 2}}}}]"


def test_a_user_s_metric_beside_the_task_file():
    task = run_task(own_metric("lengths", "return len(output) / self.unit"))
    assert value(task, "Length", "a") == 2
    assert task["scores"]["a"]["Length"]["low"] < 2
    assert task["metrics"]["Length"]["signature"].startswith("lengths:Length|unit:2|code:")


def test_a_user_s_metric_that_raises_is_bad_input():
    assert "'Length' raised ZeroDivisionError" in error_of(own_metric("broken", "return 1 / 0"))
    assert "cannot import 'absent:Length'" in error_of(TEXT_TASK + "outputs: a.txt\nmetrics: ['absent:Length']")
    assert not Path("results").exists()


def test_a_metric_object_in_python():
    class Shouting(harness.ItemMetric):
        def rate(self, output, references):
            return output.isupper()

    results = harness.score(["NO", "yes"], ["no", "yes"], type="generation", language="en", metrics=[Shouting()])
    assert value(results.tasks["task"], "Shouting") == 0.5


def test_a_column_has_its_direction_and_range():
    write("references.jsonl", records("reference", LINES))
    write("a.jsonl", records("output", LINES, errors=[1, 2, 6]))
    yaml = TEXT_TASK + "outputs: a.jsonl\nmetrics: [{column: {name: errors, higher_is_better: false, range: [0, %d]}}]"
    task = run_task(yaml % 10)
    assert (value(task, "errors", "a"), task["metrics"]["errors"]["scale"]) == (3, [10, 0])
    assert "a.jsonl, line 3: the errors '6' is outside 0 to 5" in error_of(yaml % 5)
