"""`each`, patterns, inline tasks, and the table for a paper."""

import io
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest

import harness
from tests.helpers import HOSTILE, error_of, keys, sentences, value, worsened, write

TEXTS = sentences(40)
EACH = "each: [source, target]\ntype: translation\nlanguage: en\nreferences: refs/{source}-{target}.{target}\n"
OUTPUTS = "outputs: out/{source}-{target}/{model}.txt\n"


@pytest.fixture(autouse=True)
def _files():
    for pair, models in {"de-en": "ab", "ja-en": "abc", "uk-en": "bc", "zh-en": ""}.items():
        write(f"refs/{pair}.en", TEXTS)
        for model in models:
            write(f"out/{pair}/Online-{model}.txt", worsened(TEXTS, 0.5 if model == "b" else 0.05, ord(model)))
    write("refs/de-en.de", TEXTS)
    write("refs/fr-en.fr", TEXTS)  # no references, since a name has one value in a path


def test_a_task_for_each_set_of_values_with_the_models_that_it_has():
    results = harness.run(write("wmt.yaml", EACH + OUTPUTS))
    assert {name: len(task["scores"]) for name, task in results.tasks.items()} == {"de-en": 2, "ja-en": 3, "uk-en": 2}
    assert "task_without_models" in keys(results.data["notices"]) and "fr-en" not in str(results.data["notices"])
    assert results.data["overall"]["Online-a"]["rank"] is None
    shared = harness.run("wmt.yaml", overall=["Online-a", "Online-b"]).data["overall"]
    assert {model: (own["rank"], list(own["tasks"])) for model, own in shared.items()} == {
        "Online-a": ([1, 1], ["de-en", "ja-en"]),
        "Online-b": ([2, 2], ["de-en", "ja-en"]),
    }


def test_a_model_without_a_file_or_rows_lacks_only_that_task_but_a_slip_is_an_error():
    write("scores.csv", ["id,pair,q", "1,de,0.5"])
    write("ja.csv", ["id,q", "1,0.25"])
    yaml = (
        "each: [{pair: de}, {pair: ja}]\ntype: generation\nlanguage: en\nmetrics: [{column: {name: q}}]\n"
        "outputs:\n- {path: scores.csv, model: a, where: {pair: '{pair}'}}\n- {path: '{pair}.csv', model: b}\n"
    )
    tasks = harness.run(write("task.yaml", yaml)).tasks
    assert (value(tasks["de"], "q", "a"), value(tasks["ja"], "q", "b"), tasks["de"]["notices"][0]["key"]) == (
        0.5,
        0.25,
        "too_little_data",
    )
    assert "there is no such file" in error_of(yaml + "- {path: 'typo/{pair}.csv', model: c}")


@pytest.mark.parametrize(
    ("yaml", "words"),
    [
        (EACH.replace("[source,", "[src,") + OUTPUTS, "line 1: no path holds all of"),
        (EACH.replace("refs/", "other/") + OUTPUTS, "no file matches"),
        (EACH + OUTPUTS + "name: '{source}'\neach: x", "is repeated"),
        (EACH + OUTPUTS + "metrics: [blue]", "line 6: there is no metric 'blue'"),
    ],
)
def test_faults(yaml, words):
    assert words in error_of(yaml)


def test_patterns_and_inline_tasks():
    write("many.yaml", EACH + OUTPUTS)
    inline = "  - name: own\n    weight: 0\n    type: qa\n    language: en\n"
    inline += "    references: refs/de-en.en\n    outputs: refs/de-en.de\n"
    results = harness.run(write("run.yaml", f"tasks:\n  - '*.yaml'\n{inline}"))
    assert list(results.tasks) == ["de-en", "ja-en", "uk-en", "own"] and results.tasks["own"]["weight"] == 0
    assert "run.yaml, line 8: unknown key 'slice'" in error_of(f"tasks:\n{inline}    slice: x", "run.yaml")


def test_tasks_side_by_side_give_the_figures_of_each_alone():
    together = harness.run(write("wmt.yaml", EACH + OUTPUTS)).tasks["ja-en"]
    alone = harness.run(write("one.yaml", (EACH + OUTPUTS).replace("[source, target]", "[{source: ja, target: en}]")))
    assert together["comparisons"] == alone.tasks["ja-en"]["comparisons"]


