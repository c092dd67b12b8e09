import json

import numpy as np
import pytest
import torch
import transformers

import harness
from harness.metrics.faithfulness.evidence import Grounds
from harness.metrics.faithfulness.statements import claims_of
from harness.models.checkpoint import Checkpoint
from harness.models.inference import Inference
from tests.helpers import LINES, WORDS, keys, sentences
from tests.models import save_tiny_model

# They share one process, which loads the real model once.
pytestmark = pytest.mark.xdist_group("faithfulness")
SHOP = "Orders ship the next day. Returns are accepted within 30 days of delivery. The shop is closed on Sundays."
SHOP_JA = "ご注文の商品は翌日に発送します。返品は到着から30日以内に受け付けます。定休日は日曜日です。"
LABELS = ("neutral", "entailment", "contradiction")


def faithfulness(outputs, inputs, language="en", **options):
    results = harness.score(
        outputs, inputs=inputs, type="generation", language=language, metrics=[{"faithfulness": options}]
    )
    items = results.items["task"]
    return items.scores["faithfulness"], items.reasons["faithfulness"], results


@pytest.mark.parametrize(
    ("language", "source", "true", "false"),
    [
        ("en", SHOP, "You have 30 days after delivery to send it back. ", "The shop is closed on Mondays."),
        ("ja", SHOP_JA, "届いてから30日間は返品ができます。", "返品は到着から60日以内に受け付けます。"),
        ("ja", SHOP, "日曜日はお店が閉まっています。", "日曜日もお店は開いています。"),
    ],
)
def test_a_paraphrase_is_supported_and_a_changed_copy_is_named(language, source, true, false):
    scores, named, results = faithfulness([true, true + false, false], [source] * 3, language)
    np.testing.assert_allclose(scores[0], [1, 0.5, 0], atol=0.06)
    assert named == [[None, false, false]]
    assert results.tasks["task"]["counts"]["model"]["unsupported"] == 2
    assert "judged_by_input" in keys(results.tasks["task"]["notices"])


def test_each_output_is_held_against_its_own_context_and_no_passage_supports_nothing():
    contexts = {"a": [LINES[0], SHOP], "b": [SHOP.replace("30", "10")], "c": None}
    outputs = {
        model: [{"output": "Returns are accepted within 30 days.", "context": own}] for model, own in contexts.items()
    }
    scores, _, results = faithfulness(outputs, [SHOP])
    np.testing.assert_allclose(scores[:, 0], [1, 0, 0], atol=0.06)
    assert "|against:context|" in results.tasks["task"]["metrics"]["faithfulness"]["signature"]


def test_support_far_into_a_long_source_is_found():
    source = " ".join([*LINES * 18, "Le magasin est fermé le dimanche."])
    assert faithfulness(["The store does not open on Sundays."], [source])[0] == 1


def test_an_empty_output_scores_zero_and_each_sample_has_its_own_sentences():
    scores, named, _ = faithfulness(["", ["Orders ship the next day.", "Orders ship after a month."]], [SHOP, SHOP])
    np.testing.assert_allclose(scores[0], [0, 0.5], atol=0.06)
    assert named == [[None, "[2] Orders ship after a month."]]


@pytest.mark.parametrize(
    ("claim", "stated"),
    [
        ("it fell to -3.5 % in ` Oslo ' .", True),
        ("It fell to 3.5% in Oslo.", False),
        ("It fell to -35% in Oslo.", False),
        ("It fell to -3.5% in Oslo?", False),
        ("It fell to -3.5%.", False),
    ],
)
def test_only_a_whole_sentence_of_the_source_is_taken_on_trust(claim, stated):
    assert Grounds('Prices rose. It fell to -3.5% in "Oslo".', "en").states(claim) == stated


