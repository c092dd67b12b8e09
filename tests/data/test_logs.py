import json
import sys
from pathlib import Path

import pytest

import harness
from harness.config.sources import Source
from harness.data.sources.reader import Reader
from tests.helpers import error_of, run_task, value, write

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


def columns(name, format, *names):
    (table,) = Reader(Path()).read([Source(path=name, format=format)], [])
    return [table.column(each) for each in names]


def lm_eval_row(id, answer, filter="none", **more):
    return {
        "doc_id": id,
        "target": "4",
        "arguments": {"gen_args_0": {"arg_0": "2+2?"}},
        "filtered_resps": [answer],
        "filter": filter,
        "doc_hash": f"h{id}",
    } | more


def lm_eval_task(options="", outputs="org__m/samples_sums_T1.jsonl"):
    return (
        "type: generation\nlanguage: en\nmetrics: [exact_match]\n"
        "references: {path: org__m/samples_sums_T1.jsonl, format: lm-eval}\n"
        f"outputs: {{path: {outputs}, format: lm-eval{options}}}"
    )


def test_lm_eval_asks_for_a_filter_and_finds_the_model_s_name():
    write("org__m/samples_sums_T1.jsonl", [lm_eval_row(0, "[invalid]", "strict"), lm_eval_row(0, "4", "loose")])
    assert "`where: {filter: strict}`" in error_of(lm_eval_task())
    assert value(run_task(lm_eval_task(", where: {filter: loose}")), "exact_match", "org/m") == 1
    write("org__m/results_T1.json", '{"model_name": "tuned"}')
    assert list(run_task(lm_eval_task(", where: {filter: loose}"))["scores"]) == ["tuned"]


def test_lm_eval_ids_that_mean_other_documents():
    write("org__m/samples_sums_T1.jsonl", [lm_eval_row(0, "4")])
    write("other.jsonl", [lm_eval_row(0, "4", doc_hash="changed")])
    assert "doc_hash differs" in error_of(lm_eval_task(outputs="other.jsonl"))


def choice_row(id, target, pick, texts, contexts="QQQ", **scores):
    asked = {f"gen_args_{at}": {"arg_0": contexts[at], "arg_1": f" {text}"} for at, text in enumerate(texts)}
    likelihoods = [["-0.3" if at == pick else "-2.5", "False"] for at in range(len(texts))]
    return lm_eval_row(id, "", target=target, arguments=asked, filtered_resps=likelihoods, **scores)


COLOURS, NUMBERS = ["red", "blue", "teal"], ["2", "0", "1"]
LAYOUTS = {
    "sorted keys": [json.loads(json.dumps(choice_row(0, "k", 10, "abcdefghijk", "Q" * 11, acc=1.0), sort_keys=True))],
    "places": [choice_row(0, "1", 1, COLOURS, acc=1.0), choice_row(1, "2", 1, COLOURS, acc=0.0)],
    "texts": [choice_row(0, "blue", 1, COLOURS, acc=1.0), choice_row(1, "red", 1, COLOURS, acc=0.0)],
    "numbers as texts": [choice_row(0, "0", 1, NUMBERS, acc=1.0), choice_row(1, "1", 1, NUMBERS, acc=0.0)],
    "numbers as places": [choice_row(0, "0", 1, NUMBERS, acc=0.0), choice_row(1, "1", 1, NUMBERS, acc=1.0)],
    "several right": [choice_row(0, "[0, 1]", 1, COLOURS, acc=1.0), choice_row(1, "[0, 2]", 1, COLOURS, acc=0.0)],
    "contexts differ": [choice_row(at, "x", 1, "xx", "AB", acc=float(at)) for at in range(2)],
    "by length": [choice_row(0, "1", 0, ["a", "b" * 20], acc_norm=1.0), choice_row(1, "0", 1, "ab", acc_norm=0.0)],
    "aliases": [
        lm_eval_row(0, "y", target="['x', 'y']", exact_match=1.0),
        lm_eval_row(1, "z", target="['x']", exact_match=0.0),
    ],
    "solutions": [
        lm_eval_row(0, "1200", "strict", target="So.\n#### 1,200", exact_match=1.0),
        lm_eval_row(1, "3", "strict", target="So 3.\n#### 4", exact_match=0.0),
    ],
    "written choices": [
        lm_eval_row(0, "blue", target="1", doc={"options": COLOURS}, exact_match=1.0),
        lm_eval_row(1, "blue", target="0", doc={"options": COLOURS}, exact_match=0.0),
    ],
}


