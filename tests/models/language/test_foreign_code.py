"""A model's folder is data: its own code is never run, and no pickle in it is opened."""

import json
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch
from tiny_models import tiny_pair

from cuebank.errors import InputError
from cuebank.models.language import hub

CUSTOM_CLASSES = dict.fromkeys(("AutoConfig", "AutoModelForCausalLM"), "custom.Custom")


@pytest.fixture
def folder(tmp_path, tmp_path_factory, monkeypatch):
    folder = Path(shutil.copytree(tiny_pair(tmp_path_factory)[0], tmp_path / "model"))
    (folder / "custom_generate").mkdir()
    for module in ("custom.py", "custom_generate/generate.py"):
        (folder / module).write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    torch.save(safetensors.torch.load_file(folder / "model.safetensors"), folder / "custom.bin")
    shutil.copy(folder / "custom.bin", folder / "pytorch_model.bin")
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("A pickle was opened."))
    monkeypatch.setattr("builtins.input", lambda *_: "y")  # transformers would ask
    yield folder
    assert not (tmp_path / "ran").exists()


def change(file, **keys):
    file.write_text(json.dumps(json.loads(file.read_text()) | keys))


def load(folder):
    return hub.Network(hub.describe_model(str(folder)))


def test_a_known_kind_of_model_is_loaded_without_its_code(folder):
    change(folder / "config.json", auto_map=CUSTOM_CLASSES)
    change(
        folder / "tokenizer_config.json",
        auto_map={"AutoTokenizer": ["custom.Custom", "custom.Custom"]},
    )
    [(ids, _)] = hub.Tokenizer(hub.describe_model(str(folder))).encode(["The dog"])
    attention, _ = load(folder).plain(torch.tensor(ids))
    assert attention[0].shape == (1, 4, 2, 2)


def test_a_model_that_needs_its_code_is_refused(folder):
    change(folder / "config.json", auto_map=CUSTOM_CLASSES, model_type="custom")
    with pytest.raises(InputError, match="never runs"):
        load(folder)


@pytest.mark.parametrize("pointer", [None, "index", "configuration"])
def test_pickled_weights_are_refused(folder, pointer):
    (folder / "model.safetensors").rename(folder / ("model-1.safetensors" if pointer else "aside"))
    if pointer == "index":
        index = {"metadata": {}, "weight_map": {"transformer.wte.weight": "custom.bin"}}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    elif pointer:
        (folder / "custom.bin").rename(folder / "adapter_model.bin")
        change(folder / "config.json", transformers_weights="adapter_model.bin")
    with pytest.raises(InputError, match="Only safetensors"):
        load(folder)
