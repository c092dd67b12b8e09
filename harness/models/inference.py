"""A model of natural-language inference: how likely it is that one text follows from another."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from harness.core.arrays import Array
from harness.core.errors import bad, listing, quote
from harness.models.checkpoint import Checkpoint
from harness.models.encoder import Batch, Encoder
from harness.models.loading import load_config, load_tokenizer, load_weights
from harness.models.tokenizing import Ids


class Inference:
    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: Any) -> None:
        config = load_config(checkpoint)
        entailed = [at for at, label in config.id2label.items() if label.lower().startswith("entail")]
        if len(entailed) != 1:
            cause = f"the labels of {quote(checkpoint.name, 200)} are {listing(config.id2label.values())}"
            raise bad(cause, 'Choose an NLI model, one of whose labels is "entailment".')
        model = load_weights(transformers.AutoModelForSequenceClassification, checkpoint, config, dtype)
        self.entailed, self.tokenizer = int(entailed[0]), load_tokenizer(checkpoint, model)
        self.encoder = Encoder(self.tokenizer, model, device)

    def entailment(self, pairs: Sequence[tuple[Ids, Ids]]) -> Array:
        """For each premise and claim."""
        return self.encoder.text_vectors(self.tokenizer.in_pairs(pairs), self._chances)[:, self.entailed].numpy()

    def _chances(self, batch: Batch) -> torch.Tensor:
        model = self.encoder.model
        if not self.encoder.unpadded:
            return self.encoder.forward(batch).logits.float().softmax(-1)
        (states,) = self.encoder.states(batch, first_token=True)
        pooler = getattr(model, "pooler", None) or getattr(model.base_model, "pooler", None)
        return model.classifier(pooler(states) if pooler else states).softmax(-1)
