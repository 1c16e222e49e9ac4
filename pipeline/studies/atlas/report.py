"""The report of an atlas. Its statistics were computed by the run, and are only read here."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.models.conventions import Convention
from cuebank.models.sites.contrasts import FEWEST_CLUSTERS
from cuebank.pipeline.report import common, prose
from cuebank.pipeline.report.model import (
    FINDINGS,
    Block,
    Drawing,
    Notes,
    Paragraph,
    Report,
    Section,
    Span,
    Table,
)
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.atlas import figures
from cuebank.pipeline.studies.atlas.analysis import NOT_TESTED, head_of, overall_means
from cuebank.pipeline.studies.atlas.folder import AtlasFolder, Tables
from cuebank.pipeline.studies.atlas.settings import (
    BASELINES,
    AnalysisSection,
    AtlasJob,
    ContrastSection,
)
from cuebank.storage.files import Json

_QUESTION = "Do the retrievers show interference in sentences that people really wrote?"
_METHOD = (
    "Each difference is estimated by least squares, with an indicator for every value of the "
    "features that are held constant. Its 95% confidence interval (CI) takes articles as the "
    "independent units."
)
_OBSERVED = (
    "These sentences were found and not constructed, so the kinds of site may differ in ways that "
    "are not held constant. A parser found them, and a wrong target can pass for interference."
)
_TOO_FEW = (
    f"A contrast needs sites from {FEWEST_CLUSTERS} articles on each side, and values of the other "
    "features that the two sides share. Give more text."
)
_VERDICTS = {
    "replicates": "supported",
    "reversed": "reversed",
    "negligible": "negligible",
    "inconclusive": "inconclusive",
    NOT_TESTED: NOT_TESTED,
}
_STRONGEST = 3


def write_report(root: UPath) -> StudyResult:
    job, tables, record = (folder := AtlasFolder(root)).load()
    tables.verdicts.attrs["cuebank"] = record
    return publish(report_of(job, tables, record), folder, tables.verdicts)


def report_of(job: AtlasJob, tables: Tables, record: Json) -> Report:
    analyses = record["analyses"]
    first, sites = next(iter(analyses.values())), sum(one["analysed"] for one in analyses.values())
    featured = [name for one in analyses.values() for name in one["featured"]]
    findings: list[Block] = [_verdict_table(tables.verdicts)] if job.claim else []
    findings += [
        _heads_table(job, tables.contrasts),
        Notes([_METHOD, _OBSERVED, *job.report.notes]),
    ]
    inputs = [
        (f"Sites: {name}", common.source(one["input"]["source"], one["input"]["sha256"]))
        for name, one in analyses.items()
    ]
    weights = {one["sha256"] + one["kind"]: one for a in analyses.values() for one in a["weights"]}
    sections = [
        common.predictors_section(featured, Convention.from_record(first["convention"])),
        Section("Findings", findings, FINDINGS),
        *(_analysis(section, tables, analyses[section.name]) for section in job.atlas),
        common.provenance_section(inputs, first | {"weights": list(weights.values())}, record),
    ]
    untested = (
        tables.contrasts.groupby("contrast", sort=False)["mean"].count().loc[lambda n: n == 0]
    )
    warnings = [f"Not tested: {prose.joined(untested.index)}. {_TOO_FEW}"] if len(untested) else []
    if any(one["input"].get("spacing", "stored") != "stored" for one in analyses.values()):
        warnings.append(
            "The corpus did not say where all its spaces were, so a rule restored them."
        )
    return Report(
        job.report.title,
        sections,
        common.byline(prose.counted(sites, "site"), first, False, record),
        job.report.question or _QUESTION,
        common.language_models(one["model"] for one in analyses.values()),
        [headline(tables.verdicts, sites)],
        job.report.introduction,
        warnings,
    )


def headline(verdicts: pd.DataFrame, sites: int) -> str:
    if verdicts.empty:
        return f"The contrasts were estimated at {prose.counted(sites, 'site')}."
    counts = verdicts["verdict"].value_counts()
    parts = [
        f"{counts[verdict]} {'is' if counts[verdict] == 1 else 'are'} {shown}"
        for verdict, shown in _VERDICTS.items()
        if verdict in counts
    ]
    claims = prose.counted(len(verdicts), "claim")
    return f"Of {claims}, tested at {prose.counted(sites, 'site')}, {prose.joined(parts)}."


def shown_verdict(verdict: str) -> str:
    return _VERDICTS[verdict]


def _verdict_table(verdicts: pd.DataFrame) -> Table:
    shown = list(map(shown_verdict, verdicts["verdict"]))
    claims = [
        Span(row["claim"], "claim", details=[_basis(row)]) for row in verdicts.to_dict("records")
    ]
    return Table(
        "The claims and their verdicts",
        {"Verdict": [Span(v, f"verdict {v.replace(' ', '-')}") for v in shown], "Claim": claims},
        {
            "Difference": prose.cells(verdicts["mean"]),
            "95% CI": prose.intervals(verdicts),
            "Smallest effect": prose.cells(
                verdicts["smallest_effect"], lambda size: f"±{size:g}" if size > 0 else ""
            ),
        },
        "A claim is supported when the interval excludes zero in the predicted direction, and "
        "reversed when it does so in the other. It is negligible when the whole interval lies "
        "within the smallest effect, which is also what supports a claim of no difference.",
        name="verdicts",
        file="verdicts.csv",
        layout="claims",
    )


def _basis(row: dict[Any, Any]) -> str:
    return f"{row['predictor']}, at {row['sites']:,} sites against {row['sites_against']:,}."


def _heads_table(job: AtlasJob, contrasts: pd.DataFrame) -> Table:
    heads = contrasts[head_of(contrasts["predictor"])["layer"].notna()].dropna(subset="mean")
    titles = {one.name: one.title for section in job.atlas for one in section.contrast}
    words: dict[str, list[str]] = {"Contrast": [], "Measure": [], "Largest differences": []}
    numbers: dict[str, list[str]] = {"Heads lower": [], "Heads higher": [], "Heads in all": []}
    measures = heads["predictor"].str.split("@").str[0]
    for (contrast, measure), rows in heads.groupby([heads["contrast"], measures], sort=False):
        clear = rows[rows["p_holm"] < 0.05]
        largest = clear.loc[clear["mean"].abs().nlargest(_STRONGEST).index]
        named = zip(largest["predictor"], prose.cells(largest["mean"]), strict=True)
        listed = ", ".join(f"{name.partition('@')[2]} ({size})" for name, size in named)
        counts = ((clear["mean"] < 0).sum(), (clear["mean"] > 0).sum(), len(rows))
        cells = (titles[str(contrast)], str(measure), listed, *map(str, counts))
        for column, cell in zip((*words.values(), *numbers.values()), cells, strict=True):
            column.append(cell)
    caption = (
        "A head counts if its p is below 0.05 after Holm's correction for the number of heads."
    )
    return Table(
        "The heads that show each contrast", words, numbers, caption, name="heads", layout="stacked"
    )


def _analysis(section: AnalysisSection, tables: Tables, record: Json) -> Section:
    contrasts, curves, examples = (t[t["analysis"] == section.name] for t in tables[1:])
    held = prose.joined(term.replace(":", " with ") for term in section.held_constant)
    opening = prose.sentences(
        section.description,
        f"{record['analysed']:,} of the store's {record['sites']:,} sites were analysed.",
        f"The regression holds these columns of the sites constant: {held}." if held else "",
    )
    blocks: list[Block] = [Paragraph(opening), _retrievers_table(section, contrasts)]
    blocks += _maps(section, contrasts, curves)
    for column in dict.fromkeys(contrast.column for contrast in section.contrast):
        about = [one for one in section.contrast if one.column == column]
        levels = list(dict.fromkeys(name.lower() for c in about for name in (c.against, c.level)))
        figure = figures.distance_curves(
            curves[curves["column"] == column], record["featured"], levels
        )
        caption = (
            "These are plain means, with nothing else held constant. A point needs "
            f"{figures.FEWEST_SITES} sites."
        )
        title = f"{section.title}: means by distance and {column}"
        blocks.append(Drawing(f"{section.name}-{about[0].name}-curves", title, caption, figure))
        chosen = examples[(examples["column"] == column) & examples["level"].isin(levels)]
        blocks.append(_examples_table(column, chosen))
    return Section(section.title, blocks, f"analysis-{section.name}")


def _retrievers_table(section: AnalysisSection, contrasts: pd.DataFrame) -> Table:
    rows = contrasts[head_of(contrasts["predictor"])["layer"].isna()]
    rows = rows[rows.groupby("contrast")["mean"].transform("count") > 0]
    titles = {contrast.name: contrast.title for contrast in section.contrast}
    return Table(
        f"{section.title}: the transparent retrievers, and the mean of all heads",
        {
            "Contrast": prose.first_of_each(map(titles.__getitem__, rows["contrast"])),
            "Predictor": rows["predictor"].tolist(),
        },
        {
            "Difference": prose.cells(rows["mean"]),
            "95% CI": prose.intervals(rows),
            "Sites": [f"{count:,}" for count in rows["sites"] + rows["sites_against"]],
        },
        f"The baselines {prose.joined(BASELINES)} know only where the words stand, so what they "
        "show is what the regression failed to hold constant. A retriever has fewer sites if it "
        "cannot model some of them, and no estimate if too few are left.",
        name=f"{section.name}-retrievers",
        file="contrasts.csv",
        layout="folded" if len(rows) > 24 else "grid",
    )


def _maps(
    section: AnalysisSection, contrasts: pd.DataFrame, curves: pd.DataFrame
) -> Iterator[Drawing]:
    means = overall_means(section, curves)
    for measure in section.measures:
        ours = f"{measure.lstrip()}@"  # a predictor keeps the name that was typed
        rows = means[means["predictor"].str.startswith(ours)]
        figure = figures.head_map(rows, f"Mean {measure}", is_difference=False)
        title = f"{section.title}: the mean of {measure} in each head"
        yield Drawing(f"{section.name}-{measure}", title, "Over all the sites.", figure)
        for contrast in section.contrast:
            rows = contrasts[contrasts["contrast"] == contrast.name]
            if len(rows := rows[rows["predictor"].str.startswith(ours)]) and rows["mean"].count():
                yield _difference_map(section, contrast, measure, rows)


def _difference_map(
    section: AnalysisSection, contrast: ContrastSection, measure: str, rows: pd.DataFrame
) -> Drawing:
    caption = (
        f"Sites where {contrast.column} is {contrast.level.lower()}, minus those where it is "
        f"{contrast.against.lower()}. A head is framed if its p is below 0.05 after Holm's "
        "correction."
    )
    figure = figures.head_map(rows, f"Difference in {measure}", is_difference=True)
    title = f"{contrast.title}: the difference in {measure} in each head"
    return Drawing(f"{section.name}-{contrast.name}-{measure}", title, caption, figure)


def _examples_table(column: str, examples: pd.DataFrame) -> Table:
    sites = examples.drop_duplicates(["level", "site"])
    sentences = [
        Span(sentence, details=[f"Site {site}. {_values(examples[examples['site'] == site])}"])
        for site, sentence in zip(sites["site"], sites["sentence"], strict=True)
    ]
    return Table(
        f"Example sentences, by {column}",
        {column: sites["level"].tolist(), "Sentence": sentences},
        caption="They were drawn at random, so they show the parser's mistakes too. A site's id "
        "begins with that of its article, whose authors wrote the sentence.",
        file="examples.csv",
        layout="stacked",
    )


def _values(rows: pd.DataFrame) -> str:
    pairs = zip(rows["predictor"], prose.cells(rows["value"]), strict=True)
    return "; ".join(f"{predictor} {value}" for predictor, value in pairs if value)
