import pytest

from cuebank import InputError
from cuebank.pipeline.studies.stimuli.settings import Job
from cuebank.storage.settings.schema import validated
from cuebank.storage.settings.toml import parse_toml

JOB = """
[stimuli]
path = "items.csv"
[score]
predictors = "relret@4.3"
[[fit]]
name = "main"
formula = "relret@4.3 ~ condition"
baseline = { condition = 1 }
[[report.figure]]
name = "main"
fit = "main"
factor = "condition"
"""
CLAIM = "[[claim]]\ntext = 'It rises'\nfit = 'main'\nexpect = 'higher'\n"


def parse_job(text):
    return validated(Job, parse_toml(text, "job.toml"), "job.toml")


def test_a_lone_name_or_a_number_is_taken_as_it_was_meant():
    job = parse_job(JOB)
    assert (job.score.predictors, job.fit[0].baseline) == (["relret@4.3"], {"condition": "1"})


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("predictors", "predicters", r"'predicters' in \[score\].*Did you mean 'predictors'"),
        ("formula", "fromula", r"\[fit\] #1.*Did you mean 'formula'"),
        ("[stimuli]", "[stimulus]", "Did you mean 'stimuli'"),
        ("factor", "factr", "Did you mean 'factor'"),
        ("[[fit]]", "[fit]", r"double brackets, \[\[fit\]\]"),
        ('fit = "main"', 'fit = "mian"', "no fit named 'mian'. Did you mean 'main'"),
        ('name = "main"', 'name = "../main"', "names a file"),
        ('path = "items.csv"', "", "'path' is missing"),
        ('"items.csv"', "items.csv", "not valid TOML.*line 3"),
        ("items.csv", r"C:\Users\items.csv", "with / in place"),
        ('"items.csv"', "“items.csv”", "straight quotes"),
        ("baseline =", "smallest_effect = 0,02\nbaseline =", "with a decimal point"),
        ("[stimuli]", "[stimuli]\nskip_bad_rows = TRUE", "true or false in lower case"),
        (
            "baseline =",
            "smallest_effect = 0\nbaseline =",
            "'smallest_effect' in .* a number above 0",
        ),
        ("[[report", f"{CLAIM}[[report", r"'factor' is missing in \[claim\] #1"),
        ("[[report", f"{CLAIM}slope = 'x'\nlevels = 'a'\n[[report", "cannot be used with 'slope'"),
        ("[stimuli]", "version = 99\n[stimuli]", "Upgrade cuebank"),
    ],
)
def test_a_slip_is_explained(right, wrong, message):
    with pytest.raises(InputError, match=message):
        parse_job(JOB.replace(right, wrong, 1))


def test_a_number_without_quotes_is_as_it_was_written_where_text_is_wanted():
    text = JOB.replace("= 1 }", "= 1.10 }\nwhere.item = [2.0, 1e3]\ntarget_accept = 0.90")
    job = parse_job(text + "[keys]\nheads = 4.10")
    [fit] = job.fit
    assert (job.keys.heads, fit.baseline) == ("4.10", {"condition": "1.10"})
    assert (fit.where, fit.target_accept) == ({"item": ["2.0", "1e3"]}, 0.9)
