import json

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

import harness
from harness.models import sentence_vectors
from tests.helpers import LINES, WORDS, scored, sentences, value, worsened, write

REFERENCES = sentences(8)
OUTPUTS = worsened(REFERENCES, 0.5)


def similarity(model, outputs=OUTPUTS, references=REFERENCES, **options):
    metrics = [{"similarity": {"model": model, **options}}]
    return scored(outputs, references, type="generation", language="en", metrics=metrics, verify=True, cache=False)


def saved(tiny_bert, pooling, *more, **options):
    parts = [modules.Transformer(tiny_bert, max_seq_length=20), modules.Pooling(32, pooling), *more]
    SentenceTransformer(modules=parts, device="cpu", **options).save("model", create_model_card=False)
    return "model"


def assert_verified(task, left_out=""):
    check = task["verified"]["similarity"]
    assert (check["difference"] <= 1e-5, check["left_out"]) == (True, left_out)


@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken"])
def test_equal_to_the_package(tiny_bert, pooling):
    torch.manual_seed(0)
    model = saved(tiny_bert, pooling, modules.Dense(32, 8), modules.Normalize())
    references = [[one, other] for one, other in zip(REFERENCES, sentences(8, 1), strict=True)]
    assert_verified(similarity(model, [" ".join(WORDS), *OUTPUTS[1:]], references, long="truncate"))


def test_a_plain_encoder_and_the_older_layout(tiny_bert):
    assert_verified(plain := similarity(tiny_bert))
    flags = {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True, "pooling_mode_max_tokens": True}
    saved(tiny_bert, "mean")
    write("model/1_Pooling/config.json", json.dumps({"word_embedding_dimension": 32} | flags))
    assert_verified(older := similarity("model"))
    assert value(older, "similarity") != pytest.approx(value(plain, "similarity"), abs=1e-4)


def test_a_prompt_is_the_model_s_own_unless_one_is_given(tiny_bert):
    model = saved(tiny_bert, "mean", prompts={"query": "balan kolan "}, default_prompt_name="query")
    tasks = [similarity(model, **options) for options in ({}, {"prompt": "balan kolan "}, {"prompt": "tuzog "})]
    for task in tasks:
        assert_verified(task)
    own, same, other = (value(task, "similarity") for task in tasks)
    assert own == same != other


def test_the_default_model_knows_a_paraphrase():
    outputs = {"near": ["A tall wading bird was standing in the stream."], "far": [LINES[2]]}
    assert_verified(task := similarity(None, outputs, LINES[:1]))
    assert value(task, "similarity", "near") > value(task, "similarity", "far") + 0.3


def test_an_empty_output_scores_zero(tiny_bert):
    task = similarity(tiny_bert, ["", WORDS[1]], WORDS[:2])
    assert value(task, "similarity") == pytest.approx(0.5)
    assert_verified(task, "pairs with an empty text: 1")


def test_text_past_the_window_counts_unless_truncated(tiny_bert):
    start = " ".join(WORDS[:8] * 4)
    texts = [f"{start} {' '.join(WORDS[10:11] * 25)}"], [f"{start} {' '.join(WORDS[30:31] * 25)}"]
    assert value(similarity(tiny_bert, *texts), "similarity") < 0.999
    assert value(similarity(tiny_bert, *texts, long="truncate"), "similarity") == pytest.approx(1)


def test_verify_finds_a_fault_of_ours(tiny_bert, monkeypatch):
    monkeypatch.setattr(sentence_vectors, "pool", lambda states, real, how: states.mean(1))
    assert not similarity(tiny_bert)["verified"]["similarity"]["passed"]


def test_a_pooling_that_is_not_built_is_refused(tiny_bert):
    with pytest.raises(harness.InputError, match="pools by weightedmean"):
        similarity(saved(tiny_bert, "weightedmean"))
