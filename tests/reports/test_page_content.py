import json
import re

import pytest

import harness
from tests.helpers import records, write


def page_of(task, **columns):
    write("references.jsonl", records("reference", ["1", "2", "1", "2"]))
    for model, cost in (("a", 1), ("b", 2)):
        write(f"outputs/{model}.jsonl", records("output", ["1", "2", "2", str(cost)], cost=[cost] * 4, **columns))
    config = write("task.yaml", f"references: references.jsonl\noutputs: outputs/{{model}}.jsonl\n{task}")
    return harness.run(config).report("html").decode()


def test_the_example_browser_offers_each_item_score_once():
    page = page_of("type: classification\nmetrics: [macro_f1, accuracy, mcc]", latency=[1, 2, 3, 4])
    browser = json.loads(re.search(r'<script id="browser" type="application/json">(.*?)</script>', page, re.S)[1])
    assert [metric["name"] for metric in browser["tasks"][0]["metrics"]] == ["accuracy", "cost_per_1k", "latency"]


@pytest.mark.parametrize(("metric", "title"), [("mae", "mae ↓"), ("r2", "r2")])
def test_the_frontier_says_when_lower_is_better(metric, title):
    page = page_of(f"type: regression\nmetrics: [{metric}]")
    assert f'rotate(-90)" text-anchor="middle">{title}</text>' in page
