"""BERTScore by the package itself, for --verify. Neither our tokenizing nor our loading has a part in it."""

import tempfile
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import torch
import transformers

from harness.core.arrays import Array
from harness.core.items import Items
from harness.metrics.bertscore.metric import BertScore
from harness.metrics.learned import TOLERANCE, verification
from harness.models.checkpoint import Checkpoint
from harness.models.loading import choose_device, quietly
from harness.results.records import Verification

_PAIRS_AT_ONCE = 2000  # the package keeps every embedding in memory
# The tokenizers, or else the kinds of model, that got the package's leading space until transformers 5.
_SPACED = ("roberta", "gpt2", "gpt_neo", "gptj", "opt", "data2vec-text", "ibert")


class _NotT5(str):
    """The package loads any path that holds "t5" as T5, and the path of a temporary folder may."""

    def __contains__(self, part: object) -> bool:
        return part != "t5" and str(part) in str(self)


def verify_with_package(metric: BertScore, items: Items, rows: Array) -> Verification:
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        folder, tokenizer = _mended_copy(metric.checkpoint, scratch)
        left_out = _beyond_the_package(metric, tokenizer, items)
        pairs = np.argwhere(~np.logical_or.reduce(list(left_out.values())))
        try:
            theirs = _package_scores(metric, folder, tokenizer, items.pairs(list(map(tuple, pairs))))
        except (ValueError, AttributeError):  # it cuts off the layers of only those architectures that it knows
            return Verification.of("bert-score", None, TOLERANCE, "every pair: the package cannot run this model")
    left_out["for which the package's IDF is undefined"] = undefined = np.any(np.isnan(theirs), axis=1)
    differences = (rows[tuple(pairs.T)][:, :3] - theirs)[~undefined]
    return verification("bert-score", differences, left_out)


def _mended_copy(checkpoint: Checkpoint, scratch: str) -> tuple[str, Any]:
    """With the leading space, float32 and the window set, as the package cannot be told them."""
    quietly()
    model = transformers.AutoModel.from_pretrained(checkpoint.name, **checkpoint.loading, dtype=torch.float32)
    kind = model.config.model_type
    named = checkpoint.settings("tokenizer_config.json").get("tokenizer_class") or kind
    spaced = {"add_prefix_space": True} if kind != "bart" and named.lower().startswith(_SPACED) else {}
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.name, **checkpoint.loading, **spaced)
    tokenizer.model_max_length = _longest_input(model, tokenizer)
    folder = f"{scratch}/t5" if "t5" in kind else _NotT5(scratch)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return folder, tokenizer


def _longest_input(model: Any, tokenizer: Any) -> int:
    """Some models keep a few of their positions for themselves, which shows when they are tried."""
    positions = getattr(model.config, "max_position_embeddings", 0) or 0
    stated = min((limit for limit in (tokenizer.model_max_length, positions) if 0 < limit < 100_000), default=512)
    for length in range(stated, stated - 8, -1) if hasattr(model, "embeddings") else ():
        with suppress(IndexError, RuntimeError), torch.inference_mode():
            model.embeddings(torch.full((1, length), tokenizer.encode("a", add_special_tokens=False)[0]))
            return length
    return stated


def _beyond_the_package(metric: BertScore, tokenizer: Any, items: Items) -> dict[str, Array]:
    """For each reason, the pairs [models, items] that the package cannot score as they are."""

    def lengths(texts: list[str]) -> Array:
        return np.array([len(ids) for ids in tokenizer([text.strip() for text in texts], verbose=False)["input_ids"]])

    own, window = lengths(items.texts), tokenizer.model_max_length if metric.long == "window" else np.inf
    if metric.idf and (lengths(metric.corpus) > window).any():
        return {"whose IDF counts references past the model's window": items.in_any_text(own >= 0)}
    # It crashes on an empty text, and takes any text of two tokens with its marks for an empty one.
    empty = np.array([not text.strip() for text in items.texts]) | (own == 2)
    return {"with an empty text": items.in_any_text(empty), "past the model's window": items.in_any_text(own > window)}


def _package_scores(metric: BertScore, folder: str, tokenizer: Any, pairs: Items) -> Array:
    import bert_score

    scores = [np.empty((0, 3))]
    idf = metric.idf and bert_score.utils.get_idf_dict(metric.corpus, tokenizer, nthreads=0)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = pairs.span(start, start + _PAIRS_AT_ONCE)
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
        scores.append(np.column_stack([f1, precision, recall]))
    return np.concatenate(scores)
