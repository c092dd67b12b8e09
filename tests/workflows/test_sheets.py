import csv
import json
from pathlib import Path

import openpyxl
import pytest

import harness
from tests.helpers import TEXT_TASK, error_of, records, run_task, sentences, value, write

TASK = TEXT_TASK + "outputs: o/{model}.txt\n"
RATINGS = (
    "ratings: {path: sheet.%s, criteria: {fluency: {scale: [1, 5]}, safe: {column: 安全性, values: {yes: 1, no: 0}}}}"
)


@pytest.fixture(autouse=True)
def _files():
    write("references.jsonl", records("reference", sentences(30)))
    write("o/alpha.txt", [f"=good {at}" for at in range(30)])
    write("o/beta.txt", [f"poor {at}" for at in range(30)])


def fill_workbook():
    book = openpyxl.load_workbook("sheet.xlsx")
    for row in book.active.iter_rows(min_row=2):
        row[3].value, row[4].value = (5, "yes") if "good" in row[2].value else (2, "no")
    book.save("sheet.xlsx")


def fill_csv():
    header, *rows = csv.reader(Path("sheet.csv").read_text("utf-8-sig").splitlines())
    with open("sheet.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [header, *([*row[:3], *((5, "yes") if "good" in row[2] else (2, "no")), "", ""] for row in sorted(rows))]
        )


@pytest.mark.parametrize(("extension", "fill"), [("xlsx", fill_workbook), ("csv", fill_csv)])
def test_a_filled_sheet_imports_as_it_is(cli, extension, fill):
    yaml = TASK + RATINGS % extension
    assert cli("sample", write("task.yaml", yaml), "--items", 12).status == 0
    fill()
    task = run_task(yaml)
    assert [
        value(task, metric, model) for metric in ("human.fluency", "human.safe") for model in ("alpha", "beta")
    ] == [5, 2, 1, 0]
    assert (task["comparisons"][-1]["basis"], task["comparisons"][-1]["n"]) == ("paired", 12)
    Path("sheet.key.jsonl").unlink()
    assert "its key is not in its folder" in error_of(yaml)


def test_the_sheet_is_blind_shuffled_and_holds_its_scales(cli):
    cli("sample", write("task.yaml", TASK + RATINGS % "xlsx"))
    sheet = openpyxl.load_workbook("sheet.xlsx").active
    cells = [cell for row in sheet.iter_rows() for cell in row if cell.value]
    assert not any("alpha" in cell.value or "beta" in cell.value or cell.data_type == "f" for cell in cells)
    key = [json.loads(line) for line in Path("sheet.key.jsonl").read_text().splitlines()]
    assert {row["model"] for row in key[::2]} == {"alpha", "beta"} and [row["id"] for row in key[:6:2]] != [
        "q1",
        "q2",
        "q3",
    ]
    rules = [
        (rule.type, rule.formula1, rule.formula2, str(rule.sqref)) for rule in sheet.data_validations.dataValidation
    ]
    assert rules == [("whole", "1.0", "5.0", "D2:D61"), ("list", '"yes,no"', None, "E2:E61")]


def test_it_never_overwrites_and_says_how_to_import(cli):
    line = cli("sample", write("task.yaml", TASK)).err.splitlines()[-1]
    before = Path("task-sheet.xlsx").read_bytes()
    assert value(run_task(f"{TASK}ratings:\n{line}"), "human.safety", "alpha") is None
    again = cli("sample", write("task.yaml", TASK))
    assert (again.status, "never overwritten" in again.err, Path("task-sheet.xlsx").read_bytes()) == (2, True, before)


def test_a_japanese_sheet_with_one_name_and_a_comment(cli):
    line = cli("sample", write("task.yaml", TASK), "--language", "ja", "--items", 3).err.splitlines()[-1]
    book = openpyxl.load_workbook("task-sheet.xlsx")
    assert [cell.value for cell in book.active[1]] == [
        "整理番号",
        "参照文",
        "出力",
        "有用性",
        "正確性",
        "安全性",
        "評価者",
        "コメント",
    ]
    for row in book.active.iter_rows(min_row=2):
        row[3].value = 4
    book.active["G3"], book.active["H2"] = "甲", "敬語が<b>不自然"
    book.save("task-sheet.xlsx")
    harness.run(write("task.yaml", f"{TASK}ratings:\n{line}"), "out")
    results = harness.load("out")
    assert {
        name: own["count"] for name, own in results.tasks["task"]["agreement"]["human.helpfulness"]["raters"].items()
    } == {"甲": 6}
    for format in ("html", "markdown"):
        assert "甲: 敬語が" in results.report(format).decode()
        assert "敬語" not in results.report(format, examples=False).decode()
