"""The lexical model's file."""

import numpy as np
import pytest
import safetensors.numpy

from cuebank.errors import InputError
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.lexical.model import LexicalModel
from cuebank.pipeline.weights.lexical import load_lexical, save_lexical
from cuebank.storage.files import locate
from cuebank.storage.formats import Format
from cuebank.storage.weights import FORMATS, model_output

WORDS = ["<UNK>", "null", "zoë", "a\nb"]
CONTEXTS = ["<UNK>/obj", "ac/dc/obj", "<UNK>/prep:in", "<UNK>/nmod"]


@pytest.fixture
def model():
    vectors = np.random.default_rng(0).normal(size=(2, 4, 9)).astype(np.float32)
    vectors[0, 0] = 0
    return LexicalModel(WORDS, CONTEXTS, *vectors, np.arange(4), np.arange(4) + 5, {"seed": 3})


@pytest.mark.parametrize(
    ("precision", "error"), [("float32", 0), ("float16", 2e-3), ("int8", 0.02)]
)
def test_a_model_comes_back_to_within_its_precision(model, tmp_path, precision, error):
    save_lexical(model, tmp_path / "model.safetensors", precision)
    back = load_lexical(tmp_path)
    assert (back.words, back.contexts, back.about) == (WORDS, CONTEXTS, {"seed": 3})
    assert back.context_counts.tolist() == [5, 6, 7, 8]
    np.testing.assert_allclose(back.word_vectors, model.word_vectors, rtol=0, atol=error)
    np.testing.assert_allclose(back.context_vectors, model.context_vectors, rtol=0, atol=error)


def test_words_and_relations_are_found_however_they_are_spelt(model):
    known = [Vectors(model).dependent(word, "dobj").is_known for word in ("AC/DC", "other")]
    assert known == [True, False]
    assert [model.relation(label) for label in ("obl:in", "obl:tmod")] == ["prep:in", "nmod"]
    with pytest.raises(InputError, match="no relation 'nmod:of'"):
        model.relation("nmod:of")


@pytest.mark.parametrize("content", [b"", b"text", safetensors.numpy.save({"x": np.ones(2)})])
def test_another_file_is_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match="not a lexical model"):
        load_lexical(tmp_path / "other")


def test_a_newer_version_is_refused(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(FORMATS, "lexical", Format("cuebank-lexical", 99))
        save_lexical(model, tmp_path / "new")
    with pytest.raises(InputError, match="Upgrade"):
        load_lexical(tmp_path / "new")


def test_training_keeps_out_of_what_is_not_its_own(tmp_path):
    (file := tmp_path / "model.safetensors").write_text("someone else's")
    for output, message in ((tmp_path, "holds other work"), (file, "is a file")):
        with pytest.raises(InputError, match=message):
            model_output(locate(output), "lexical", {}, overwrite=True).check()
