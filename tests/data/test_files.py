"""A file as people save it gives the same table as a clean one, or a message that names the cause."""

import contextlib
import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from harness import InputError
from harness.config.sources import Source
from harness.core import limits
from harness.data.sources.reader import Reader
from tests.helpers import write

CLEAN = [("1", "Yes, it is"), ("007", "NA")]


def read(name, content=None, **options):
    if content is not None:
        write(name, content)
    (table,) = Reader(Path()).read([Source(path=name, **options)], ["id", "output"])
    return list(
        zip(table.ids() or [None] * len(table), table.texts(table.need("output", main=True), "output"), strict=True)
    )


def fault(name, content, **options):
    with pytest.raises(InputError) as raised:
        read(name, content, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", 'id,output\n1,"Yes, it is"\n007,NA', {}),
        ("a.CSV", '\ufeffWeekly run,\r\n,\r\n ID ,Output\r\n1,"Yes, it is"\r\n,\r\n\r\n007,NA\r\n', {}),
        ("a.csv", 'id, output\n1, "Yes, it is"\n007, NA\n', {}),
        ("a.csv", 'id,output\r1,"Yes, it is"\r007,NA\r', {}),
        ("a.csv", "Run 3, final\nid;output\n1;Yes, it is\n007;NA\n", {}),
        ("a.csv", 'id,output\n1,"Yes, it is",\n007,NA,\n', {}),
        ("a.csv", "sep=|\nid|output\n1|Yes, it is\n007|NA\n", {}),
        ("a.csv", ',id,output,\n0,１,"Yes, it is",\n,id,output,\n1,007,NA,\n', {}),
        ("a.csv", "1;Yes, it is\n007;NA\n", {"header": ["id", "output"]}),
        ("a.csv", 'id\toutput\r\n1\t"Yes, it is"\r\n007\tNA\r\n'.encode("utf-16"), {"encoding": "utf-16"}),
        (
            "a.csv",
            '番号,回答①\n1,"Yes, it is"\n007,NA'.encode("cp932"),
            {"encoding": "cp932", "columns": {"id": "番号", "output": "回答①"}},
        ),
        ("a.csv.gz", gzip.compress(b'id,output\n1,"Yes, it is"\n007,NA', mtime=0), {}),
        ("a.tsv", "id\toutput\n1\tYes, it is\n007\tNA\n", {}),
        ("a.tsv", '"id"\t"output"\n"1"\t"Yes, it is"\n"007"\t"NA"\n', {}),
        ("a.jsonl", '{"id": 1, "output": "Yes, it is"}\r\n\n\ufeff{"id": "007", "output": "NA"}', {}),
        (
            "a.jsonl",
            '{"ID": 1, "r": {"c": ["Yes, it is"]}}\n{"ID": "007", "r": {"c": ["NA"]}}',
            {"columns": {"output": "r.c.0"}},
        ),
        ("a.json", '[{"id": 1, "output": "Yes, it is"},\n{"id": "007", "output": "NA"}]', {}),
        ("a.json", '{"id": 1, "output": "Yes, it is"}\n{"id": "007", "output": "NA"}', {}),
        ("a.json", '{"version": 2, "data": [{"id": 1, "output": "Yes, it is"}, {"id": "007", "output": "NA"}]}', {}),
        ("a.json", '{"1": "Yes, it is", "007": "NA"}', {}),
        ("a.jsonl", '[\n{"id": 1, "output": "Yes, it is"},\n{"id": "007", "output": "NA"}]', {}),
        ("a.json", '{"id": [1, "007"], "output": ["Yes, it is", "NA"]}', {}),
        ("a.json", '{"1": {"output": "Yes, it is"}, "007": {"output": "NA"}}', {}),
        ("a.json", '{"id": {"0": 1, "1": "007"}, "output": {"0": "Yes, it is", "1": "NA"}}', {}),
        (
            "a.csv",
            'id,output,kind\n1,"Yes, it is",ab\n2,x,c\n3,x,a#\n007,NA,ac',
            {"where": {"kind": "a*"}, "exclude": {"kind": ["*#", "zz"]}},
        ),
    ],
)
def test_the_same_table(name, content, options):
    assert read(name, content, **options) == CLEAN


