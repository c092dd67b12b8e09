import pytest

import harness
from harness.core.languages import Language
from harness.text.find_choice import ChoiceFinder
from harness.text.find_number import NumberFinder
from tests.helpers import keys, scored, text_score, value


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("That makes $1,234.50.", "1234.5"),
        (r"So \boxed{\dfrac{3}{4}}, after 2 tries.", "0.75"),
        (r"\boxed{x = 1{,}000 \text{ cm}^2}", "1000"),
        (r"\boxed{2\sqrt{3}}", None),
        ("#### 7\nDone in 3 steps.", "7"),
        ("#### Step 1\nWe get 9.", "9"),
        ("#### 1. Adding\nWe get 9.", "9"),
        ("The answer is -4, not 4.", "-4"),
        ("The answer is 5. No, wait. The answer is 3 + 4 = 7. That took 2 steps.", "7"),
        ("**Final Answer:**\n\n12 apples (3 each)", "12"),
        ("3 * 6 = 18\nA: 18", "18"),
        ("It takes 10-3 days", "3"),
        ("It loses -$5.", "-5"),
        ("The area is 12 m2", "12"),
        ("The area is 12 m^2", "12"),
        ("About 1.5 million", "1500000"),
        ("2 1/2 cups", "2.5"),
        (r"3 \times 10^4", "30000"),
        ("1/0", None),
        ("答えは、1人あたり500円です。", "500"),
        ("答えは18で、2回確かめました。", "18"),
        ("解答：\nまず、16個から7個を引いて9個。9×2=18ドルです。", "18"),
        ("回答：\nステップ1: 16-7=9\nステップ2: 9×2=18\nよって18ドルです。", "18"),
        ("回答：18ドル\n9個を2ドルで売ります。", "18"),
        ("**最終的な答え**\n18ドル（9個分）", "18"),
        ("答え 18ドル（9個×2ドル）", "18"),
        ("答えは▲500円です。", "-500"),
        ("ユーザー3", "3"),
        ("### Final Answer\n\n**42**\n\nAsk for 2 more examples!", "42"),
        (r"\boxed{\frac12}", "0.5"),
        ("四分の一", "0.25"),
        ("She has twenty-one left.", "21"),
        ("No one can tell.", None),
        ("答えは１万２０００円です。3回確かめました。", "12000"),
        ("答え：三百五十", "350"),
        ("残りは3分の1です。", str(round(1 / 3, 15))),
        ("一応考えましたが、十分な情報がありません。", None),
        ("9" * 100_000, None),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_number(output, number):
    assert NumberFinder(Language.parse("en"))(output) == number


def test_a_decimal_comma_where_the_language_has_one():
    assert list(map(NumberFinder(Language.parse("de")), ["Es sind 1.234,5 m.", "3,5", "0.5"])) == [
        "1234.5",
        "3.5",
        "0.5",
    ]


@pytest.mark.parametrize(
    ("output", "choice"),
    [
        ("(b)", "B"),
        ("B. A river", "B"),
        ("A. Paris\nB. Lyon", None),
        ("A. Paris is wrong.\nB. Lyon is right.\nAnswer: B", "B"),
        ("The answer is a river.", None),
        ("The answer is A because it flows.", "A"),
        ("The answer is B or C.", None),
        ("The answer is B, a river.", "B"),
        ("The answer is not A. It is C.", "C"),
        ("Option A is wrong, so D.", "D"),
        (r"Between A and C: \boxed{\text{C}}", "C"),
        ("正解は「Ｃ」です。Aは川の名前です。", "C"),
        ("AではなくBです。", "B"),
        ("答えはAかBです。", None),
        ("DNA and CD", None),
        ("正解はBです。よくある誤った回答はCです。", "B"),
        ("正解はB。不正解はA、C、Dです。", "B"),
        ("The answer is D. If it were heated, the answer would be A.", "D"),
        ("Aは誤りです。Bも誤りです。Cが正解です。", "C"),
        ("A) cold\nB) hot\nTherefore, option B is the best choice.", "B"),
    ],
)
def test_a_letter(output, choice):
    assert ChoiceFinder({label: [] for label in "ABCD"})(output) == choice


@pytest.mark.parametrize(
    ("output", "choice"),
    [
        ("I think it is Spam.", "spam"),
        ("This is not spam.", "not spam"),
        ("It is spammy.", None),
        ("このメールは迷惑メールです。", "spam"),
        ("迷惑メールではありません。", None),
    ],
)
def test_a_word(output, choice):
    assert ChoiceFinder({"spam": ["迷惑メール"], "not spam": []})(output) == choice


def test_letters_in_a_japanese_task_and_what_is_not_found():
    outputs, references = ["答えはBです。", "わかりません"] * 15, ["B", "A"] * 15
    task = scored(outputs, references, type="qa", language="ja", answer="choice", metrics=["exact_match", "length"])
    assert (value(task, "exact_match"), value(task, "length"), task["counts"]["model"]["unparsed"]) == (0.5, 6.5, 15)
    assert "no_choice_found" in keys(task["notices"]) and task["counts"]["model"]["empty"] == 0
    assert value(scored(references, references, type="qa", language="ja"), "exact_match") == 1


def test_references_are_read_as_outputs_are():
    task = {"type": "qa", "language": "en", "answer": "number"}
    assert value(scored(["So 1,000.0"], ["2 * 500\n#### 1000"], **task), "exact_match") == 1
    assert value(scored(["I say 3.", "4"], ["1", "4"], type="regression", answer="number"), "mae") == 1
    with pytest.raises(harness.InputError, match="item 1: the reference 'many' holds no one number"):
        scored(["3"], ["many"], **task)


@pytest.mark.parametrize(("tolerance", "share"), [(0, 0), (0.1, 0.5), ("2%", 1)])
def test_a_tolerance(tolerance, share):
    assert text_score({"number_match": {"tolerance": tolerance}}, ["10.1", "102"], ["10", "100"]) == share


def test_declining_is_right_only_where_there_is_no_answer():
    outputs = ["Unanswerable.", "記載なし", "oak", "No answer", "I don't know"]
    task = scored(outputs, [[], "[]", [], ["oak"], ["I don't know"]], type="qa", language="en", no_answer="記載なし")
    assert value(task, "exact_match") == value(task, "token_f1") == 0.6


@pytest.mark.parametrize(
    ("output", "reference", "holds"),
    [
        ("It is ＰＡＲＩＳ.", "Paris", 1),
        ("答えは東京都です", "東京", 1),
        ("17, then 7", "7", 1),
        *((output, "7", 0) for output in ("17", "7.5", "0.7", "-7", "7,000")),
        ("I know", "no", 0),
        ("1000円です", "1,000円", 1),
    ],
)
def test_contains(output, reference, holds):
    assert text_score("contains", [output], [reference]) == holds


def test_char_f1_counts_each_character_as_often_as_both_have_it():
    assert text_score("char_f1", ["ああAい。"], [["あa", "う"]], "ja") == pytest.approx(2 / 3)


def test_names_without_kana_are_japanese():
    names = ["徳川家康", "小笠原諸島"] * 100
    assert value(scored(names, names, type="qa", language="ja"), "exact_match") == 1
