"""A real GPU against the CPU, with GPT-2. Without a GPU these are skipped."""

import os
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

import cuebank
from cuebank.models import gpu
from cuebank.models.language.hub import describe_model
from cuebank.models.language.info import DEFAULT_MODEL
from cuebank.models.language.precision import PASSAGE
from cuebank.models.language.reader import Reader
from cuebank.models.language.tree import Request

pytestmark = pytest.mark.skipif(not gpu.present_gpus(), reason="this machine has no GPU")

ITEMS = str(files("cuebank.jobs") / "bundled" / "yue-hale-items.csv")


def on_both(folder, suffix, *arguments):
    """The outputs of one command with the GPU, and with the GPU hidden."""
    outputs = [folder / f"gpu{suffix}", folder / f"cpu{suffix}"]
    hidden = [{}, {"CUDA_VISIBLE_DEVICES": ""}]
    for output, variables in zip(outputs, hidden, strict=True):
        command = [sys.executable, "-m", "cuebank", *map(str, arguments), "-o", output]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "The CPU does the work" not in done.stderr
    return outputs


def assert_same_tables(outputs):
    pd.testing.assert_frame_equal(*map(pd.read_parquet, outputs), atol=2e-3, rtol=1e-4)


def predictors(*names):
    return [word for name in names for word in ("-p", name)]


def test_every_check_of_the_gpu_passes():
    findings = cuebank.check_gpu(seconds=0.2)
    assert findings["works"].all(), findings.to_string()


def test_scores(tmp_path):
    wanted = predictors("surprisal", "relret@each", "entropy@11:residual", "relret@mixed")
    assert_same_tables(on_both(tmp_path, ".parquet", "score", ITEMS, *wanted))


def test_cuts(tmp_path):
    wanted = predictors("surprisal", "surprisal@window:2", "target@each")
    cuts = ["--cut", "distractor@all", "--cut", "target@4.3"]
    assert_same_tables(on_both(tmp_path, ".parquet", "score", ITEMS, *wanted, *cuts))


def test_a_sweep_of_all_heads(tmp_path):
    options = ["--cut", "distractor", "--formula", "~ semantic + (1|item)", "--where", "item<5"]
    folders = on_both(tmp_path, "", "intervene", ITEMS, *options)
    assert_same_tables([folder / "values.parquet" for folder in folders])


def test_running_text_longer_than_a_window(tmp_path):
    words = PASSAGE.split() * 12
    table = pd.DataFrame({"text_id": 1, "position": np.arange(len(words)) + 1, "word": words})
    table.to_csv(text := tmp_path / "text.csv", index=False)
    wanted = predictors("surprisal", "surprisal@window:4", "surprisal@decay:4", "nae@11:norm")
    assert_same_tables(on_both(tmp_path, ".parquet", "annotate", text, *wanted))


@pytest.mark.parametrize("options", [["--workers", 0], ["--at-cues", "--workers", 2]])
def test_stores(tmp_path, options):
    stores = map(xr.open_zarr, on_both(tmp_path, ".zarr", "attend", ITEMS, *options))
    np.testing.assert_allclose(*(store["attention"] for store in stores), atol=1e-4)


def test_a_gpu_that_runs_out_of_memory_goes_on_in_smaller_passes():
    random, reader = np.random.default_rng(0), Reader(describe_model(DEFAULT_MODEL))
    requests = [
        Request(ids, [29], [29]) for ids in random.integers(50_000, size=(2000, 30)).tolist()
    ]
    roomy, cramped = {}, {}
    expected = reader.read(requests, [11], roomy.__setitem__)

    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 5e8
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        found = reader.read(requests, [11], cramped.__setitem__)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)

    assert torch.cuda.memory_stats()["num_ooms"] > 0
    np.testing.assert_allclose(found, expected, atol=2e-3)
    np.testing.assert_allclose(cramped[11], roomy[11], atol=1e-4)