def test_the_evidence_is_the_sentences_that_hold_the_claim_s_wording():
    source = Grounds(" ".join(LINES), "en")
    assert source.evidence("The library closes early.").sentences == (2,)
    assert source.evidence("The library closes early, and a heron stood in the river.").sentences == (0, 2)


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("1. Open the lid.\n2. Wait.\n- 3.5 is fine\n---\n・了解", ["Open the lid.", "Wait.", "3.5 is fine", "了解"]),
        ("It ships today [2]. It is **free**.[^1] [3, 4]", ["It ships today.", "It is free."]),
        ("送料は無料です。[1] 返品できます【2】。", ["送料は無料です。", "返品できます。"]),
        ("**Basic**\n- $9 a month\n\n### Plus\n- $19\n- It is new.", ["Basic: $9 a month", "Plus: $19", "It is new."]),
        (
            "| plan | price |\n|---|--:|\n| Basic | $9 |\nEither | or",
            ["plan: Basic, price: $9", "plan: Either, price: or"],
        ),
        ("Great question! It is free. Here is how:\nLet me know if you need more. Anything else?", ["It is free."]),
        ("お問い合わせありがとうございます！無料です。ご不明な点があればお知らせください。", ["無料です。"]),
        ("Within 90 days:\n**It is free.**", ["Within 90 days:", "It is free."]),
        ("**Yes**", ["Yes"]),
    ],
)
def test_markup_and_courtesies_are_no_claims_and_headings_go_with_their_items(text, claims):
    found = claims_of(text, "en" if text.isascii() else "ja")
    assert [each.text for each in found] == claims and all(each.quote in text for each in found)


def test_a_cited_copy_is_supported_and_a_swapped_table_is_not():
    plans = "The Standard plan costs $9 a month. The Premium plan costs $19 a month."
    table = "| plan | monthly cost |\n|---|---|\n| Standard | ${} |\n| Premium | ${} |".format
    scores, _, _ = faithfulness(["The Standard plan costs $9 a month [1].", table(9, 19), table(19, 9)], [plans] * 3)
    assert scores[0, 0] == scores[0, 1] == 1 and scores[0, 2] < 0.7


def test_passages_may_be_json_in_a_cell_under_the_name_that_ragas_uses():
    outputs = [{"output": "定休日は日曜日です。", "retrieved_contexts": own} for own in (json.dumps([SHOP_JA]), "")]
    scores, _, results = faithfulness(outputs, ["定休日は？", "休みは？"], "ja")
    assert scores.tolist() == [[1, 0]] and "without_context" in keys(results.tasks["task"]["notices"])


def test_sentences_longer_than_the_window_are_judged_in_parts():
    model, long = save_tiny_model("model", "bert", labels=LABELS), " ".join(WORDS * 2)
    scores, _, _ = faithfulness([f"{long} balan", "kolan"], [long, long], model=model)
    assert ((scores > 0) & (scores <= 1)).all()


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta"])
@pytest.mark.parametrize("unpadded", [True, False])
def test_our_layers_give_transformers_own_chances(family, unpadded, monkeypatch):
    monkeypatch.setattr("harness.models.encoder.can_unpad", lambda model: unpadded)
    folder = save_tiny_model("model", "roberta" if family == "roberta" else "bert", labels=LABELS)
    if family == "deberta":
        sizes = {
            "hidden_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 64,
            "pooler_hidden_size": 32,
        }
        relative = {
            "relative_attention": True,
            "position_buckets": 8,
            "share_att_key": True,
            "pos_att_type": ["p2c", "c2p"],
        }
        config = transformers.DebertaV2Config(
            vocab_size=200, id2label=dict(enumerate(LABELS)), initializer_range=0.3, **sizes, **relative
        )
        transformers.DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    ours, theirs = (
        Inference(Checkpoint(folder, "", local=True), torch.device("cpu"), torch.float32),
        transformers.AutoModelForSequenceClassification.from_pretrained(folder),
    )
    premises, claims = (
        [text[: 9 if family == "roberta" else 99].strip() for text in sentences(6, seed)] for seed in (0, 1)
    )
    with torch.inference_mode():
        wanted = theirs(**ours.tokenizer.own(premises, claims, padding=True, return_tensors="pt")).logits.softmax(-1)[
            :, 1
        ]
    found = ours.entailment(list(zip(*map(ours.tokenizer.split, (premises, claims)), strict=True)))
    np.testing.assert_allclose(found, wanted, atol=1e-5)
    assert np.ptp(found) > 1e-3


def test_what_cannot_be_judged_is_refused(tiny_bert):
    with pytest.raises(harness.InputError, match="Choose an NLI model"):
        faithfulness(LINES, LINES, model=tiny_bert)
    with pytest.raises(harness.InputError, match="nothing for the outputs to be faithful to"):
        harness.score(LINES, LINES, type="generation", language="en", metrics=["faithfulness"])
