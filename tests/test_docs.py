"""The manual's examples, run in order as a reader would.

A block marked `file=NAME` is written to that file; `sh` and `python` blocks are run, unless marked `norun`.
"""

import re
import shlex
import shutil

import pytest

from harness.config.endpoint import Endpoint
from harness.config.run import ModelFacts, RunConfig
from harness.config.sources import Criterion, RatingSource
from harness.config.task import TaskConfig
from harness.metrics.catalogue import CATALOGUE, built_in
from tests.helpers import ROOT, write
from tests.stand_in import completion

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(.*)\n((?:.*\n)*?)```$", re.M)


def examples(page):
    return [block for block in BLOCK.findall(page.read_text("utf-8")) if block[1] != "norun"]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, cli, server, monkeypatch):
    shutil.copytree(ROOT / "tasks", "tasks")
    monkeypatch.setenv("MY_KEY", "not-a-real-key")
    server.answer = lambda prompt: completion("4")
    for language, mark, body in examples(page):
        if mark.startswith("file="):
            write(mark.removeprefix("file="), body.replace("http://127.0.0.1:8000/v1", server.url))
        elif language == "python":
            exec(body, {})
        else:
            assert language == "sh"
            for line in body.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                done = cli(*arguments)
                assert (program, done.status) == ("harness", int(line.partition("# exit status")[2] or 0)), done.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_key_and_metric_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    models = [
        TaskConfig,
        RunConfig,
        ModelFacts,
        Endpoint,
        RatingSource,
        Criterion,
        *(map(built_in, CATALOGUE)),
    ]
    keys = {field.alias or name for model in models for name, field in model.model_fields.items()}
    metrics = {name for name in CATALOGUE if not name.startswith(("macro_", "micro_", "weighted_"))}
    assert not {name for name in keys | metrics if f"`{name}`" not in manual and f"{name}:" not in manual}
