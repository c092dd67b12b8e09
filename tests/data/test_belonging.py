"""Rows that do not belong together."""

import json
import random
from pathlib import Path

import pandas as pd
import pytest

import harness
from tests.helpers import TEXT_TASK, error_of, keys, records, run_task, scored, sentences, value, worsened, write

REFERENCES = sentences(240)
GOOD = worsened(REFERENCES, 0.15)
EXACT = {"type": "generation", "language": "en", "metrics": ["exact_match"]}


@pytest.fixture(autouse=True)
def _references():
    write("references.jsonl", records("reference", REFERENCES, input=sentences(240, 5)))


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([*GOOD[:50], *GOOD[54:], *[""] * 4], "4 lines later"),
        (GOOD[120:] + GOOD[:120], "120 lines"),
        (sorted(GOOD, key=len), "out of order"),
        (GOOD[::-1], "out of order"),
        (GOOD[:160] + sorted(GOOD[160:]), "out of order"),
    ],
)
def test_lines_in_other_places(lines, words):
    write("a.txt", lines)
    write("a.jsonl", records("output", lines))
    assert words in error_of(TEXT_TASK + "outputs: a.txt") and words in error_of(TEXT_TASK + "outputs: a.jsonl")


def test_a_batch_that_a_model_gave_twice_is_its_own_fault():
    write("a.txt", [*GOOD[:100], *GOOD[50:100], *GOOD[150:]])
    assert "shifted" in keys(run_task(TEXT_TASK + "outputs: a.txt")["notices"])


def test_labels_that_have_slipped():
    truth = random.Random(0).choices("abc", k=400)
    with pytest.raises(harness.InputError, match="2 lines later"):
        scored([*truth[:100], *truth[102:], "a", "a"], truth, type="classification")
    assert not scored(random.Random(1).choices("abc", k=400), truth, type="classification")["counts"]["model"][
        "missing"
    ]


def test_inputs_that_differ_but_not_a_template_around_them():
    inputs = sentences(240, 5)
    write("a.jsonl", records("output", GOOD, input=[f"Translate this: {each}\nAnswer:" for each in inputs]))
    assert run_task(TEXT_TASK + "outputs: a.jsonl")["items"] == 240
    write("a.jsonl", records("output", GOOD, input=[inputs[1], inputs[0], *inputs[2:]]))
    assert "a.jsonl, line 1: this row's input is" in error_of(TEXT_TASK + "outputs: a.jsonl")
    assert "other_inputs" in keys(run_task(TEXT_TASK + "outputs: a.jsonl\nshifted: allow")["notices"])


@pytest.mark.parametrize("other", ["GPT-4", "ｇｐｔ－４", "gpt -4"])
def test_names_that_differ_only_in_case_or_width(other):
    with pytest.raises(harness.InputError, match="differ only in letter case"):
        scored({"gpt-4": ["a"], other: ["a"]}, ["a"], **EXACT)
    for model, rater in ((other, "gpt-4"), ("gpt-4", other)):
        write("r.csv", ["id,model,rater,q", "1,gpt-4,gpt-4,1", f"2,{model},{rater},2"])
        assert "differ only in letter" in error_of(
            "type: human\nratings: {path: r.csv, criteria: {q: {scale: [1, 5]}}}"
        )


def test_a_series_pairs_by_its_index():
    gold = pd.Series(["a", "b", "c"], index=["x", "y", "z"])
    assert value(scored(gold[::-1], gold, **EXACT), "exact_match") == 1
    assert value(scored(gold.reset_index(drop=True)[::-1], gold.reset_index(drop=True), **EXACT), "exact_match") == 1
    assert value(scored(pd.Series(["a", "b", "c"]), gold, **EXACT), "exact_match") == 1
    with pytest.raises(harness.InputError, match="sort_index"):
        scored(pd.Series(["a", "b", "c"]), pd.Series(["a", "b", "c"], index=[2, 0, 1]), **EXACT)


@pytest.mark.parametrize("index", [[0, 1, 2], ["x", "y", "z"], pd.RangeIndex(3, name="id")])
def test_parquet_pairs_by_pandas_index(index):
    frame = pd.DataFrame({"reference": ["a", "b", "c"]}, index=index)
    frame.to_parquet("gold.parquet")
    frame.rename(columns={"reference": "output"}).iloc[[2, 0, 1]].to_parquet("model.parquet")
    task = run_task("type: classification\nreferences: gold.parquet\noutputs: model.parquet")
    assert value(task, "accuracy") == 1


RATED = TEXT_TASK + "outputs: model.txt\nratings: {path: sheet.csv, criteria: {q: {scale: [1, 5]}}}"


