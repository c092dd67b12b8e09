"""Scoring again through the packages' own public entry points. `--verify` and the tests share this."""

import logging
import tempfile
import unicodedata
import warnings
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from itertools import zip_longest
from types import SimpleNamespace
from typing import Any

import numpy as np

from harness.arrays import Array
from harness.assemble import Task
from harness.items import Items
from harness.metrics.base import Metric
from harness.metrics.bertscore.metric import LONG, BertScore
from harness.metrics.rouge import Overlap, Rouge, RougeLsum
from harness.metrics.translation import CorpusMetric, Ter
from harness.progress import progress
from harness.text.tokenizers import MECABS, sacrebleu_metric

TOLERANCE, BERTSCORE_TOLERANCE = 1e-9, 1e-5
_BERTSCORE_PAIRS_AT_ONCE = 2000  # the package keeps every embedding in memory


@dataclass(frozen=True)
class Check:
    package: str
    difference: float  # the largest
    tolerance: float
    left_out: str = ""

    @property
    def passed(self) -> bool:
        return self.difference <= self.tolerance


def verify_task(task: Task, rows: list[Array]) -> dict[str, Any]:
    """For each metric, how it compares; null where none of the three packages defines it."""
    checks = {}
    with progress("verifying", len(rows)) as advance:
        for metric, own in zip(task.metrics, rows, strict=True):
            check = verify(metric, task.paired.items, own)
            checks[metric.name] = check and vars(check) | {"passed": check.passed}
            advance(1)
    return checks


def verify(metric: Metric, items: Items, rows: Array) -> Check | None:
    if isinstance(metric, CorpusMetric):
        found = metric.score(rows, np.ones((1, len(items))))[0, :, 0]
        return Check("sacrebleu", _largest(found - _sacrebleu(metric, items)), TOLERANCE)
    if isinstance(metric, Rouge | RougeLsum):
        return Check("rouge-score", _largest(rows - _rouge_score(metric, items)), TOLERANCE)
    return _bert_score(metric, items, rows) if isinstance(metric, BertScore) else None


def _largest(differences: Array) -> float:
    return float(np.nan_to_num(np.abs(differences), nan=1e9).max(initial=0))


def _sacrebleu(metric: CorpusMetric, items: Items) -> Array:
    logging.getLogger("sacrebleu").setLevel(logging.ERROR)
    segment: Callable[[str], str] = str
    if isinstance(metric, Ter) and metric.segmenter:
        segment = sacrebleu_metric("BLEU", tokenize=metric.segmenter).tokenizer
    # One stream for each reference, with None where an item has fewer.
    streams = list(map(list, zip_longest(*(map(segment, own) for own in items.references))))
    return np.array(
        [metric.package_metric.corpus_score(list(map(segment, own)), streams).score for own in items.outputs]
    )


def _plain_tokenizer(metric: Overlap) -> Callable[[str], list[str]]:
    """The harness's tokens for languages other than English, written out text by text."""
    if metric.tokenize in MECABS:
        mecab = sacrebleu_metric("BLEU", tokenize=metric.tokenize).tokenizer
        return lambda text: [word.lower() for word in mecab(text).split() if any(map(str.isalnum, word))]

    def tokens(text: str) -> list[str]:
        words = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text.lower()).split()
        return list("".join(words)) if metric.tokenize == "char" else words

    return tokens


def _rouge_score(metric: Overlap, items: Items) -> Array:
    from rouge_score.rouge_scorer import RougeScorer

    tokenizer = None if metric.tokenize == "english" else SimpleNamespace(tokenize=_plain_tokenizer(metric))
    scorer = RougeScorer([metric.kind], use_stemmer=metric.stem, tokenizer=tokenizer)

    def lines(text: str) -> str:
        return "\n".join(metric.split([text])[0]) if isinstance(metric, RougeLsum) else text

    def row(output: str, references: tuple[str, ...]) -> tuple[float, float, float]:
        score = scorer.score_multi(list(map(lines, references)), lines(output))[metric.kind]
        return score.fmeasure, score.precision, score.recall

    return np.array([list(map(row, outputs, items.references)) for outputs in items.outputs], float)


def _bert_score(metric: BertScore, items: Items, rows: Array) -> Check:
    import bert_score

    from harness.metrics.bertscore.encoder import choose_device, load_encoder, load_model, load_tokenizer

    encoder = load_encoder(metric.checkpoint, metric.used_layer, metric.device, metric.precision)
    marks = len(encoder.before) + len(encoder.after)
    # The package crashes on an empty text, and takes any text of two tokens with its marks for an empty one.
    words = encoder.tokenize(items.texts, truncate=False).words
    short_references, short_outputs = items.apart((words == 0) | (words + marks == 2))
    reasons = {
        "with an empty text": short_outputs | np.logical_or.reduceat(short_references, items.reference_bounds[:-1]),
        "past the model's window": (rows[..., LONG] > 0) & (metric.long == "window"),
    }
    if metric.idf and reasons["past the model's window"].all(0).any():
        reasons = {"whose IDF counts references past the model's window": np.ones(rows.shape[:2], bool)}
    pairs = np.argwhere(~np.logical_or.reduce(list(reasons.values())))
    theirs = np.empty((len(pairs), 3))
    # It scores a copy that has the leading space, float32 and the window set, as it cannot be told them.
    tokenizer, model = load_tokenizer(metric.checkpoint), load_model(metric.checkpoint, metric.used_layer)
    tokenizer.model_max_length = encoder.window
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The package loads any path that holds "t5" as T5, so it is given a bare name that says what is true.
        folder = "t5" if "t5" in model.config.model_type else "model"
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)
        del model
        idf = metric.idf and bert_score.utils.get_idf_dict(metric.corpus, tokenizer, nthreads=0)
        for start in range(0, len(pairs), _BERTSCORE_PAIRS_AT_ONCE):
            some = items.pairs(pairs[start : start + _BERTSCORE_PAIRS_AT_ONCE].tolist())
            precision, recall, f1 = bert_score.score(
                some.outputs[0],
                list(map(list, some.references)),
                model_type=folder,
                num_layers=metric.used_layer,
                idf=idf,
                lang="unused",
                rescale_with_baseline=metric.rescale,
                baseline_path=metric.baseline_file,
                device=str(choose_device(metric.device)),
            )
            theirs[start : start + len(some)] = np.column_stack([f1, precision, recall])
    undefined = np.isnan(theirs).any(1)
    counts = {why: int(flags.sum()) for why, flags in reasons.items()} | {
        "whose IDF the package leaves undefined": int(undefined.sum())
    }
    left_out = ", ".join(f"{count:,} pairs {why}" for why, count in counts.items() if count)
    return Check(
        "bert-score",
        _largest((rows[tuple(pairs.T)][:, :3] - theirs)[~undefined]),
        BERTSCORE_TOLERANCE,
        left_out,
    )