def test_the_table_starts_with_the_best_where_lower_is_better():
    table = harness.run(
        write("wmt.yaml", EACH.replace("[source, target]", "[{source: de, target: en}]") + OUTPUTS + "metrics: [ter]")
    ).table("ter")
    assert table.index(b"Online-a") < table.index(b"Online-b")


def test_the_table_in_each_format(cli):
    results = harness.run(write("wmt.yaml", EACH + OUTPUTS), "results")
    best, worst = (value(results.tasks["de-en"], "bleu", f"Online-{model}") for model in "ab")
    latex = cli("report", "results", "--table", "bleu", "--format", "latex").out
    assert f"Online-a & \\textbf{{{best:.1f}}}" in latex and f"Online-b & {worst:.1f} &" in latex and "tok:13a" in latex
    assert f"| Online-a | **{best:.1f}** |" in cli("report", "results", "--table", "bleu").out
    assert f'"Online-a",{best},' in results.table("bleu", "csv").decode()
    sheet = openpyxl.load_workbook(io.BytesIO(results.table("bleu", "xlsx"))).active
    assert {row[0].value: row[1].font.b for row in sheet.iter_rows(min_row=2) if row[1].value} == {
        "Online-a": True,
        "Online-b": False,
    }
    for name in 2 * ["t.tex", "t.md", "t.csv", "t.xlsx"]:
        assert cli("report", "results", "--table", "chrf", "--to", name).status == 0
    assert "Did you mean 'bleu'" in cli("report", "results", "--table", "bleeu").err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_large_table_fits_a_paper_of_two_columns():
    names = [
        *(name for name in HOSTILE if name.isascii() and len(name) < 20),
        "[a--b",
        "*c,,d",
        *(f"System_{at}" for at in range(45)),
    ]
    write(
        "s.jsonl",
        [{"id": 1, "pair": pair, "model": name, "q": at} for pair in range(21) for at, name in enumerate(names)],
    )
    each = f"each: {{pair: {list(range(21))}}}\nname: pair-{{pair}}\ntype: generation\nlanguage: en\n"
    yaml = each + "metrics: [{column: {name: q}}]\noutputs: {path: s.jsonl, where: {pair: '{pair}'}}"
    write("table.tex", harness.run(write("task.yaml", yaml)).table("q", "latex"))
    write(
        "paper.tex",
        r"\documentclass[twocolumn,11pt]{article}\usepackage[a4paper,margin=25mm]{geometry}\usepackage{booktabs}",
    )
    with open("paper.tex", "a") as paper:
        paper.write(r"\begin{document}Text.\input{table}\end{document}")
    subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"], check=True, capture_output=True
    )
    log = Path("paper.log").read_text(errors="replace")
    assert "Overfull" not in log and "too large" not in log


def test_a_file_belongs_to_the_task_with_the_longest_name():
    for name in ("qa", "qa_hard"):
        write(f"gold/{name}.txt", TEXTS)
        write(f"flat/{name}_a.txt", TEXTS)
    yaml = "each: [task]\ntype: qa\nlanguage: en\nreferences: gold/{task}.txt\noutputs: flat/{task}_{model}.txt"
    tasks = harness.run(write("task.yaml", yaml)).tasks
    assert {name: list(task["scores"]) for name, task in tasks.items()} == {"qa": ["a"], "qa_hard": ["a"]}


def test_the_table_says_when_its_ratings_are_adjusted():
    rows = [
        f"{at},{model},r{at % 6},{at % 6 + at % 5 % 2}"
        for at in range(60)
        for model in "ab"
        if model == "a" or at % 6 < 4
    ]
    write("ratings.csv", ["id,model,rater,q", *rows])
    results = harness.run(
        write("task.yaml", "type: human\nratings: {path: ratings.csv, criteria: {q: {scale: [0, 6]}}}")
    )
    assert all(b"(adjusted)" in results.table("human.q", format) for format in ("markdown", "csv"))
