"""SentencePiece models for BLEU: sacrebleu's, or one in a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.core.errors import bad, quote
from harness.text.tokenizers import sacrebleu_metric
from harness.text.tokens import Tokens, unspaced

PUBLISHED = ("flores101", "flores200", "spBLEU-1K")


def published_model(name: str) -> Any:
    try:
        return sacrebleu_metric("BLEU", tokenize=name).tokenizer.sp
    except (OSError, RuntimeError, SystemExit):  # sacrebleu exits on a certificate error
        remedy = (
            "Check your connection and delete any part of it in ~/.sacrebleu/models, or name a copy as `spm_model`."
        )
        raise bad(f"sacrebleu could not download its tokenizer {quote(name)}", remedy) from None


def model_in(content: bytes, path: Path) -> Any:
    from sentencepiece import SentencePieceProcessor

    try:
        model = SentencePieceProcessor()
        model.LoadFromSerializedProto(content)
    except RuntimeError:
        raise bad("it is no SentencePiece model", "Name the tokenizer's .model file.", path) from None
    return model


def piece_tokens(model: Any, texts: Sequence[str], lowercase: bool) -> Tokens:
    """By their spelling, since all unknown pieces have one id."""
    distinct = list(dict.fromkeys(texts))
    pieces = model.encode(
        [(text.lower() if lowercase else text).rstrip() for text in distinct], out_type=str, num_threads=1
    )
    spaced = dict(zip(distinct, map(" ".join, pieces), strict=True))
    return unspaced().words([spaced[text] for text in texts])
