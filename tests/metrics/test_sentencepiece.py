import shutil
from pathlib import Path

import pytest
import sacrebleu
import sentencepiece
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.tokenizers import tokenizer_spm

import harness
from harness.text.tokenizers import sacrebleu_metric
from tests.helpers import ANY_TEXT, LINES, scored, sentences, value, worsened, write


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("pieces") / "own"
    texts = iter([*sentences(50), *LINES])
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=texts, model_prefix=prefix, vocab_size=60, minloglevel=2)
    return f"{prefix}.model"


@pytest.fixture(autouse=True)
def _no_downloads(monkeypatch):
    def refuse(*arguments):
        raise OSError("no connection")

    monkeypatch.setattr(tokenizer_spm, "SACREBLEU_DIR", "sacrebleu")
    monkeypatch.setattr(tokenizer_spm, "download_file", refuse)
    sacrebleu_metric.cache_clear()


def bleu(outputs, references, **options):
    return scored(outputs, references, type="translation", language="en", metrics=[{"bleu": options}], verify=True)


def test_a_published_tokenizer_and_its_file_give_sacrebleu_s_score(pieces):
    Path("sacrebleu/models").mkdir(parents=True)
    shutil.copy(pieces, "sacrebleu/models/flores200sacrebleuspm")
    references = [f"{text} 猫" for text in sentences(9)]
    outputs = [text.replace("猫", "犬") for text in worsened(references, 0.3)]
    wanted = sacrebleu.BLEU(tokenize="flores200").corpus_score(outputs, [references]).score
    named, local = bleu(outputs, references, tokenize="flores200"), bleu(outputs, references, spm_model=pieces)
    assert value(named, "bleu") == value(local, "bleu") == pytest.approx(wanted, abs=1e-9)
    assert "|tok:flores200|" in named["metrics"]["bleu"]["signature"]
    assert "|tok:spm@" in local["metrics"]["bleu"]["signature"]


@settings(max_examples=20)
@given(st.lists(ANY_TEXT, min_size=2, max_size=2), st.booleans())
def test_equal_to_sacrebleu_on_any_text(pieces, endings, lowercase):
    outputs, references = ([f"{line}{ending[:15]}" for line in LINES] for ending in endings)
    assert bleu(outputs, references, spm_model=pieces, lowercase=lowercase)["verified"]["bleu"]["passed"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tokenize": "spm"}, "could not download its tokenizer 'flores101'.*spm_model"),
        ({"spm_model": "notes.txt"}, "no SentencePiece model"),
        ({"spm_model": "empty.model"}, "no SentencePiece model"),
        ({"spm_model": "absent.model"}, "absent.model"),
        ({"spm_model": "notes.txt", "tokenize": "char"}, "Remove one"),
    ],
)
def test_a_tokenizer_that_cannot_be_had(options, words):
    write("notes.txt", "no model"), write("empty.model", "")
    with pytest.raises(harness.InputError, match=words):
        bleu(LINES, LINES, **options)
