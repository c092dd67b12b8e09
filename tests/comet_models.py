"""Small checkpoints in COMET's layout. Their weights are the same wherever they are made."""

import json
import string
from pathlib import Path

import numpy as np

from tests.helpers import WORDS, sentences, worsened

WINDOW = 40
REGRESSION = {"class_identifier": "regression_metric", "layer": "mix", "pool": "avg", "layer_norm": False}
UNIFIED = {"class_identifier": "unified_metric", "sent_layer": "mix", "word_layer": 1, "layer_norm": False}
SETTINGS = {
    "sparsemax": REGRESSION | {"layer_transformation": "sparsemax"},
    "patched": REGRESSION | {"layer_transformation": "sparsemax_patch", "layer_norm": True},
    "defaults": {"class_identifier": "regression_metric"},
    "one layer": REGRESSION | {"layer": 1, "pool": "max", "activations": "Softplus"},
    "first token": REGRESSION | {"pool": "default"},
    "reference-free": REGRESSION
    | {"class_identifier": "referenceless_regression_metric", "final_activation": "Sigmoid"},
    "kiwi": UNIFIED | {"input_segments": ["mt", "src"]},
    "unite": UNIFIED | {"input_segments": ["mt", "src", "ref"], "layer_norm": True},
}
SOURCES = [*sentences(3, 1), " ".join(sentences(6, 2))]
REFERENCES = [*sentences(3, 3), " ".join(sentences(6, 4))]
OUTPUTS = [worsened(REFERENCES, 0.3)[0], "", *worsened(REFERENCES, 0.5)[2:]]


def save_comet(folder, settings, **more):
    import torch
    import transformers

    folder, chance = Path(folder).absolute(), np.random.RandomState(0)
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *string.ascii_lowercase, *(f"▁{word}" for word in WORDS), "<mask>"]
    transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces]).save_pretrained(folder / "encoder")
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.XLMRobertaConfig(vocab_size=len(pieces), max_position_embeddings=WINDOW + 2, **sizes)
    config.save_pretrained(folder / "encoder")
    encoder = transformers.XLMRobertaModel(config, add_pooling_layer=False)
    shapes = {f"encoder.model.{key}": each.shape for key, each in sorted(encoder.state_dict().items())}
    shapes |= {f"layerwise_attention.{key}": (1,) for key in ("gamma", *(f"scalar_parameters.{at}" for at in range(3)))}
    width = 16 * {"unified_metric": 1, "regression_metric": 6}.get(settings["class_identifier"], 4)
    for at, shape in {0: (12, width), 3: (8, 12), 6: (1, 8)}.items():
        shapes |= {f"estimator.ff.{at}.weight": shape, f"estimator.ff.{at}.bias": shape[:1]}
    weights = {key: torch.tensor(chance.normal(0, 0.3, shape)).float() for key, shape in shapes.items()}
    weights |= {key: each + 1 for key, each in weights.items() if key.endswith(("LayerNorm.weight", "gamma", "s.1"))}
    settings = settings | {"pretrained_model": str(folder / "encoder"), "hidden_sizes": [12, 8]}
    (folder / "hparams.yaml").write_text(json.dumps(settings))
    (folder / "checkpoints").mkdir()
    saved = {"state_dict": weights, "hyper_parameters": settings, "pytorch-lightning_version": "2.0.0"}
    torch.save(saved | more, folder / "checkpoints/model.ckpt")
    return str(folder)
