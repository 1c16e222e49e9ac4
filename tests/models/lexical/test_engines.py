"""The kernels against autograd and against each other."""

import os
import subprocess
import sys
from functools import partial
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from cuebank.errors import InputError
from cuebank.models.lexical.engines.base import GROUP, Block, empty_state, initial_state
from cuebank.models.lexical.engines.choice import choose_engine, usable_gpus
from cuebank.models.lexical.engines.cpu import CpuEngine
from cuebank.models.lexical.engines.noise import Noise
from cuebank.models.lexical.engines.recipe import BATCH, RecipeEngine, pair_loss
from cuebank.models.lexical.settings import Training

WORDS, ROWS, RATE = 5, 12, 0.1  # so few that rows repeat within every group


def problem(seed, pairs, dimensions, negatives, scale=0.5, engine="cpu"):
    random = np.random.default_rng(seed)
    state = empty_state(ROWS, Training(dimensions, engine=engine))
    state[0, :, :dimensions] = random.normal(0, scale, (ROWS, dimensions))
    cues = random.integers(0, WORDS, pairs, np.int32)
    contexts = random.integers(WORDS, ROWS, pairs, np.int32)
    noise = Noise((np.arange(ROWS) >= WORDS).astype(float), negatives)
    return state, noise, lambda: Block(cues, contexts, RATE, np.random.default_rng(seed))


def by_autograd(state, noise, block):
    """A step of plain descent for each group, in double precision."""
    vectors, total = torch.tensor(state[0], dtype=torch.float64, requires_grad=True), 0.0
    negatives = noise.draw(block).repeat(GROUP, axis=0)[: len(block.cues)]
    columns = (torch.tensor(rows).split(GROUP) for rows in (block.cues, block.contexts, negatives))
    for group in zip(*columns, strict=True):
        loss = pair_loss(vectors, *group)
        vectors.data -= RATE * torch.autograd.grad(loss, vectors)[0].to_dense()
        total += loss.item()
    return vectors.detach().numpy(), total


@settings(max_examples=40)
@given(st.integers(0, 99), st.integers(1, 30), st.integers(1, 70), st.integers(1, 7))
def test_the_cpu_kernel_follows_autograd(seed, pairs, dimensions, negatives):
    state, noise, block = problem(seed, pairs, dimensions, negatives)
    expected, loss = by_autograd(state, noise, block())
    assert CpuEngine(noise).train(state, [block]) == pytest.approx(loss, rel=1e-4)
    np.testing.assert_allclose(state[0], expected, atol=1e-4)
    assert not state[0, :, dimensions:].any()


def test_the_cpu_kernel_survives_huge_logits():
    state, noise, block = problem(0, GROUP, 16, 32, scale=10)
    expected, loss = by_autograd(state, noise, block())
    assert CpuEngine(noise).train(state, [block]) == pytest.approx(loss, rel=1e-4)
    np.testing.assert_allclose(state[0], expected, atol=1e-3)


def check_the_interpreted_gpu_engine():
    from cuebank.models.lexical.engines import gpu

    gpu.LAUNCH = 2 * GROUP
    for shape in [(1, 3, 1), (21, 20, 5), (64, 300, 5), (9, 64, 8)]:
        state, noise, block = problem(0, *shape, scale=0.2)
        (expected, loss), on_cpu = by_autograd(state, noise, block()), state.copy()
        assert gpu.GpuEngine(noise, "cpu").train(state, [block]) == pytest.approx(loss, rel=1e-4)
        CpuEngine(noise).train(on_cpu, [block])
        np.testing.assert_allclose(state[0], expected, atol=1e-4)
        np.testing.assert_allclose(state, on_cpu, atol=1e-4)
    assert choose_engine("gpu", noise, 1).name == "gpu"
    with mock.patch.multiple("cuebank.models.gpu", DEVICE="cpu", present_gpus=lambda: 1):
        assert choose_engine("auto", noise, 1).name == "gpu"  # so the real kernel passes the trial


def test_the_gpu_kernel_follows_the_cpu_kernel_and_autograd():
    pytest.importorskip("triton")
    # Triton chooses its interpreter when it is first imported, so this needs a new process.
    environment = {**os.environ, "TRITON_INTERPRET": "1"}
    subprocess.run([sys.executable, __file__], env=environment, check=True)


