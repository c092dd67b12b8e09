import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.text.labels import LabelMatcher
from harness.text.numbers import AmbiguousNumberError, read_numbers


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("1,100", 1100),
        ("1,234,567.5", 1234567.5),
        ("4,5", 4.5),
        ("0,125", 0.125),
        ("1.234,5", 1234.5),
        ("1.100", 1.1),
        ("1 234,5", 1234.5),
        ("12,34,567", 1234567),
        ("１２．５", 12.5),
        ("￥3,000", 3000),
        ("-$5", -5),
        ("$-5", -5),
        ("▲20", -20),
        ("3,50 €", 3.5),
        ("1.5万円", 15000),
        ("2E-3", 0.002),
        (".5", 0.5),
        ("**42**.", 42),
        (" +7\n", 7),
    ],
)
def test_numbers_as_written(cell, number):
    assert read_numbers([cell])[cell] == pytest.approx(number)


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "nan",
        "inf",
        "1e999",
        "1_000",
        "3-5",
        "1/2",
        "10²",
        "50%",
        "1,2,3",
        "3 4",
        "five",
        "--5",
        "0x10",
        "2024-01-02",
    ],
)
def test_what_is_no_number(cell):
    assert math.isnan(read_numbers([cell])[cell])


@pytest.mark.parametrize(
    ("cells", "semicolons"),
    [(["1,100", "4,5"], False), (["1,100"], True), (["1.200", "15"], True), (["1.100", "4,5"], False)],
)
def test_a_number_that_reads_two_ways(cells, semicolons):
    with pytest.raises(AmbiguousNumberError) as raised:
        read_numbers(cells, semicolons=semicolons)
    assert raised.value.cell == cells[0]


@given(st.floats(-1e99, 1e99))
def test_python_s_own_spelling_reads_back(number):
    assert read_numbers([repr(number)]) == {repr(number): number}


@given(st.text("0123456789.,' -+e$万%*", max_size=12))
def test_any_cell_is_a_finite_number_or_none(cell):
    assert not math.isinf(read_numbers([cell])[cell])


@pytest.mark.parametrize(
    ("labels", "answer", "label"),
    [
        ("spam ham", ' **"Spam"**.\n', "spam"),
        ("spam ham", "ＨＡＭ", "ham"),
        ("spam ham", "<b>ham</b>", "ham"),
        ("spam ham", "not spam", None),
        ("spam ham", "spam or ham", None),
        ("spam ham", "", None),
        ("肯定 否定", "「肯定」。", "肯定"),
        ("1 -1 0", "(-1)", "-1"),
        ("1 -1 0", "−1", "-1"),
        ("1 0", "-1", None),
        ("5 6", ".5", None),
        ("C C#", "c#.", "C#"),
        ("C Java", "C#", None),
        ("C C#", "C++", None),
        ("A A- B", "**A-**", "A-"),
        ("A A*", "a*.", "A*"),
        ("A A*", "a.", "A"),
        ("US us", "US.", "US"),
        ("US us", "Us", None),
        ("+ -", " - ", "-"),
        ("A B", "\\boxed{B}", "B"),
        ("yes. no.", "Yes", "yes."),
    ],
)
def test_matching_labels(labels, answer, label):
    matcher = LabelMatcher({name: [] for name in labels.split()})
    assert [*matcher.labels, None][matcher.match(answer)] == label


def test_other_spellings():
    assert LabelMatcher({"polite": ["A", "丁寧"], "rude": ["B"]}).match("丁寧。") == 0
