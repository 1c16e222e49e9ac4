"""GPUs that are present but do not work. The CPU stands in for the GPU, and is made to fail."""

import numpy as np
import pytest
import torch
from tiny_models import tiny_pair

from cuebank.errors import InputError
from cuebank.models import gpu
from cuebank.models.language.hub import Network, describe_model
from cuebank.models.language.reader import Reader
from cuebank.models.language.tree import Request
from cuebank.models.lexical.engines import choice
from cuebank.models.lexical.engines.cpu import CpuEngine
from cuebank.models.lexical.engines.noise import Noise

NOISE = Noise(np.ones(3), 5)
STAND_IN = "cpu:0"  # which compares unequal to the plain "cpu"


@pytest.fixture(autouse=True)
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(gpu, "DEVICE", STAND_IN)
    remembered = (gpu.torch_fault, gpu.announce_cpu, choice._kernel_fault)
    for function in remembered:
        function.cache_clear()
    yield
    for function in remembered:
        function.cache_clear()


@pytest.fixture
def info(tmp_path_factory):
    return describe_model(tiny_pair(tmp_path_factory)[0])


@pytest.fixture
def kernel():
    return pytest.importorskip("cuebank.models.lexical.engines.gpu").GpuEngine


def raising(error):
    def fail(*_):
        raise error

    return fail


def surprisal(reader):
    return reader.read([Request([464, 3290, 326], predicts=[1, 2])], [], print)


def test_a_gpu_that_works_is_chosen_in_silence(info, capsys):
    assert (gpu.count_gpus(), str(Reader(info).device)) == (2, STAND_IN)
    assert choice.choose_engine("torch", NOISE, 1).device == STAND_IN
    assert "GPU" not in capsys.readouterr().err


def test_a_gpu_that_torch_cannot_reach_is_passed_over_with_one_notice(info, monkeypatch, capsys):
    monkeypatch.setattr(gpu, "DEVICE", "cuda:99")
    assert (gpu.count_gpus(), choice.usable_gpus("auto")) == (0, 0)
    assert str(Reader(info).device) == "cpu"
    assert choice.choose_engine("auto", NOISE, 1).name == "cpu"
    assert choice.choose_engine("torch", NOISE, 1).device == "cpu"
    assert capsys.readouterr().err.count("The GPU is not used, because a trial on it failed") == 1
    with pytest.raises(InputError, match=r"a trial on it failed.*--engine=cpu"):
        choice.choose_engine("gpu", NOISE, 1)


def test_a_gpu_that_multiplies_wrongly_is_not_counted(monkeypatch, capsys):
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: tensor + 1)
    assert gpu.count_gpus() == 0
    assert "results differ" in capsys.readouterr().err


def corrupt_weights(network, _device):
    network.output_layer.weight.data *= 1.01


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        (raising(torch.OutOfMemoryError("CUDA out of memory.\nAdvice")), "CUDA out of memory)"),
        (corrupt_weights, "results differ"),
    ],
)
def test_a_model_that_fails_on_the_gpu_runs_on_the_cpu(info, monkeypatch, capsys, move, cause):
    expected = surprisal(Reader(info))
    monkeypatch.setattr(Network, "move_to", move)
    reader = Reader(info)
    assert (str(reader.device), reader.path_for([])) == ("cpu", "tuned")
    np.testing.assert_array_equal(surprisal(reader), expected)
    assert capsys.readouterr().err.count(cause) == 1


def without_updates(engine, state, blocks):
    return CpuEngine(engine.noise).train(state.copy(), blocks)


@pytest.mark.parametrize(
    ("train", "cause"),
    [
        (raising(RuntimeError("Failed to find C compiler.")), "Failed to find C compiler"),
        (without_updates, "results differ"),
    ],
)
def test_a_kernel_that_fails_is_passed_over_or_refused(kernel, monkeypatch, capsys, train, cause):
    monkeypatch.setattr(kernel, "train", train)
    with pytest.raises(InputError, match=cause):
        choice.choose_engine("gpu", NOISE, 1)
    assert not capsys.readouterr().err
    assert choice.usable_gpus("auto") == 0
    assert choice.choose_engine("auto", NOISE, 1).name == "cpu"
    assert capsys.readouterr().err.count(cause) == 1
    assert choice.usable_gpus("torch") == 2  # it needs no Triton


def test_a_missing_triton_is_named(monkeypatch, capsys):
    monkeypatch.setattr(choice, "find_spec", lambda _: None)
    assert choice.choose_engine("auto", NOISE, 1).name == "cpu"
    assert "Triton is not installed" in capsys.readouterr().err