def test_the_gpu_kernel_compiles_for_a_gpu(tmp_path, monkeypatch):
    triton = pytest.importorskip("triton")
    if os.getenv("TRITON_INTERPRET") == "1":
        pytest.skip("Triton's interpreter compiles nothing")
    from triton.backends.compiler import GPUTarget

    from cuebank.models.lexical.engines.gpu_kernel import constants, descend_groups

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    sizes = constants(304, 5, GROUP)
    types = ["*fp32", "*fp32", "*i32", "*i32", "*i32", "*fp32", "i32"] + ["constexpr"] * len(sizes)
    signature = dict(zip(descend_groups.arg_names, types, strict=True))
    source = triton.compiler.ASTSource(descend_groups, signature, sizes)
    assert triton.compile(source, target=GPUTarget("cuda", 80, 32)).asm["cubin"]


@pytest.mark.skipif(not usable_gpus("gpu"), reason="needs a GPU and Triton")
def test_a_gpu_is_chosen_and_follows_autograd():
    state, noise, block = problem(0, GROUP, 300, 5, scale=0.1)
    (expected, loss), start = by_autograd(state, noise, block()), state[0].copy()
    engine = choose_engine("auto", noise, 1)
    assert (engine.name, engine.train(state, [block])) == ("gpu", pytest.approx(loss, rel=1e-4))
    np.testing.assert_allclose(state[0] - start, expected - start, rtol=0.1, atol=1e-5)  # damped


@pytest.mark.skipif(usable_gpus("gpu") > 0, reason="needs a machine with no GPU")
def test_without_a_gpu_the_cpu_is_chosen_and_the_gpu_refused(monkeypatch):
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    noise = Noise(np.ones(3), 5)
    assert choose_engine("auto", noise, 1).name == "cpu"
    with pytest.raises(InputError, match="--engine=cpu"):
        choose_engine("gpu", noise, 1)


def test_only_common_rows_are_damped_on_a_gpu():
    pytest.importorskip("triton")
    from cuebank.models.lexical.engines.gpu import damped_rates

    unused, rare, common = damped_rates(torch.tensor([1] + [2] * 5000), 3, 1.0, 0.05).tolist()
    assert [unused, rare] == pytest.approx([0.05, 0.05], rel=0.03)
    assert 0 < common < 0.005


def test_the_recipe_carries_adam_across_rounds():
    state, noise, block = problem(0, 2 * BATCH, 8, 5, engine="torch")
    at_once, later = state.copy(), lambda: Block(**vars(block()) | {"seen": 2 * BATCH})
    RecipeEngine(noise).train(at_once, [block, later])
    for one in (block, later):
        RecipeEngine(noise).train(state, [one])
    np.testing.assert_array_equal(state, at_once)
    assert state[2].any()


@pytest.mark.parametrize(("engine", "threads"), [("cpu", 1), ("cpu", 2), ("torch", 1)])
def test_an_engine_learns_which_context_each_word_has(engine, threads):
    training = Training(16, rate=0.03, engine=engine)
    state = initial_state(WORDS, 2 * WORDS, training)
    noise = Noise(np.repeat([0.0, 1.0], WORDS), 5)

    def block(number):
        random = np.random.default_rng(number)
        cues = random.integers(0, WORDS, 500, np.int32)
        return Block(cues, cues + WORDS, training.rate_at(number / 60), random)

    # In rounds, or a thread that is held up could end with an early block, at its high rate.
    trainer = choose_engine(engine, noise, threads)
    for numbers in (range(40), range(40, 55), range(55, 60)):
        trainer.train(state, [partial(block, n) for n in numbers])
    scores = state[0, :WORDS] @ state[0, WORDS:].T
    # The optimum is log(P(context | word) / (negatives * P(noise))), which is 0 here.
    np.testing.assert_allclose(scores.diagonal(), 0, atol=0.6)
    assert scores[~np.eye(WORDS, dtype=bool)].max() < -2


def test_negatives_follow_their_weights():
    weights = np.array([0, 0, 50, 1, 7, 0, 0.5, 20])
    block = Block(np.zeros(40_000, np.int32), None, 0, np.random.default_rng(0))
    drawn = np.bincount(Noise(weights, 5).draw(block, shared_by=1).ravel()) / 200_000
    np.testing.assert_allclose(drawn, weights / weights.sum(), rtol=0.1)


if __name__ == "__main__":
    check_the_interpreted_gpu_engine()
