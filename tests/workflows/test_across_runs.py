"""Gating and comparing against an earlier run, and history."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness.workflows.against import join_runs
from tests.helpers import ROOT, TEXT_TASK, records, sentences, worsened, write
from tests.stand_in import completion

chance = random.Random(0)
TEXTS, LABELS = sentences(90), chance.choices("abc", k=90)
TEXT = {"type": "translation", "language": "en"}


def classified(seed):
    own = random.Random(seed)
    return [
        {
            "output": own.choice([label, "a", "?"]),
            "probability": own.random() + (label == "a") / 3,
            "latency": own.random(),
        }
        for label in LABELS
    ]


def rated(model):
    own = random.Random(model)
    rows = [(at, model, f"r{own.randrange(7)}", own.randint(1, 5)) for at in range(1, 91) if own.random() < 0.7]
    return pd.DataFrame(rows, columns=["id", "model", "rater", "q"])


CASES = {
    "text": (
        TEXTS,
        [worsened(TEXTS, 0.3, seed) for seed in (1, 2)],
        TEXT | {"metrics": ["bleu", "rougeL", "rouge1_recall", "ter"]},
    ),
    "labels": (LABELS, [classified(1), classified(2)], {"type": "classification", "positive": "a"}),
    "numbers": (
        list(range(90)),
        [[at + chance.gauss(0, 9) for at in range(90)] for _ in "ab"],
        {"type": "regression", "metrics": ["rmse", "spearman"]},
    ),
    "sets": (
        [[each] for each in LABELS],
        [[chance.sample("abc", size) for _ in LABELS] for size in (1, 2)],
        {"type": "multilabel"},
    ),
    "samples": (
        LABELS,
        [[chance.choices("abc", k=size) for _ in LABELS] for size in (1, 3)],
        {"type": "classification"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_two_stored_runs_give_the_figures_of_one_that_holds_both(case):
    references, outputs, task = CASES[case]
    task = task | {"metadata": {"document": [at // 3 for at in range(90)]}, "criteria": {"q": {"scale": [1, 5]}}}
    for model, own in zip("ab", outputs, strict=True):
        harness.score({model: own}, references, ratings=rated(model), **task).save(model)
    one = harness.score(dict(zip("ab", outputs, strict=True)), references, ratings=pd.concat(map(rated, "ab")), **task)
    two = join_runs(harness.load("a"), "a", harness.load("b"), "b", "").both
    assert len(one.tasks["task"]["comparisons"]) > 2
    for ours, theirs in zip(*(each.tasks["task"]["comparisons"] for each in (one, two)), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-9)


def run(outputs, references=TEXTS, ids=range(90), **task):
    def rows(role, texts):
        return [{"id": at, role: texts[at]} for at in ids]

    return harness.score(
        {"prod": rows("output", outputs)}, rows("reference", references), **TEXT | {"metrics": ["chrf"]} | task
    )


def test_items_that_were_added_dropped_or_changed_and_those_that_got_worse():
    earlier = run(TEXTS, ids=range(80))
    now = run(
        ["zzz", *TEXTS[1:80], *["zzz"] * 10],
        [*TEXTS[:5], "other", *TEXTS[6:]],
        ids=[*range(77), 85, 86],
        gate={"require": {"chrf": ">= 98"}},
    )
    gate = now.gate("prod", margin="10%", against=earlier)
    assert [check.verdict for check in gate.checks] == [
        "pass",
        "fail",
    ]  # the requirement holds only on the shared items
    for text in (gate.markdown(), now.compare("prod", against=earlier)):
        assert "on the 76 items that both runs have. Added: 2. Dropped: 3. Changed, and left out: 1." in text
        assert "got worse on chrf (1)" in text and "| 0 | 100.0 | 0.0 |" in text


def test_a_new_label_leaves_the_old_ones_as_they_were():
    earlier = harness.score({"prod": LABELS}, LABELS, type="classification")
    now = harness.score({"prod": [*LABELS, "0"]}, [*LABELS, "0"], type="classification")
    assert now.gate("prod", against=earlier).checks[0].why.key == "gate_unchanged"


@pytest.mark.parametrize(
    ("earlier", "words"),
    [
        ({"references": worsened(TEXTS, 0.5)}, "other references for"),
        ({"metrics": [{"bleu": {"name": "chrf"}}]}, "'chrf' had other settings"),
        ({"reasoning": "keep"}, "'reasoning:keep', where this has 'reasoning:drop'"),
        ({"metrics": ["bleu"]}, "has no 'chrf'"),
    ],
)
def test_what_is_not_the_same_is_refused_by_name(earlier, words):
    with pytest.raises(harness.InputError, match=words):
        run(TEXTS).gate("prod", against=run(TEXTS, **earlier))


def test_a_task_that_was_dropped_is_no_pass_and_a_run_is_not_its_own_past(cli):
    write("references.jsonl", records("reference", TEXTS))
    write("prod.txt", TEXTS)
    for name in ("one", "two", "three"):
        write(f"{name}.yaml", TEXT_TASK + "outputs: prod.txt")
    cli("run", write("run.yaml", "tasks: [one.yaml, two.yaml]"), "--out", "runs/1")
    assert "the very run" in cli("gate", "prod", "--results", "runs", "--against", "runs/1").err
    cli("run", write("run.yaml", "tasks: [one.yaml, three.yaml]"), "--out", "runs/2")
    done = cli("gate", "prod", "--results", "runs", "--against", "runs")
    assert done.status == 3 and "three is not in the earlier run" in done.out and "prod has no score here" in done.out
    assert "was made before this one" in cli("gate", "prod", "--results", "runs/1", "--against", "runs").err


def test_format_1_is_measured_again_where_its_texts_allow():
    old = ROOT / "tests/results/format-1"
    now = harness.run(ROOT / "tasks/en-de.yaml")
    name, other = "flan-t5-base", "flan-t5-small"
    joined = join_runs(now, name, harness.load(old), other, "").both.result.tasks["en-de"]
    assert joined.comparison("bleu", name, other).low == pytest.approx(
        now.result.tasks["en-de"].comparison("bleu", name, other).low
    )
    write(
        "task.yaml",
        (ROOT / "tasks/urgent-tickets.yaml").read_text().replace("demo/", f"{ROOT}/tasks/demo/")
        + "name: urgent-tickets\nprimary: auc",
    )
    with pytest.raises(harness.InputError, match="Run its config again"):
        harness.run("task.yaml").gate(name, against=old)
    same = (ROOT / "tasks/en-de.yaml").read_text().replace("demo/", f"{ROOT}/tasks/demo/")
    with pytest.raises(harness.InputError, match="Run its config again"):
        harness.run(write("en-de.yaml", same + "extract: '(.+)'")).gate(name, against=old)


def test_history_marks_real_changes_and_breaks(cli):
    steps = [
        (0.2, {}),
        (0.2, {}),
        (0.21, {}),
        (0.5, {}),
        (0.1, {}),
        (0.6, {"ids": range(50)}),
        (0.1, {"ids": range(50), "metrics": ["bleu"]}),
    ]
    for at, (share, more) in enumerate(steps):
        run(worsened(TEXTS, share), **more).save(f"runs/{9 - at}")
    shutil.copytree("runs/9", "runs/copy")
    out = cli("history", "runs", "--to", "history.html").out
    marks = [line.strip()[-1] for line in out.splitlines() if "[" in line and "intervals" not in line]
    assert marks == [*"]]]▼▲]]"] and "another test set" in out and "bleu, set anew" in out
    assert "In the run 6, chrf got worse, beyond chance, for prod." in out
    page = Path("history.html").read_text()
    assert (page.count('class="change"'), page.count("guide break"), page.count("<figure")) == (2, 1, 2)
    assert cli("history", "runs", "--to", "history.html", "--language", "ja").status == 0


def test_history_opens_format_1_and_a_run_records_its_commit_and_note(cli):
    shutil.copytree(ROOT / "tests/results/format-1", "runs/old")
    write("references.jsonl", records("reference", TEXTS))
    write("prod.txt", TEXTS)
    write("task.yaml", TEXT_TASK + "outputs: prod.txt")
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "task.yaml"], ["commit", "-qm", "x"]):
        subprocess.run([*git, *command], check=True)
    cli("run", "task.yaml", "--out", "runs/new", "--note", "<b>new")
    commit = json.loads(Path("runs/new/results.json").read_text())["commit"]
    assert subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).startswith(commit)
    out = cli("history", "runs", "--to", "page.html").out
    assert commit[:7] in out and "en-de" in out and "&lt;b&gt;new" in Path("page.html").read_text()


def marks_in_history(cli, *runs):
    for at, each in enumerate(runs):
        each.save(f"runs/{at}")
    lines = cli("history", "runs").out.splitlines()
    return "".join(
        "|" if "— " in line else line.strip()[-1] for line in lines if "— " in line or ", " in line.partition("[")[2]
    )


def test_items_in_another_order_are_the_same_test_set(cli):
    old = worsened(TEXTS, 0.5)
    new = [TEXTS[at] if at < 12 else text for at, text in enumerate(old)]  # only a paired test shows this gain
    backward, turned = range(89, -1, -1), [*range(9, 90), *range(9)]
    runs = run(old), run(old, ids=backward), run(new, ids=turned), run(new, ids=turned)
    assert marks_in_history(cli, *runs) == "]]▲]"
    assert runs[1].gate("prod", against=runs[0]).checks[0].why.key == "gate_unchanged"


def test_history_knows_which_way_is_better_and_breaks_at_one_new_reference(cli):
    runs = [run(worsened(TEXTS, share), metrics=["ter"]) for share in (0.1, 0.5)]
    assert marks_in_history(cli, *runs, run(TEXTS, ["other", *TEXTS[1:]], metrics=["ter"])) == "]▼|]"


@pytest.mark.parametrize(("correction", "claims"), [("holm", False), ("none", True)])
def test_history_corrects_for_its_many_tests(cli, correction, claims):
    write("references.jsonl", records("reference", TEXTS))
    write("task.yaml", TEXT_TASK + "metrics: [chrf]\noutputs: prod.txt")
    write("run.yaml", f"tasks: [task.yaml]\ncorrection: {correction}")
    runs = [write("prod.txt", worsened(TEXTS, 0.3, seed)) and harness.run("run.yaml") for seed in range(40)]
    assert bool(marks_in_history(cli, *runs).strip("]")) == claims


def test_a_win_rate_is_compared_only_against_the_same_opponent(server):
    server.answer = lambda case: completion("A")
    judge = {"j": {"endpoint": {"base_url": server.url, "model": "m"}}}

    def judged(opponent):
        outputs = {"prod": TEXTS[:8], "old": opponent}
        metrics = [{"judge_pairs": {"model": "j", "rubric": "Which is better?", "against": "old"}}]
        return harness.score(outputs, inputs=TEXTS[:8], type="generation", language="en", metrics=metrics, models=judge)

    now = judged(TEXTS[8:16])
    assert now.gate("prod", against=judged(TEXTS[8:16])).verdict == "pass"
    assert now.gate("prod", against=judged(TEXTS[16:24])).verdict == "inconclusive"


def given(name, score, model="prod", **options):
    outputs = {model: [{"id": at, "q": score + at % 2} for at in range(60)]}
    metrics = [{"column": {"name": "q", "range": [0, 9], **options}}]
    return harness.score(outputs, name=name, type="generation", language="en", metrics=metrics)


def test_another_task_with_the_same_ids_is_not_the_past():
    given("chat", 5).save("runs/1")
    given("legal", 1).save("runs/2")
    gate = (now := given("chat", 3)).gate("prod", against="runs")
    assert gate.verdict == "fail" and b"Earlier run (UTC): 20" in gate.junit()
    with pytest.raises(harness.InputError, match="share no task"):
        now.gate("prod", against="runs/2")
    with pytest.raises(harness.InputError, match="lower is better"):
        now.gate("prod", against=given("chat", 3, higher_is_better=False))
    assert run(TEXTS, name="renamed").gate("prod", against=run(TEXTS)).verdict == "pass"


def test_an_inserted_line_does_not_hide_the_lines_after_it():
    def inserted(texts):
        return [*texts[:50], "a new line", *texts[50:]]

    now = harness.score({"prod": inserted([*TEXTS[:50], *worsened(TEXTS[50:], 0.6)])}, inserted(TEXTS), **TEXT)
    gate = now.gate("prod", margin="2%", against=harness.score({"prod": TEXTS}, TEXTS, **TEXT))
    assert gate.verdict == "fail"
    assert "on the 90 items that both runs have. Added: 1. Dropped: 0. Changed, and left out: 0." in gate.markdown()


def test_a_task_in_which_only_the_earlier_model_had_no_score_is_no_pass():
    def with_second(model):
        tasks = [
            f"{{name: {name}, type: qa, language: en, references: prod.txt, outputs: {{path: prod.txt, model: {own}}}}}"
            for name, own in (("one", "prod"), ("two", model))
        ]
        return harness.run(write("run.yaml", f"tasks: [{', '.join(tasks)}]"))

    write("prod.txt", TEXTS)
    assert with_second("prod").gate("prod", against=with_second("other")).verdict == "inconclusive"
