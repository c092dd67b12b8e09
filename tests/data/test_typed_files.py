"""Formats that carry types, or guess them."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from harness.config.sources import Source
from harness.data.sources.reader import Reader
from tests.helpers import error_of, run_task, value, write


@pytest.fixture
def datasets(monkeypatch, tmp_path):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    return datasets


def test_a_data_set_s_types_are_not_guessed(datasets):
    write("set/test.csv", ["id,reference", "007,NA", "7,2024-01-02", "8,x"])
    (table,) = Reader(Path()).read([Source(dataset={"path": "set", "split": "test[:2]"})], [])
    assert table.columns == {"id": ["007", "7"], "reference": ["NA", "2024-01-02"]}


def test_a_label_and_its_number_are_one_in_parquet_too(datasets):
    labels = datasets.ClassLabel(names=["ham", "spam"])
    features = datasets.Features({"reference": labels, "tags": datasets.List(labels)})
    datasets.Dataset.from_dict({"reference": [1, 0], "tags": [[0, 1], []]}, features).to_parquet("gold.parquet")
    write("model.txt", ["spam", "0"])
    assert value(run_task("type: classification\nreferences: gold.parquet\noutputs: model.txt"), "accuracy") == 1
    assert Reader(Path()).read([Source(path="gold.parquet")], [])[0].column("tags") == [["ham", "spam"], []]


def test_a_json_feature_is_a_record(datasets):
    if not hasattr(datasets, "Json"):
        pytest.skip("this release of datasets has no such feature")
    features = datasets.Features({"gold": datasets.Json()})
    datasets.Dataset.from_dict({"gold": [{"text": "a"}]}, features).save_to_disk("saved")
    assert Reader(Path()).read([Source(dataset={"path": "saved"})], [])[0].column("gold.text") == ["a"]


def test_a_formula_without_a_value_is_no_blank():
    book = openpyxl.Workbook()
    for row in (["id", "reference", "output"], [1, "a", "=B2"]):
        book.active.append(row)
    book.save("a.xlsx")
    assert "saved without its value" in error_of("type: classification\nreferences: a.xlsx\noutputs: a.xlsx")


@pytest.mark.parametrize("kind", ["object", "category", "string[pyarrow]"])
@pytest.mark.parametrize("packing", [None, "zstd", "gzip"])
def test_parquet_as_it_is_saved(kind, packing):
    texts = {"id": ["007", "7", "a"], "reference": ["NA", "猫", "x"], "output": ["NA", "猫", "y"]}
    pd.DataFrame(texts).astype(kind).to_parquet("model.parquet", compression=packing, row_group_size=2)
    yaml = "type: classification\nreferences: model.parquet\noutputs: model.parquet"
    assert value(run_task(yaml), "accuracy") == pytest.approx(2 / 3)
    write("model.parquet", Path("model.parquet").read_bytes()[:-20])
    assert "not a readable Parquet file" in error_of(yaml)
