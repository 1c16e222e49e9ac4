"""`cuebank train lexical`, on a real Dask cluster."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster
from toy_corpus import preference, write_toy_corpus

import cuebank
from cuebank.pipeline.weights.lexical import load_lexical


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_toy_corpus(tmp_path_factory.mktemp("corpus"), sentences=5000).root


@pytest.mark.slow
def test_a_killed_run_on_two_workers_goes_on_to_the_same_model(corpus, tmp_path, capsys):
    command = [sys.executable, "-m", "cuebank", "train", "lexical", str(corpus)]
    command += ["-o", str(tmp_path / "killed"), "--dimensions", "16", "--epochs", "3"]
    command += ["--merge-every", "4000", "--workers", "2", "--seed", "7", "--engine", "cpu"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        try:
            line = next(line for line in run.stderr if line.startswith("round 3 of"))
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    assert "loss" in line
    assert "pairs a second" in line
    assert not (tmp_path / "killed" / "model.safetensors").exists()

    settings = {"dimensions": 16, "epochs": 3, "seed": 7, "engine": "cpu", "workers": 0}
    history = cuebank.train_lexical(corpus, tmp_path / "killed", **settings)
    said = capsys.readouterr().err
    assert "Going on after round" in said
    assert "round 3 of" not in said
    assert history["round"].tolist() == list(range(1, len(history) + 1))
    assert history.attrs["cuebank"]["settings"]["replicas"] == 2

    cuebank.train_lexical(corpus, tmp_path / "whole", replicas=2, merge_every=4000, **settings)
    resumed, whole = load_lexical(tmp_path / "killed"), load_lexical(tmp_path / "whole")
    np.testing.assert_array_equal(resumed.word_vectors, whole.word_vectors)
    assert preference(resumed) > 2


def test_on_a_joined_cluster_only_gpu_workers_train(corpus, tmp_path):
    options = {"processes": False, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, protocol="tcp", **options) as cluster, Client(cluster) as client:
        for name in ("gpu-a", "gpu-b"):
            spec = cluster.new_spec | {
                "options": cluster.new_spec["options"] | {"resources": {"GPU": 1}}
            }
            cluster.worker_spec[name] = spec
        cluster.scale(3)
        client.wait_for_workers(3)
        history = cuebank.train_lexical(
            corpus, tmp_path, dimensions=8, merge_every=50_000, scheduler=cluster.scheduler_address
        )
        trained = {
            name: any("train-" in str(event[0]) for event in worker.state.log)
            for name, worker in cluster.workers.items()
        }
    assert history["replicas"].max() == 2
    assert not trained[0]
    assert trained["gpu-a"] or trained["gpu-b"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"dimensions": 0}, "'dimensions' is 0"),
        ({"dimensions": 10**9}, "from 1 to 2,048"),
        ({"epochs": 1.5}, "whole number"),
        ({"rate": float("nan")}, "'rate' is nan"),
        ({"engine": "troch"}, "Did you mean 'torch'"),
        ({"replicas": 0}, "'replicas' is 0"),
        ({"seed": -1}, "'seed' is -1"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(corpus, tmp_path, option, message):
    with pytest.raises(cuebank.InputError, match=message):
        cuebank.train_lexical(corpus, tmp_path / "model", **option)
    assert not (tmp_path / "model").exists()


def test_the_corpus_must_be_one_and_is_not_written_in(corpus, tmp_path):
    (tmp_path / "texts").mkdir()
    with pytest.raises(cuebank.InputError, match="cuebank parse"):
        cuebank.train_lexical(tmp_path / "texts", tmp_path / "model")
    with pytest.raises(cuebank.InputError, match="would change the input"):
        cuebank.train_lexical(corpus, corpus / "model")
