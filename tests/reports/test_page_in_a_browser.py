"""What the page shows, held against results.json and items.parquet."""

import json
import random
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest
from playwright.sync_api import expect

import harness
from harness.core.display import visible
from tests.helpers import HOSTILE, sentences, worsened
from tests.reports.browsing import all_listed, choose, chosen, drawn, follow, listed, section

pytestmark = pytest.mark.xdist_group("browser")
MODELS = [f"an-organisation/a-long-name-that-ends-in-{at:02}" for at in range(11)]
LABELS = ("billing", "other", "urgent")


def saved(results, folder):
    results.save(folder)
    return SimpleNamespace(
        page=(folder / "report.html").read_bytes(),
        task=json.loads((folder / "results.json").read_bytes())["tasks"]["task"],
        items=pd.read_parquet(folder / "items.parquet"),
    )


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    references = sentences(120)
    # Padding costs BLEU more than chrF, so that the two rank the models differently.
    outputs = {
        model: [
            {"output": text + " a" * (at % 3 * 3), "cost": 1 + at / 50}
            for text in worsened(references, 0.1 + at / 40, at)
        ]
        for at, model in enumerate(MODELS)
    }
    parts = {"part": ["odd", "even"] * 60}
    task = {"type": "translation", "language": "en", "metrics": ["chrf", "bleu", "ter"], "slices": ["part"]}
    return saved(
        harness.score(outputs, references, metadata=parts, cache=False, **task), tmp_path_factory.mktemp("texts")
    )


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    chance = random.Random(0)
    truth = chance.choices(LABELS, k=150)

    def answer(label):
        said = chance.choice([label, label, f"{label.upper()}.", *LABELS, "I cannot say"])
        return {"output": said, "probability": 0.4995 + (0.4 * (label == "urgent") + 0.6 * chance.random()) / 1000}

    outputs = {model: list(map(answer, truth)) for model in MODELS}
    results = harness.score(
        outputs, list(map(str.title, truth)), type="classification", labels=LABELS, positive="urgent"
    )
    return saved(results, tmp_path_factory.mktemp("labels"))


def models_of(board):
    return board.locator("tbody th bdi").all_inner_texts()


def comparison(task, metric, a, b):
    row = next(row for row in task["comparisons"] if (row["metric"], {row["a"], row["b"]}) == (metric, {a, b}))
    turned = {"difference": -row["difference"], "low": -row["high"], "high": -row["low"]}
    return row if row["a"] == a else row | turned


def test_ranks_bars_and_slices_follow_the_metric(show, texts):
    page, scores = show(texts.page), {model: own["bleu"] for model, own in texts.task["scores"].items()}
    board = section(page, "board").locator("table:visible").first
    by_chrf = models_of(board)
    follow(board.get_by_role("link", name="bleu"))
    order = sorted(scores, key=lambda model: -scores[model]["value"])
    assert models_of(board) == order != by_chrf
    assert board.locator("thead th").first.inner_text() == "Rank by bleu"
    assert board.locator("td.rank").all_inner_texts() == [
        "–".join(map(str, dict.fromkeys(scores[each]["rank"]))) for each in order
    ]
    marks = board.locator(".bar b").evaluate_all("marks => marks.map(mark => parseFloat(mark.style.left))")
    assert marks == sorted(marks, reverse=True)
    wanted = texts.task["slices"]["part"]["even"]["scores"][order[0]]["bleu"]["value"]
    follow(cell := section(page, "slices").locator("td:visible a").first)
    assert cell.locator("span").inner_text() == f"{wanted:.2f}"
    assert {int(id) % 2 for id in all_listed(page)} == {0} and chosen(page, "a") == order[0]


@pytest.mark.parametrize(("a", "b"), [(9, 2), (2, 9), (4, 7)])
def test_any_pair_on_a_second_metric(show, texts, a, b):
    page, (a, b) = show(texts.page), (MODELS[a], MODELS[b])
    for key, value in {"a": a, "b": b, "metric": "bleu"}.items():
        choose(page, "pairs", key, value)
    row, cells = comparison(texts.task, "bleu", a, b), page.locator("#pair .chosen td").all_inner_texts()
    assert cells[1] == f"{row['difference']:+.2f} [{row['low']:+.2f}, {row['high']:+.2f}]"
    winner = a if row["difference"] > 0 else b
    assert cells[0] == f"real: {winner} is better" if row["p_adjusted"] < 0.05 else cells[0].startswith("no difference")
    choose(page, "pairs", "metric", "ter")  # where lower is better
    rows = {other: comparison(texts.task, "ter", a, other) for other in MODELS if other != a}
    better = {other for other, each in rows.items() if each["p_adjusted"] < 0.05 and each["difference"] > 0}
    assert set(page.locator("#rivals dd").first.locator("a").all_inner_texts()) == better
    assert set(page.locator("#grid tbody bdi").all_inner_texts()) == set(MODELS)


