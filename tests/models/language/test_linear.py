"""Both libraries of matrix products, whichever of them this processor prefers."""

from pathlib import Path

import pytest
import torch
import transformers
from tiny_models import tiny_pair

from cuebank.models.language import hub, linear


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
