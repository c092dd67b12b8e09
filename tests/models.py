"""Encoders with random weights, small enough to build in a moment."""

import string

from tests.helpers import LINES, WORDS

WINDOW = 32


def save_tiny_model(folder, family, seed=0, labels=()):
    import torch
    import transformers

    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    if family == "bert":
        letters = string.ascii_lowercase + string.digits
        pieces = [
            "[PAD]",
            "[UNK]",
            "[CLS]",
            "[SEP]",
            "[MASK]",
            *letters,
            *(f"##{each}" for each in letters),
            ".",
            *WORDS,
        ]
        tokenizer = transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)})
        config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=WINDOW, **sizes)
    else:
        tokenizer = transformers.RobertaTokenizer().train_new_from_iterator(LINES * 3, 400)
        config = transformers.RobertaConfig(
            vocab_size=len(tokenizer),
            max_position_embeddings=WINDOW + tokenizer.pad_token_id + 1,
            pad_token_id=tokenizer.pad_token_id,
            **sizes,
        )
    if labels:
        config.id2label, config.initializer_range = dict(enumerate(labels)), 0.3
    model = (transformers.AutoModelForSequenceClassification if labels else transformers.AutoModel).from_config(config)
    # Trained vectors share a direction. Without one, a token's best match can be negative, where the
    # package's result depends on how it happened to pad the batch.
    for layer in model.base_model.encoder.layer:
        layer.output.LayerNorm.bias.data = torch.rand(32) * 2
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return str(folder)