def test_json_numbers_keep_their_spelling_and_null_is_missing():
    content = (
        '{"id": 1, "output": 1.50}\n{"id": 2, "output": null}\n{"id": 3, "output": NaN}\n{"id": 4, "output": true}'
    )
    assert read("a.jsonl", content) == [("1", "1.50"), ("2", None), ("3", None), ("4", "true")]


def test_only_a_line_feed_ends_a_line():
    assert [text for _, text in read("a.txt", "\ufeffa\u2028b\x0cc\rd\r\n\ne")] == ["a\u2028b\x0cc\rd", "", "e"]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Go, she said', "then left"],
        ['"Go', 'she said"'],
        ['"Hello"', "plain"],
        ['a "b" c', '"d, e"'],
        ['"a" and "b"', "x"],
    ],
)
def test_quotes_in_an_unquoted_tsv_are_text(texts):
    assert [
        text for _, text in read("a.tsv", ["id\toutput", *(f"{at}\t{text}" for at, text in enumerate(texts))])
    ] == texts


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@given(st.lists(st.text('ab ,;"\n\t猫', max_size=8), min_size=1, max_size=5))
def test_whatever_the_csv_module_writes_reads_back(separator, texts):
    # With a line feed and a tab in one cell, a quoted TSV file can also be a valid unquoted one.
    assume(separator != "\t" or not any({"\n", "\t"} <= set(text) for text in texts))
    rows = [(str(at), text) for at, text in enumerate(texts)]
    csv.writer(content := io.StringIO(), delimiter=separator).writerows([("id", "output"), *rows])
    assert read("a.csv", content.getvalue()) == rows


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "id,output\n1,fine\n2,Well, no\n", "a.csv, line 3: this row has 3 cells"),
        ("a.csv", "id,output,note\n1,fine,\n2,Well, no,\n", "a.csv, line 3: this row has 4 cells"),
        ("a.csv", "output\nWell, no\n", "a.csv, line 2: this row has 2 cells"),
        ("a.csv", 'id,output\n1,"open\n2,fine\n', "a.csv, line 2: a quote opens here and never closes"),
        ("a.csv", "id,answer\n1,x\n", "no column 'output'; it has 'id', 'answer'"),
        ("a.csv", "id,output,output\n1,x,y\n", "two columns are named 'output'"),
        ("a.csv", "id,output\n,x\n", "a.csv, line 2: the id is blank"),
        ("a.csv", "id,output\n1,猫".encode("cp932"), "a.csv, line 2: these bytes are not utf-8"),
        ("a.csv", "id,output\n1,x".encode("utf-16-le"), "encoding"),
        ("a.csv", "id,output\n", "no rows"),
        ("a.txt", "one\rtwo\rthree\r", "carriage return"),
        ("a.txt", "id\toutput\n1\tx\n", "format: tsv"),
        ("a.jsonl", '{"id": 1, "output": "x"}\n{"id": 2, "outp', "a.jsonl, line 2: this is not valid JSON"),
        ("a.jsonl", '{"id": 1, "output": {"text": "x"}}', "COLUMN.text"),
        ("a.jsonl", '{"custom_id": 1}', "format: openai-batch"),
        ("a.jsonl", "[" * 200_000, "nested too deeply"),
        ("a.txt", "x" * 1_000_001, "a.txt, line 1: the output has 1,000,001 characters"),
        ("a.txt.gz", gzip.compress(b"some text", mtime=0)[:-6], "not a whole gzip file"),
        ("a.xlsx", "not a zip", "not a readable workbook"),
        ("a.parquet", "PAR1", "not a readable Parquet file"),
        ("a.xls", "x", "Save the table as .xlsx"),
    ],
    ids=lambda each: str(each)[:24],
)
def test_faults(name, content, words):
    assert words in fault(name, content)