@pytest.mark.parametrize("key_has_digests", [True, False])
def test_new_outputs_do_not_inherit_a_sheet(cli, key_has_digests):
    write("model.txt", GOOD)
    assert cli("sample", write("task.yaml", RATED), "--items", 4).status == 0
    pd.read_csv("sheet.csv").assign(q=3).to_csv("sheet.csv", index=False)
    if not key_has_digests:
        rows = map(json.loads, Path("sheet.key.jsonl").read_text().splitlines())
        write("sheet.key.jsonl", [{name: row[name] for name in row.keys() - {"output_digest"}} for row in rows])
    assert value(run_task(RATED), "human.q") == 3
    write("model.txt", [f"{line} more" for line in GOOD])
    assert "sheet.csv, line 2: this rates another text" in error_of(RATED)


@pytest.mark.parametrize("format", ["html", "markdown", "csv", "xlsx", "latex"])
def test_a_report_replaces_only_a_report(format):
    results, before = harness.score(["a", "b"], ["a", "c"], **EXACT), Path("references.jsonl").read_bytes()
    for language in ("ja", "en", "ja"):
        assert results.report(format, to="report", language=language) == Path("report").read_bytes()
    with pytest.raises(harness.InputError, match="no report of the harness"):
        results.report(format, to="references.jsonl")
    assert Path("references.jsonl").read_bytes() == before


@pytest.mark.parametrize("answers", [["yes", "no"], ["positive", "negative", "neutral"], sentences(30)])
def test_few_kinds_of_answers_match_their_neighbours_by_chance(answers):
    truth = random.Random(99).choices(answers, k=500)
    outputs = {str(seed): random.Random(seed).choices(answers, k=500) for seed in range(30)}
    assert "shifted" not in keys(scored(outputs, truth, statistics=False, **EXACT)["notices"])
    with pytest.raises(harness.InputError, match="1 line later"):
        scored([*truth[1:], ""], truth, **EXACT)


def test_prompts_with_other_examples_ask_the_same_question():
    for name, role, seed in (("references", "reference", 1), ("a", "output", 2)):
        examples = [each.upper().replace("A", str(seed) * 30) for each in sentences(240, seed)]
        prompts = [f"{example}\nQ: {question}\nA:" for example, question in zip(examples, REFERENCES, strict=True)]
        write(f"{name}.jsonl", records(role, REFERENCES, input=prompts))
    assert run_task(TEXT_TASK + "outputs: a.jsonl")["items"] == 240


def test_series_of_other_rows():
    with pytest.raises(harness.InputError, match="labels that references lacks, such as '14'"):
        scored(pd.Series(list("abab"), range(11, 15)), pd.Series(list("baba"), range(10, 14)), **EXACT)


@pytest.mark.parametrize(
    "outputs",
    [
        {"m": pd.DataFrame({"id": [2, 1], "output": ["b", "a"]})},
        {"m": pd.DataFrame({"text": ["a", "b"]})},
        pd.DataFrame({"id": [2, 1], "m": ["b", "a"]}),
        pd.DataFrame({"id": [2, 1], "model": "m", "output": ["b", "a"]}).set_index(["model", "id"]),
    ],
)
def test_data_frames_are_tables(outputs):
    gold = pd.DataFrame({"id": [1, 2], "reference": ["a", "b"]})
    assert value(scored(outputs, gold, **EXACT), "exact_match", "m") == 1


@pytest.mark.parametrize(("rated", "now"), [("15 mg", "1.5 mg"), ("5", "-5"), ("x < 3", "x > 3")])
def test_a_sign_makes_another_text(rated, now):
    write("references.jsonl", records("reference", ["x"]))
    write("model.txt", [now])
    write("sheet.csv", ["id,model,output,q", f"q1,model,{rated},3"])
    assert "rates another text" in error_of(RATED)


def test_a_block_of_labels_among_texts_is_no_shift():
    def texts(seed):
        return [*REFERENCES, *random.Random(seed).choices(["positive", "negative", "neutral"], k=500)]

    outputs = {str(seed): texts(seed) for seed in range(30)}
    assert "shifted" not in keys(scored(outputs, texts(99), statistics=False, **EXACT)["notices"])


def test_swapped_rows_whose_inputs_differ_in_one_word():
    inputs = [f"{REFERENCES[0]} {at} {REFERENCES[at // 3]} {REFERENCES[1]}" for at in range(6)]
    write("references.jsonl", records("reference", list("abcdef"), input=inputs))
    write("a.jsonl", records("output", list("abcdef"), input=[inputs[1], inputs[0], *inputs[2:]]))
    assert "line 1: this row's input is" in error_of(TEXT_TASK + "outputs: a.jsonl")


def test_rows_without_ids_that_repeat_other_references():
    write("a.jsonl", [{"output": "x", "reference": each} for each in REFERENCES[::-1]])
    assert "line 1: this row's reference is" in error_of(TEXT_TASK + "outputs: a.jsonl")
