import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.models.encoder import Encoder
from tests.comet_models import OUTPUTS, REFERENCES, SETTINGS, SOURCES, save_comet
from tests.helpers import keys, sentences, write

# What unbabel-comet 2.2.7 predicts with the same checkpoints. The last item is longer than the window.
PACKAGE = {
    "defaults": [0.434502, 0.144063, 0.604381, 0.469415],
    "first token": [-0.117486, 0.077717, -0.206005, -0.398305],
    "kiwi": [-0.799491, -0.723458, -0.789591, -0.631185],
    "one layer": [0.835167, 0.898368, 1.182975, 0.945595],
    "patched": [0.434502, 0.144063, 0.604381, 0.469415],
    "reference-free": [0.37456, 0.405186, 0.34426, 0.52008],
    "sparsemax": [0.524976, 0.222882, 0.660337, 0.594089],
    "unite": [-0.524575, -0.363816, -0.664086, -0.479384],
}


def comet(model, outputs=OUTPUTS, references=REFERENCES, inputs=SOURCES, **options):
    metrics = [{"comet": {"model": model, **options}}]
    return harness.score(
        outputs, references, inputs=inputs, type="translation", language="en", metrics=metrics, cache=False
    )


def item_scores(results):
    return results.items["task"].scores["comet"]


@pytest.mark.parametrize("kind", SETTINGS)
def test_equal_to_the_package(kind):
    model = save_comet("model", SETTINGS[kind])
    np.testing.assert_allclose(item_scores(comet(model, long="truncate"))[0], PACKAGE[kind], atol=1e-5)
    np.testing.assert_allclose(item_scores(comet(model))[0, :-1], PACKAGE[kind][:-1], atol=1e-5)


@pytest.mark.parametrize("kind", ["sparsemax", "kiwi", "unite"])
def test_the_end_of_a_long_text_counts_unless_truncated(kind):
    model, outputs = (
        save_comet("model", SETTINGS[kind]),
        {"a": OUTPUTS, "b": [*OUTPUTS[:-1], OUTPUTS[-1][:-6] + "balan"]},
    )
    whole, cut = comet(model, outputs), comet(model, outputs, long="truncate")
    assert abs(np.diff(item_scores(whole)[:, -1])) > 1e-4 > 1e-6 > abs(np.diff(item_scores(cut)[:, -1]))
    assert "long_window" in keys(whole.tasks["task"]["notices"])


def test_texts_that_fit_only_one_by_one_are_long_for_a_model_that_joins_them():
    texts = [" ".join(["balan"] * 30)]
    counts = [
        comet(save_comet(kind, SETTINGS[kind]), texts, texts, texts).tasks["task"]["counts"]
        for kind in ("kiwi", "sparsemax")
    ]
    assert [each["model"]["long"] for each in counts] == [1, 0]


def test_several_references_give_their_mean():
    model, others = save_comet("model", SETTINGS["sparsemax"]), sentences(4, 9)
    both = item_scores(comet(model, references=list(map(list, zip(REFERENCES, others, strict=True)))))
    apart = [item_scores(comet(model, references=each)) for each in (REFERENCES, others)]
    np.testing.assert_allclose(both, np.mean(apart, axis=0), atol=1e-6)


@pytest.mark.parametrize("kind", ["reference-free", "kiwi"])
def test_a_reference_free_model_needs_no_references(kind):
    results = comet(save_comet("model", SETTINGS[kind]), references=None, long="truncate")
    np.testing.assert_allclose(item_scores(results)[0], PACKAGE[kind], atol=1e-5)
    assert "nrefs" not in results.tasks["task"]["metrics"]["comet"]["signature"]


def test_each_distinct_text_is_embedded_once(monkeypatch):
    embedded, embed = [], Encoder.text_vectors
    monkeypatch.setattr(
        Encoder,
        "text_vectors",
        lambda self, texts, how: embedded.append(len(texts.bounds) - 1) or embed(self, texts, how),
    )
    comet(save_comet("model", SETTINGS["sparsemax"]), {"a": OUTPUTS, "copy": OUTPUTS, "perfect": REFERENCES})
    assert embedded == [12]


class Touching:
    def __reduce__(self):
        return write, (Path("touched").absolute(), "")


def test_a_checkpoint_s_pickled_code_does_not_run():
    model = save_comet("model", SETTINGS["sparsemax"], callbacks=[Touching(), argparse.Namespace(seed=1)])
    assert item_scores(comet(model))[0, 0] == pytest.approx(PACKAGE["sparsemax"][0], abs=1e-5)
    assert not Path("touched").exists()


def test_the_weights_file_can_be_named_and_the_encoder_s_files_can_lie_beside_it():
    save_comet("model", SETTINGS["sparsemax"])
    for file in list(Path("model/encoder").iterdir()):
        shutil.move(file, "model")
    Path("model/checkpoints/model.ckpt").rename("model/checkpoints/epoch=[3].ckpt")
    assert item_scores(comet("model/checkpoints/epoch=[3].ckpt"))[0, 0] == pytest.approx(
        PACKAGE["sparsemax"][0], abs=1e-5
    )
    with pytest.raises(harness.InputError, match=r"has no checkpoints/model\.ckpt"):
        comet("model")


def test_other_weights_give_another_signature():
    models = save_comet("model", SETTINGS["sparsemax"]), "model"
    first = comet(models[0]).tasks["task"]["metrics"]["comet"]["signature"]
    shutil.copy(save_comet("other", SETTINGS["patched"]) + "/checkpoints/model.ckpt", "model/checkpoints")
    assert comet(models[1]).tasks["task"]["metrics"]["comet"]["signature"] != first


def test_what_a_checkpoint_cannot_score_is_refused():
    model = save_comet("model", SETTINGS["sparsemax"])
    with pytest.raises(harness.InputError, match=r"needs `references`.*reference-free"):
        comet(model, references=None)
    with pytest.raises(harness.InputError, match="item '2' has none"):
        comet(model, inputs=[SOURCES[0], "", *SOURCES[2:]])
    with pytest.raises(harness.InputError, match="there is no model at"):
        comet("model/model.ckpt")
    write("model/checkpoints/model.ckpt", "damaged")
    with pytest.raises(harness.InputError, match="could not be loaded"):
        comet(model)
    write("model/hparams.yaml", json.dumps({"class_identifier": "xcomet_metric"}))
    with pytest.raises(harness.InputError, match="of the kind 'xcomet_metric'"):
        comet(model)


def test_the_folder_s_patch_overrules_the_sparsemax_that_was_saved_with_the_weights():
    model = save_comet("model", SETTINGS["patched"], hyper_parameters={"layer_transformation": "sparsemax"})
    assert item_scores(comet(model))[0, 0] == pytest.approx(PACKAGE["patched"][0], abs=1e-5)


@pytest.mark.parametrize("kind", ["patched", "kiwi"])
def test_transformers_own_layers_which_other_devices_use_give_the_same(kind, monkeypatch):
    monkeypatch.setattr("harness.models.encoder.can_unpad", lambda model: False)
    found = item_scores(comet(save_comet("model", SETTINGS[kind]), long="truncate"))
    np.testing.assert_allclose(found[0], PACKAGE[kind], atol=1e-5)