def test_what_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/worksheets/sheet1.xml", b" " * 2**23)
    pq.write_table(pa.table({"output": pa.array(["x" * 2**12] * 2**12)}), "a.parquet")
    for name, content in {
        "a.txt.gz": gzip.compress(b"x\n" * 2**22, mtime=0),
        "a.xlsx": archive.getvalue(),
        "a.eval": archive.getvalue(),
        "a.parquet": None,
    }.items():
        assert "larger than the limit" in fault(name, content)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    return book


def test_a_workbook_s_table_is_found_and_its_numbers_read_as_shown():
    table = [["Results"], [], [None, "ID", "Output"], [None, 1, 0.1 + 0.2], [], [None, "007", True]]
    workbook(Notes=[["Read me"]], Data=table)
    assert read("a.xlsx") == [("1", "0.3"), ("007", "true")]
    workbook(First=table, Second=table[:4])
    assert "Name one with `sheet`" in fault("a.xlsx", None)
    assert read("a.xlsx", sheet="second") == [("1", "0.3")]


def test_a_merged_cell_is_the_value_of_each_of_its_rows():
    book = workbook(Data=[["A title"], ["id", "output"], [1, "x"], [None, "y"]])
    for cells in ("A1:B1", "A3:A4"):
        book["Data"].merge_cells(cells)
    book.save("a.xlsx")
    assert read("a.xlsx") == [("1", "x"), ("1", "y")]


def test_an_error_cell_is_not_a_blank():
    workbook(Data=[["id", "output"], [1, "#DIV/0!"]])
    assert read("a.xlsx") == [("1", "#DIV/0!")]


def test_a_stray_cell_far_away_is_refused():
    book = workbook(Data=[["id", "output"], [1, "x"]])
    book["Data"]["XFD1048576"] = "oops"
    book.save("a.xlsx")
    assert "XFD1048576" in fault("a.xlsx", None)


def test_parquet():
    pq.write_table(pa.table({"id": [1.0, 2.0], "output": pa.array([0.1, None], pa.float32())}), "a.parquet")
    assert read("a.parquet") == [("1", "0.1"), ("2", None)]


def test_data_sets_from_a_saved_folder_and_from_a_repository_s_layout(monkeypatch, tmp_path):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    features = datasets.Features({"label": datasets.ClassLabel(names=["ham", "spam"])})
    split = datasets.Dataset.from_dict({"label": [1, 0, -1]}, features)
    datasets.DatasetDict(train=split.select([0]), test=split).save_to_disk("saved")
    write(
        "repository/README.md",
        "---\nconfigs:\n- config_name: mail\n  data_files:\n  - {split: test, path: mail.parquet}\n---\n",
    )
    split.to_parquet("repository/mail.parquet")

    def labels(**dataset):
        return Reader(Path()).read([Source(dataset=dataset)], [])[0].column("label")

    assert (
        labels(path="saved", split="test")
        == labels(path="repository", name="mail", split="test")
        == ["spam", "ham", None]
    )
    for dataset, words in (
        ({"path": "saved"}, "Name one with `split`"),
        ({"path": "nobody/nothing"}, "could not be loaded"),
    ):
        with pytest.raises(InputError, match=words):
            labels(**dataset)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["id", "output", "results", "samples", "eval", "data", "response"]), inner, max_size=3
        )
    ),
)


@pytest.mark.parametrize(
    "format",
    [
        "text",
        "csv",
        "tsv",
        "json",
        "jsonl",
        "xlsx",
        "parquet",
        "lm-eval",
        "inspect",
        "openai-batch",
        "promptfoo",
        "label-studio",
    ],
)
@given(
    st.binary(max_size=40)
    | st.lists(st.sampled_from(["id", "output", "sep=", *',;\t"\n\r \0a{}[]:1']), max_size=25).map("".join)
    | JSON.map(json.dumps)
)
def test_any_content_gives_a_table_or_a_clean_error(format, content):
    with contextlib.suppress(InputError):
        assert read("drawn", content, format=format)
