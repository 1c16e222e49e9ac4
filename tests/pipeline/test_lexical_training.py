"""From a parsed corpus to a model's file, in this process."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from toy_corpus import PEOPLE, preference, write_toy_corpus

from cuebank.errors import InputError
from cuebank.models.lexical import merge
from cuebank.models.lexical.backoff import Vectors
from cuebank.models.lexical.names import UNKNOWN
from cuebank.models.lexical.settings import Training
from cuebank.pipeline import slices
from cuebank.pipeline.commands.train import exchange, pairs, replica
from cuebank.pipeline.commands.train.pairs import prepare_pairs, read_rows
from cuebank.pipeline.commands.train.rounds import Parallel, Trainer, lexical_output
from cuebank.pipeline.weights.lexical import load_lexical
from cuebank.storage.corpus import SCHEMA, part_name, seal, write_part
from cuebank.storage.files import locate
from cuebank.storage.lexical.training import TrainingFolder

SMALL = Training(dimensions=20, min_count=5, seed=1, engine="cpu")


class Stopped(Exception):
    pass


class Recorder:
    """A runner that notes each partition, and stops dead after a given number."""

    def __init__(self, stop_after=None):
        self.ran, self.stop_after = [], stop_after

    def __call__(self, batch):
        for key in batch.keys:
            if len(self.ran) == self.stop_after:
                raise Stopped
            batch.run(key)
            self.ran.append((batch.stage, key))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_toy_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    """So that the toy corpus has several slices, buckets, blocks and bands."""
    sizes = {"BUCKET_TOKENS": 8000, "SMALLEST_BLOCK": 500}
    for name, size in {**sizes, "ROWS_BEFORE_ADDING": 10}.items():
        monkeypatch.setattr(pairs, name, size)
    monkeypatch.setattr(slices, "SLICE_TOKENS", 12_000)
    monkeypatch.setattr(replica, "BAND_VALUES", 32 * 30)


def train(corpus, output, training=SMALL, workers=1, runner=None, merge_every=6000):
    runner, parallel = runner or Recorder(), Parallel(None, merge_every, threads=1)
    model = lexical_output(corpus, training, parallel, locate(output), overwrite=True)
    with model.claimed() as draft:
        folder = TrainingFolder(model.working)
        prepared = prepare_pairs(corpus, training, folder, runner)
        trainer = Trainer(corpus, prepared, training, parallel, folder, draft, runner, print)
        trainer.train(lambda _: workers)
    return load_lexical(output)


def same(one, other):
    return np.array_equal(one.word_vectors, other.word_vectors) and np.array_equal(
        one.context_vectors, other.context_vectors
    )


def test_slices_and_buckets_change_neither_vocabulary_nor_pairs(corpus, tmp_path, monkeypatch):
    def prepare(name):
        folder = TrainingFolder(locate(tmp_path / name))
        prepared = prepare_pairs(corpus, SMALL, folder, Recorder())
        blocks = pd.concat(read_rows(folder, *block) for block in prepared.blocks)
        return read_rows(folder, prepared.vocabulary), blocks.value_counts().sort_index()

    rows, counted = prepare("cut")
    monkeypatch.setattr(slices, "SLICE_TOKENS", 10**9)
    monkeypatch.setattr(pairs, "BUCKET_TOKENS", 10**9)
    whole_rows, whole_counted = prepare("whole")
    pd.testing.assert_frame_equal(rows, whole_rows)
    pd.testing.assert_series_equal(counted, whole_counted)
    assert counted.sum() == 6000 * 4
    assert rows.set_index(["word", "relation"])["count"][UNKNOWN, "nsubj"] == 600


@pytest.mark.parametrize(("engine", "workers"), [("cpu", 1), ("cpu", 4), ("torch", 2)])
def test_the_model_prefers_plausible_subjects_even_unknown_ones(corpus, tmp_path, engine, workers):
    training = replace(SMALL, engine=engine, rate=0.03)
    model = train(corpus, tmp_path, training, workers, merge_every=3000)
    assert preference(model) > 2
    vectors = Vectors(model)
    said, broke = (vectors.scores(verb, ["Zoë"], "nsubj") for verb in ("said", "broke"))
    assert said > broke + 1.5  # seeds give 2.0 to 2.6
    assert vectors.scores("Zoë", ["the"], "det") > vectors.scores("Zoë", PEOPLE, "nsubj").max()
    history = model.about["history"]
    assert history[-1]["loss"] < history[0]["loss"]
    assert sum(entry["pairs"] for entry in history) == 2 * model.about["pairs"]
    assert model.word_vectors.shape == (len(model.words), 20)


def test_a_seed_repeats_exactly_wherever_the_checkpoints_fall(corpus, tmp_path):
    first = train(corpus, tmp_path / "first")
    assert same(first, train(corpus, "memory://lexical-training/model", merge_every=20_000))

    runner = Recorder()
    assert not same(first, train(corpus, tmp_path / "first", replace(SMALL, seed=2), 1, runner))
    assert {stage for stage, _ in runner.ran} == {"train", "publish"}  # the pairs are reused


def test_a_run_stopped_anywhere_goes_on_to_the_same_model(corpus, tmp_path):
    unbroken, ran = Recorder(), []
    expected = train(corpus, tmp_path / "whole", workers=3, runner=unbroken, merge_every=10_000)
    for attempt in range(len(unbroken.ran) - 1):
        runner, workers = Recorder(stop_after=1), 3 if attempt <= 8 else 1
        with pytest.raises(Stopped):
            train(corpus, tmp_path / "broken", SMALL, workers, runner, 10_000)
        ran += runner.ran
    shutil.move(tmp_path / "broken", tmp_path / "moved")
    for last in (Recorder(), Recorder()):  # the second has nothing to do
        assert same(expected, train(corpus, tmp_path / "moved", SMALL, 1, last, 10_000))
        ran += last.ran
    assert ran == unbroken.ran
    assert not list((tmp_path / "moved").rglob("band-*"))


def test_few_bits_cut_the_traffic_and_keep_the_loss(corpus, tmp_path, monkeypatch):
    def outcome(name):
        model = train(corpus, tmp_path / name, replace(SMALL, dimensions=300), 8, merge_every=1000)
        history = pd.DataFrame(model.about["history"])
        return history["bytes"][1:].sum(), history["loss"].iloc[-1]

    monkeypatch.setattr(replica, "BAND_VALUES", 10**6)
    monkeypatch.setattr(merge, "AXES", 2)  # they would outweigh so small a model
    traffic, loss = outcome("coded")
    monkeypatch.setattr(exchange, "is_coded", lambda _: False)
    exact_traffic, exact_loss = outcome("exact")
    assert traffic < exact_traffic / 6
    assert loss < 1.01 * exact_loss


def test_a_checkpoint_without_a_coarse_copy_is_trained_further(
    corpus, tmp_path, monkeypatch, capsys
):
    """Earlier releases wrote the state in float32, with each row's uses."""

    def as_before(state, *_, **__):
        return {"state": state, "uses": np.zeros(state.shape[1], np.int64)}

    with monkeypatch.context() as patched:
        patched.setattr(exchange, "checkpoint_band", as_before)
        with pytest.raises(Stopped):
            train(corpus, tmp_path, workers=3, runner=Recorder(stop_after=9))
    assert preference(train(corpus, tmp_path, workers=3)) > 2
    assert "Going on after round 1" in capsys.readouterr().out


