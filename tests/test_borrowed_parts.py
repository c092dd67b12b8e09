"""Private parts of other packages. Where one of these fails, mend the file that it names, or lower the package's
upper bound in pyproject.toml."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import openpyxl
import pytest
import sacrebleu
import torch

import harness
from harness.metrics.bertscore import tables
from harness.models import onednn
from harness.reports import xlsx
from harness.reports.xlsx_rows import BLANK, RowSheet
from harness.text import mecab, sacrebleu_private
from tests.helpers import sentences


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_torch_still_has_the_product_that_models_onednn_calls():
    values, layer = torch.randn(2, 5, 8), torch.nn.Linear(8, 3)
    with torch.inference_mode():
        assert torch.allclose(onednn.product(values, layer.weight, layer.bias), layer(values), atol=1e-5)


def test_sacrebleu_still_has_the_steps_that_text_sacrebleu_private_takes():
    tokenizer = sacrebleu.BLEU(tokenize="zh").tokenizer
    is_chinese, punctuate = sacrebleu_private.chinese_steps(tokenizer)
    assert (is_chinese("猫"), is_chinese("a"), punctuate("a,b")) == (True, False, "a , b")
    kept = type(tokenizer).__call__.cache_info()
    assert sacrebleu_private.uncached(tokenizer)("猫a") == "猫 a" and type(tokenizer).__call__.cache_info() == kept


@pytest.mark.skipif(sys.platform == "win32", reason="its C functions are hidden there")
def test_mecab_still_exports_the_functions_that_text_mecab_calls():
    with mecab.japanese_parser(otherwise=lambda text: "the slower binding was used") as parse:
        assert parse("猫が眠る。") == sacrebleu.BLEU(tokenize="ja-mecab").tokenizer("猫が眠る。")


def test_bert_score_s_source_still_holds_the_tables_that_bertscore_tables_reads():
    from bert_score.utils import lang2model, model2layers

    assert tables.layers() == model2layers
    assert all(tables.default_model(code) == lang2model[code] for code in ("en", "zh", "tr", "ja"))


def test_bert_score_is_not_misled_by_t5_in_a_temporary_folder_s_path(tiny_bert, monkeypatch):
    Path("t5").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("t5").resolve()))
    monkeypatch.setattr(os, "chdir", None)
    metrics = [{"bertscore": {"model": tiny_bert}}]
    results = harness.score(
        sentences(3, 1), sentences(3), type="generation", language="en", metrics=metrics, verify=True
    )
    monkeypatch.undo()
    assert results.tasks["task"]["verified"]["bertscore"]["difference"] <= 1e-5


def test_a_call_leaves_the_environment_as_it_was(tiny_bert):
    script = f"""
import os, bert_score, ray, transformers
transformers.AutoModel.from_pretrained({tiny_bert!r})  # these set variables of their own
before = dict(os.environ)
import harness
task = dict(type="generation", language="en", metrics=[{{"bertscore": {{"model": {tiny_bert!r}}}}}])
harness.score(["balan"], ["kolan"], verify=True, **task).save("out")
try:
    harness.score(["balan"], ["kolan"], cluster="127.0.0.1:1", **task)
except harness.InputError:
    print(dict(os.environ.items() ^ before.items()))
"""
    clean = {name: text for name, text in os.environ.items() if not name.startswith(("RAY_", "ONEDNN_", "LRU_"))}
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=clean).stdout == "{}\n"


def test_xlsxwriter_still_has_the_tables_that_reports_xlsx_rows_fills():
    with xlsx.workbook(target := io.BytesIO()) as book:
        sheet, style = book.add_worksheet("a", RowSheet), book.add_format({"num_format": "0.0"})
        sheet.add_rows([[sheet.text_cell(" <&"), BLANK], [BLANK, sheet.number_form(style) % 1e-7]])
    for read_only in (False, True):
        rows = list(openpyxl.load_workbook(target, read_only)["a"].rows)
        assert [[cell.value for cell in row] for row in rows] == [[" <&", None], [None, 1e-7]]
        assert rows[1][1].number_format == "0.0"
