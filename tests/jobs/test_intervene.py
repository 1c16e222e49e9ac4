"""`cuebank intervene`, against `score --cut` and paired t-tests."""

import numpy as np
import pandas as pd
import pytest
from items import yue_hale_items
from scipy import stats
from tiny_models import tiny_pair

import cuebank
from cuebank.pipeline.studies.intervene import stage

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

FORMULA = "~ semantic + (1|item)"
ITEMS = yue_hale_items(5).query("syntactic == 'low'").reset_index(drop=True)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_pair(tmp_path_factory)[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model):
    """Its input has a filler, a bad row and a column of earlier scores before the items."""
    others = {"sentence": ["It rained.", "No {cue:roles}"], "condition": ["filler", "a"]}
    others |= {"item": [98, 99], "semantic": ["low", "low"]}
    items = pd.concat([pd.DataFrame(others), ITEMS]).assign(surprisal=1.0)
    folder = tmp_path_factory.mktemp("intervene")
    items.to_csv(folder / "items.csv", index=False)
    run(folder, model)
    return folder


def run(folder, model):
    options = {"model": model, "skip_bad_rows": True, "output": folder / "out", "workers": 0}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "PARTITION_TOKENS", 50)
        return cuebank.intervene(folder / "items.csv", "Distractor", FORMULA, **options)


def surprisal(model, *cut):
    return cuebank.score(ITEMS, "surprisal", cut=cut, model=model, workers=0)["surprisal"]


def by_item(values):
    is_low = ITEMS["semantic"] == "low"
    return values[is_low].to_numpy() - values[~is_low].to_numpy()


def test_a_head_carries_what_cutting_it_alone_removes(folder, model):
    heads, uncut = pd.read_csv(folder / "out/heads.csv"), surprisal(model)
    values = pd.read_parquet(folder / "out/values.parquet")
    assert len(heads) == 8
    for layer, head in (0, 2), (1, 1):
        cut = surprisal(model, f"distractor@{layer}.{head}")
        stored = values.query(which := f"layer == {layer} & head == {head}")
        assert stored["row"].tolist() == list(range(3, 13))
        np.testing.assert_allclose(stored[["uncut", "cut"]].T, [uncut, cut], atol=1e-4)
        removed, found = by_item(uncut - cut), heads.query(which).iloc[0]
        test = stats.ttest_1samp(removed, 0)
        expected = [removed.mean(), *test.confidence_interval(), test.pvalue]
        assert found["term"] == "semantic[low]"
        assert found[["carried", "lower", "upper", "p"]].tolist() == pytest.approx(
            expected, abs=1e-3
        )
    assert heads["p_holm"].min() == pytest.approx(min(8 * heads["p"].min(), 1))
    (whole,) = pd.read_csv(folder / "out/contrasts.csv").to_dict("records")
    assert whole["estimate"] == pytest.approx(by_item(uncut).mean(), abs=1e-3)
    together = by_item(uncut - surprisal(model, "distractor@all")).mean()
    assert whole["all_carried"] == pytest.approx(together, abs=1e-3)


def test_attention_is_that_of_the_uncut_model(folder, model):
    attention = pd.read_csv(folder / "out/attention.csv")
    at_cue = cuebank.score(ITEMS, "target@each", model=model, workers=0).filter(like="@")
    np.testing.assert_allclose(attention["target_at_cue"], at_cue.mean(), atol=1e-5)
    earlier = ITEMS["sentence"].str.replace(r"(\w+) \{cue:(\w+)\}", r"{cue:\1} \2", regex=True)
    before = cuebank.score(earlier.to_frame(), "distractor@each", model=model, workers=0)
    np.testing.assert_allclose(attention["role_before_cue"], before.iloc[:, 1:].mean(), atol=1e-5)


@pytest.mark.slow
def test_a_second_run_does_only_what_is_missing_and_exports(folder, model, monkeypatch):
    first, done = pd.read_csv(folder / "out/heads.csv"), []
    parts = list((folder / "out").rglob("sweep/done/*.json"))
    assert len(parts) > 1
    parts[0].unlink()
    sweep = stage.sweep_rows
    monkeypatch.setattr(stage, "sweep_rows", lambda *given: done.append(1) or sweep(*given))
    again = run(folder, model)
    assert len(done) == 1
    np.testing.assert_allclose(again["carried"], first["carried"], atol=1e-6)
    assert "figures/carried-1.pdf" in cuebank.export(folder / "out")["file"].tolist()
    methods = " ".join(next(folder.rglob("methods.txt")).read_text().split())
    assert "leaving out each of the 5 items in turn" in methods


def test_the_report_tells_of_rows_that_were_not_used(folder):
    page = (folder / "out/report.html").read_text()
    assert "1 row, because the row is a filler" in page
    assert "Rows skipped: 1." in page


@pytest.mark.slow
def test_items_that_no_cut_can_change_are_called_that(model):
    items = ITEMS.assign(
        sentence=[f"The {{target:key}} by {{distractor:{n}}} {{cue:was}}" for n in range(10)]
    )
    heads = cuebank.intervene(items, "distractor", FORMULA, model=model, workers=0)
    assert (heads[["carried", "se"]] == 0).all(axis=None)
    assert (heads["p_holm"] == 1).all()
    assert heads.attrs["summary"].startswith("These items cannot say.")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cut": "distractor@4.3"}, "only the role"),
        ({"cut": "cue"}, "cannot change its surprisal"),
        ({"cut": "subject"}, "no role"),
        ({"formula": "rt ~ semantic"}, "The outcome is the predictor"),
        ({"formula": "~ 1 + (1|item)"}, "no effect"),
        ({"formula": "~ semantic + (1|item) + (1|subject)"}, "only the items"),
        ({"where": "item<3"}, "at least three items"),
        ({"where": "surprisal>3"}, "cannot choose rows by surprisal"),
    ],
)
def test_what_cannot_be_estimated_is_refused_before_any_work(model, tmp_path, changes, message):
    options = {"cut": "distractor", "formula": FORMULA, "model": model} | changes
    with pytest.raises(cuebank.InputError, match=message):
        cuebank.intervene(ITEMS, output=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
