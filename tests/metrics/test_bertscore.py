import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.metrics.bertscore import matching, tables
from harness.models import loading
from harness.models.checkpoint import Checkpoint
from harness.models.encoder import Encoder
from tests.helpers import ANY_TEXT, LINES, WORDS, keys, scored, sentences, value, worsened
from tests.models import WINDOW, save_tiny_model


def bertscore(model, outputs, references, verify=False, language="en", **options):
    metrics = [{"bertscore": {"model": model, **options}}]
    return scored(
        outputs, references, type="generation", language=language, metrics=metrics, verify=verify, cache=False
    )


def assert_verified(task, left_out=""):
    check = task["verified"]["bertscore"]
    assert check["difference"] <= 1e-5
    assert check["left_out"] == left_out


@pytest.mark.parametrize("options", [{}, {"idf": True}, {"layer": 1}, {"layer": 0, "long": "truncate"}])
def test_equal_to_the_package(tiny_bert, options):
    first, second = sentences(12), sentences(12, seed=1)
    references = [[one, other][: 1 + at % 2] for at, (one, other) in enumerate(zip(first, second, strict=True))]
    assert_verified(bertscore(tiny_bert, {"a": worsened(first, 0.3), "b": second}, references, True, **options))


@settings(max_examples=8)
@given(st.lists(st.tuples(ANY_TEXT, ANY_TEXT), min_size=4, max_size=8))
def test_equal_to_the_package_on_any_text(tiny_bert, pairs):
    known = " ".join(WORDS[:WINDOW])  # so that most tokens are known
    outputs = [f"{output[:40]} a" for output, _ in pairs]
    references = [f"{reference[:6]} {known}" for _, reference in pairs]
    assert (
        bertscore(tiny_bert, outputs, references, True, long="truncate")["verified"]["bertscore"]["difference"] <= 1e-5
    )


def test_a_hub_model_by_its_full_name_finds_its_layer_and_baseline():
    model, outputs = "distilbert/distilbert-base-uncased", ["A tall bird waded in the stream.", LINES[2]]
    raw, rescaled = bertscore(model, outputs, LINES[:2]), bertscore(model, outputs, LINES[:2], True, rescale=True)
    assert_verified(rescaled)
    assert "|layer:5|" in raw["metrics"]["bertscore"]["signature"]
    assert value(rescaled, "bertscore") < value(raw, "bertscore") - 0.2


def test_roberta_gets_its_leading_space_and_its_real_window(tmp_path):
    folder = save_tiny_model(tmp_path / "model", "roberta")
    assert_verified(bertscore(folder, LINES[::-1], LINES, True))
    tokenizer = matching.Matcher(Checkpoint(folder, "", local=True), torch.device("cpu"), torch.float32, 2).tokenizer
    assert tokenizer.own.convert_ids_to_tokens(tokenizer.split(["A heron"])[0])[0].startswith("Ġ")
    assert tokenizer.window == WINDOW


def test_verify_does_not_borrow_our_tokenizer(monkeypatch):
    monkeypatch.setattr(matching, "_gets_a_space", lambda *about: False)
    loading.loaded.cache_clear()
    task = bertscore(save_tiny_model("model", "roberta"), LINES[::-1], LINES, True)
    loading.loaded.cache_clear()
    assert not task["verified"]["bertscore"]["passed"]


def test_an_empty_output_scores_zero(tiny_bert):
    task = bertscore(tiny_bert, ["", WORDS[1]], WORDS[:2], True)
    assert value(task, "bertscore") == pytest.approx(0.5)
    assert_verified(task, "pairs with an empty text: 1")


def test_text_past_the_window_counts_unless_truncated(tiny_bert):
    start = " ".join(WORDS[:8] * 5)
    output, reference = f"{start} {' '.join(WORDS[10:25])}", f"{start} {' '.join(WORDS[30:45])}"
    whole = bertscore(tiny_bert, [output], [reference], True)
    assert value(whole, "bertscore") < 0.99
    assert whole["counts"]["model"]["long"] == 1
    check = whole["verified"]["bertscore"]
    assert (check["difference"], check["left_out"]) == (None, "pairs past the model's window: 1")
    assert value(bertscore(tiny_bert, [output], [reference], long="truncate"), "bertscore") == pytest.approx(1)


def test_idf_is_defined_for_one_reference(tiny_bert):
    assert value(bertscore(tiny_bert, sentences(1), sentences(1), idf=True), "bertscore") == pytest.approx(1)