@pytest.mark.parametrize(("metric", "sign"), [("bleu", 1), ("ter", -1)])
def test_a_model_s_worst_items_and_a_pair_s_largest_gaps(show, texts, metric, sign):
    page, scores = show(texts.page, f"#metric={metric}"), texts.items.pivot(index="id", columns="model", values=metric)
    choose(page, "errors", "a", MODELS[10])
    follow(section(page, "errors").get_by_role("link", name="The worst items"))
    own = sign * scores[MODELS[10]]
    assert own[all_listed(page)].tolist() == pytest.approx(sorted(own), abs=1e-5)
    choose(page, "items", "order", "gap")
    gaps = (scores[MODELS[10]] - scores[chosen(page, "b")]).abs()
    assert gaps[listed(page)].tolist() == pytest.approx(gaps.nlargest(10).tolist(), abs=1e-5)


def test_a_cell_and_a_count_lead_to_their_items(show, labels):
    page, own = show(labels.page), labels.items[labels.items.model == MODELS[9]]
    choose(page, "errors", "a", MODELS[9])
    matrix, answers = section(page, "errors").locator(".heat:visible"), own["output.answer"].fillna(own.output)
    for row, truth in enumerate(LABELS[:2]):
        for column, answer in ((2, "urgent"), (3, "(unparsed)")):
            follow(cell := matrix.locator("tbody tr").nth(row).locator("td").nth(column).locator("a"))
            wanted = own.id[(own["output.truth"] == truth) & (answers == answer)]
            assert int(cell.inner_text()) == labels.task["confusion"][MODELS[9]][truth][answer] == len(wanted)
            assert set(all_listed(page)) == set(wanted)
    follow(section(page, "errors").get_by_role("link", name="Unparsed:"))
    assert set(all_listed(page)) == set(own.id[own.output == "I cannot say"])
    expect(page.locator("article").first).to_contain_text("Read as(unparsed)")
    follow(section(page, "errors").locator("h4:visible:text('Most confused') + div td a").first)
    counts = [
        n for truth, row in labels.task["confusion"][MODELS[9]].items() for said, n in row.items() if said != truth
    ]
    expect(page.locator("#found")).to_have_text(f"Matching items: {max(counts)}")


def test_every_model_s_printed_thresholds_give_its_printed_recall(show, labels):
    page = show(labels.page)
    for model, own in labels.items.groupby("model"):
        choose(page, "errors", "a", model)
        assert section(page, "errors").locator("polyline.a").first.get_attribute("data-line") == model
        rows = section(page, "errors").locator("h4:visible:text('Thresholds') + div tbody tr").all_inner_texts()
        positive = own["output.truth"] == "urgent"
        for *_, threshold, precision, recall in (row.split("\t") for row in rows):
            flagged = own["output.probability"] >= float(threshold)
            assert (precision, recall) == (f"{positive[flagged].mean():.3f}", f"{flagged[positive].mean():.3f}")
        assert len(rows) == 6


def test_reload_and_back_keep_the_controls_and_the_list_together(show, texts):
    def state():
        return [chosen(drawn(page), key) for key in ("a", "b", "metric", "order", "slice", "q")], listed(page)

    page = show(texts.page)
    states = [state()]
    for key, value in {"a": MODELS[5], "metric": "ter", "order": "worst", "slice": "part: odd"}.items():
        choose(page, "items", key, value)
        states.append(state())
    assert len(set(map(repr, states))) == 5
    page.reload()
    assert state() == states[-1]
    expect(section(page, "items").locator("h2")).to_be_in_viewport()
    for earlier in states[-2::-1]:
        page.evaluate("new Promise(done => { addEventListener('popstate', () => done()); history.back(); })")
        assert state() == earlier


def test_an_exact_id_comes_first_and_a_damaged_address_does_no_harm(show, texts):
    page = show(texts.page, "#task=gone&a=nobody&b=%&metric=x&order=constructor&flag=y&marks=z&shown=-1&at=%22")
    assert len(listed(page)) == 10
    page.fill("[data-key=q]", "１")
    assert listed(drawn(page))[0] == "1" and len(all_listed(page)) == sum("1" in str(id) for id in range(1, 121))


def test_an_item_shows_all_that_is_known_of_it(show):
    long, context = "雨が降っている。" * 100, ["晴れの予報だった。", "傘を持った。"]
    outputs = {
        "a": [
            {"output": "<think>考え中</think>駅まで歩いて行きます。", "context": context},
            {"output": [long, "二つ目"]},
        ],
        "b": [{"output": "駅までバスで行きます。"}, {"output": "晴れ"}],
    }
    ratings = pd.DataFrame({"id": [1], "model": ["b"], "q": [2], "comment": ["手段が違う"]})
    task = {"type": "translation", "language": "ja", "ratings": ratings, "criteria": {"q": {"scale": [1, 5]}}}
    page = show(harness.score(outputs, ["駅まで歩きます。", "雨です。"], **task).report(), "#a=a&b=b&order=file")
    first, second = page.locator("article").all()
    for text in ("<think>考え中</think>", "傘を持った。", "手段が違う"):
        expect(first).to_contain_text(text)
    assert first.locator(".pair > div").last.locator("mark").all_inner_texts() == ["バスで"]
    expect(second).to_contain_text("二つ目")
    folded = second.locator(".folded").bounding_box()["height"]
    second.get_by_role("button", name="Show all").press("Enter")
    assert second.get_by_text(long).bounding_box()["height"] > folded


