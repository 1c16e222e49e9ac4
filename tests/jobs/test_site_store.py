import numpy as np
import pandas as pd
import pytest
import xarray as xr
from code_blocks import ROOT, code
from tiny_models import tiny_pair
from toy_sites import write_varied

import cuebank
from cuebank.pipeline.commands.attend import site_blocks
from cuebank.storage.cues import schema
from cuebank.storage.cues.reader import SiteStore

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

PREDICTORS = ["target@1.2", "relret@all", "entropy@each", "nae@0", "correct@1", "relret@recency"]
LONG = (
    "The {target:key} " + "of the naïve {distractor:doors} , " + "and so on " * 12 + "{cue:sank}."
)
STIMULI = pd.DataFrame(
    {
        "sentence": [LONG, "{target:Zoë} {distractor:here} {cue:guffawed}, twice.", LONG[4:]],
        "layer": ["a", "b", None],
        "odd/name": [1, 2, 3],
    }
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_pair(tmp_path_factory)[0]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(schema, "BLOCK_SITES", 16)
    monkeypatch.setattr(schema, "RUN_BLOCKS", 2)


@pytest.fixture
def computed(monkeypatch):
    """How many sites each block gave to the model."""
    counts, compute = [], site_blocks._computed

    def counting(pieces, askers, *rest):
        counts.append(len(askers))
        return compute(pieces, askers, *rest)

    monkeypatch.setattr(site_blocks, "_computed", counting)
    return counts


def sites_of(folder, numbers):
    write_varied(folder / "source", numbers)
    cuebank.parse(folder / "source", folder / "corpus", workers=0)
    cuebank.sites(folder / "corpus", folder / "sites", share=0.2, workers=0)
    return folder / "sites"


def attend(given, store, model, **options):
    return cuebank.attend(given, store, at_cues=True, model=model, workers=0, **options)


def test_a_store_of_sites_scores_as_the_model_does_and_has_their_features(
    tmp_path, model, monkeypatch
):
    table = pd.read_parquet(sites := sites_of(tmp_path, [0]))
    store = attend(sites, tmp_path / "store", model)
    direct = cuebank.score(sites, PREDICTORS, model=model, workers=0)
    stored = cuebank.score(tmp_path / "store", PREDICTORS, workers=0)
    pd.testing.assert_frame_equal(stored, direct, atol=1e-5, check_dtype=False)

    assert store.sizes["site"] == len(table) > 32
    assert store["site_id"].to_numpy().tolist() == table["site"].tolist()
    np.testing.assert_allclose(store["attention"].sum("lag"), 1, atol=1e-5)
    np.testing.assert_array_equal(store["distractor_distance"], table["distractor_distance"])
    monkeypatch.chdir(tmp_path)
    exec(
        code(ROOT / "docs/reference/site-store.md", "python").replace("sites.zarr", "store"),
        names := {},
    )
    means = names["means"]
    expected = direct.groupby("any_animate")["target@1.2"].mean()
    np.testing.assert_allclose(means.sel(layer=1, head=2), expected, atol=1e-5)
    assert cuebank.verify(tmp_path / "store").empty


@pytest.mark.parametrize(
    "choices", [{}, {"start_token": "yes", "count_start": "yes", "cue_piece": "first"}]
)
def test_any_stimuli_give_the_rows_of_a_whole_store(tmp_path, model, choices):
    store = attend(STIMULI, tmp_path / "cues", model, choices=choices)
    cuebank.attend(STIMULI, tmp_path / "whole", model=model, choices=choices, workers=0)
    scores = (cuebank.score(tmp_path / name, PREDICTORS, workers=0) for name in ("cues", "whole"))
    pd.testing.assert_frame_equal(*scores, atol=1e-5, check_dtype=False)
    at_cue, every = (cuebank.query(tmp_path / name, 2, "1") for name in ("cues", "whole"))
    expected = every[every["query"] == 3].reset_index(drop=True)
    pd.testing.assert_frame_equal(at_cue, expected, atol=1e-5, check_dtype=False)
    assert store["layer_id"].to_numpy().tolist() == ["a", "b", ""]
    assert store.sizes["lag"] > schema.CHUNK_LAGS


@pytest.mark.slow
def test_only_new_sites_are_computed_wherever_they_stand(tmp_path, model, computed):
    before = attend(sites_of(tmp_path, [5]), tmp_path / "store", model).sizes["site"]
    computed.clear()
    grown = attend(sites := sites_of(tmp_path, [1]), tmp_path / "store", model)
    assert sum(computed) == grown.sizes["site"] - before > 0
    xr.testing.assert_allclose(grown, attend(sites, tmp_path / "afresh", model), atol=1e-5)

    attend(STIMULI[1:], tmp_path / "table", model)
    computed.clear()
    assert attend(STIMULI, tmp_path / "table", model).sizes["site"] == 3
    assert computed == [1]
    for given, options, message in (
        (STIMULI[1:], {}, "changed or gone"),
        (STIMULI, {"dtype": "float16"}, "dtype was float32"),
    ):
        with pytest.raises(cuebank.InputError, match=message):
            attend(given, tmp_path / "table", model, **options)
    smaller = attend(
        STIMULI[["sentence"]][1:2], tmp_path / "table", model, heads="1.2", overwrite=True
    )
    assert dict(smaller.sizes) == {"site": 1, "layer": 1, "head": 1, "lag": 3}
    assert not (tmp_path / "table" / "layer_id").exists()


def test_a_space_after_a_level_makes_no_group_of_its_own(tmp_path, model):
    store = attend(STIMULI.assign(load=["high ", "high", "low"]), tmp_path / "store", model)
    assert store["load"].values.tolist() == ["high", "high", "low"]


@pytest.mark.slow
def test_blocks_that_shift_read_the_stored_hashes_once(tmp_path, model, computed, monkeypatch):
    rows = pd.read_parquet(sites_of(tmp_path, [5]))
    before = attend(rows, tmp_path / "table", model).load()
    reads, hashes = [], SiteStore.hashes
    monkeypatch.setattr(SiteStore, "hashes", lambda store: reads.append(1) or hashes(store))
    computed.clear()
    after = attend(rows[::-1], tmp_path / "table", model)
    assert len(list((tmp_path / "table/attention/c").iterdir())) > 2
    assert (sum(computed), len(reads)) == (0, 3)  # two checks of the output, and one index
    np.testing.assert_array_equal(after["attention"][::-1], before["attention"])


@pytest.mark.slow
def test_a_lost_or_damaged_shard_is_refused_and_mended(tmp_path, model, computed):
    sites, root = sites_of(tmp_path, [0]), tmp_path / "store"
    whole = attend(sites, root, model).load()
    (root / "attention/c/1/0/0/0").unlink()
    with pytest.raises(cuebank.InputError, match="damaged"):
        cuebank.score(root, "target@all", workers=0)
    content = (shard := root / "attention/c/0/0/0/0").read_bytes()
    shard.write_bytes(content[:50] + bytes([content[50] ^ 1]) + content[51:])
    assert len(cuebank.verify(root)) == 2
    computed.clear()
    xr.testing.assert_allclose(attend(sites, root, model), whole, atol=1e-5)
    assert computed == [16, 16]


def test_an_interrupted_store_does_not_open(tmp_path, model, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(site_blocks.writer, "write_run", stop)
    with pytest.raises(KeyboardInterrupt):
        attend(STIMULI, tmp_path / "store", model)
    with pytest.raises(cuebank.InputError, match="unfinished"):
        cuebank.score(tmp_path / "store", "target@all")


def test_what_a_store_of_sites_cannot_give_is_refused(tmp_path, model):
    bad = pd.concat([STIMULI, pd.DataFrame({"sentence": ["The {cue:end"]})], ignore_index=True)
    with pytest.raises(cuebank.InputError, match="row 4"):
        attend(bad, tmp_path / "store", model)
    store = attend(bad, root := tmp_path / "store", model, skip_bad_rows=True)
    assert np.isnan(store["target_attention"][:, 0, 0]).to_numpy().tolist() == [0, 0, 0, 1]
    for call, message in (
        (lambda: cuebank.score(root, "surprisal"), "the model's tokens"),
        (lambda: cuebank.score(root, "manhattan@0"), "word before the cue"),
        (lambda: cuebank.score(root, "entropy@0", convention="ryu-lewis-2021"), "each token"),
        (
            lambda: cuebank.score(root, "target@0", choices={"cue_piece": "first"}),
            "pooled to words",
        ),
        (lambda: cuebank.score(root, "entropy@0", regions=True), "only at the cues"),
        (lambda: cuebank.query(root, 1, "0", level="piece"), "whole words"),
        (lambda: cuebank.query(root, 4, "0"), "left out"),
        (lambda: cuebank.query(root, 5, "0"), "1 to 4"),
        (lambda: attend(STIMULI, tmp_path / "new", model, max_lag=3), "--max-lag|max_lag"),
        (lambda: attend(STIMULI, tmp_path / "new", model, convention="oh-schuler"), "word_value"),
    ):
        with pytest.raises(cuebank.InputError, match=message):
            call()


@pytest.mark.parametrize("swapped", [("target", "distractor"), ("cue", "spillover")])
def test_a_corrected_header_leaves_nothing_stale(tmp_path, model, swapped):
    right = pd.DataFrame({"sentence": ["The key to the doors sank today."]})
    right = right.assign(target=2, distractor=5, cue=6, spillover=7)
    wrong = right.rename(columns=dict([swapped, swapped[::-1]]))
    store, scores = tmp_path / "store", tmp_path / "scores"
    attend(wrong, store, model)
    cuebank.score(store, "relret@1.2", output=scores, workers=0)
    with pytest.raises(cuebank.InputError, match="its header was"):
        attend(right, store, model)
    attend(right, store, model, overwrite=True)
    cuebank.score(store, "relret@1.2", output=scores, workers=0)
    expected = cuebank.score(right, "relret@1.2", model=model, workers=0)
    np.testing.assert_allclose(
        pd.read_parquet(scores)["relret@1.2"], expected["relret@1.2"], atol=1e-6
    )


def test_an_id_that_two_sites_share_is_refused(tmp_path, model):
    attend(STIMULI.assign(site=["1:1", "2:1", "1:1"]), root := tmp_path / "store", model)
    assert set(cuebank.query(root, "2:1", "0")["text_id"]) == {2}
    with pytest.raises(cuebank.InputError, match=r"2 sites .* you want: 1\D+3"):
        cuebank.query(root, "1:1", "0")
