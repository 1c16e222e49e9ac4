"""The rows and columns that a fit is given, and what is said about them."""

from dataclasses import asdict

import pandas as pd
import pytest

from cuebank import InputError
from cuebank.models.regression.designs.design import Specification, build_design
from cuebank.pipeline.commands.fit.data import select_data
from cuebank.pipeline.commands.fit.stage import FitRequest, check_fit
from cuebank.pipeline.commands.fit.terms import baseline_in
from cuebank.storage.files import locate
from cuebank.storage.fits import FIT, MANIFEST, StoredFit
from cuebank.storage.tables.files import read_table


def table_of(**columns):
    return read_table(pd.DataFrame(columns).assign(y=lambda rows: rows.index**2), [])


def selected(formula, family="gaussian", baseline=None, where=None, **columns):
    specification = Specification(formula, family, baseline or {})
    return select_data(table_of(**columns), specification, where or {})


def notes(formula, **columns):
    return selected(formula, **columns).notes


@pytest.mark.parametrize("mark", ["NA", " NA ", "#N/A", "<NA>", "NaN", "#NULL!", "", None])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ (1|x)", "y ~ factor(x)"])
def test_a_mark_of_missing_is_no_level(mark, formula):
    data = selected(formula, x=["a", "b", mark, mark])
    assert (data.frame["x"].tolist(), data.dropped) == (["a", "b"], {"x is missing": 2})


@pytest.mark.parametrize("mark", [".", "N/A", "n/a", "nan"])
def test_an_ambiguous_mark_is_refused_among_labels_and_missing_among_numbers(mark):
    with pytest.raises(InputError, match=r"row 3: .* could be a level or a missing value"):
        selected("y ~ x", x=["a", "b", mark])
    assert selected("y ~ (1|x)", x=["1", "2", mark]).dropped == {"x is missing": 1}


def test_words_and_levels_that_the_user_names_are_kept():
    assert selected("y ~ (1|word)", word=[".", "nan", "na", "cat"]).dropped == {}
    assert selected("y ~ x", x=["none", "null", "None of them", "na", "Nan"]).dropped == {}
    assert selected("y ~ x", baseline={"x": "NA"}, x=["NA", "EU"]).dropped == {}
    assert selected("y ~ x", where={"X": ["NA", "n/a"]}, x=["NA", "n/a"]).dropped == {}


@pytest.mark.parametrize(
    ("cells", "baseline", "levels", "is_noted"),
    [
        (["Y", "n", "NA", "y", "N"], {}, ["n", "Y"], True),
        (["TRUE", "FALSE", "", "TRUE", "FALSE"], {}, ["FALSE", "TRUE"], False),
        (["true", "no", "", "true", "no"], {}, ["no", "true"], False),
        (["incorrect", "correct", "", "incorrect", "correct"], {}, ["correct", "incorrect"], True),
        (["right", "wrong", "", "right", "wrong"], {"HIT": "Wrong"}, ["wrong", "right"], True),
        (pd.Categorical(["a", "b", None, "a", "b"], ["c", "b", "a"]), {}, ["b", "a"], True),
        ([2, 1, None, 2, 1], {"hit": "1"}, ["1", "2"], True),
    ],
)
def test_the_first_of_two_levels_counts_as_0_as_in_glmer(cells, baseline, levels, is_noted):
    data = selected("hit ~ y", "bernoulli", baseline, hit=cells)
    assert (data.frame["hit"].tolist(), data.outcome_levels) == ([1, 0, 1, 0], levels)
    assert any(f"counts '{levels[1]}' as 1" in note for note in data.notes) == is_noted


@pytest.mark.parametrize(
    ("formula", "family", "cells", "message"),
    [
        ("x ~ y", "bernoulli", ["Y", "N", "timeout"], "has 3: N, timeout, Y"),
        ("x ~ y", "gaussian", ["Y", "N", "Y"], "choose the family bernoulli"),
        ("x ~ y", "gaussian", [300, -1, 420, 380], "'x' is -1 in 1 rows, from row 2"),
        ("x ~ y", "gaussian", [-4.2, 1.5, -999, -7.0], "'x' is -999 in 1 rows"),
        ("x ~ y", "gaussian", [400, 9999, 420, 380], "'x' is 9999 in 1 rows"),
        ("x ~ y", "gaussian", [400, -99, -999, 380], "'x' is -999 in 1 rows"),
        ("y ~ x", "gaussian", [1, 4, 99, 7], "'x' is 99 in 1 rows"),
        ("x ~ y", "gaussian", [0, -2, -2, 420, 380, 500, 90], "'x' is -2 in 2 rows"),
        ("x ~ y", "gaussian", [1, 7, -99, 3], "code for a missing value"),
        ("y ~ x", "gaussian", [21, 34, -999, 19], "code for a missing value"),
        ("y ~ x", "gaussian", ["5", "6", "NULL", "NULL", "NULL"], "numbers and 'NULL'"),
        ("y ~ cond", "gaussian", [1, 2, 3, 4], r"write factor\(cond\)"),
        ("emd@8 ~ y", "gaussian", [0.1, 0.2, 0.3, 0.4, 0.5, 0.6] * 2, "one row of each pair"),
    ],
)
def test_a_column_that_would_give_a_wrong_result_is_refused(formula, family, cells, message):
    with pytest.raises(InputError, match=message):
        selected(formula, family, **dict.fromkeys(["x", "cond", "emd@8"], cells))


