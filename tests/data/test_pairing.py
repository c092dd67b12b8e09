import pytest

import harness
from tests.helpers import LINES, TEXT_TASK, error_of, keys, records, run_task, scored, sentences, value, worsened, write

EXACT = "type: generation\nlanguage: en\nmetrics: [{exact_match: {strict: true}}]\n"
JSONL = EXACT + "references: references.jsonl\n"


@pytest.fixture(autouse=True)
def _references():
    write("references.jsonl", records("reference", LINES, domain=["canary", "news", "news"]))
    write("references.txt", LINES)


def matched(yaml):
    task = run_task(yaml)
    return task["items"], {model: value(task, "exact_match", model) for model in task["scores"]}


def test_ids_join_in_any_order_and_lines_by_position():
    write("a.jsonl", records("output", LINES)[::-1])
    write("b.txt", [*LINES, "", ""])
    assert matched(JSONL + "outputs: [a.jsonl, b.txt]") == (3, {"a": 1, "b": 1})


def test_models_are_named_by_path_then_key_then_column_then_stem():
    write("x/p.jsonl", records("output", LINES, model=["c"] * 3))
    write("stem.txt", LINES)
    assert list(
        matched(JSONL + "outputs: ['x/{model}.jsonl', {path: x/p.jsonl, model: k}, x/p.jsonl, stem.txt]")[1]
    ) == ["c", "k", "p", "stem"]


def test_a_pattern_skips_the_references_unless_they_hold_outputs_too():
    write("a.txt", LINES)
    assert matched(EXACT + "references: references.txt\noutputs: '{model}.txt'") == (3, {"a": 1})
    write("both/b.jsonl", records("reference", LINES, output=LINES))
    assert matched(EXACT + "references: both/b.jsonl\noutputs: both/{model}.jsonl") == (3, {"b": 1})


def test_one_long_table_holds_references_and_every_model():
    write(
        "all.jsonl",
        records("reference", LINES, output=LINES, model=["a"] * 3)
        + records("reference", LINES, output=["x"] * 3, model=["b"] * 3),
    )
    assert matched(EXACT + "references: all.jsonl\noutputs: all.jsonl") == (3, {"a": 1, "b": 0})


def test_each_source_adds_its_references():
    write("more.jsonl", [{"id": "q2", "reference": ["other", ""]}])
    write("a.txt", [LINES[0], "other", "wrong"])
    assert matched(EXACT + "references: [references.jsonl, more.jsonl]\noutputs: a.txt") == (
        3,
        {"a": pytest.approx(2 / 3)},
    )


def test_line_numbers_are_ids_for_outputs_that_have_them():
    write("a.jsonl", [{"id": at, "output": LINES[at]} for at in (2, 0, 1)])
    assert matched(EXACT + "references: references.txt\noutputs: a.jsonl\nfirst_line_id: 0") == (3, {"a": 1})
    assert "`first_line_id`" in error_of(EXACT + "references: references.txt\noutputs: a.jsonl")


def test_references_without_ids_follow_outputs_only_if_those_agree_on_an_order():
    write("a.jsonl", records("output", LINES))
    write("b.jsonl", records("output", LINES)[::-1])
    assert matched(EXACT + "references: references.txt\noutputs: a.jsonl") == (3, {"a": 1})
    assert "not in the order of a.jsonl" in error_of(EXACT + "references: references.txt\noutputs: [a.jsonl, b.jsonl]")


@pytest.mark.parametrize(
    "references",
    [
        "references.jsonl\nexclude: {domain: canary}",
        "references.jsonl\nwhere: {domain: n*}",
        "{path: references.jsonl, exclude: {domain: canary}}",
    ],
)
def test_excluded_items_need_no_output_and_shift_no_line(references):
    write("a.txt", ["canary", *LINES[1:]])
    write("b.jsonl", records("output", ["canary", *LINES[1:]]))
    write("c.jsonl", records("output", LINES)[1:])
    assert matched(f"{EXACT}references: {references}\noutputs: [a.txt, b.jsonl, c.jsonl]") == (
        2,
        {"a": 1, "b": 1, "c": 1},
    )


def test_what_data_frames_do_to_whole_numbers_and_gaps():
    write(
        "a.csv",
        ["id,output,latency", *(f"{at + 1}.0,{LINES[at]},{latency}" for at, latency in enumerate([2, "NaN", "NA"]))],
    )
    task = run_task(EXACT + "references: references.txt\noutputs: a.csv")
    assert (value(task, "exact_match", "a"), value(task, "latency_p50", "a")) == (1, 2)
    write("a.csv", ["output,input_tokens", *(f"{line},1.200" for line in LINES)])
    assert "line 2: the input_tokens '1.200' is no whole number" in error_of(JSONL + "outputs: a.csv")


def test_one_quotation_in_another_script_is_no_wrong_language():
    assert (
        scored(["x"] * 4, ["Hi", "Yes", "No", "猫が窓辺で眠っています。"], type="translation", language="en")["items"]
        == 4
    )


def test_missing_outputs():
    write("a.jsonl", records("output", [LINES[0], None, ""]))
    write("b.txt", LINES)
    yaml = JSONL + "outputs: [a.jsonl, b.txt]\n"
    assert "a.jsonl, line 2: 'a' is missing 1 of 3 outputs: 'q2'" in error_of(yaml)
    assert matched(yaml + "missing: skip") == (2, {"a": 0.5, "b": 1})
    task = run_task(yaml + "missing: empty")
    assert (value(task, "exact_match", "a"), task["counts"]["a"]["missing"], task["counts"]["a"]["empty"]) == (
        pytest.approx(1 / 3),
        1,
        1,
    )


