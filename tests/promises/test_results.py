"""The promised results of the functions that test_stored.py does not call on an example."""

import pytest
from experiments import agreement_items, simulated_trials
from pytest import approx  # noqa: PT013
from stored_examples import ARCHIVES, call

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")


def test_reading_anew(unpacked):
    earlier = {"choices": {"position_terms": "no"}, "columns": {"length": "length"}}
    gains = call("reading", unpacked[ARCHIVES[0]] / "times.csv", "planted", lags=0, **earlier)
    assert gains["delta_ll"].tolist() == approx([2.99057], abs=1e-3)


def test_compare_anew():
    items = agreement_items(8)
    ranking = call("compare", simulated_trials(items, 8), items, "planted", mixed_model=False)
    assert ranking["delta_ll"][0] > 0


def test_check_gpu():
    assert call("check_gpu", seconds=0)["check"][0] == "GPU"


def test_init(tmp_path):
    assert all((tmp_path / name).is_file() for name in call("init", tmp_path)["file"])
