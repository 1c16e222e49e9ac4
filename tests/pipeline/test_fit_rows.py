"""Choosing rows with `--where`, the order of levels, and outcomes of counts or ratings."""

from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from cuebank import InputError
from cuebank.models.regression.formulas.contrasts import Factor
from cuebank.pipeline.commands.fit.equivalence import add_equivalence
from cuebank.pipeline.commands.fit.stage import FitRequest, check_fit
from cuebank.pipeline.settings.groups import RegressionSettings
from cuebank.storage.files import locate
from cuebank.storage.tables.files import read_table

ROWS = pd.DataFrame(
    {
        "rt": ["100", "150", "200.50", "NA", "2999", "3000", "450", "300"],
        "kind": ["low", "mid", "Q&A", "low", "mid", "filler", "low", "a,b"],
        "age": [">60", ">60", ">60", "18-30", "18-30", "18-30", "", ""],
        "y": np.arange(8.0),
    }
)


def checked(formula="y ~ 1", rows=ROWS, **options):
    settings = RegressionSettings.of({"formula": formula, **options})
    fit = check_fit(read_table(rows, []), FitRequest.of(settings, 0))
    return fit.data, fit.design


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("rt>150 & rt<3000", [2, 4, 6, 7]),
        (["RT > 150", "`rt`<3e3"], [2, 4, 6, 7]),
        ("(rt >= 150) && (rt <= 300)", [1, 2, 7]),
        ("150 <= rt < 450", [1, 2, 7]),
        ("rt > 100 and rt > 450", [4, 5]),
        ("kind!=filler,LOW", [1, 2, 4, 7]),
        (["kind != 'filler'", 'kind != "a,b"', "rt != 0"], [0, 1, 2, 3, 4, 6]),
        ("rt==200.5, 100", [0, 2]),
        ("kind=Q&A,mid", [1, 2, 4]),
        ('kind %in% c("Q&A", "mid") & rt < 1000', [1, 2]),
        ("y==6 | y==7", [6, 7]),
        ("(y == 1) || (Y %in% c(6, 7))", [1, 6, 7]),
        ("kind=='low' or kind=='mid'", [0, 1, 3, 4, 6]),
        ("rt>100 & (kind==low | kind==mid)", [1, 4, 6]),
        ("y %in% 5:7", [5, 6, 7]),
        ("y %in% c(0, 6:7)", [0, 6, 7]),
        ("age=>60", [0, 1, 2]),
        ({"age": ">60", "kind": ["low", "mid"]}, [0, 1]),
    ],
)
def test_conditions_choose_rows_as_people_write_them(where, kept):
    data, _ = checked(where=where)
    assert data.frame["y"].tolist() == kept
    assert sum(data.dropped.values()) == len(ROWS) - len(kept)


def test_each_condition_counts_the_rows_that_it_leaves_out():
    data, _ = checked(where=["kind!=filler", "rt>150 & rt<1000"])
    assert data.missing == {"rt is missing": 1}
    assert data.dropped == {
        "kind is filler": 1,
        "rt is not above 150": 2,
        "rt is not below 1000": 1,
        "rt is missing": 1,
    }


def test_conditions_survive_being_stored_with_a_job():
    settings = RegressionSettings.of({"formula": "y ~ 1", "where": ["1<rt<5", "kind!=a,b"]})
    assert RegressionSettings.of(settings.model_dump()) == settings


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("rt", "in quotes"),
        ("rt>150 | rt<50", "only join values of one column"),
        ("kind==low | y==1", "only join values of one column"),
        ("kind!=low | kind!=mid", "only join values of one column"),
        ("rt>100 & kind==low | kind==mid", "needs brackets"),
        ("y==6 | 7", "join them with commas"),
        ("y==6:7", "join them with commas"),
        ("y %in% 1:99999999", "too long"),
        ("rt>1,500", "one plain number"),
        ("rt>__import__('os')", "one plain number"),
        ("rt>9000", "no row is left where rt is above 9000"),
        ("kind>1", "compares numbers"),
        ("kind!=filer", "Did you mean 'filler'"),
        (["kind=low", "kind=mid"], "kind=low,mid"),
        ({"rt": ">150"}, "as one text: 'rt>150'"),
    ],
)
def test_a_condition_that_is_unclear_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        checked(where=where)


