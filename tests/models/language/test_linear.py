"""Both libraries of matrix products, whichever of them this processor prefers."""

from pathlib import Path

import pytest
import torch
import transformers
from tiny_models import tiny_pair

from cuebank.models.language import hub, linear
from cuebank.models.language.reader import Reader
from cuebank.models.language.tree import Request


@pytest.mark.parametrize("by_onednn", [False, True])
@pytest.mark.parametrize("family", [0, 1])
def test_a_model_gives_the_logits_of_transformers_and_keeps_its_file(
    tmp_path_factory, monkeypatch, by_onednn, family
):
    if by_onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("this build of PyTorch has no oneDNN")
    for module in (hub, linear):
        monkeypatch.setattr(module, "prefers_onednn", lambda: by_onednn)
    folder, ids = Path(tiny_pair(tmp_path_factory)[family]), torch.arange(100, 120)
    stored = (folder / "model.safetensors").read_bytes()

    with torch.inference_mode():
        _, logits = hub.Network(hub.describe_model(str(folder))).plain(ids)
        expected = transformers.AutoModelForCausalLM.from_pretrained(folder)(ids[None]).logits[0]

    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)
    assert (folder / "model.safetensors").read_bytes() == stored


def test_a_programs_choice_of_rounder_products_is_ignored_and_kept(tmp_path_factory):
    reader = Reader(hub.describe_model(tiny_pair(tmp_path_factory)[0]))
    requests = [Request(list(range(100, 400)), predicts=range(1, 300))]
    expected = reader.read(requests, [], print)

    torch.set_float32_matmul_precision("medium")
    try:
        found = reader.read(requests, [], print)
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")

    assert found == pytest.approx(expected, abs=1e-5)
