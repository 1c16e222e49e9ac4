"""Surprisal under a window or a decay, against the same mask in plain transformers."""

import math

import numpy as np
import pandas as pd
import pytest
from items import FEW_PLACES, few_items
from oracle import S, at_cue, masked
from tiny_models import tiny_pair

import cuebank
from cuebank.models.conventions import Convention
from cuebank.models.retrieval.predictors import parse_predictors
from cuebank.models.robustness.choices import choices_for
from cuebank.pipeline.glossary import define
from cuebank.pipeline.language import PlannedModel

LIMITS = {
    "surprisal": lambda layer, head, query, key: 0,
    "surprisal@window:2": lambda layer, head, query, key: -math.inf if 0 < key < query - 1 else 0,
    "surprisal@decay:1.5": lambda layer, head, query, key: (
        math.log(0.5 ** ((query - key) / 1.5)) if key else 0
    ),
}


@pytest.fixture
def model(tmp_path_factory):
    return tiny_pair(tmp_path_factory)[0]


@pytest.mark.parametrize("start", ["no", "yes"])
def test_at_cues(model, start):
    items, choices = few_items(), {"start_token": start}
    scores = cuebank.score(items, [*LIMITS, "target@1.2"], model=model, choices=choices, workers=0)
    for row, (cue, target, _) in enumerate(FEW_PLACES):
        *context, last = items["sentence"][row].split()[: cue + 1]
        words = [*context, last.rstrip(".,")]
        for name, term in LIMITS.items():
            with masked(model, term):
                _, expected = at_cue(words, model, start == "yes" or "@" in name)
            assert scores[name][row] == pytest.approx(expected, abs=1e-4)
        unlimited = at_cue(words, model, start == "yes")[0][1, 2, target]
        assert scores["target@1.2"][row] == pytest.approx(unlimited, abs=1e-4)


def test_on_running_text(model, tmp_path):
    (text := tmp_path / "text.txt").write_text(S)
    options = {"model": model, "choices": {"surprisal": "plain"}, "workers": 0}
    table = cuebank.annotate(text, [*LIMITS, "nae@1"], **options)
    for name, term in LIMITS.items():
        with masked(model, term):
            expected = [at_cue(S.split()[: n + 1], model, True)[1] for n in range(len(table))]
        np.testing.assert_allclose(table[name], expected, atol=1e-4)
    assert table["nae@1"].equals(cuebank.annotate(text, "nae@1", **options)["nae@1"])


def test_a_window_forgets_the_first_word_too(model, tmp_path):
    texts = [f"{first} near the door of the shop were" for first in ("Keys", "It")]
    options = {"model": model, "choices": {"start_token": "no", "surprisal": "plain"}, "workers": 0}
    items = pd.DataFrame({"sentence": texts, "cue": "were"})
    found = cuebank.score(items, "surprisal@window:2", model=model, workers=0).iloc[:, -1].tolist()
    (text := tmp_path / "text.txt").write_text(texts[0])
    found.append(cuebank.annotate(text, "surprisal@window:2", **options).iloc[-1, -1])
    assert found == pytest.approx([found[0]] * 3, abs=1e-4)


def test_a_robustness_check_of_a_limit_does_not_vary_the_start_token():
    (limited,) = parse_predictors(["surprisal@window:4"])
    assert list(choices_for(limited, Convention(""), {})) == ["case", "surprisal"]


def test_a_limit_needs_a_model_with_a_start_token(model, monkeypatch):
    monkeypatch.setattr(PlannedModel, "has_start_token", False)
    with pytest.raises(cuebank.InputError, match="needs a start token"):
        cuebank.score(few_items(), "surprisal@decay:4", model=model)


@pytest.mark.parametrize(
    "limit", ["window:0", "window:2.5", "decay:0.0", "decay:-1", "window", "4.3"]
)
def test_a_limit_must_be_a_positive_size(limit):
    with pytest.raises(cuebank.InputError, match="surprisal@window:4 with a whole number"):
        cuebank.score(few_items(), f"surprisal@{limit}")


def test_a_store_has_no_limited_memory(model, tmp_path):
    cuebank.attend(few_items(), output=tmp_path / "store.zarr", model=model, workers=0)
    with pytest.raises(cuebank.InputError, match="must read the text again"):
        cuebank.score(tmp_path / "store.zarr", "surprisal@window:4")


def test_reports_define_each_limit():
    names = ["surprisal@window:4", "surprisal@decay:1"]
    window, decay = define(names, Convention("", start_token=True)).values()
    assert window[0] == "surprisal with a window of 4 tokens, measured in bits."
    assert "indirect effect" in window[-1]
    assert decay[0].startswith("surprisal with a decay whose half-life is 1 token,")
    assert decay[1].endswith("a start token, which does not decay.")