def test_shards_share_the_whole_task_s_idf(tiny_bert, monkeypatch):
    references = sentences(20)
    whole = value(bertscore(tiny_bert, worsened(references, 0.4), references, idf=True), "bertscore")
    monkeypatch.setattr(harness.metrics.bertscore.metric.BertScore, "shard_characters", 300)
    assert value(bertscore(tiny_bert, worsened(references, 0.4), references, idf=True), "bertscore") == pytest.approx(
        whole, abs=1e-6
    )


def test_each_distinct_text_is_embedded_once(tiny_bert, monkeypatch):
    embedded, embed = [], Encoder.token_vectors
    monkeypatch.setattr(
        Encoder, "token_vectors", lambda self, texts: embedded.append(len(texts.bounds) - 1) or embed(self, texts)
    )
    references = sentences(5)
    bertscore(tiny_bert, {"same": references, "a": sentences(5, 1), "copy": sentences(5, 1)}, references)
    assert embedded == [10]


@pytest.mark.parametrize("name", ["t5-like", "scibert-like"])
def test_a_folder_s_name_does_not_choose_its_architecture(tiny_bert, name):
    shutil.copytree(tiny_bert, name)
    task = bertscore(name, sentences(3, 1), sentences(3), True)
    assert_verified(task)
    assert value(task, "bertscore") == value(bertscore(tiny_bert, sentences(3, 1), sentences(3)), "bertscore")
    assert "untuned_layer" in keys(task["notices"])


def test_a_half_precision_checkpoint_is_run_in_float32(tiny_bert):
    from transformers import AutoModel

    shutil.copytree(tiny_bert, "half")
    AutoModel.from_pretrained(tiny_bert).bfloat16().save_pretrained("half")
    assert_verified(bertscore("half", sentences(3, 1), sentences(3), True))


def test_lower_precision_is_opt_in_and_shows(tiny_bert):
    exact, rough = (
        bertscore(tiny_bert, sentences(3, 1), sentences(3), **options) for options in ({}, {"precision": "bfloat16"})
    )
    assert "precision:bfloat16" in rough["metrics"]["bertscore"]["signature"]
    assert 0 < abs(value(exact, "bertscore") - value(rough, "bertscore")) < 0.01


def test_the_batch_is_halved_when_memory_runs_out(tiny_bert, monkeypatch):
    references, states = sentences(20), Encoder.states
    expected = value(bertscore(tiny_bert, worsened(references, 0.3), references), "bertscore")

    def cramped(self, batch):
        if batch.real.numel() > 40:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return states(self, batch)

    monkeypatch.setattr(Encoder, "states", cramped)
    assert value(bertscore(tiny_bert, worsened(references, 0.3), references), "bertscore") == pytest.approx(
        expected, abs=1e-6
    )
    loading.loaded.cache_clear()


def test_a_model_that_does_not_know_the_script_is_refused(tiny_bert):
    with pytest.raises(harness.InputError, match="does not know 100%"):
        bertscore(tiny_bert, ["собака лает громко"], ["кошка спит дома"], language="ru")


@pytest.mark.parametrize(("options", "words"), [({"rescale": True}, "no baseline"), ({"layer": 7}, "no layer 7")])
def test_options_that_cannot_be_met(tiny_bert, options, words):
    with pytest.raises(harness.InputError, match=words):
        bertscore(tiny_bert, LINES, LINES, **options)


def test_a_model_that_cannot_be_downloaded_gets_one_line(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(harness.InputError, match=r"nobody/nothing.*local folder") as raised:
        bertscore("nobody/nothing", LINES, LINES)
    assert "\n" not in str(raised.value)


def test_only_the_hub_s_own_owners_keep_a_bare_name():
    assert [tables.table_name(name, None) for name in ("FacebookAI/roberta-large", "someone/roberta-large")] == [
        "roberta-large",
        None,
    ]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_gives_the_processor_s_scores(tiny_bert):
    references, metrics = sentences(50), [{"bertscore": {"model": tiny_bert}}]
    scores = [
        harness.score(
            worsened(references, 0.3),
            references,
            type="generation",
            language="en",
            metrics=metrics,
            device=device,
            cache=False,
        )
        .items["task"]
        .scores["bertscore"]
        for device in ("cpu", "cuda")
    ]
    assert np.abs(scores[0] - scores[1]).max() <= 1e-5


@pytest.mark.parametrize(("family", "spaced"), [("roberta", True), ("bart", False)])
def test_only_roberta_itself_gets_a_leading_space(family, spaced):
    tokenizer = transformers.AutoTokenizer.from_pretrained(save_tiny_model("model", "roberta"))
    assert matching._gets_a_space(Checkpoint("model", "", local=True), tokenizer, family) == spaced
