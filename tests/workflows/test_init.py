import shutil
from pathlib import Path

import pytest

import harness
from tests.helpers import LINES, ROOT, records, sentences, value, write

GERMAN = [
    "Ein Reiher stand in dem flachen Fluss.",
    "Zwei Radfahrer warteten auf die Brücke.",
    "Die Bibliothek ist nicht lange offen.",
]
LAYOUTS = {
    "text files": (
        {"source.en": LINES, "ref.de": GERMAN, "hyp.big.de": GERMAN, "hyp.small.de": GERMAN, "README.md": "x"},
        ("translation", "de", ["big", "small"]),
    ),
    "two language pairs": (
        {
            "sources/en-de.txt": LINES,
            "references/en-de.refA.txt": GERMAN,
            "references/en-fr.refA.txt": LINES,
            "outputs/en-de/a.txt": GERMAN,
            "outputs/en-de/b.txt": GERMAN,
        },
        ("translation", "de", ["a", "b"]),
    ),
    "a column for each model": (
        {
            "結果.csv": (
                "番号,質問,正解,モデルA,gpt: 4\n1,天気は,今日は晴れるでしょう,晴れです,雨です\n"
                "2,朝食は,毎朝パンを食べています,パン,ごはん\n3,趣味は,週末に山へ登るのが好きです,山,海\n"
            )
        },
        ("generation", "ja", ["gpt: 4", "モデルA"]),
    ),
    "two short sentences": (
        {"references.txt": ["雨が降ってきた。", "駅まで歩く。"], "outputs/a.txt": ["雨です。", "駅まで歩く。"]},
        ("generation", "ja", ["a"]),
    ),
    "one long table": (
        {
            "all.csv": [
                "qid,system,gold,prediction",
                *(f"{at},{model},{'ab'[at % 2]},a" for at in range(6) for model in "xy"),
            ]
        },
        ("classification", None, ["x", "y"]),
    ),
    "the same column in two roles": (
        {"gold.jsonl": records("answer", [1.5, 2.5, 9]), "predictions/m.jsonl": records("answer", [1, 2, 3])},
        ("regression", None, ["m"]),
    ),
}