def test_a_retried_failure_is_no_second_answer():
    write("a.jsonl", [{"id": "q2", "output": None}, *records("output", LINES)])
    assert matched(JSONL + "outputs: a.jsonl") == (3, {"a": 1})


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.txt", LINES[:2], "a.txt: it has 2 rows, but references.jsonl has 3"),
        ("a.txt", [*LINES, "more"], "it has 4 rows"),
        (
            "a.jsonl",
            [*records("output", LINES), {"id": "q2", "output": "x"}],
            "a.jsonl, line 4: the id 'q2' is repeated from line 2",
        ),
        (
            "a.jsonl",
            [*records("output", LINES), {"id": "Q3", "output": "x"}],
            "a.jsonl, line 4: the id 'Q3' is not in references.jsonl. Did you mean 'q3'?",
        ),
    ],
)
def test_nothing_is_dropped_or_shifted_silently(name, content, words):
    write(name, content)
    assert words in error_of(f"{JSONL}outputs: {name}")


def test_two_files_of_one_name_are_not_merged():
    write("x/out.txt", LINES)
    write("y/out.txt", LINES)
    assert "name them with `model`" in error_of(JSONL + "outputs: [x/out.txt, y/out.txt]")


@pytest.mark.parametrize(
    ("references", "words"),
    [
        (records("reference", [LINES[0], " ", []]), "references.jsonl, line 3: item 'q3' has no reference"),
        (
            [*records("reference", LINES), {"id": "q1", "reference": "x"}],
            "line 4: the id 'q1' is repeated from line 1, with another reference",
        ),
        (records("reference", ["猫が窓辺で眠っています。"] * 3), "`language` is en"),
    ],
)
def test_faults_in_references(references, words):
    write("references.jsonl", references)
    write("a.txt", LINES)
    assert words in error_of(JSONL + "outputs: a.txt")


def test_every_change_to_text_is_counted_beside_a_signature_of_settings():
    outputs = ["cafe\u0301", "<think>hm</think> tea", "hm</think>tea", "<think>tea", "a\0b\ud83d"]
    references = ["café", "tea", "tea", "tea", "a\ufffdb\ufffd"]
    options = {"type": "generation", "language": "en", "metrics": [{"exact_match": {"strict": True}}]}
    task = scored(outputs, references, **options)
    assert value(task, "exact_match") == 0.8
    assert task["metrics"]["exact_match"]["signature"] == "exact_match|strict:yes|unicode:nfc|reasoning:drop"
    assert [task["counts"]["model"][kind] for kind in ("repaired", "normalized", "reasoning_dropped")] == [1, 1, 3]
    assert "Repaired 1, Put in NFC 1, Reasoning dropped 3" in repr(harness.score(outputs, references, **options))
    assert value(scored(outputs, references, unicode="raw", reasoning="keep", **options), "exact_match") == 0.2


@pytest.mark.parametrize(
    ("pattern", "answers"),
    [(r"Answer: (\w+)", ["two", ""]), (r"(.*)", ["Answer: two", "no idea"]), (r"t\w+", ["two", ""])],
)
def test_extract_takes_the_last_match(pattern, answers):
    results = harness.score(
        ["Answer: one\nAnswer: two", "no idea"], ["two", "two"], type="translation", language="en", extract=pattern
    )
    assert results.items["task"].outputs == [answers]


@pytest.mark.parametrize(
    ("move", "words"),
    [
        (lambda own: own[:20] + own[21:] + [own[20]], "line 21: the lines look shifted"),
        (lambda own: [*own[:30], "", "", *own[30:-2]], "2 lines earlier"),
    ],
)
def test_a_shifted_file_is_caught(move, words):
    references = sentences(80)
    write("references.jsonl", records("reference", references))
    write("a.txt", move(worsened(references, 0.2)))
    assert words in error_of(TEXT_TASK + "outputs: a.txt")
    assert "shifted" in keys(run_task(TEXT_TASK + "outputs: a.txt\nshifted: allow")["notices"])


def test_bad_models_and_alike_references_are_not_taken_for_shifts():
    references = sentences(1000)
    outputs = {"random": sentences(1000, seed=1), "constant": references[:1] * 1000, "weak": worsened(references, 0.8)}
    assert not scored(outputs, references, type="translation", language="en", statistics=False)["notices"]


@pytest.mark.parametrize(
    ("gold", "answers", "models"),
    [("[id, reference, x]", "[id, x, output]", ["a", "b"]), ("[id, x, reference]", "[id, x, output]", ["b"])],
)
def test_a_file_without_a_header_is_a_model_too_if_its_outputs_are_not_the_references(gold, answers, models):
    for model in "ab":
        write(f"answer-{model}.tsv", ["1\tyes\tyes", "2\tno\tno"])
    sources = f"references: {{path: answer-a.tsv, header: {gold}}}\n"
    sources += f"outputs: {{path: 'answer-{{model}}.tsv', header: {answers}}}"
    assert list(run_task(f"type: classification\n{sources}")["scores"]) == models