def test_one_model_s_items_start_with_its_worst(show):
    results = harness.score(["balan kolan", "x", "balan"], ["balan kolan"] * 3, type="summarization", language="en")
    page = show(results.report())
    assert listed(page) == ["2", "3", "1"]
    assert page.locator("article").last.locator("mark").all_inner_texts() == ["balan kolan"]


def test_a_point_leads_to_its_items_by_keyboard_in_a_format_1_run(show, demo):
    page, items = show(demo.report(language="ja")), demo.items["review-stars"]
    choose(page, "nav", "task", "review-stars")
    section(page, "errors").locator("svg a:visible").first.focus()
    page.keyboard.press("ArrowRight")
    truth, answer = map(float, page.locator(":focus").get_attribute("aria-label").split(" → "))
    page.keyboard.press("Enter")
    own = zip(items.ids, items.references, items.outputs[items.models.index(chosen(drawn(page), "a"))], strict=True)
    assert (
        listed(page)
        == [id for id, (reference,), said in own if (float(reference), float(said)) == (truth, answer)]
        != []
    )


def test_text_stays_text(show, hostile):
    page = show(hostile.report())
    assert set(models_of(page.locator("table.board").first)) == set(map(visible, HOSTILE))
    for name in map(visible, HOSTILE[::5]):
        choose(page, "errors", "a", name)
        follow(section(page, "errors").locator(".heat:visible a").first)
        assert chosen(page, "a") == name and len(listed(page)) == 1
    assert page.locator("img, a[href^=http]").count() == 0


def test_the_decision_and_every_board_read_without_javascript(show, demo, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("its driver needs JavaScript")
    page = show(demo.report(), java_script_enabled=False)
    expect(page.locator(".lead")).to_have_text(demo.decision.verdict.text)
    assert section(page, "board").locator("[data-task] h3:visible").count() == len(demo.tasks)
    assert models_of(page.locator("[data-task=review-stars] .board:visible").first)[0] == "flan-t5-base"


@pytest.mark.parametrize("which", ["demo", "hostile", "wide"])
def test_a_phone_keeps_names_verdicts_and_navigation_in_sight(show, request, which):
    page = show(request.getfixturevalue(which).report(), "#at=pairs", viewport={"width": 390, "height": 700})
    assert page.locator("html").evaluate("root => root.scrollWidth") <= 390
    expect(page.locator("#pair .verdict").first).to_be_in_viewport(ratio=1)
    expect(page.locator("nav")).to_be_in_viewport(ratio=1)
    for table in page.locator(":is(.board, .heat, .matrix):visible").all()[:6]:
        table.evaluate("table => table.parentNode.scrollLeft = 9999")
        heading, name = (table.locator(f"{part} .name").first.bounding_box()["x"] for part in ("thead", "tbody"))
        assert heading == pytest.approx(name, abs=1) and name >= 0


def test_back_returns_to_where_the_reader_had_scrolled(show, labels):
    page = show(labels.page)
    follow(cell := section(page, "errors").locator(".heat:visible a").first)
    page.evaluate("new Promise(done => { addEventListener('popstate', () => done()); history.back(); })")
    expect(cell).to_be_in_viewport()


def test_a_sentence_that_a_metric_faults_is_marked(show):
    results = harness.score(["It ships today. It is free."], ["x"], type="qa", language="en")
    about = results.result.tasks["task"].metrics
    about["token_f1"] = replace(about["token_f1"], quotes_faults=True)
    results.items["task"].reasons = {"token_f1": [["It is free."]]}
    assert show(results.report(), "#flag=unsupported").locator("mark.fault").all_inner_texts() == ["It is free."]


def test_a_cell_lists_an_item_if_any_of_its_samples_gave_that_answer(show):
    results = harness.score([["a", "b", "?"], ["a", "a"], ["b"]], ["a", "a", "b"], type="classification")
    assert listed(show(results.report(), "#truth=a&answer=b")) == ["1"]


def test_a_finger_goes_from_a_pair_s_cell_and_a_matrix_cell_to_what_they_hold(show, labels, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("its driver has no touch")
    page = show(labels.page, viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True)
    row = page.locator("#grid tbody tr").nth(3)
    row.locator("a").first.tap()
    assert chosen(drawn(page), "a") == row.locator("bdi").inner_text()
    (cell := section(page, "errors").locator(".heat:visible a").first).tap()
    expect(drawn(page).locator("#found")).to_have_text(f"Matching items: {cell.inner_text()}")