def row_scores(yaml):
    return harness.run(write("task.yaml", yaml)).items["task"].scores["exact_match"][0].tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_row_of_lm_eval_scores_as_the_log_says(layout):
    write("org__m/samples_sums_T1.jsonl", rows := LAYOUTS[layout])
    own = [next(row[key] for key in ("acc", "acc_norm", "exact_match") if key in row) for row in rows]
    assert row_scores(lm_eval_task()) == own


def test_what_an_lm_eval_task_ignores_is_ignored():
    write("org__m/samples_sums_T1.jsonl", [lm_eval_row(0, "So: 4", exact_match=1.0)])
    write("org__m/results_T1.json", '{"configs": {"sums": {"metric_list": [{"regexes_to_ignore": ["So: "]}]}}}')
    assert row_scores(lm_eval_task()) == [1]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (lm_eval_row(0, "-3.1", word_perplexity=[-3.1, 2]), "logs likelihoods, not answers"),
        (choice_row(0, "x", 1, "xxx", "ABC", acc=0.0), "by a rule that the log does not hold"),
    ],
)
def test_a_layout_that_cannot_be_read_is_refused_by_name(row, words):
    write("org__m/samples_sums_T1.jsonl", [row])
    assert words in error_of(lm_eval_task())


def inspect_sample(id, **more):
    message = {"content": [{"type": "reasoning", "reasoning": "hm"}, {"type": "text", "text": "attachment://k"}]}
    usage = {"input_tokens": 3, "input_tokens_cache_read": 100, "output_tokens": 7}
    output = {"choices": [{"message": message, "stop_reason": "max_tokens"}], "usage": usage}
    return {
        "id": id,
        "epoch": 1,
        "input": [{"content": "Why?"}],
        "target": "So.",
        "output": output,
        "working_time": 1.5,
        "attachments": {"k": "So."},
    } | more


@pytest.mark.parametrize("packing", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspect(packing):
    header, samples = {"eval": {"model": "org/m"}}, [inspect_sample(1), inspect_sample(2, error={"message": "boom"})]
    if packing is None:
        write("log", json.dumps(header | {"samples": samples}))
    else:
        with zipfile.ZipFile("log", "w", packing) as archive:
            archive.writestr("header.json", json.dumps(header))
            for sample in samples:
                archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    found = columns(
        "log", "inspect", "model", "input", "reference", "input_tokens", "latency", "finish_reason", "output"
    )
    assert [own[0] for own in found] == ["org/m", "Why?", "So.", 103, "1.5", "max_tokens", "So."]
    assert found[-1][1] is None


INSPECT = (
    "type: generation\nlanguage: en\nmetrics: [exact_match]\n"
    "references: &log {path: a.json, format: inspect}\noutputs: *log"
)


def test_inspect_s_choices_score_as_the_log_says():
    def sample(id, said, target, mark):
        scores = {"choice": {"value": mark, "answer": said}}
        return inspect_sample(
            id, choices=["x", "y"], target=target, scores=scores, attachments={"k": f"ANSWER: {said}"}
        )

    samples = [sample(1, "B", "B", "C"), sample(2, "A", ["A", "B"], "I"), sample(3, "A, B", ["B", "A"], "C")]
    write("a.json", json.dumps({"eval": {"model": "m"}, "samples": samples}))
    assert row_scores(INSPECT) == [each["scores"]["choice"]["value"] == "C" for each in samples]


def test_inspect_s_grader_costs_the_model_nothing_and_its_error_loses_no_answer():
    def call(tokens):
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 6}
        return {"event": "model", "model": "m", "working_time": tokens / 10, "output": {"usage": usage}}

    events = [call(5), {"event": "span_begin", "type": "scorers"}, call(90)]
    sample = inspect_sample(1, events=events, error={"message": "x"}, model_usage={"m": {"input_tokens": 95}})
    write("a.json", json.dumps({"eval": {"model": "m"}, "samples": [sample]}))
    found = columns("a.json", "inspect", "output", "input_tokens", "output_tokens", "latency")
    assert found == [["So."], [5], [6], [0.5]]


def test_promptfoo_s_thinking_and_parts_of_answers():
    def log(*outputs):
        case = {"assert": [{"type": "equals", "value": "Oslo"}, {"type": "contains", "value": "O"}]}
        common = {"promptIdx": 0, "provider": {"id": "p"}, "testCase": case}
        write("a.json", [common | {"testIdx": at, "response": {"output": each}} for at, each in enumerate(outputs)])
        return INSPECT.replace("inspect", "promptfoo")

    assert row_scores(log("Thinking: Rome?\n\nOslo", "Thinking: a\n\nb\nSignature: x1\n\nOslo", "O")) == [1, 1, 0]
    assert "line 1: promptfoo put the model's thinking before" in error_of(log("Thinking: a\n\nb\n\nOslo"))


