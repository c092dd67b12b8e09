import base64
import json
import random
import re
import sys
import zlib
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import strategies as st

import harness

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "harness"]
TEXT_TASK = "type: translation\nlanguage: en\nreferences: references.jsonl\n"
LINES = [
    "A heron stood in the shallow river.",
    "Two cyclists waited for the bridge to open.",
    "The library closes early on winter Fridays.",
]
WORDS = [
    first + second
    for first in ("ba", "ko", "mi", "tu", "re", "sa", "no", "vi")
    for second in ("lan", "dor", "pex", "qut", "wim", "zog")
]

# Pieces that tokenizers treat specially, few enough that texts share n-grams; and then anything at all.
_PIECES = [
    *"ab1.,-'\"(&; \n\t\u3000\u2028\x1cİΣς猫がカ।ि😀",
    " ",
    " ",
    " ",
    " the ",
    " cats ",
    " running ",
    "3.5",
    ". ",
    "。",
    "&amp;",
    "&quot;",
    "<skipped>",
    "-\n",
    "'s ",
    "e\u0301",
]
ANY_TEXT = st.one_of(
    st.lists(st.sampled_from(_PIECES), max_size=30).map("".join),
    st.lists(st.sampled_from(["a", "b", "c", "d", "e.", "f\n"]), max_size=150).map(" ".join),
    st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=20),
)


def write(name, content):
    """Text as it is, bytes as they are, and a list as lines of text or JSON."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, list):
        content = "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def records(role, values, **more):
    return [
        {"id": f"q{at + 1}", role: value} | {key: own[at] for key, own in more.items()}
        for at, value in enumerate(values)
    ]


def run_task(yaml, **options):
    return harness.run(write("task.yaml", dedent(yaml)), **options).tasks["task"]


def error_of(yaml, name="task.yaml"):
    with pytest.raises(harness.InputError) as raised:
        harness.run(write(name, dedent(yaml)))
    return str(raised.value)


def value(task, metric, model="model"):
    return task["scores"][model][metric]["value"]


def scored(outputs, references, **options):
    return harness.score(outputs, references, **options).tasks["task"]


def text_score(metric, outputs, references, language="en", **options):
    task = scored(outputs, references, type="generation", language=language, metrics=[metric], **options)
    return value(task, task["primary"])


def column_results(scores, **options):
    """Results for given scores of each model on each item."""
    outputs = {model: [{"output": "x", "quality": each} for each in own] for model, own in scores.items()}
    count = len(next(iter(scores.values())))
    metrics = [{"column": {"name": "quality", **options.pop("column", {})}}]
    return harness.score(outputs, inputs=["x"] * count, type="generation", language="en", metrics=metrics, **options)


def keys(notes):
    return [note["key"] for note in notes]


def sentences(count, seed=0):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(6, 14))) for _ in range(count)]


def worsened(texts, share, seed=0):
    chance = random.Random(seed)
    return [
        " ".join(chance.choice(WORDS) if chance.random() < share else word for word in text.split()) for text in texts
    ]


HOSTILE = [
    "</script><img src=x onerror=alert(1)>",
    "=1+1",
    "a|b",
    "$x_1$",
    "[bold]red[/]",
    "\x1b[31mred\x1b]0;title\x07",
    "@SUM(A1) \\input{x} 100% ~^#&",
    "[x](http://127.0.0.1/) *y* `z`",
    "{{7*7}} {0} <r>x</r>",
    "<r>&</r>",
    "日本語モデル\u202e",
]


def unpacked(page):
    """A report with what it holds compressed spelt out."""
    parts = re.findall(rb'<script type="text/plain">(.*?)</script>', page)
    return page + b"".join(zlib.decompress(base64.b64decode(part)) for part in parts)
