"""Bernoulli fits against glmer. Each one compiles a model, which is too slow for the suite."""

import numpy as np
import pytest
from random_designs import SCALES, experiment, lme4, moved

import cuebank


@pytest.mark.parametrize(("seed", "scale"), [(3, SCALES[2]), (4, SCALES[5])])
def test_an_interaction_with_a_year_or_a_timestamp_agrees_with_glmer(tmp_path, seed, scale):
    rows, formula, slopes = experiment(seed), "hit ~ a * x + (x|g)", ["x", "a[hard]:x"]
    theirs = lme4([(rows, formula)], tmp_path)[0].loc[slopes]
    rows = moved(rows, x=scale).assign(hit=np.where(rows["hit"], "Y", "N"))
    with pytest.warns(cuebank.CuebankWarning, match="counts 'Y' as 1"):
        summary = cuebank.fit(rows, formula, family="bernoulli", chains=2, tune=300, workers=0)
    ours = scale[1] * summary.set_index("term").loc[slopes, ["mean", "sd"]]
    assert (abs(ours["mean"] - theirs["mean"]) < 0.25 * theirs["sd"]).all()
    np.testing.assert_allclose(ours["sd"], theirs["sd"], rtol=0.2)


@pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")
def test_uncorrelated_slopes_of_a_log_time_agree_with_glmer(tmp_path):
    rows, formula = moved(experiment(5), x=SCALES[1]), "hit ~ a + x + (x||g)"
    (theirs,) = lme4([(rows, formula)], tmp_path)
    summary = cuebank.fit(rows, formula, family="bernoulli", chains=2, tune=300, workers=0)
    ours = summary.set_index("term").loc[theirs.index]
    assert (abs(ours["mean"] - theirs["mean"]) < 0.25 * theirs["sd"]).all()
    np.testing.assert_allclose(ours["sd"], theirs["sd"], rtol=0.2)