def test_a_damaged_checkpoint_is_not_used(corpus, tmp_path, capsys):
    with pytest.raises(Stopped):
        train(corpus, tmp_path / "model", runner=Recorder(stop_after=10))
    next((tmp_path / "model").rglob("band-0*")).write_bytes(b"cut short")
    assert same(train(corpus, tmp_path / "model"), train(corpus, tmp_path / "fresh"))
    assert "starts again" in capsys.readouterr().out


def test_divergence_is_reported_and_leaves_no_model(corpus, tmp_path):
    with pytest.raises(InputError, match="Lower --rate"):
        train(corpus, tmp_path, replace(SMALL, rate=50))
    with pytest.raises(InputError, match="no lexical model"):
        load_lexical(tmp_path)


def test_a_corpus_below_the_minimum_count_is_refused(corpus, tmp_path):
    with pytest.raises(InputError, match="Lower --min-count"):
        train(corpus, tmp_path, replace(SMALL, min_count=10**6))


def test_parts_without_pairs_are_passed_over(tmp_path):
    corpus = write_toy_corpus(tmp_path / "corpus")
    word = {"article_id": "x", "sentence_id": 1, "position": 1, "word": "Yes", "head": 0}
    lone = pa.Table.from_pylist([word | {"relation": "ROOT"}], SCHEMA)
    extra = [write_part(corpus.root / part_name(9 + n), lone[:n]) for n in (0, 1)]
    for added in extra:
        model = train(seal(corpus.root, [*corpus.parts, added], {}), tmp_path / "model")
        assert model.about["pairs"] == 6000 * 4
    for added in extra:
        with pytest.raises(InputError, match=r"no sentences|too small"):
            train(seal(corpus.root, [added], {}), tmp_path / "model")


def test_a_model_too_large_for_the_worker_is_refused(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("cuebank.memory.usable_memory", lambda: 1000)
    with pytest.raises(InputError, match="lower --dimensions"):
        train(corpus, tmp_path)
