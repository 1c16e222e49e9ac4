import pandas as pd
import pytest
import statsmodels.formula.api as smf
from tiny_models import tiny_pair
from toy_sites import ATLAS, write_atlas, write_varied

import cuebank
from cuebank.pipeline.studies.atlas import checks, measuring

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")


@pytest.mark.slow
def test_an_atlas_gives_plain_regressions_and_then_does_only_new_text(
    tmp_path, tmp_path_factory, monkeypatch
):
    measured, score = [], measuring.score_stored_slice

    def counting(scoring, columns, given, *rest):
        measured.append(given.count)
        return score(scoring, columns, given, *rest)

    monkeypatch.setattr(measuring, "score_stored_slice", counting)
    monkeypatch.setattr(measuring, "PART_SITES", 100)
    job, run = write_atlas(tmp_path, tiny_pair(tmp_path_factory)[0], [5]), tmp_path / "run"
    cuebank.run(job, output=run, workers=0)
    write_varied(tmp_path / "text", [1])
    assert cuebank.fire(job, output=run, workers=0)["state"] == "finished"
    assert measured == [100, 44, 100, 88]

    scores = cuebank.score(
        run / "store/attention.zarr", ["relret@lexical", "relret@1.2"], workers=0
    )
    contrasts = pd.read_csv(run / "study/contrasts.csv", index_col="predictor")
    formula = "y ~ C(distractor_animacy, Treatment('inanimate')) + C(cell)"
    for predictor in ("relret@lexical", "relret@1.2"):
        cells = (scores["distance"] * 100 + scores["distractor_distance"]).astype(int)
        clusters = {"groups": pd.factorize(scores["article_id"])[0]}
        plain = smf.ols(formula, scores.assign(y=scores[predictor], cell=cells))
        plain = plain.fit(cov_type="cluster", cov_kwds=clusters)
        assert contrasts["mean"][predictor] == pytest.approx(plain.params.iloc[1], abs=1e-5)
        assert contrasts["error"][predictor] == pytest.approx(plain.bse.iloc[1], rel=0.02)

    verdicts = pd.read_csv(run / "study/verdicts.csv")
    assert verdicts.iloc[1][["verdict", "mean"]].tolist() == ["replicates", 0]
    assert pd.read_csv(run / "estimates.csv")["mean"].tolist() == verdicts["mean"].tolist()
    page = (run / "study/report.html").read_text()
    assert "288 sites" in page
    assert "{cue:fell}" in page
    assert "<animate>" not in page
    cuebank.export(run / "study", output=tmp_path / "paper")
    assert "We analysed 288 such sites" in (tmp_path / "paper/methods.txt").read_text()
    assert cuebank.verify(run).empty


def test_the_bundled_job_is_sound_and_a_claim_needs_its_contrast(tmp_path):
    write_varied(tmp_path / "wikipedia-en", [0])
    planned = cuebank.run("atlas", data=tmp_path, output=tmp_path / "run", dry_run=True)
    assert planned["state"].tolist() == ["would run"] + ["waits"] * 5
    job = write_atlas(tmp_path, "model", [0])
    job.write_text(job.read_text().replace('contrast = "semantic"', 'contrast = "other"'))
    with pytest.raises(cuebank.InputError, match="'other', which the job lacks"):
        cuebank.run(job, dry_run=True)


@pytest.fixture
def plan_on(tmp_path, tmp_path_factory):
    """Plans an analysis of a table's sites, with one change to the job, and measures nothing."""

    def plan(articles, old="", new=""):
        table = pd.DataFrame({"article_id": articles, "site": list("abcd"), "distance": range(4)})
        table = table.assign(sentence="The key to the doors sank.", target=2, distractor=5, cue=6)
        table = table.assign(distractor_distance=1, distractor_animacy="animate", any_subject=True)
        model, store = tiny_pair(tmp_path_factory)[0], tmp_path / "store"
        cuebank.attend(table, store, at_cues=True, model=model, overwrite=True, workers=0)
        text = ATLAS[ATLAS.index("[[atlas]]") :].replace("stage:store", "store")
        (job := tmp_path / "atlas.toml").write_text(text.replace(old, new))
        return cuebank.run(job, output=tmp_path / "run", dry_run=True)

    return plan


def test_sites_whose_articles_are_mingled_are_refused(plan_on):
    assert len(plan_on([7, 7, 3, 3]))
    with pytest.raises(cuebank.InputError, match="Sort the table by article_id"):
        plan_on([7, 3, 7, 3])
    with pytest.raises(cuebank.InputError, match="have no article_id"):
        plan_on(["7", "7", None, None])


def test_a_wrong_level_or_too_many_values_are_refused_before_measuring(plan_on, monkeypatch):
    articles = [1, 2, 3, 4]
    with pytest.raises(cuebank.InputError, match=r"'animat', which it never has.*animate"):
        plan_on(articles, 'level = "animate"', 'level = "animat"')
    animacy = '"distractor_animacy"\nlevel = "animate"\nagainst = "inanimate"'
    with pytest.raises(cuebank.InputError, match=r"'yes', which it never has.*true"):
        plan_on(articles, animacy, '"any_subject"\nlevel = "yes"\nagainst = "false"')
    assert len(plan_on(articles, animacy, '"distance"\nlevel = 9\nagainst = 1'))
    monkeypatch.setattr(checks, "MOST_VALUES", 4)
    with pytest.raises(cuebank.InputError, match="at least 5 values"):
        plan_on(articles)


@pytest.mark.slow
def test_a_measure_in_capitals_gets_its_maps(plan_on, tmp_path):
    plan_on([1, 2, 3, 4], "relret", "RelRet")
    cuebank.run(tmp_path / "atlas.toml", output=tmp_path / "run", workers=0)
    assert "Mean RelRet" in (tmp_path / "run/figures/subjects-RelRet.svg").read_text()
