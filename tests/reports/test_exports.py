import csv
import io
import re
import shutil
import string
import subprocess

import openpyxl
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

import harness
from harness.core.display import visible
from harness.core.messages import catalogue
from tests.helpers import HOSTILE, ROOT, unpacked, write

SHOWN = list(map(visible, HOSTILE))


def test_the_terminal_fits_100_columns_and_lines_up_japanese(demo):
    assert max(map(cell_len, (line for line in repr(demo).splitlines() if not line.startswith("note:")))) <= 100
    text = repr(
        harness.score(
            {"日本語のモデル": ["a b"], "plain": ["a b"], "x" * 150: ["a b"]},
            ["a b"],
            type="summarization",
            language="en",
            metrics=["rouge1"],
        )
    )
    assert len({cell_len(line.partition("1.000")[0]) for line in text.splitlines() if line.startswith("1-3")}) == 1


def test_the_terminal_shows_text_as_typed(hostile):
    text = repr(hostile)
    assert "\x1b" not in text and "\u202e" not in text
    assert all(name in text for name in SHOWN if len(name) < 30)


def test_markdown_shows_text_as_typed(hostile):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    inlines = [token.children for token in parser.parse(hostile.report("markdown").decode()) if token.type == "inline"]
    assert {child.type for children in inlines for child in children} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert set(SHOWN) <= {"".join(child.content for child in children) for children in inlines}


def test_csv_opens_in_excel_and_runs_nothing(hostile, demo):
    content = hostile.report("csv")
    assert content.startswith(b"\xef\xbb\xbf")
    assert {row[3] for row in csv.reader(io.StringIO(content.decode("utf-8-sig")))} == {
        "Model",
        *("'" * (name[0] in "=@") + name for name in SHOWN),
    }
    rows = list(csv.reader(io.StringIO(demo.report("csv", language="ja").decode("utf-8-sig"))))
    roi = next(row for row in rows if row[3:5] == ["flan-t5-base", "投資利益率"])
    assert float(roi[5]) == demo.tasks["simulated-trial"]["scores"]["flan-t5-base"]["roi"]["value"] < 0


def test_xlsx_has_a_sheet_for_each_task_and_real_numbers(demo):
    book = openpyxl.load_workbook(io.BytesIO(demo.report("xlsx")))
    assert book.sheetnames == ["Decision", "Overall", *demo.tasks, "How it was measured"]
    row = next(row for row in book["en-de"].iter_rows(values_only=True) if row[2] == "flan-t5-base")
    entry = demo.tasks["en-de"]["scores"]["flan-t5-base"]["bleu"]
    assert [*row[:2], *row[3:6]] == pytest.approx([*entry["rank"], entry["value"], entry["low"], entry["high"]])


def test_xlsx_holds_no_formula_or_link(hostile):
    cells = [
        cell
        for sheet in openpyxl.load_workbook(io.BytesIO(hostile.report("xlsx")))
        for row in sheet.iter_rows()
        for cell in row
    ]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert set(SHOWN) <= {str(cell.value).strip() for cell in cells}


@pytest.mark.parametrize(
    ("engine", "which", "language"),
    [("pdflatex", "demo", "en"), ("pdflatex", "hostile", "ja"), ("lualatex", "hostile", "ja")],
)
def test_latex_compiles(request, engine, which, language):
    if not shutil.which(engine) or (
        engine == "lualatex" and subprocess.run(["kpsewhich", "luatexja.sty"], capture_output=True).returncode
    ):
        pytest.skip(f"{engine} is not installed, or lacks luatexja")
    source = write("report.tex", request.getfixturevalue(which).report("latex", language=language))
    done = subprocess.run(
        [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", source],
        capture_output=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-2000:]
    assert "\\toprule" in source.read_text()


@pytest.mark.parametrize("format", ["html", "markdown", "csv", "latex"])
def test_no_examples_leaves_out_every_text(format):
    results = harness.score(
        ["secret-output", "yes"], ["no", "yes"], inputs=["secret-input", "x"], type="classification"
    )
    assert b"secret" not in unpacked(results.report(format, examples=False))
    assert b"secret-input" in unpacked(results.report()) and b"secret-output" in results.report("markdown")


def test_a_data_frame_and_a_notebook_table(demo, hostile):
    frame = demo.to_pandas().set_index(["task", "model", "metric"])
    assert (
        frame.loc[("en-de", "flan-t5-base", "bleu"), "value"]
        == demo.tasks["en-de"]["scores"]["flan-t5-base"]["bleu"]["value"]
    )
    assert "<table" in hostile._repr_html_() and "<img" not in hostile._repr_html_()


def test_japanese_uses_the_field_s_terms(demo):
    page = demo.report(language="ja", examples=False).decode()
    assert all(term in page for term in ("正解率", "適合率", "再現率", "混同行列", "偽陽性率"))
    assert "no difference" not in page.lower()


def test_every_message_is_used_and_has_both_languages():
    source = "".join(
        path.read_text("utf-8") for path in (ROOT / "harness").rglob("*") if path.suffix in (".py", ".j2", ".js")
    )
    built = (
        "metric_",
        "count_",
        "type_",
        "level_",
        "order_",
        "long_",
        "on_",
        "leader_c",
        "overall_c",
        "gate_",
        "empty_out",
        "cut_off_out",
        "with_",
        "spoilt_",
        "history_other_",
        "correction_",
        "requirement_",
        "more_",
        "section_",
        "marks_",
        "leader_on_other_items",  # this and the next two are in results of format 1
        "missing_as_empty",
        "items_to_settle",
    )
    for key, wordings in catalogue().items():
        assert key.startswith((*built, "sheet_", "no_number", "no_choice", "other_fields")) or re.search(
            f"[\"']{key.removesuffix('_private').removesuffix('_judged')}[\"']", source
        ), key
        english, japanese = (
            {name for _, name, *_ in string.Formatter().parse(wordings[language])} - {None} for language in ("en", "ja")
        )
        assert english == japanese, key
