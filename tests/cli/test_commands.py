import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import harness
from harness.metrics.catalogue import CATALOGUE
from harness.metrics.translation import Chrf
from tests.helpers import LINES, ROOT, TEXT_TASK, records, value, write

SCORE = ["score", "references.jsonl", "a.txt", "b.txt", "--type", "translation", "--language", "en"]


@pytest.fixture(autouse=True)
def _files():
    write("references.jsonl", records("reference", LINES))
    write("a.txt", LINES)
    write("b.txt", [*LINES[:2], ""])


def test_boards_go_to_standard_output_and_the_rest_to_standard_error(cli):
    done = cli(*SCORE)
    assert done.status == 0 and "100.0*" in done.out and "tok:13a" in done.out
    assert "note: Empty answers" in done.err and "note:" not in done.out
    (folder,) = Path("results").iterdir()
    assert str(folder / "report.html") in done.err


def test_score_takes_an_encoding(cli):
    path = write("sjis.txt", "雨が降ってきました。".encode("cp932"))
    assert cli("score", path, path, "--type", "translation", "--language", "ja", "--encoding", "cp932").status == 0


def test_verify_prints_the_difference_and_fails_on_one(cli, monkeypatch):
    assert "Largest difference" in cli(*SCORE, "--verify").out
    from_sums = Chrf.from_sums
    monkeypatch.setattr(Chrf, "from_sums", lambda *arguments: from_sums(*arguments) - 1e-6)
    done = cli(*SCORE, "--verify")
    assert done.status == 1 and "DIFFERENT" in done.out


def test_check_shows_rows_and_lists_the_problems_of_every_file(cli):
    done = cli("check", write("task.yaml", TEXT_TASK + "outputs: [a.txt, b.txt]"))
    assert done.status == 0 and LINES[1] in done.out and not Path("results").exists()
    write("a.txt", b"\xff")
    done = cli("check", write("task.yaml", TEXT_TASK + "outputs: [a.txt, c.txt]\nratings: {path: r.csv, kind: mqm}"))
    assert (done.status, done.err.count("error: "), done.out) == (2, 3, "")


def test_an_error_does_not_pass_escape_codes_on(cli):
    write("a.jsonl", [{"id": "\x1b[2J", "output": "x"}])
    done = cli("run", write("task.yaml", TEXT_TASK + "outputs: a.jsonl"))
    assert done.status == 2 and "\\x1b[2J" in done.err and "\x1b" not in done.err


def test_report_needs_only_the_stored_results(cli):
    cli(*SCORE, "--out", "out")
    for name in ("references.jsonl", "a.txt", "b.txt"):
        Path(name).unlink()
    assert cli("report", "out", "--format", "markdown", "--language", "ja").out.count("| 順位 |") == 1
    assert cli("report", "out", "--to", "r.tex").status == 0 and "\\toprule" in Path("r.tex").read_text()
    assert cli("report", "out", "--format", "xlsx").status == 0 and Path("out/report.xlsx").exists()
    assert cli("report", "out", "--to", "out/results.json").status == 2


def test_metrics_lists_them_all(cli):
    out = cli("metrics").out
    assert all(f"\n{name} " in out for name in CATALOGUE) and "Misses are costly" in out
    assert "lowercase" in cli("metrics", "bleu").out


def imported_by(*arguments):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from harness.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    assert not imported_by("--help") & {"numpy", "pydantic", "rich"}


def test_a_run_without_a_model_imports_nothing_that_it_does_not_need():
    tasks = ", ".join(
        str(ROOT / f"tasks/{name}.yaml") for name in ("en-de", "japanese-summary", "urgent-tickets", "review-stars")
    )
    unwanted = {"torch", "transformers", "datasets", "sklearn", "scipy.stats", "nltk", "pandas", "openai", "ray"}
    assert not imported_by("run", write("run.yaml", f"tasks: [{tasks}]")) & unwanted


def test_python_takes_data_frames_and_writes_nothing_unasked():
    frame = pandas.DataFrame({"x": [1.0, 2.0, None], "y": [1, 3, 5], "truth": [1, 2, 3]}, index=[7, 8, 9])
    task = harness.score(frame[["x", "y"]], frame["truth"], type="regression", missing="skip").tasks["task"]
    assert (value(task, "mae", "x"), value(task, "mae", "y")) == (0, 0.5)
    assert value(harness.score(frame["y"], frame["truth"], type="regression").tasks["task"], "mae") == 1
    assert not Path("results").exists()
    with pytest.raises(harness.InputError, match="Give a list"):
        harness.score("one text", "another", type="translation", language="en")


def test_check_names_the_models_whose_missing_outputs_will_be_scored_as_empty(cli):
    write("few.jsonl", records("output", LINES[:1]))
    task = "type: translation\nlanguage: en\nreferences: references.jsonl\noutputs: [a.txt, few.jsonl]\nmissing: empty"
    assert "scored as empty answers: few (2)." in cli("check", write("task.yaml", task)).err