def test_epochs_and_repeats_are_samples():
    write(
        "a.json",
        json.dumps(
            {
                "eval": {"model": "m"},
                "samples": [inspect_sample(1), inspect_sample(1, epoch=2, attachments={"k": "No."})],
            }
        ),
    )
    assert row_scores(INSPECT) == [0.5]
    tests = [{"vars": {"q": at // 2}, "testCase": {"assert": [{"type": "equals", "value": "a"}]}} for at in range(4)]
    common = {"promptIdx": 0, "provider": {"id": "p"}}
    write(
        "a.json", [common | tests[at] | {"testIdx": at, "response": {"output": each}} for at, each in enumerate("abaa")]
    )
    assert row_scores(INSPECT.replace("inspect", "promptfoo")) == [0.5, 1]
    write("org__m/samples_sums_T1.jsonl", [lm_eval_row(0, ["4", "5", "5", "5"], "first_4")])
    assert row_scores(lm_eval_task()) == [0.25]
    choices = [{"message": {"content": each}} for each in "ab"]
    write("a.jsonl", [{"custom_id": "q", "response": {"status_code": 200, "body": {"choices": choices}}}])
    write("gold.jsonl", [{"id": "q", "reference": "a"}])
    assert row_scores(
        "type: qa\nlanguage: en\nreferences: gold.jsonl\noutputs: {path: a.jsonl, format: openai-batch}"
    ) == [0.5]


def test_openai_batch_failures_are_missing():
    chat = {
        "model": "m",
        "choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 1},
    }
    responses = {
        "output": [{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": "Ho"}]}],
        "usage": {"input_tokens": 4},
    }
    replies = [
        None,
        {"status_code": 429, "body": {"error": {}}},
        {"status_code": 200, "body": chat},
        {"status_code": 200, "body": responses},
    ]
    write(
        "a.jsonl", [{"id": "batch_req", "custom_id": f"q{at}", "response": reply} for at, reply in enumerate(replies)]
    )
    assert columns("a.jsonl", "openai-batch", "id", "model", "output", "input_tokens") == [
        ["q0", "q1", "q2", "q3"],
        ["m"] * 4,
        [None, None, "Hi", "Ho"],
        [None, None, 9, 4],
    ]


def test_promptfoo_models_are_providers_with_prompts():
    def result(prompt, provider, reason, **response):
        case = {"assert": [{"type": "equals", "value": "{{ city }}"}, {"type": "regex", "value": "."}]}
        return {
            "testIdx": 0,
            "promptIdx": prompt,
            "provider": {"id": provider},
            "failureReason": reason,
            "latencyMs": 250,
            "vars": {"city": "Oslo"},
            "testCase": case,
            "response": response,
        }

    write(
        "a.json",
        json.dumps(
            {
                "results": {
                    "results": [
                        result(0, "p", 1, output="Rome"),
                        result(1, "p", 2, error="oops"),
                        result(2, "q", 0, output="Oslo", cached=True),
                    ]
                }
            }
        ),
    )
    assert columns("a.json", "promptfoo", "model", "output", "latency", "reference") == [
        ["p / prompt 1", "p / prompt 2", "q"],
        ["Rome", None, "Oslo"],
        [0.25, None, None],
        [["Oslo"]] * 3,
    ]


def test_label_studio_skips_cancelled_work_and_predictions():
    def annotation(rater, rating, **more):
        return {"completed_by": rater, "result": [{"from_name": "quality", "value": {"rating": rating}}]} | more

    done = [
        annotation({"id": 7, "email": "rater@example.com"}, 4),
        annotation(8, 2),
        annotation(9, 5, was_cancelled=True),
    ]
    write(
        "a.json",
        json.dumps(
            [{"id": 99, "data": {"id": "q1", "model": "m"}, "annotations": done, "predictions": [annotation(0, 5)]}]
        ),
    )
    task = run_task("type: human\nratings: {path: a.json, format: label-studio, criteria: {quality: {scale: [1, 5]}}}")
    assert (value(task, "human.quality", "m"), list(task["agreement"]["human.quality"]["raters"])) == (3, ["7", "8"])


@pytest.mark.parametrize("log", ["lm-eval", "openai-batch", "promptfoo", "inspect", "label-studio"])
def test_a_log_read_as_plain_json_is_named(log):
    record = {
        "lm-eval": {"filtered_resps": ["x"]},
        "openai-batch": {"custom_id": "1"},
        "promptfoo": {"evalId": "e", "n": 1},
        "inspect": {"eval": {"model": "m"}, "version": 2},
        "label-studio": {"annotations": [{"completed_by": 1}]},
    }[log]
    write("r.txt", ["x"])
    write("log.jsonl", [record])
    assert f"say `format: {log}`" in error_of("type: classification\nreferences: r.txt\noutputs: log.jsonl")
