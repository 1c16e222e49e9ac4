"""Corrected surprisal under each way of marking words, against a plain computation."""

import string

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from tiny_models import TINY
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

import cuebank

WORDS = ["the", "cats", "sat", "on", "the", "mats"]
LETTERS = list(string.ascii_lowercase + ".")
START = "<s>"


def numbered(tokens):
    return {token: id for id, token in enumerate([START, *tokens])}


def built(model, pre_tokenizer=None, normalizer=None):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.normalizer = pre_tokenizer, normalizer
    return tokenizer


def sentencepiece(dummy_prefix):
    tokens = [START, *LETTERS, "▁", "▁the", "the", "▁cat", "▁sat", "at"]
    spaces = pre_tokenizers.Metaspace(prepend_scheme="first" if dummy_prefix else "never")
    return built(models.Unigram([(token, -1.0) for token in tokens], 0), spaces)


def end_of_word(pre_tokenizer):
    vocabulary = numbered([*LETTERS, *(f"{letter}</w>" for letter in LETTERS), "th"])
    return built(models.BPE(vocabulary, [("t", "h")], end_of_word_suffix="</w>"), pre_tokenizer)


def characters(*extra, **parts):
    return built(models.BPE(numbered([*LETTERS, *extra]), []), **parts)


WHITESPACE, EACH = pre_tokenizers.Whitespace(), pre_tokenizers.Split(Regex("."), "isolated")
WORD_PIECES = numbered(["the", "cat", "sat", "on", "m", "##at", "##s", "##e"])
LIKE_LLAMA = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])

# Each tokenizer, and which of its tokens begin a word. None: a word's last token shows its end.
MARKED = {
    "word-level": (built(models.WordLevel(numbered(sorted({*WORDS})), START), WHITESPACE), None),
    "end-of-word marker": (end_of_word(WHITESPACE), None),
    "WordPiece": (
        built(models.WordPiece(WORD_PIECES, unk_token=START), WHITESPACE),
        lambda token: not token.startswith("##"),
    ),
    "dummy prefix": (sentencepiece(True), lambda token: token[0] == "▁"),
    "no dummy prefix": (sentencepiece(False), lambda token: token[0] == "▁"),
    "prefix by normaliser": (characters("▁", "Ġ", normalizer=LIKE_LLAMA), "▁".__eq__),
    "characters": (characters(" "), " ".__eq__),
    "characters as words": (
        built(models.WordLevel(numbered([*LETTERS, " "]), START), EACH),
        " ".__eq__,
    ),
    "bar for space": (characters("|", normalizer=normalizers.Replace(" ", "|")), "|".__eq__),
}
UNMARKED = {
    "drops the spaces": characters(pre_tokenizer=WHITESPACE),
    "puts no mark": built(
        models.WordLevel(numbered(LETTERS), START), pre_tokenizers.Sequence([WHITESPACE, EACH])
    ),
    "no token for the space": built(models.BPE(numbered(LETTERS), [], unk_token=START)),
    "run past the end of a word": characters(" ", "x "),
}


def saved_model(folder, tokenizer):
    torch.manual_seed(0)
    config = transformers.GPT2Config(**TINY | {"vocab_size": tokenizer.get_vocab_size()})
    model = transformers.GPT2LMHeadModel(config).eval()
    model.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token=START, eos_token=START
    ).save_pretrained(folder)
    return model


@torch.inference_mode()
def word_surprisals(model, tokenizer, begins_word):
    """In bits, from the probability that a text begins with exactly its first n words."""
    tokens = [tokenizer.id_to_token(id) for id in range(tokenizer.get_vocab_size())]
    starts = torch.tensor([bool(begins_word and begins_word(token)) for token in tokens])
    end_of_text = torch.tensor([token == START for token in tokens])
    prefixes = []
    for count in range(1, len(WORDS) + 1):
        ids = tokenizer.encode(" ".join(WORDS[:count])).ids
        probabilities = model(torch.tensor([[0, *ids]])).logits[0].double().softmax(-1)
        probability = probabilities[range(len(ids)), ids].prod()
        if begins_word:
            can_be_first = (starts if starts[ids[0]] else ~starts) | end_of_text
            probability *= probabilities[-1, starts | end_of_text].sum()
            probability /= probabilities[0, can_be_first].sum()
        prefixes.append(probability.item())
    return -np.diff(np.log2([1, *prefixes]))


def annotate(folder, predictor="surprisal", **options):
    (folder / "text.txt").write_text(" ".join(WORDS))
    return cuebank.annotate(folder / "text.txt", predictor, model=folder, workers=0, **options)


def score(folder, sentence):
    choices = {"surprisal": "corrected", "start_token": True}
    items = pd.DataFrame({"sentence": [sentence]})
    return cuebank.score(items, "surprisal", model=folder, choices=choices)["surprisal"].item()


@pytest.mark.parametrize("kind", MARKED)
def test_corrected_surprisal_is_that_of_the_whole_word(tmp_path, kind):
    tokenizer, begins_word = MARKED[kind]
    expected = word_surprisals(saved_model(tmp_path, tokenizer), tokenizer, begins_word)
    np.testing.assert_allclose(annotate(tmp_path)["surprisal"], expected, atol=1e-4)
    assert score(tmp_path, "the cats sat on the {cue:mats}") == pytest.approx(
        expected[-1], abs=1e-4
    )


@pytest.mark.parametrize("cause", UNMARKED)
def test_without_word_boundaries_only_corrected_surprisal_is_refused(tmp_path, cause):
    saved_model(tmp_path, UNMARKED[cause])
    with pytest.raises(cuebank.InputError, match=f"{cause}.*surprisal=plain"):
        annotate(tmp_path)
    assert annotate(tmp_path, choices={"surprisal": "plain"})["surprisal"].notna().all()
    assert len(annotate(tmp_path, "entropy@1")) == len(WORDS)


def test_a_cue_whose_end_marker_is_on_its_punctuation_is_refused(tmp_path):
    saved_model(tmp_path, end_of_word(pre_tokenizers.WhitespaceSplit()))
    assert score(tmp_path, "the cats. {cue:sat}") > 0
    with pytest.raises(cuebank.InputError, match="end-of-word marker"):
        score(tmp_path, "the cats {cue:sat}.")
