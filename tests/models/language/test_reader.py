"""The tuned path against its oracle, the model's own forward pass."""

import shutil

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from items import FEW_PLACES, few_items
from oracle import GPT2, at_cue, load
from tiny_models import GROUPED, TINY, tiny_model

import cuebank
from cuebank.models.language.hub import describe_model
from cuebank.models.language.reader import Reader, load_reader
from cuebank.models.language.tree import Request
from cuebank.models.language.tuned import TreeAttention

PYTHIA = "EleutherAI/pythia-70m"


def assert_scores_match_oracle(model, path):
    items = few_items()
    scores = cuebank.score(items, ["target@1.2", "distractor@all", "surprisal"], model=model)
    assert scores.attrs["cuebank"]["paths"] == [path]
    for row, (cue, target, distractor) in enumerate(FEW_PLACES):
        *context, last = items["sentence"][row].split()[: cue + 1]
        attention, surprisal = at_cue([*context, last.rstrip(".,")], model)
        expected = [attention[1, 2, target], attention[..., distractor].mean()]
        assert scores.iloc[row, -3:-1].tolist() == pytest.approx(expected, abs=1e-4)
        assert scores["surprisal"][row] == pytest.approx(surprisal, abs=2e-3)


@pytest.mark.parametrize("model", ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M", GPT2])
def test_real_models_take_the_tuned_path(model):
    """SmolLM2 is a Llama, with rotary positions and grouped keys."""
    assert_scores_match_oracle(model, "tuned")


@pytest.mark.parametrize(
    ("config", "path"),
    [
        (transformers.GPTNeoXConfig(**TINY, intermediate_size=64), "tuned"),
        (transformers.BloomConfig(**TINY), "plain"),
        (transformers.MistralConfig(**TINY, **GROUPED, sliding_window=7), "plain"),
        (transformers.Gemma2Config(**TINY, **GROUPED, head_dim=8), "plain"),
    ],
    ids=["partly rotary", "linear biases", "sliding window", "capped scores"],
)
def test_other_families_give_their_own_numbers(tmp_path, config, path):
    assert_scores_match_oracle(tiny_model(tmp_path, config), path)


@torch.inference_mode()
def norm_weighted(model, words, layer, attention_module, values, projection):
    """Each head's weights at the last token, times the length of what each token sends."""
    tokenizer, network = load(model)
    ids = tokenizer(" ".join(words), add_special_tokens=False, return_tensors="pt").input_ids
    assert ids.shape[1] == len(words)
    module, seen = attention_module(network), []
    source, split = values
    with module.get_submodule(source).register_forward_hook(lambda *call: seen.append(call[2][0])):
        weights = network(ids, output_attentions=True).attentions[layer][0, :, -1]
    heads, output = len(weights), module.get_submodule(projection)
    sent = torch.einsum("thd,whd->htw", split(seen[0]), output.weight.unflatten(1, (heads, -1)))
    if output.bias is not None:
        sent = sent + output.bias / heads
    weighted = weights * sent.norm(dim=-1)
    return (weighted / weighted.sum(-1, keepdim=True)).numpy()


def assert_norm_matches(model, *where):
    items = pd.DataFrame({"sentence": ["The {target:key} to the {distractor:doors} {cue:fell}"]})
    scores = cuebank.score(items, "target@1.2:norm", model=model)
    expected = norm_weighted(model, ["The", "key", "to", "the", "doors", "fell"], 1, *where)
    assert scores["target@1.2:norm"].item() == pytest.approx(expected[2, 1], abs=1e-5)


def test_rounding_does_not_cost_pythia_the_tuned_path():
    values = ("query_key_value", lambda fused: fused.unflatten(1, (8, 3, -1))[:, :, 2])
    assert_norm_matches(PYTHIA, lambda model: model.gpt_neox.layers[1].attention, values, "dense")


@pytest.mark.parametrize(("layer", "factor"), [(0, 1.002), (5, 1.2)])
def test_another_computation_fails_the_probe_even_for_pythia(monkeypatch, layer, factor):
    attend = TreeAttention.__call__

    def with_another_scale(self, query, key, value, scaling):
        return attend(self, query, key, value, scaling * (factor if self.calls == layer else 1))

    monkeypatch.setattr(TreeAttention, "__call__", with_another_scale)
    assert Reader(describe_model(PYTHIA)).path_for([]) == "plain"


def test_a_model_that_also_takes_images_is_scored_as_a_causal_one(tmp_path):
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
    vision |= {"num_attention_heads": 2, "image_size": 28, "patch_size": 14}
    text = TINY | GROUPED | {"head_dim": 16, "query_pre_attn_scalar": 16}
    text["layer_types"] = ["sliding_attention", "full_attention"]
    config = transformers.Gemma3Config(
        text_config=text, vision_config=vision, mm_tokens_per_image=4
    )
    model = tiny_model(tmp_path, config)
    assert "Gemma3ForConditionalGeneration" in (tmp_path / "config.json").read_text()
    assert_scores_match_oracle(model, "tuned")
    values = ("v_proj", lambda shared: shared.unflatten(1, (2, -1)).repeat_interleave(2, 1))
    assert_norm_matches(
        model, lambda network: network.model.language_model.layers[1].self_attn, values, "o_proj"
    )


@st.composite
def requests(draw):
    ids = draw(st.lists(st.sampled_from([262, 3290, 326]), min_size=2, max_size=40))
    queries = draw(st.lists(st.integers(0, len(ids) - 1), min_size=1, max_size=3))
    return Request(ids, queries, draw(st.lists(st.integers(1, len(ids) - 1), max_size=2)))


@settings(max_examples=8)
@given(st.lists(requests(), min_size=1, max_size=10), st.sets(st.integers(0, 5), min_size=1))
def test_any_batch_matches_the_plain_path(batch, layers):
    reader, tuned, plain = load_reader(describe_model("distilbert/distilgpt2")), {}, {}
    found = reader.read_tuned(batch, layers, tuned.__setitem__)
    np.testing.assert_allclose(
        found, reader.read_plain(batch, layers, plain.__setitem__), atol=1e-3
    )
    assert tuned.keys() == layers
    for layer in layers:
        np.testing.assert_allclose(tuned[layer], plain[layer], atol=1e-4)


def test_attention_that_returns_no_weights_is_refused(monkeypatch):
    reader = load_reader(describe_model("distilbert/distilgpt2"))
    monkeypatch.setattr(reader._network._model.config, "_attn_implementation", "sdpa")
    with pytest.raises(cuebank.InputError, match="does not give attention weights"):
        reader.read_plain([Request([464, 3290], [1])], [0], print)


@pytest.mark.parametrize(
    "architecture",
    ["BertForMaskedLM", "BartForConditionalGeneration", "GPT2ForSequenceClassification"],
)
def test_a_model_that_was_not_trained_to_predict_the_next_token_is_refused(tmp_path, architecture):
    model_class = getattr(transformers, architecture)
    model_class.config_class(architectures=[architecture]).save_pretrained(tmp_path)
    safetensors.torch.save_file({}, tmp_path / "model.safetensors")
    with pytest.raises(cuebank.InputError, match="not a causal language model"):
        describe_model(str(tmp_path))


def test_pickled_weights_are_never_loaded(tmp_path):
    tiny_model(tmp_path, transformers.GPTNeoXConfig(**TINY))
    shutil.move(tmp_path / "model.safetensors", tmp_path / "pytorch_model.bin")
    with pytest.raises(cuebank.InputError, match="safetensors"):
        describe_model(str(tmp_path))


def test_changed_weights_in_a_folder_are_not_served_from_earlier_parts(tmp_path):
    def score(spread):
        config = transformers.GPTNeoXConfig(**TINY | {"initializer_range": spread})
        model = tiny_model(tmp_path / "model", config)
        return cuebank.score(few_items(), "target@1", model=model, output=tmp_path / "out.csv")

    assert not np.allclose(score(0.3)["target@1"], score(0.1)["target@1"])
