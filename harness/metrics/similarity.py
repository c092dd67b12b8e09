"""The cosine of sentence embeddings, as sentence-transformers gives it."""

from importlib.util import find_spec
from typing import ClassVar

import numpy as np

from harness.core.arrays import Array
from harness.core.errors import bad, quote
from harness.core.items import Items
from harness.metrics.learned import TOLERANCE, DistinctTexts, Learned, Long, verification
from harness.metrics.shapes import Mean
from harness.results.records import Verification

_PACKAGE = "sentence-transformers"


class Similarity(Learned, Mean):
    """Rows start with the likeness to the nearest reference."""

    prompt: str | None = None
    long: Long = "window"

    shard_characters: ClassVar[int | None] = 400_000

    @property
    def default_model(self) -> str:
        name = "all-MiniLM-L6-v2" if self._context.language.english else "paraphrase-multilingual-MiniLM-L12-v2"
        return f"{_PACKAGE}/{name}"

    @property
    def more_files(self) -> tuple[str, ...]:
        return ("[0-9]_*/*",)

    @property
    def limits(self) -> tuple[float, float]:
        return (-1.0, 1.0)

    def settings(self, *, whole: bool) -> dict[str, object]:
        return {"prompt": self.prompt, "long": self.long, "precision": self.precision}

    def measure(self, items: Items) -> Array:
        from harness.models.sentence_vectors import SentenceVectors

        model = self.load(SentenceVectors)
        if (prompt := model.prompt if self.prompt is None else self.prompt) and not model.pools_prompt:
            raise bad(
                f"{quote(self.model)} leaves its prompt out of the pooling", 'Use another model, or `prompt: ""`.'
            )
        texts = DistinctTexts(
            model.tokenizer, items.texts, lambda text: (prompt + text).lower() if model.lowercase else prompt + text
        )
        vectors = model.unit_vectors(texts.ids, truncate=self.long == "truncate").numpy()
        # An empty text is like nothing, whatever the model makes of its marks.
        vectors = vectors * np.array([bool(text.strip()) for text in texts.positions])[:, None]
        pairs, starts = texts.pairs(items), items.reference_bounds[:-1]
        cosines = np.einsum("mrw,mrw->mr", vectors[pairs[..., 0]], vectors[pairs[..., 1]]).clip(-1, 1)
        return np.dstack([np.maximum.reduceat(cosines, starts, axis=1), texts.last_columns(pairs, starts)])

    def verify_rows(self, items: Items, rows: Array) -> Verification:
        if not find_spec("sentence_transformers"):
            return Verification.of(_PACKAGE, None, TOLERANCE, f"every pair, until you run: pip install {_PACKAGE}")
        from sentence_transformers import SentenceTransformer

        from harness.models.loading import choose_device, quietly

        quietly()
        device = str(choose_device(self.device))
        model = SentenceTransformer(self.checkpoint.name, device=device, **self.checkpoint.loading).float()
        references, outputs = items.apart(np.arange(len(items.texts)))
        vectors = model.encode(items.texts, prompt=self.prompt, normalize_embeddings=True, show_progress_bar=False)
        cosines = (vectors[outputs[:, items.reference_items]] * vectors[references]).sum(-1)
        differences = rows[..., 0] - np.maximum.reduceat(cosines, items.reference_bounds[:-1], axis=1)
        prompt = model.prompts.get(model.default_prompt_name, "") if self.prompt is None else self.prompt
        lengths = np.array([len(model.tokenizer.encode(prompt + text, verbose=False)) for text in items.texts])
        left_out = {
            "with an empty text": items.in_any_text(np.array([not text.strip() for text in items.texts])),
            "past the model's window": items.in_any_text(lengths > model.max_seq_length) & (self.long == "window"),
        }
        return verification(_PACKAGE, differences[~np.logical_or.reduce(list(left_out.values()))], left_out)
