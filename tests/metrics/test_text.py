"""Where the packages give a wrong number by default, the harness gives the right one."""

import pytest
import sacrebleu

import harness
from tests.helpers import LINES, keys, scored, text_score, value

SAME = {
    "ja": "猫が窓辺で眠っています。",
    "zh": "猫在窗边睡觉。",
    "th": "แมวนอนอยู่ริมหน้าต่าง",
    "ru": "Кошка спит у окна",
    "hi": "बिल्ली खिड़की पर सोती है",
    "ko": "고양이가 창가에서 잠을 자고 있다",
}


@pytest.mark.parametrize("language", SAME)
def test_identical_text_is_perfect_in_every_script(language):
    metrics = ["rouge1", "rouge2", "rougeL", "rougeLsum", "token_f1", "exact_match", "bleu", "chrf", "chrf++", "ter"]
    task = scored([SAME[language]], [SAME[language]], type="translation", language=language, metrics=metrics)
    assert [value(task, metric) for metric in metrics] == pytest.approx([1] * 6 + [100] * 3 + [0])


def test_vowel_signs_belong_to_their_word():
    assert text_score("rouge1", ["मिल"], ["माल"], "hi") == 0


def test_precision_is_over_the_output_and_recall_over_the_reference():
    task = scored(
        ["red kite"], ["a red kite rose"], type="summarization", language="en", metrics=["rouge1_recall", "rouge1"]
    )
    assert (value(task, "rouge1_precision"), value(task, "rouge1_recall")) == (1, 0.5)
    assert task["primary"] == "rouge1_recall"
    assert task["scores"]["model"]["rouge1_recall"]["rank"] == [1, 1]


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [("en", "The oven cooled. ", "Bread filled every shelf. "), ("ja", "雨がやんだ。", "駅まで歩いて帰る。")],
)
def test_lsum_finds_sentences_within_a_line(language, first, second):
    assert text_score("rougeLsum", [first + second], [second + first], language) == 1
    assert text_score({"rougeLsum": {"sentences": "lines"}}, [first + second], [second + first], language) < 1


def test_stemming_is_applied_or_refused_but_never_ignored():
    assert text_score({"rouge1": {"stem": True}}, ["walking dogs"], ["walked dog"]) == 1
    with pytest.raises(harness.InputError, match="English"):
        text_score({"rouge1": {"stem": True}}, ["猫"], ["猫"], "ja")


@pytest.mark.parametrize("language", ["ja", "ja-JP", "jpn", "JA_jp"])
def test_bleu_takes_mecab_for_japanese(language):
    task = scored(["犬が窓辺で眠っています。"], [SAME["ja"]], type="translation", language=language)
    assert value(task, "bleu") == pytest.approx(
        sacrebleu.corpus_bleu(["犬が窓辺で眠っています。"], [[SAME["ja"]]], tokenize="ja-mecab").score
    )
    assert "tok:ja-mecab" in task["metrics"]["bleu"]["signature"]


def test_ter_splits_kana():
    assert 0 < text_score("ter", ["わたしはねこがすきです"], ["わたしはいぬがすきです"], "ja") < 50


def test_an_absent_second_reference_is_not_an_empty_one():
    outputs, references = [LINES[0], "Two cyclists waited for"], [[LINES[0], "A heron stood there."], [LINES[1]]]
    streams = [[LINES[0], LINES[1]], ["A heron stood there.", None]]
    assert text_score("bleu", outputs, references) == pytest.approx(sacrebleu.corpus_bleu(outputs, streams).score)
    assert text_score("bleu", outputs, [references[0], [LINES[1], ""]]) == text_score("bleu", outputs, references) < 100


def test_short_answers_get_a_pointer_from_bleu_to_chrf():
    task = scored(["Oslo", "blue"], ["Oslo", "blue"], type="translation", language="en")
    assert value(task, "bleu") == 0
    assert "short_for_bleu" in keys(task["notices"])


def test_references_without_words_are_counted():
    task = scored(["!!", "fine"], ["!!", "fine"], type="summarization", language="en")
    assert [note["args"] for note in task["notices"] if note["key"] == "wordless_references"] == [{"count": 1}]


@pytest.mark.parametrize(
    ("output", "reference", "matches"),
    [
        (' "Oslo." ', "oslo", 1),
        ("ＡＢＣ", "abc", 1),
        ("-5", "5", 0),
        ("C#", "C", 0),
        ("3.14", "314", 0),
        ("", "?", 0),
        ("in Oslo", "Oslo", 0),
    ],
)
def test_exact_match(output, reference, matches):
    assert text_score("exact_match", [output], [reference]) == matches


def test_token_f1_takes_the_best_reference_and_keeps_accents():
    assert text_score("token_f1", ["the old café"], [["caf", "old café downtown now"]]) == pytest.approx(4 / 7)


@pytest.mark.parametrize(("language", "loop"), [("en", "again and again. "), ("ja", "また繰り返します。"), ("en", "a")])
def test_a_model_that_repeats_itself_is_ordinary_input(language, loop):
    reference = SAME["ja"] if language == "ja" else LINES[0]
    metrics = ["bleu", "chrf", "rouge1", "rougeL", "rougeLsum", "ter"]
    task = scored([loop * (100_000 // len(loop))], [reference], type="translation", language=language, metrics=metrics)
    assert value(task, "bleu") < 1 and value(task, "ter") >= 100


def test_text_after_a_vast_gap_still_reaches_mecab():
    assert text_score("rouge1", ["猫が" + " " * 70_000 + "眠る"], ["猫が 眠る"], "ja") == 1


def test_lsum_refuses_two_endless_sentences():
    with pytest.raises(harness.InputError, match="too long for rougeLsum"):
        text_score("rougeLsum", ["猫" * 70_000], ["猫" * 70_000], "zh")


def test_korean_without_its_dictionary_names_the_extra(monkeypatch):
    from sacrebleu.tokenizers import tokenizer_ko_mecab

    from harness.text.tokenizers import sacrebleu_metric

    sacrebleu_metric.cache_clear()
    monkeypatch.setattr(tokenizer_ko_mecab, "MeCab", None)
    with pytest.raises(harness.InputError, match=r"\.\[ko\]"):
        text_score("bleu", [SAME["ko"]], [SAME["ko"]], "ko")