def test_ordinary_negative_values_and_declared_conditions_pass():
    assert notes("x ~ y", x=[-1, 4, 60, 95, 130, 200]) == []
    assert notes("y ~ x", x=[-1, 0, 1, -1]) == []
    assert notes("y ~ factor(cond)", cond=[1, 2, 3]) == []
    assert notes("y ~ center(cond)", cond=[1, 2, 3]) == []


@pytest.mark.parametrize(
    "levels", [("-2", "-1", "0", "10"), ("0.125", "0.5", "1e1"), ("-0,5", "0,25", "0,5")]
)
def test_the_levels_of_a_number_are_ordered_by_value(levels):
    request = FitRequest(Specification("y ~ factor(x)"), None)
    design = check_fit(table_of(x=levels[::-1] * 2), request).design
    assert [factor.levels for factor in design.factors.values()] == [levels]


def test_a_stored_fit_keeps_the_order_of_levels_that_it_was_fitted_with(tmp_path):
    factors = [{"column": "x", "levels": ["0", "-1", "-2"], "coding": "treatment"}]
    FIT.write(locate(tmp_path / MANIFEST), {"model": {"formula": "y ~ x"}, "factors": factors})
    model = Specification(**StoredFit(locate(tmp_path)).manifest["model"])
    rows = selected("y ~ factor(x)", x=["-2", "-1", "0"] * 2).frame
    assert build_design(rows, model).terms == ["Intercept", "x[-1]", "x[-2]"]


@pytest.mark.parametrize(
    ("cells", "is_noted"),
    [
        (["250 ms", "300 ms", "350 ms"], True),
        (["250 ms", "500 ms"], False),
        (["1a", "1b", "2a"], False),
        (["none", "near", "far"], False),
    ],
)
def test_numbers_that_units_or_words_turn_into_a_factor_are_pointed_out(cells, is_noted):
    assert any("is fitted as a factor" in note for note in notes("y ~ x", x=cells)) == is_noted
    assert notes("y ~ factor(x)", x=cells) == []


def test_a_whole_number_is_found_where_a_file_has_it_with_decimals():
    table = table_of(list=["0.0", "1.0"] * 6, x=["1.0"] * 6 + ["2.0"] * 6)
    request = FitRequest(Specification("y ~ x", "gaussian", {"x": "2"}, {}), None, {"list": ["1"]})
    checked = check_fit(table, request)
    design = checked.design
    assert checked.data.frame["y"].tolist() == [1, 9, 25, 49, 81, 121]
    assert [factor.levels for factor in design.factors.values()] == [("2.0", "1.0")]


@pytest.mark.parametrize(
    ("formula", "coding", "expected"),
    [
        ("type + subtype", {}, {"type[b]": "a", "subtype[q]": "p"}),
        ("type", {"type": "sum"}, {"type[S.b]": "the mean"}),
        ("type", {"type": "half"}, {"type[b-a]": ""}),
        ("0 + type + subtype", {}, {"type[a]": "", "type[b]": "", "subtype[q]": "p"}),
        ("type/subtype", {}, {"type[b]": "a", "type[b]:subtype[q]": "p"}),
        ("type*subtype", {}, {"type[b]:subtype[q]": "ap"}),
    ],
)
def test_a_term_is_set_only_against_the_baselines_that_it_has(formula, coding, expected):
    frame = table_of(type=list("aabb") * 3, subtype=list("pq") * 6).frame.astype({"y": float})
    design = build_design(frame, Specification(f"y ~ {formula}", coding=coding))
    factors = list(map(asdict, design.factors.values()))
    for term, baselines in expected.items():
        assert term in design.terms
        assert "".join(baseline_in(term, one, design.terms) for one in factors) == baselines
