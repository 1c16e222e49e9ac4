import numpy as np
import torch
import transformers

from cuebank.models.grammar.features import CONTEXT_TOKENS, token_features
from cuebank.models.language.info import DEFAULT_MODEL
from cuebank.pipeline.grammar.tagging import describe_encoder


def test_features_are_transformers_hidden_states_at_each_tokens_last_piece():
    sentences = [["The", "hostess", "left", "."], ["The", "hostess", "’s", "(", "toddler", ")"]]
    spelt = [["The", " hostess", " left", "."], ["The", " hostess", "'s", " (", "toddler", ")"]]
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    model = transformers.AutoModel.from_pretrained(DEFAULT_MODEL)
    found = token_features(sentences, describe_encoder(DEFAULT_MODEL), 5)
    for features, texts in zip(found, spelt, strict=True):
        pieces = tokenizer(texts).input_ids
        ids = [tokenizer.bos_token_id, *(piece for of_token in pieces for piece in of_token)]
        with torch.inference_mode():
            states = model(torch.tensor([ids]), output_hidden_states=True).hidden_states[5][0]
        expected = states[np.cumsum(list(map(len, pieces)))]
        np.testing.assert_allclose(features, expected, rtol=2e-3, atol=2e-3)


def test_a_sentence_past_the_models_length_has_features_for_every_token():
    tokens = ["🙂" * 9] * (CONTEXT_TOKENS + 2)
    [features] = token_features([tokens], describe_encoder(DEFAULT_MODEL), 1)
    assert features.shape == (len(tokens), 768)
    assert np.isfinite(features).all()
