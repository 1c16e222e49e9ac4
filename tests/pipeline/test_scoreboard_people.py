"""People's effects by item: plain differences and shrunken estimates each get their own ceiling."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cuebank import InputError
from cuebank.pipeline.studies.scoreboard.people import human_effect
from cuebank.pipeline.studies.scoreboard.settings import EffectSection, PeopleSection
from cuebank.storage.tables.files import read_table


def differences(item_sd):
    """Of 200 items, from 50 participants each. An item's mean has a standard error of 20 ms."""
    random = np.random.default_rng(0)
    trials = random.normal(random.normal(30, item_sd, 200), 20 * 50**0.5, (50, 200))
    means, reach = trials.mean(axis=0), 1.96 * stats.sem(trials)
    return pd.DataFrame({"ms": means, "lower": means - reach, "upper": means + reach})


def human(rows, **keys):
    section = PeopleSection(name="times", path="times.csv", effect="ms", item="item", **keys)
    table = read_table(rows.assign(item=range(len(rows))), [])
    return human_effect(EffectSection(name="cost", title="Cost"), section, table, None)


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize(("item_sd", "reliability"), [(0, 0), (40, 0.8)])
def test_plain_differences_are_recognised(item_sd, reliability, decimals):
    rows = differences(item_sd).round(decimals)
    found = human(rows)
    assert (found.estimates, found.reliability) == ("plain", pytest.approx(reliability, abs=0.1))
    assert found.ms[1:] == pytest.approx(stats.ttest_1samp(rows["ms"], 0).confidence_interval())


def test_intervals_from_draws_are_refused_unless_something_shows_their_kind():
    rows = differences(0)
    rows["upper"] += np.random.default_rng(0).normal(0, 1, len(rows))
    with pytest.raises(InputError, match='write estimates = "plain" or'):
        human(rows)
    assert human(rows, estimates="plain").reliability < 0.1
    assert human(rows.assign(coef="cost")).estimates == "shrunken"


def test_means_that_vary_less_than_their_errors_are_not_taken_for_plain():
    rows = differences(0)
    rows = rows.sub(rows["ms"] / 2, axis=0)
    with pytest.raises(InputError, match="could be plain differences"):
        human(rows)
    assert human(rows, estimates="shrunken").reliability == pytest.approx(0.2, abs=0.05)
    assert human(rows.assign(condsd=20)).estimates == "shrunken"
