"""BERTScore beside the package, and beside the machine's rate for float32 matrix products."""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import bert_score
import numpy as np
import torch

import harness
from benchmarks.corpus import Corpus
from benchmarks.timing import against, duration, print_table, seconds
from harness.metrics.bertscore import tables
from harness.metrics.bertscore.matching import Matcher
from harness.models.checkpoint import find_checkpoint
from harness.models.loading import choose_device, load, load_config, loaded
from harness.models.onednn import product


def _ours(corpus: Corpus, model: str, precision: str = "float32") -> Any:
    """The model is loaded afresh, as it is in each of the package's calls."""
    loaded.cache_clear()
    metric = {"bertscore": {"model": model, "precision": precision}}
    return harness.score(
        corpus.outputs, corpus.references, type="generation", language=corpus.language, metrics=[metric], cache=False
    )


def _package(corpus: Corpus, model: str, groups: list[list[str]]) -> None:
    for names in groups:
        pairs = [
            pair
            for name in names
            for pair in zip(corpus.outputs[name], corpus.references, strict=True)
            if pair[0].strip()
        ]
        with warnings.catch_warnings(action="ignore"):
            bert_score.score(*map(list, zip(*pairs, strict=True)), model_type=model)


def _product_rates() -> dict[str, float]:
    """In GFLOPS: PyTorch's default product, and the oneDNN one that the encoder uses."""
    values, weights = torch.randn(2048, 768), torch.randn(3072, 768)
    products = {"torch.mm": lambda: values @ weights.T}
    if torch.backends.mkldnn.is_available():
        products["oneDNN"] = lambda: product(values, weights, None)
    return {name: 2 * values.numel() * len(weights) / seconds(work, most=20) / 1e9 for name, work in products.items()}


def _encoder_rate(corpus: Corpus, model: str) -> float:
    """Useful GFLOPS while tokenizing and embedding: the linear layers' work on real tokens, without padding."""
    checkpoint, layers = find_checkpoint(model, None, None), tables.layers()[model]
    encoder, config = load(Matcher, checkpoint, "cpu", "float32", layers).encoder, load_config(checkpoint)
    weights = layers * config.hidden_size * (4 * config.hidden_size + 2 * config.intermediate_size)
    distinct = list({*corpus.references, *(text for own in corpus.outputs.values() for text in own)})
    start = time.perf_counter()
    tokens = len(encoder.token_vectors(encoder.tokenizer.in_windows(encoder.tokenizer.split(distinct), truncate=False)))
    return 2 * weights * tokens / (time.perf_counter() - start) / 1e9


def _rows(corpora: dict[str, Corpus], packages: bool) -> Iterator[list[str]]:
    rates = _product_rates()
    for language in ("en", "de", "ja"):
        whole = corpora[language]
        model, corpus = tables.default_model(language), whole.first(3, 100)
        _ours(corpus.first(1, 2), model)
        ours, names = seconds(partial(_ours, corpus, model), most=1), list(corpus.outputs)
        calls = ([names], [[name] for name in names])
        theirs = [
            against(seconds(partial(_package, corpus, model, groups), most=1), ours) if packages else "–"
            for groups in calls
        ]
        rate = _encoder_rate(corpus, model) if choose_device("auto").type == "cpu" else 0
        shares = ", ".join(f"{rate / limit:.0%} of {name} ({limit:.0f})" for name, limit in rates.items())
        larger = seconds(partial(_ours, whole.first(3), model), most=1)
        yield [language, model, duration(ours), *theirs, f"{rate:.0f}: {shares}" if rate else "–", duration(larger)]


def _precisions(corpus: Corpus) -> Iterator[list[str]]:
    model, exact = tables.default_model(corpus.language), None
    for precision in ("float32", "float16", "bfloat16"):
        start = time.perf_counter()
        scores = _ours(corpus, model, precision).items["task"].scores["bertscore"]
        taken, exact = time.perf_counter() - start, scores if exact is None else exact
        yield [
            precision,
            duration(taken),
            f"{np.abs(scores - exact).max():.1e}",
            f"{np.abs((scores - exact).mean(1)).max():.1e}",
        ]


def report(corpora: dict[str, Corpus], *, packages: bool) -> None:
    columns = [
        "language",
        "model",
        "harness",
        "one call",
        "a call for each system",
        "GFLOPS",
        "harness, 10× the segments",
    ]
    print_table("BERTScore, 3 systems × 100 segments", columns, _rows(corpora, packages))
    columns = ["precision", "time", "largest error, one pair", "largest error, a system"]
    print_table(
        "BERTScore's precisions, German, 3 systems × 30 segments", columns, _precisions(corpora["de"].first(3, 30))
    )
