"""Metrics of short answers, sets, records and rankings, on made-up outputs of ten models, beside the usual way.

python -m benchmarks.outputs [ITEMS] [CASE ...]
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import harness
from benchmarks.timing import HARNESS

MODELS = 10
_PEER_SECONDS = 4  # a slower peer is timed on a part, and scaled
chance = random.Random(0)
_LABELS = [f"label{at}" for at in range(30)]
_KANJI = [chr(code) for code in range(0x4E00, 0x5200)]
_SCHEMA = {
    "type": "object",
    "required": ["name", "total"],
    "properties": {"name": {"type": "string"}, "total": {"type": "number", "minimum": 0}, "tags": {"type": "array"}},
}


@dataclass
class Case:
    reference: Callable[[], Any]
    output: Callable[[Any], Any]
    peer_name: str
    peer: Callable[[list[Any], list[Any]], object]
    task: dict[str, Any] = field(default_factory=dict)


def _name() -> str:
    return "".join(chance.choices(_KANJI, k=chance.randint(2, 7)))


def _mostly(right: Any, wrong: Callable[[], Any]) -> Any:
    return right if chance.random() < 0.7 else wrong()


def _solution(answer: str) -> str:
    a, b = chance.randrange(99), chance.randrange(99)
    ending = chance.choice(["The answer is {}.", "So she has ${} left.", "We get \\boxed{{{}}}."])
    return f"She starts with {a} apples and buys {b} more, so {a} + {b} = {a + b}.\n" + ending.format(
        _mostly(answer, lambda: a)
    )


def _record() -> dict[str, Any]:
    place = {"city": _name(), "zip": str(chance.randrange(10**6))}
    return {"name": _name(), "total": chance.randrange(10**5), "address": place, "tags": chance.sample(_LABELS, 2)}


def _extracted(record: dict[str, Any]) -> str:
    key = chance.choice(list(record))
    return json.dumps(_mostly(record, lambda: record | {key: _record()[key]}), ensure_ascii=False)


def _documents(count: int) -> list[str]:
    return [f"d{at}" for at in chance.sample(range(10**6), count)]


def _sentence(name: str) -> str:
    return f"答えは{_mostly(name, _name)}で、{_name()}にあります。"


def _math_verify(outputs: list[str], references: list[str]) -> object:
    from math_verify import parse, verify

    return [verify(parse(gold), parse(text)) for text, gold in zip(outputs, references, strict=True)]


def _scikit_learn(outputs: list[Any], references: list[Any]) -> object:
    from sklearn.metrics import accuracy_score, f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    both = list(map(MultiLabelBinarizer(classes=_LABELS).fit_transform, (references, outputs)))
    return accuracy_score(*both), [
        f1_score(*both, average=each, zero_division=0) for each in ("samples", "micro", "macro")
    ]


def _deepdiff(outputs: list[str], references: list[Any]) -> object:
    from deepdiff import DeepDiff

    return [
        DeepDiff(gold["reference"], json.loads(text), ignore_order=True)
        for text, gold in zip(outputs, references, strict=True)
    ]


def _jsonschema(outputs: list[str], _: list[Any]) -> object:
    from jsonschema import Draft202012Validator

    return list(map(Draft202012Validator(_SCHEMA).is_valid, map(json.loads, outputs)))


def _trec_eval(outputs: list[Any], references: list[Any]) -> object:
    import pytrec_eval

    grades = {str(at): dict.fromkeys(own, 1) for at, own in enumerate(references)}
    run = {str(at): {id: -rank for rank, id in enumerate(own)} for at, own in enumerate(outputs)}
    return pytrec_eval.RelevanceEvaluator(grades, {"ndcg_cut.10", "recip_rank", "recall.10"}).evaluate(run)


def _language(outputs: list[str], _: list[Any]) -> object:
    import py3langid

    return list(map(py3langid.classify, outputs))


def _characters(outputs: list[str], references: list[str]) -> object:
    pairs = zip(outputs, references, strict=True)
    return [2 * (Counter(a.lower()) & Counter(b.lower())).total() / (len(a) + len(b)) for a, b in pairs]


def _pass_at(outputs: list[Any], references: list[str]) -> object:
    right = (sum(each == gold for each in own) for own, gold in zip(outputs, references, strict=True))
    return [1 - np.prod(1 - 2 / np.arange(3 - count + 1, 4)) if count < 2 else 1 for count in right]


def _of_text(metric: Any) -> dict[str, Any]:
    return {"type": "qa", "language": "ja", "metrics": [metric]}


CASES = {
    "number_match": Case(
        lambda: str(chance.randrange(9999)),
        _solution,
        "math-verify",
        _math_verify,
        {"type": "qa", "language": "en", "answer": "number", "metrics": ["number_match"]},
    ),
    "char_f1": Case(
        _name, lambda name: _mostly(name, lambda: name[1:] + _name()), "a Python loop", _characters, _of_text("char_f1")
    ),
    "contains": Case(
        _name, _sentence, "a Python loop", lambda a, b: list(map(str.__contains__, a, b)), _of_text("contains")
    ),
    "sets": Case(
        lambda: chance.sample(_LABELS, 3),
        lambda own: list({_mostly(each, lambda: chance.choice(_LABELS)) for each in own}),
        "scikit-learn",
        _scikit_learn,
        {"type": "multilabel"},
    ),
    "records": Case(
        lambda: {"reference": _record()},
        lambda row: _extracted(row["reference"]),
        "deepdiff",
        _deepdiff,
        {"type": "extraction"},
    ),
    "schema": Case(
        lambda: None,
        lambda _: _extracted(_record()),
        "jsonschema",
        _jsonschema,
        {"type": "extraction", "metrics": [{"json_valid": {"schema": _SCHEMA}}]},
    ),
    "rankings": Case(
        lambda: _documents(3),
        lambda own: chance.sample(own + _documents(12), 10),
        "pytrec_eval",
        _trec_eval,
        {"type": "retrieval"},
    ),
    "check": Case(
        _name,
        _sentence,
        "a Python loop",
        lambda a, _: list(map(re.compile("ます。$").search, a)),
        _of_text({"check": {"matches": "ます。$", "max_characters": 20}}),
    ),
    "on_language": Case(_name, _sentence, "py3langid", _language, _of_text("on_language")),
    "pass_at": Case(
        _name,
        lambda name: [_mostly(name, _name) for _ in range(3)],
        "a numpy loop",
        _pass_at,
        {"type": "qa", "language": "ja", "metrics": ["exact_match", {"pass_at": {"k": 2}}]},
    ),
}


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _peer_seconds(case: Case, outputs: list[Any], references: list[Any]) -> float:
    case.peer(outputs[:5], references[:5])
    count = min(len(outputs), int(_PEER_SECONDS * 50 / _seconds(lambda: case.peer(outputs[5:55], references[5:55]))))
    return _seconds(lambda: case.peer(outputs[:count], references[:count])) * MODELS * len(outputs) / count


def _command_seconds(case: Case, outputs: dict[str, list[Any]], references: list[Any]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        files = {"references": (references, "reference")} | {
            f"{model}.out": (own, "output") for model, own in outputs.items()
        }
        for name, (cells, role) in files.items():
            rows = ({"id": at} | (cell if isinstance(cell, dict) else {role: cell}) for at, cell in enumerate(cells))
            Path(folder, f"{name}.jsonl").write_text(
                "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8"
            )
        sources = {"references": references[0] and "references.jsonl", "outputs": "{model}.out.jsonl"}
        Path(folder, "task.yaml").write_text(json.dumps(case.task | sources))
        command = [HARNESS, "run", "task.yaml"]
        return _seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def data_of(case: Case, items: int) -> tuple[dict[str, list[Any]], list[Any]]:
    references = [case.reference() for _ in range(items)]
    return {f"m{model}": list(map(case.output, references)) for model in range(MODELS)}, references


def report(items: int = 100_000, *names: str) -> None:
    print("| case | command | Python | without statistics | the usual way |\n|---|---|---|---|---|")
    for name in names or CASES:
        score = partial(harness.score, **(case := CASES[name]).task)
        outputs, references = data_of(case, items)
        score({"m0": outputs["m0"][:50]}, references[0] and references[:50])
        whole, plain = (
            _seconds(partial(score, outputs, references[0] and references, statistics=each)) for each in (True, False)
        )
        command, peer = _command_seconds(case, outputs, references), _peer_seconds(case, outputs["m0"], references)
        print(
            f"| {name} | {command:.1f} s | {whole:.1f} s | {plain:.1f} s | {case.peer_name}: {peer:,.1f} s |",
            flush=True,
        )


if __name__ == "__main__":
    report(*map(int, sys.argv[1:2]), *sys.argv[2:])
