"""GPUs that are present but do not work. The CPU stands in for the GPU, and is made to fail."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_models import tiny_pair

import cuebank
from cuebank.errors import CuebankError, InputError
from cuebank.models import gpu
from cuebank.models.language import batches, precision, tuned
from cuebank.models.language import reader as readers
from cuebank.models.language.hub import Network, describe_model
from cuebank.models.language.info import ModelInfo
from cuebank.models.language.masks import Cut, Mask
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
    monkeypatch.setattr(gpu, "free_bytes", lambda: 10**10)
    remembered = (gpu.torch_fault, gpu.announce_cpu, choice.kernel_fault, readers._resident)
    remembered += (gpu._free_at_first,)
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


def test_small_models_share_a_gpu_and_a_large_one_has_it_alone():
    assert [gpu.count_gpu_workers(memory) for memory in (1e9, 2e9, 9e9)] == [4, 2, 2]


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
    expected = surprisal(Reader(info, may_use_gpu=False))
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


def varied_requests():
    random = np.random.default_rng(0)
    texts = [random.integers(1000, size=length).tolist() for length in (30, 3, 12, 1, 7, 20)]
    whole = [Request(ids, range(len(ids)), range(1, len(ids)), [(1, -1)]) for ids in texts]
    return [*whole, Request(texts[0], [4]), Request(texts[2][::-1], predicts=[3]), Request([5])]


def read_all(reader):
    found = []
    costs = reader.read(varied_requests(), [0, (1, "norm")], lambda *one: found.append(one))
    assert [view for view, _ in found] == [0, (1, "norm")]
    return [costs, *(weights for _, weights in found)]


@pytest.mark.parametrize("room", [0, 3e6, 1e10])
def test_passes_of_any_size_give_what_the_cpu_does(info, monkeypatch, room):
    monkeypatch.setattr(gpu, "free_bytes", lambda: room)
    expected = read_all(Reader(info, may_use_gpu=False))
    for one, other in zip(read_all(Reader(info)), expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=9), max_size=20), st.integers(9, 60)
)
def test_batches_hold_each_text_once_and_go_by_length_within_the_room(texts, tokens):
    info = ModelInfo("", "", "gpt2", 1, 1, 8, 3, 9)
    requests = [Request(ids, predicts=[], boundaries=[(len(ids), -1)]) for ids in texts]
    found = batches.by_length(requests, info, batches.bytes_for(tokens, 0, info))
    assert sorted(number for batch in found for number in batch) == list(range(len(texts)))
    longest = [max((len(texts[n]) for n in batch), default=0) for batch in found]
    assert longest == sorted(longest)
    for batch in found:
        nodes = {tuple(texts[n][: at + 1]) for n in batch for at in range(len(texts[n]))}
        assert len(nodes) <= tokens


def test_when_memory_runs_out_in_a_pass_the_passes_get_smaller(info, monkeypatch):
    reader, sizes, most = Reader(info), [], 45
    expected = read_all(reader)

    def run_out(states):
        sizes.append(len(states))
        if len(states) > most:
            raise torch.OutOfMemoryError

    with reader._network.entering(1, run_out):  # after the first layer has been handed on
        for one, other in zip(read_all(reader), expected, strict=True):
            np.testing.assert_allclose(one, other, atol=1e-4)
        assert sizes[0] > most
        sizes.clear()
        read_all(reader)
        assert max(sizes) <= most
        most = 10
        with pytest.raises(CuebankError, match="too little free memory"):
            read_all(reader)


def test_a_sweep_takes_the_longer_runs_of_a_gpu_and_gives_what_the_cpu_does(info, monkeypatch):
    requests = [Request(range(60), predicts=[59], mask=Mask(cuts=(Cut(1, 2, ()),)))]
    expected, runs, plan = Reader(info, may_use_gpu=False).sweep(requests), [], tuned._plan_run
    monkeypatch.setattr(tuned, "_plan_run", lambda *run: runs.append(run[1:3]) or plan(*run))
    np.testing.assert_allclose(Reader(info).sweep(requests)[1], expected[1], atol=1e-4)
    assert max(runs) == (0, 2 + 4 * 57)  # all four heads' branches in one run


def test_half_precision_is_used_only_where_it_passes_its_check(info, monkeypatch):
    half = replace(info, precision="float16")
    monkeypatch.setattr(precision, "ATTENTION_TOLERANCE", 0.05)  # this model's weights are large
    error = np.abs(surprisal(Reader(half)) - surprisal(Reader(info))).max()
    assert 1e-5 < error < precision.SURPRISAL_TOLERANCE
    with pytest.raises(InputError, match="needs a GPU"):
        Reader(half, may_use_gpu=False)
    monkeypatch.setattr(precision, "ATTENTION_TOLERANCE", 1e-5)
    with pytest.raises(InputError, match="attention differs from float32's"):
        Reader(half)
    assert not precision.Errors(np.nan, 0).are_small


def test_an_overflow_in_half_precision_is_an_error(info, monkeypatch):
    monkeypatch.setattr(precision, "ATTENTION_TOLERANCE", 0.05)
    reader = Reader(replace(info, precision="float16"))
    over_tree = reader._network.over_tree
    monkeypatch.setattr(reader._network, "over_tree", lambda *given: over_tree(*given) * np.inf)
    with pytest.raises(InputError, match="overflows in float16"):
        surprisal(reader)


def test_results_in_half_precision_say_so_and_are_kept_apart(info, tmp_path, monkeypatch):
    monkeypatch.setattr(precision, "ATTENTION_TOLERANCE", 0.05)
    (items := tmp_path / "items.csv").write_text("sentence\nThe key to the doors {cue:fell}.")
    options = {"model": info.name, "workers": 0}
    in_half = {"choices": {"precision": "float16"}, **options}
    full, half = (
        cuebank.score(items, "surprisal", output=tmp_path / "scores.csv", **given)
        for given in (options, in_half)
    )
    assert 0 < abs(half["surprisal"][0] - full["surprisal"][0]) < 0.1
    assert half.attrs["cuebank"]["convention"]["precision"] == "float16"
    cuebank.attend(items, tmp_path / "store", **options)
    with pytest.raises(InputError, match="precision was float32, and is now float16"):
        cuebank.attend(items, tmp_path / "store", **in_half)


def test_the_command_checks_and_times_each_use_of_a_gpu(info, kernel, cli, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Stand-in")
    monkeypatch.setattr("cuebank.pipeline.commands.gpu.command.ROWS", 100)
    monkeypatch.setattr(kernel, "train", lambda one, *work: CpuEngine(one.noise).train(*work))
    monkeypatch.setattr(precision, "ATTENTION_TOLERANCE", 1e-5)
    done = cli("gpu", "--model", info.name, "--seconds", 0)
    assert done.status == 0
    assert "float32: works" in done.out
    assert "float16: cannot be used" in done.out
    assert done.out.count("a second, against") == 2
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert cli("gpu").status == 1
    assert cuebank.check_gpu()[["check", "works"]].to_numpy().tolist() == [["GPU", False]]