def drafted(cli):
    done = cli("init", "data")
    assert done.status == 0 and "still to mend" not in done.err
    assert "# guessed" in Path("data/task.yaml").read_text("utf-8")
    return harness.run("data/task.yaml").tasks["task"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_draft_runs(cli, layout):
    files, expected = LAYOUTS[layout]
    for name, content in files.items():
        write(f"data/{name}", content)
    task = drafted(cli)
    assert (task["type"], task["language"], list(task["scores"])) == expected


@pytest.mark.parametrize(
    ("folder", "kind", "more"),
    [
        ("summary", "summarization", "human.safety"),
        ("translation", "translation", "bleu"),
        ("japanese", "summarization", "rougeL"),
        ("tickets", "classification", "accuracy"),
        ("stars", "regression", "mae"),
    ],
)
def test_the_demo_s_folders(cli, folder, kind, more):
    shutil.copytree(ROOT / "tasks/demo" / folder, "data")
    task = drafted(cli)
    assert (task["type"], len(task["scores"])) == (kind, 4) and more in task["metrics"]
    assert (task["groups"] < task["items"]) == (folder == "translation")


def test_it_overwrites_nothing_and_says_what_it_lacks(cli):
    write("data/notes.txt", LINES)
    assert "no file here looks like references" in cli("init", "data").err
    write("data/references.txt", LINES[:2])
    assert "still to mend" in cli("init", "data").err
    write("data/task.yaml", "mine")
    assert (cli("init", "data").status, Path("data/task.yaml").read_text()) == (2, "mine")


def test_the_id_is_the_column_that_really_joins(cli):
    rows = [{"id": at, "problem_id": f"p{at * 7}", "gold": f"answer {at}"} for at in range(12)]
    write("data/gold.jsonl", rows)
    write(
        "data/outputs/m.jsonl",
        [{"id": at, "problem_id": row["problem_id"], "prediction": row["gold"]} for at, row in enumerate(rows[::-1])],
    )
    assert value(drafted(cli), "exact_match", "m") == 1


def test_a_draft_that_is_unsure_does_not_run(cli):
    write("data/gold.jsonl", [{"problem_id": f"a{at}", "gold": "ab"[at % 2]} for at in range(12)])
    write("data/outputs/m.jsonl", [{"problem_id": f"b{at}", "prediction": "a"} for at in range(12)])
    assert "differ in `problem_id`" in cli("init", "data").err
    done = cli("run", "data/task.yaml")
    assert done.status == 2 and "this draft is unsure" in done.err


def test_many_tasks_of_labels_beside_their_texts(cli):
    for task, count in (("irony", 30), ("hate", 40)):
        labels = [str(at * at % 7 % 3) for at in range(count)]
        for split, size in (("test", count), ("val", count), ("train", 90)):
            write(f"data/datasets/{task}/{split}_labels.txt", labels if split == "test" else ["0"] * size)
            write(f"data/datasets/{task}/{split}_text.txt", [f"{each}." for each in sentences(size)])
        write(f"data/datasets/{task}/mapping.txt", ["0\tno", "1\tyes"])
        write(f"data/predictions/{task}.txt", labels)
    assert "still to mend" not in cli("init", "data").err and "each:" in Path("data/task.yaml").read_text()
    tasks = harness.run("data/task.yaml").tasks
    assert {name: value(task, "accuracy", "predictions") for name, task in tasks.items()} == {"hate": 1, "irony": 1}


@pytest.mark.parametrize(
    ("rows", "metric"),
    [
        (["question_id,model_1,model_2,winner", "1,x,y,model_1", "1,y,x,tie", "2,x,y,model_2"], "human.preference"),
        (["question_id,model,judge_model,score", "1,x,j,8", "1,y,j,3", "2,x,j,9", "2,y,j,1"], "judge.score"),
        (["item_id,system,score", "1,x,0.25", "1,y,0.5", "2,x,-0.1", "2,y,0.7"], "score"),
        (
            [
                "seg_id,system,rater,category,severity",
                "1,x,r,Style,Minor",
                "1,y,r,No-error,No-error",
                "2,x,r,Style,Major",
            ],
            "human.mqm",
        ),
    ],
)
def test_a_folder_of_only_votes_or_scores(cli, rows, metric):
    write("data/results.csv", rows)
    task = drafted(cli)
    assert (task["primary"], list(task["scores"])) == (metric, ["x", "y"])


@pytest.mark.parametrize(
    ("files", "doubt"),
    [
        ({"r.csv": ["id,model,rater,rank", "1,x,r,1", "1,y,r,2", "2,x,r,3", "2,y,r,1"]}, "higher is better"),
        ({"r.csv": ["id,model,error_score", "1,x,1", "1,y,2", "2,x,3", "2,y,1"]}, "higher is better"),
        ({"gold.txt": list("0123" * 5), "pred.txt": list("1234" * 5)}, "the labels may differ"),
        ({"ref.txt": LINES, "a.txt": LINES, "b.txt": ["雨が降ってきたので傘を買いました。"] * 3}, "may be the source"),
        ({f"{name}.jsonl": records("ref", LINES, spoken=LINES) for name in "ab"}, "b.jsonl was left out"),
    ],
)
def test_what_could_be_read_two_ways_does_not_run(cli, files, doubt):
    for name, content in files.items():
        write(f"data/{name}", content)
    assert doubt in cli("init", "data").err and cli("run", "data/task.yaml").status == 2


@pytest.mark.parametrize("header", ["reference,reference_2", "ref1,ref2"])
def test_further_references_and_errors_are_no_models(cli, header):
    write(
        "data/all.csv",
        [
            f"{header},a,abs_error",
            *(f"{one},{other},{other},1" for one, other in zip(sentences(9), sentences(9, 1), strict=True)),
        ],
    )
    task = drafted(cli)
    assert list(task["scores"]) == ["a"] and value(task, "chrf", "a") == 100
