"""`cuebank intervene`, against `score --cut` and paired t-tests."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from items import yue_hale_items
from scipy import stats
from tiny_models import tiny_pair

import cuebank
from cuebank.pipeline.studies.intervene import report, stage
from cuebank.pipeline.studies.intervene.folder import InterventionFolder
from cuebank.pipeline.studies.intervene.results import Results
from cuebank.pipeline.studies.intervene.run import prepare
from cuebank.pipeline.studies.intervene.settings import InterveneSettings
from cuebank.storage.files import locate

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
    assert "Rows skipped: 1. The first is row 2:" in page


def attraction_items(adverbs):
    """They mark no target, and the first item's verb has several tokens."""
    rows = [
        (item, number, f"The {noun} by {{distractor:{word}}} {adverb} {{cue:{verb}}}")
        for item, (noun, verb, adverb) in enumerate(
            zip(["key", "dog", "map", "car", "cup"], ["yelps", *["was"] * 4], adverbs, strict=True)
        )
        for number, word in {"high": "it", "low": "them"}.items()
    ]
    return pd.DataFrame(rows, columns=["item", "semantic", "sentence"])


def planned(items, model, folder):
    items.to_csv(file := folder / "items.csv", index=False)
    given = {"stimuli": str(file), "cut": "distractor", "formula": FORMULA, "model": model}
    return prepare(InterveneSettings(**given, output=str(folder / "out")))


@pytest.mark.slow
def test_items_that_no_cut_can_change_are_called_that(model):
    """Neither a verb's later tokens nor the boundary after it makes them usable."""
    items, options = attraction_items([""] * 5), {"model": model, "convention": "running-text"}
    heads = cuebank.intervene(items, "distractor", FORMULA, workers=0, **options)
    assert heads["share"].isna().all()
    assert heads.attrs["summary"].startswith("These items cannot say.")
    assert "all heads cut" not in heads.attrs["summary"]


def test_items_with_no_word_before_the_cue_are_left_out(model, tmp_path):
    plan = planned(attraction_items(["", "now", "", "now", "now"]), model, tmp_path)
    assert plan.rows.tolist() == [3, 4, 7, 8, 9, 10]
    assert plan.record["dropped"] == {"the item has no word between the distractor and the cue": 4}
    assert plan.record["items"]["count"] == 3
    with pytest.raises(cuebank.InputError, match="8 of 10 rows cannot be used, because the item"):
        planned(attraction_items(["now", "", "", "", ""]), model, tmp_path)


def test_a_contrast_between_conditions_that_no_cut_reaches_is_marked(model, tmp_path):
    near, far = attraction_items([""] * 5), attraction_items(["now"] * 5)
    items = pd.concat([near, far.assign(semantic="with adverb " + far["semantic"])]).iloc[1:]
    assert planned(items, model, tmp_path).record["unreached"] == ["semantic[low]"]


@pytest.mark.slow
def test_without_a_target_the_cuts_are_set_beside_attention_to_the_role(model, tmp_path):
    items, options = attraction_items(["now"] * 5), {"model": model, "workers": 0}
    cuebank.intervene(items, "distractor", FORMULA, output=tmp_path / "out", **options)
    expected = cuebank.score(items, "distractor@each", **options).filter(like="@").mean()
    found = pd.read_csv(tmp_path / "out/attention.csv")["distractor_at_cue"]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert "attend most to the distractor" in (tmp_path / "out/report.html").read_text()


def test_the_interval_of_a_share_ends_where_a_paired_test_would_reject_it(model, tmp_path):
    random, is_low = np.random.default_rng(0), (ITEMS["semantic"] == "low").to_numpy()
    uncut = 3 * is_low + random.normal(size=10)
    cut = 0.7 * uncut + random.normal(0, 0.2, 10)
    contrasts = planned(ITEMS, model, tmp_path).contrasts
    found = contrasts.by_head(pd.DataFrame({"head": [0]}), uncut, cut[None]).iloc[0]
    assert found["share_lower"] < found["share"] < found["share_upper"]
    for share in found[["share_lower", "share_upper"]]:
        left = by_item(pd.Series(uncut - cut - share * uncut))
        assert stats.ttest_1samp(left, 0).pvalue == pytest.approx(0.05)


def test_the_answer_has_a_line_for_each_clear_contrast(folder):
    results = Results.of(InterventionFolder(locate(folder / "out")))
    carried = np.arange(8) / 10
    heads = results.heads.assign(carried=carried, share=carried, share_lower=0.5, share_upper=0.9)
    results = replace(
        results,
        record=results.record | {"terms": {t: t.upper() for t in "abcd"}, "unreached": ["d"]},
        heads=pd.concat(heads.assign(term=t, p_holm=p) for t, p in {"a": 0, "b": 1}.items()),
        contrasts=pd.DataFrame({"term": list("abcd"), "estimate": 1.0, "p": [0, 0, 1, 0]}),
    )
    headline, first, second, third = report._answer(results)
    assert headline.endswith("3 clear contrasts, and single heads carry a clear part of 1 of them.")
    assert first.startswith("Head 1.3 carries the largest clear share of A: 70% [50%, 90%].")
    assert second.startswith("No single head carries a clear part of B. The largest estimate is")
    assert third.startswith("These items cannot say which heads carry D.")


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


def test_a_role_that_opens_the_sentence_needs_a_start_token(model, tmp_path):
    items = attraction_items(["now"] * 5).replace(r"^The \w+ by ", "", regex=True)
    with pytest.raises(cuebank.InputError, match="--set start_token=yes"):
        planned(items, model, tmp_path)