def test_a_power_outside_i_is_refused_since_r_would_ignore_it():
    with pytest.raises(InputError, match=r"I\(rt\^2\) or poly\(rt, 2\)"):
        checked("y ~ rt + rt^2")


GRADED = pd.DataFrame({"f": ["low", "mid", "high"] * 3, "y": np.arange(9.0) ** 2})
ORDER = ["low", "mid", "high"]


def test_a_coding_that_follows_the_order_of_levels_never_takes_the_alphabet_for_it():
    helmert, terms = {"coding": {"f": "helmert"}}, ["Intercept", "f[H.mid]", "f[H.high]"]
    with pytest.raises(InputError, match="State the order"):
        checked("y ~ f", GRADED, **helmert)
    assert checked("y ~ f", GRADED, levels={"F": ORDER}, **helmert)[1].terms == terms
    ordered = GRADED.astype({"f": pd.CategoricalDtype(ORDER, ordered=True)})
    assert checked("y ~ f", ordered, **helmert)[1].terms == terms
    with pytest.raises(InputError, match="leave out --baseline"):
        checked("y ~ f", GRADED, levels={"f": ORDER}, baseline={"f": "mid"}, **helmert)
    with pytest.raises(InputError, match="No row has 'hihg'"):
        checked("y ~ f", GRADED, levels={"f": ["low", "mid", "hihg"]})


def test_ratings_in_words_need_their_order():
    with pytest.raises(InputError, match="their order is unknown"):
        checked("f ~ y", GRADED, family="cumulative")
    ordered = GRADED.astype({"f": pd.CategoricalDtype(["none", *ORDER], ordered=True)})
    for rows, levels in [(GRADED, {"f": ["none", *ORDER]}), (ordered, {})]:
        _, design = checked("f ~ y", rows, family="cumulative", levels=levels)
        assert (design.categories, design.outcome[:3].tolist()) == (tuple(ORDER), [0, 1, 2])
    with pytest.raises(InputError, match="thresholds"):
        checked("f ~ 0 + y", ordered, family="cumulative")


def test_numbered_ratings_follow_an_order_that_is_stated():
    marks = GRADED.assign(f=pd.Categorical([1, 2, 3] * 3, [3, 2, 1], ordered=True))
    assert checked("f ~ y", marks, family="cumulative")[1].categories == ("3", "2", "1")


def test_binomial_rows_without_trials_are_counted_and_single_trials_are_bernoulli():
    counts = pd.DataFrame({"right": [0, 3, 1, None], "wrong": [0, 1, 4, 2], "ok": list("ynny")})
    data, design = checked("cbind(right, wrong) ~ 1", counts, family="binomial")
    assert data.dropped == {"right is missing": 1, "there are no trials": 1}
    assert design.trials.tolist() == [4, 5]
    assert checked("ok ~ 1", counts, family="binomial")[1].family == "bernoulli"


def test_only_whole_differences_are_tested_for_equivalence(tmp_path):
    codings = {"s": "sum", "h": "helmert", "p": "polynomial", "d": "successive", "o": "own: b - a"}
    factors = [Factor(column, ("a", "b", "c"), coding) for column, coding in codings.items()]
    tested = ["d[b-a]", "o[own]", "d[b-a]:o[own]", "x"]
    terms = [*tested, "s[S.b]", "h[H.c]:x", "p[linear]", "o[rest1]", "poly(z, 2)1", "Intercept"]
    stored = SimpleNamespace(
        folder=locate(tmp_path),
        table=lambda _: pd.DataFrame(
            {"term": terms, "lower": -0.1, "upper": 0.1, "p_positive": 0.5}
        ),
        manifest={
            "coefficients": len(terms),
            "factors": list(map(asdict, factors)),
            "model": {"formula": "y ~ x + poly(z, 2)"},
        },
    )
    summary = add_equivalence(stored, 0.2)
    assert summary.loc[summary["equivalence"] == "equivalent", "term"].tolist() == tested
