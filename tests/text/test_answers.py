"""Finding the answer in an output, and telling two answers apart."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import harness
from harness.text.decoration import unwrap
from harness.text.extraction import Extractor
from tests.helpers import keys, scored, text_score, value


def answer_in(output, **options):
    results = harness.score({"m": [output]}, ["oak"], type="generation", language="en", metrics=["chrf"], **options)
    return results.items["task"].outputs[0][0]


@pytest.mark.parametrize(
    "output",
    [
        "<think>Elm?</think>\n\noak",
        "Elm? No.\n</think>\n\noak",
        "Elm? No. </think> oak",
        "assistant\n<think>Elm?</think>oak",
        "<think>I end with `</think>` now.</think>oak",
        "<think>a</think>elm</think>\noak",
        "<think>```python\nx</think>oak",
        "oak\n<think>Was that right?</think>",
        "<think>Elm?</think>\n<answer>\noak\n</answer>",
        "<think>Elm?</think>\n<response>\noak\n</response>\n",
        "<THINK>Elm?</THINK>oak",
        "<seed:think>Elm?</seed:think>oak",
        "<longcat_think>Elm?</longcat_think>oak",
        "<ifm|think_fast>Elm?</ifm|think_fast>oak",
        "<thinking>Elm?</thinking>oak",
        "<thought>\nElm?\n</thought>\noak",
        "<Thought>Elm?</Thought>\n<Output>oak</Output>",
        "oak<reasoning>It has acorns.</reasoning>",
        "◁think▷Elm?◁/think▷oak",
        "[THINK]Elm?[/THINK]oak",
        "<|START_THINKING|>Elm?<|END_THINKING|><|START_RESPONSE|>oak<|END_RESPONSE|>",
        "<|begin_of_thought|>Elm?<|end_of_thought|>\n<|begin_of_solution|>oak<|end_of_solution|>",
        "<|plamo:begin_think:plamo|>Elm?<|plamo:end_think:plamo|>oak",
        "<|inner_prefix|>Elm?<|inner_suffix|>oak",
        "Elm?<|close|>think<|sep|><|open|>response<|sep|>oak<|close|>response<|sep|><|close|>message<|sep|>",
        "<|channel>thought\nElm?<channel|>oak<turn|>",
        "<|channel|>analysis<|message|>Elm?<|end|><|start|>assistant<|channel|>final<|message|>oak<|return|>",
        "analysisElm?assistantfinaloak",
        "Here are my reasoning steps:\nElm?\n[BEGIN FINAL RESPONSE]\noak\n[END FINAL RESPONSE]\n<|end|>",
        "Here is my thought process: Elm? Here is my response: oak",
        "Thinking...\nElm?\n...done thinking.\n\noak",
        "## Thinking\n\nElm?\n\n## Final Response\n\noak",
        '<details type="reasoning" done="true">\n<summary>Thought</summary>\nElm?\n</details>\noak',
        "```text\noak\n```",
        "<think>Elm?</think>\n~~~\r\noak\r\n~~~\n",
    ],
)
def test_the_answer_is_found_among_reasoning_and_markup(output):
    assert answer_in(output).strip() == "oak"
    assert answer_in(output, reasoning="keep", markup="keep") == output


@pytest.mark.parametrize("output", ["<think>Elm or oak", "<thinking>Elm or", "analysisWe need oak", " [THINK]oak"])
def test_reasoning_that_never_ends_leaves_no_answer(output):
    assert not answer_in(output)


@pytest.mark.parametrize(
    "output",
    [
        "Put your notes after a <think> tag.",
        "<think> tags hold notes.",
        "Use <think> to start and </think> to stop.",
        "Wrap notes in <think></think> and answer.",
        "Reply as <think>notes</think> and then the answer.",
        "It ends at </think>, as usual.",
        'Split on "</think>" first.',
        "Write `<thinking>` before the plan.",
        "思考は<think>タグで始まり、</think>で終わります。",
        "Like so:\n```\n<think>\nnotes\n</think>\n```\nThat is all.",
        "analysis shows an oak",
        "Here is my response: oak",
        "```\na\n```\nor\n```\nb\n```",
        "<answer>a</answer> or <answer>b</answer>",
    ],
)
def test_an_answer_that_only_speaks_of_marks_is_kept(output):
    assert answer_in(output) == output


def test_a_mention_after_real_reasoning_is_kept():
    assert answer_in("<think>Easy.</think>Close it with the </think> tag.") == "Close it with the </think> tag."


@pytest.mark.parametrize("text", ["```sql\nSELECT a FROM b\n```", "<reasoning>Acorns.</reasoning><answer>oak</answer>"])
def test_a_copy_of_the_reference_scores_in_full(text):
    assert text_score("chrf", [text], [text]) == 100


def test_extract_still_sees_the_markup():
    assert answer_in("<think>x</think><answer>oak</answer>", extract="<answer>(.*)</answer>") == "oak"
    assert unwrap("```\n  a\n b\n```") == "  a\n b"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[(each, "x") for each in ("-x", "- x", "x'", "|x|", "!x", "~x", "*x", "x*", "x^", "x!", ".x", "{x}", "<x>")],
        *[(each, "6") for each in ("< 6", "> 6", ">= 6", "=6", "6%", ".6", "6!", "6-", '6"', "#6", "6/", "±6")],
        ("(0, 1)", "[0, 1]"),
        ("(a)(b)", "a)(b"),
        ("f(x)", "f(x"),
        (r"-\frac{3}{4}", r"\frac{3}{4}"),
    ],
)
def test_a_sign_is_part_of_an_answer(one, other):
    assert text_score("exact_match", [one, other], [other, one]) == 0


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        *[(each, "Oak") for each in ('"oak".', "**Oak**", "「ｏａｋ」。", "- oak", "## oak", "(oak)", "_oak_", "oak!")],
        *[(each, "-6") for each in ("−6.", "$-6$", r"\(-6\)", r"$\boxed{-6}$.", "**-6**", "'-6'", "`-6`")],
        ("b)", "B"),
        ("$18", "18"),
    ],
)
def test_decoration_is_not(output, reference):
    assert text_score("exact_match", [output], [reference]) == text_score("token_f1", [reference], [reference]) == 1


@pytest.mark.parametrize(
    ("language", "output", "reference", "f1"),
    [
        ("en", "5.2", "2.5", 0),
        ("en", "-5 degrees", "5 degrees", 1 / 2),
        ("en", "1,000 men", "1000 men.", 1),
        ("en", "pages 3-5", "pages 3 5", 1),
        ("en", "3/4", "4/3", 0),
        ("en", "< 6", "> 6", 1 / 2),
        ("en", "+", "+", 1),
        ("en", "+", "-", 0),
        ("de", "STRASSE", "Straße", 1),
        ("ja", "ＮＨＫ", "NHK", 1),
        ("ja", "ｶﾀｶﾅ", "カタカナ", 1),
        ("ja", "約5.2倍", "約２．５倍", 2 / 3),
        ("zh", "1994年", "1949年", 1 / 2),
        ("zh", "用dog", "用god", 1 / 2),
        ("ko", "서울에서", "서울", 2 / 3),
        ("hi", "भारत में", "भारत", 2 / 3),
    ],
)
def test_token_f1(language, output, reference, f1):
    assert text_score("token_f1", [output], [reference], language) == pytest.approx(f1)


def test_token_f1_stems_words_and_leaves_numbers():
    assert text_score({"token_f1": {"stem": True}}, ["running 1.5s café"], ["runs 1.5s caf"]) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("pattern", "output", "answer"),
    [
        (r"([0-9]{2,})|([0-9])", "only 3", "3"),
        ("([1-4])", "1番ではなく③です", "③"),
        ("答え：(.*)", "答え：はい！", "はい！"),
        (r"^((?:\w+\s?)+)\.$", "one two three " * 20 + "!", None),
    ],
)
def test_extract(pattern, output, answer):
    assert Extractor(pattern, any_width=True)(output) == answer


def test_an_extract_that_backtracks_gives_up_and_says_so():
    options = {"type": "generation", "language": "en", "metrics": ["exact_match"], "extract": "((?:a|aa)+)$"}
    task = scored(["a" * 90 + "!", "aa"], ["a", "aa"], **options)
    assert value(task, "exact_match") == 0.5 and "extract_gave_up" in keys(task["notices"])


@pytest.mark.parametrize("language", ["ja", "ko", "en"])
def test_no_output_stops_a_run(language):
    reference = {"ja": "雨が降ってきた。", "ko": "비가 온다", "en": "it rains"}[language]
    odd = [each * 100_000 for each in ("1", "ア", "1。", '"', "`", "<think>", "</think> a ", "<reasoning>x", "($")]
    odd = [each[:140_000] for each in odd]
    metrics = ["bleu", "chrf", "rougeL", "rougeLsum", "exact_match", "token_f1"]
    task = scored([*odd, reference], [reference] * 10, type="translation", language=language, metrics=metrics)
    assert value(task, "exact_match") == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("outputs", "read"),
    [(["1,200", "3,4", "2,000"], [1200, 2000]), (["1,200", "3,4", "2,5"], [3.4, 2.5]), (["1,200", "3,4", "7"], [7])],
)
def test_one_odd_number_does_not_refuse_the_others(outputs, read):
    assert value(scored(outputs, [0] * 3, type="regression", missing="skip"), "mae") == pytest.approx(np.mean(read))


def test_a_whole_number_is_one_label_however_it_is_written():
    task = scored(["1", "0.0", "1.00", "0"], ["1.0", "0.0", "1", "0"], type="classification", positive="1.0")
    assert value(task, "macro_f1") == 1 and task["labels"] == ["0", "1"]
    assert value(scored(["3.1", "3.10"], ["3.10", "3.1"], type="classification"), "accuracy") == 0


TRUTH = ["yes", "no", "yes", "no"]


def of_chances(chances, outputs=None, **options):
    rows = [{"probability": each} | ({"output": outputs} if outputs else {}) for each in chances]
    return scored(rows, TRUTH, type="classification", positive="yes", **options)


@pytest.mark.parametrize("spell", [float, np.log, lambda chance: np.log(chance) + 4])
def test_spellings_add_up_and_the_likeliest_label_is_the_answer(spell):
    tokens = [(0.15, 0.15, 0.2), (0.02, 0.04, 0.4), (0.3, 0.01, 0.1), (0.1, 0.03, 0.8)]
    task = of_chances([dict(zip(("Yes", " yes", "No"), map(spell, own), strict=True), Maybe=0.1) for own in tokens])
    assert value(task, "accuracy") == value(task, "auc") == 1


def test_a_label_that_is_never_among_the_tokens_may_be_misspelt():
    with pytest.raises(harness.InputError, match="'yse', which is no label"):
        of_chances([{"yse": 0.5, "no": 0.5}] * 4)


@pytest.mark.parametrize("scores", [[2.5, -1.1, -0.2, 0.4], [90, 15, 40, 55]])
def test_auc_needs_only_an_order(scores):
    wanted = roc_auc_score([1, 0, 1, 0], scores)
    assert value(of_chances(scores, "yes"), "auc") == wanted
    alone = of_chances(scores, metrics=["auc"])
    assert value(alone, "auc") == wanted and not alone.get("confusion")
    with pytest.raises(harness.InputError, match="do not say where a label begins"):
        of_chances(scores)


@pytest.mark.parametrize("cell", ["['red fox', 'fox']", "['red fox'\n 'fox']", '["it\'s red", "\\u0066ox"]'])
def test_a_list_of_references_may_be_written_in_a_cell(cell):
    assert text_score("exact_match", ["fox", "oak"], [cell, "oak"]) == 1
    assert text_score("exact_match", [cell, "oak"], [cell, "oak"]) == 1


GERMAN, JAPANESE = "Der Zug ist heute nicht pünktlich.", "電車は今日も遅れています。"


@pytest.mark.parametrize(
    ("language", "reference", "output", "kind"),
    [
        ("de", GERMAN, "The train is not on time today.", "wrong_language"),
        ("de", GERMAN, "Поезд сегодня снова опаздывает.", "wrong_language"),
        ("en", "The train is late.", GERMAN, "wrong_language"),
        ("ja", JAPANESE, "The train is late today.", "wrong_language"),
        ("ja", JAPANESE, "今天的火车又晚点了很长时间。", "wrong_language"),
        ("ja", JAPANESE, "電車は" + "今日も遅れて、" * 30, "looping"),
        ("de", GERMAN, "Der Zug ist spät. " + f"{GERMAN} Das ist schade, denn wir warten. " * 6, "looping"),
        ("de", GERMAN, f"Here is the translation: {GERMAN}", "preamble"),
        ("de", GERMAN, f"Sure! Here's the German version:\n\n{GERMAN}", "preamble"),
        ("ja", JAPANESE, f"以下は日本語訳です。\n{JAPANESE}", "preamble"),
        ("de", GERMAN, f"<t> {GERMAN} </t>", "leftover_marks"),
        ("de", GERMAN, f"{GERMAN}<n>{GERMAN}", "leftover_marks"),
    ],
)
def test_what_spoils_a_score_is_counted_unless_the_reference_has_it_too(language, reference, output, kind):
    outputs = {"spoilt": [output, output] + [reference] * 8, "sound": [reference] * 10}
    results = harness.score(outputs, [reference, output] + [reference] * 8, type="translation", language=language)
    task = results.tasks["task"]
    assert [task["counts"][model][kind] for model in outputs] == [1, 0]
    assert [each["args"] for each in task["notices"] if each["key"] == f"spoilt_{kind}"] == [{"models": ["spoilt (1)"]}]


@pytest.mark.parametrize(("answer", "right"), [("&&&&&&True", 1), ("---\nTrue", 1), ("--True", 0)])
def test_a_rule_before_a_label_is_decoration(answer, right):
    assert value(scored([answer, "False"], ["True", "False"], type="classification"), "accuracy") == (1 + right) / 2


@pytest.mark.parametrize(
    "output",
    [
        '<think>It wants a quote. "Paris"</think>"Paris"',
        "答えは「Paris」</think>「Paris」",
        "I need ```json fences.\n</think>\n\n```json\nParis\n```",
        "Paris<end_of_turn>\n<eos>",
        "Paris<|eot_id|><|end_of_text|>",
        "<pad> Paris</s>",
    ],
)
def test_marks_beside_quotes_fences_and_each_other(output):
    assert text_score("exact_match", [output], ["Paris"]) == 1


@pytest.mark.parametrize("metric", ["exact_match", "token_f1"])
@pytest.mark.parametrize(("one", "other"), [("2⁵", "25"), ("101₂", "1012"), ("-$5", "$5"), ("A+", "A-"), ("C++", "C")])
def test_powers_grades_and_debts(metric, one, other):
    assert text_score(metric, [one, one], [other, one]) == 0.5


def test_a_confidence_is_not_taken_for_the_positive_label_s_probability():
    labels, task = ["pos", "neg", "neg"], {"type": "classification", "positive": "pos"}
    assert value(scored([{"output": a, "probability": {a: 0.0}} for a in labels], labels, **task), "auc") == 1
    with pytest.raises(harness.InputError, match="whichever label it answers"):
        scored([{"output": a, "probability": 0.9 if a == "pos" else 0.99} for a in labels], labels, **task)
