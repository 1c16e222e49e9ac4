"""What a co-author reads: the findings' words, their cautions, units and bounds."""

import html
import re
from dataclasses import replace

import pandas as pd
import pytest
from items import yue_hale_items

import cuebank
from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.commands.check.properties import WORDS
from cuebank.pipeline.glossary import Named, define
from cuebank.pipeline.report.latex import render_table
from cuebank.pipeline.report.model import FINDINGS, Drawing, Paragraph, Report, Section, Span, Table
from cuebank.pipeline.report.terminal import render_summary
from cuebank.pipeline.studies.stimuli import narrative
from cuebank.pipeline.studies.stimuli.analysis import analyse
from cuebank.pipeline.studies.stimuli.report import report_of
from cuebank.pipeline.studies.stimuli.tables import findings_tables
from cuebank.storage.files import locate

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")

SAMPLER = "chains = 2, draws = 800, tune = 300"
SIDES = 'factor = "syntactic", levels = "high", against = "low"'
JOB = f"""
stimuli.path = "items.csv"
score.predictors = ["relret@actr:columns", "target@recency", "entropy@recency"]
factorial.factors = {{ syntactic = ["low", "high"], semantic = ["low", "high"] }}
factorial.predictors = ["target@recency", "entropy@recency", "relret@actr:columns"]
report.levels.syntactic = {{ high = "the distractor is a subject" }}
fit = [
    {{ name = "actr", formula = "`relret@actr:columns` ~ syntactic", {SAMPLER} }},
    {{ name = "near", formula = "target@recency ~ syntactic", {SAMPLER} }},
    {{ name = "rare", formula = "error ~ semantic", {SAMPLER} }},
    {{ name = "spread", formula = "entropy@recency ~ syntactic", {SAMPLER} }},
    {{ name = "both", formula = "value ~ predictor", stack = ["target@recency", "entropy@recency"], {SAMPLER} }},
]
claim = [
    {{ text = "Subjects interfere", fit = "actr", {SIDES}, expect = "lower" }},
    {{ text = "The target is further", fit = "near", {SIDES}, expect = "lower" }},
]
"""  # noqa: E501


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One side is three words longer, and has a distractor that matches what the cue seeks."""
    folder, items = tmp_path_factory.mktemp("wording"), yue_hale_items(6)
    is_high = items["syntactic"] == "high"
    for added, rows in {"as we know": is_high, "then": items["item"] <= 3}.items():
        longer = items["sentence"].str.replace("{cue:", f"{added} {{cue:")
        items["sentence"] = longer.where(rows, items["sentence"])
    items["cue_features"] = items["target_features"] = "subject animate"
    animacy = items["semantic"].map({"high": "animate", "low": "thing"})
    items["distractor_features"] = is_high.map({True: "subject ", False: ""}) + animacy
    items["error"] = (items.index == 0).astype(int)
    items.to_csv(folder / "items.csv", index=False)
    (folder / "job.toml").write_text(JOB)
    return folder / "run", cuebank.run(folder / "job.toml", output=folder / "run", workers=0)


@pytest.fixture(scope="module")
def analysis(run):
    return analyse(locate(run[0]))


@pytest.fixture(scope="module")
def report(analysis):
    return report_of(analysis)


def titled(report, kind, title):
    return [block for block in report.find(kind) if block.title.startswith(title)]


def test_a_prediction_is_shown_as_supported_and_stored_as_programs_expect(run):
    folder, verdicts = run
    assert verdicts["verdict"].tolist() == ["replicates"] * 2
    assert pd.read_csv(folder / "verdicts.csv")["verdict"].tolist() == ["replicates"] * 2
    assert re.search("^supported +Subjects interfere$", verdicts.attrs["summary"], re.MULTILINE)
    assert "replicate" not in (folder / "report.html").read_text("utf-8")


def test_a_finding_names_its_factor_and_says_what_the_measure_means(run):
    assert (
        "The target's share of retrieval in ACT-R (relret@actr:columns) is lower when the "
        "distractor is a subject (syntactic = high) than when syntactic is low."
    ) in html.unescape((run[0] / "report.html").read_text("utf-8"))


def test_length_is_a_caution_once_and_only_for_a_predictor_that_it_moves(run, report):
    assert run[1]["extra_words"].tolist() == pytest.approx([3, 3])
    (table,) = titled(report, Table, "The claims")
    assert list(map(str, table.words["Claim"])) == [
        "Subjects interfere",
        "The target is further (a, b, c)",
    ]
    assert (run[0] / "report.html").read_text("utf-8").count("Confounded with length") == 1
    assert "marked (a): Confounded with length" in render_table(table, "label")


def test_a_caution_names_only_what_differs(report):
    (table,) = titled(report, Table, "The claims")
    assert table.cautions[2:] == [
        "Findings marked (c): The conditions also differ in the number of words from distractor "
        "to cue."
    ]


@pytest.mark.parametrize(
    ("predictor", "choices", "is_moved"),
    [
        ("latency@actr", {}, False),
        ("latency@actr", {"actr_pace": 0.3}, True),
        ("nae@actr", {}, True),
        ("relret@lexical", {}, False),
        ("target@lexical", {}, True),
        ("frequency", {}, False),
        ("surprisal", {}, True),
        ("mine@theirs", {}, True),
    ],
)
def test_which_predictors_length_moves(predictor, choices, is_moved):
    assert Named.of(predictor).is_moved_by(WORDS, resolve_convention(None, choices)) == is_moved


def test_bits_and_proportions_share_no_axis(report):
    (effects,) = titled(report, Drawing, "The two effects")
    first, _, second, _ = effects.figure.axes
    rows = [[label.get_text() for label in axes.get_yticklabels()] for axes in (first, second)]
    assert rows == [["target@recency", "relret@actr:columns"], ["entropy@recency"]]
    assert second.get_xlabel().endswith("(bits)")
    assert not first.get_shared_x_axes().joined(first, second)
    assert not [drawing for drawing in report.find(Drawing) if drawing.name.startswith("both")]
    assert any("stacks predictors that have different units" in said for said in report.warnings)


def test_an_interval_on_a_proportion_stays_within_zero_and_one(run, report):
    assert pd.read_csv(run[0] / "fits/rare/conditions.csv")["lower"].max() < 0
    table = titled(report, Table, "Means of the conditions")[2]
    assert all(cell.startswith("[0, ") for cell in table.numbers["95% CrI"])
    (estimates,) = titled(report, Table, "Estimates for error")
    assert estimates.numbers["95% CrI"][0].startswith("[0, ")
    (drawing,) = titled(report, Drawing, "error, by semantic")
    assert min(min(line.get_xdata()) for line in drawing.figure.axes[0].lines) == 0


def test_simulations_that_leave_a_proportions_range_are_a_finding(report):
    (table,) = titled(report, Table, "Observed and simulated")
    first = table.words["Regression"].index("rare")
    assert table.numbers["Simulated"][first] == "below 0"
    assert table.numbers["95% interval"][first] == "wholly below 0"
    assert not any("−" in cell for cell in table.numbers["95% interval"][first : first + 7])
    said = " ".join(str(paragraph.text) for paragraph in report.find(Paragraph))
    assert re.search("rare simulates? values below 0.*, which a proportion cannot have", said)


def test_the_terminals_table_of_a_fit_cuts_the_interval_of_a_proportion(cli):
    rows = pd.DataFrame({"kind": ["a", "b"] * 6, "relret@4.3": [0.99] * 10 + [0.9, 0.5]})
    rows.to_csv("rows.csv", index=False)
    quick = ["--chains", "2", "--draws", "200", "--tune", "150", "--workers", "0"]
    done = cli("fit", "rows.csv", "--formula", "relret@4.3 ~ 0 + kind", *quick, "-o", "fit")
    header, *lines = (line.split() for line in done.out.splitlines()[:3])
    assert [float(line[header.index("upper")]) for line in lines] == [1, 1]
    assert pd.read_csv("fit/summary.csv")["upper"][:2].min() > 1


def test_an_axis_has_its_predictors_unit(report):
    (drawing,) = titled(report, Drawing, "The entropy of the weights")
    assert drawing.figure.axes[0].get_xlabel() == "entropy@recency (bits)"


def test_cautions_are_lettered_in_the_order_of_reading(analysis, monkeypatch):
    first, second = analysis.findings
    monkeypatch.setattr(narrative, "cautions", lambda f: ["null" if f is first else "length"])
    tables = findings_tables([first], [second], {})
    assert [table.cautions[0][:19] for table in tables] == [
        "Findings marked (a)",
        "Findings marked (b)",
    ]


def test_one_claim_gets_no_tally(analysis):
    said = narrative.answer(replace(analysis, findings=analysis.findings[:1]))
    assert said == ["The claim “Subjects interfere” is supported."]


def test_the_design_check_does_not_deny_words_that_a_model_lacks(report):
    assert not any("unknown word" in str(paragraph.text) for paragraph in report.find(Paragraph))


def test_a_sum_over_heads_is_no_proportion_and_a_definition_is_given_once():
    summed = resolve_convention(None, {"head_pooling": "sum", "logarithm": "nats"})
    units = [Named.of(name).unit(summed) for name in ("target@4.3", "target@all", "entropy@all")]
    assert units == ["proportion", "", "nats"]
    first, second = define(["relret@4.3", "relret@3.6"], summed).values()
    assert len(first) > 1
    assert second == ["the target's share of retrieval in head 6 of layer 3."]


def test_the_terminal_aligns_a_table_and_prints_no_control_character():
    table = Table("T", {"Name": [Span("a\x1b[2J"), "b"], "Empty": ["", ""]}, {"n": ["1", "22"]})
    report = Report("", [Section("", [table], FINDINGS), Section("", [table])], answer=["Yes."])
    assert render_summary(report).splitlines() == [
        "Yes.",
        "T",
        "Name    n",
        "a [2J   1",
        "b      22",
    ]
