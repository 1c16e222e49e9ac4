"""The report of a study of reading times."""

from upath import UPath

from cuebank.models.conventions import Convention
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.report import common, prose
from cuebank.pipeline.report.fits import POSTERIOR
from cuebank.pipeline.report.model import (
    Block,
    Bullets,
    Paragraph,
    Passage,
    Report,
    Section,
    Span,
    Table,
)
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.reading import columns_report
from cuebank.pipeline.studies.reading.accounts import accounts
from cuebank.pipeline.studies.reading.answer import answer, question
from cuebank.pipeline.studies.reading.figures import draw_figures
from cuebank.pipeline.studies.reading.findings import (
    analyses_section,
    bounds_section,
    corpora_section,
    findings_section,
)
from cuebank.pipeline.studies.reading.folder import ReadingFolder
from cuebank.pipeline.studies.reading.given_predictors import definitions, sources
from cuebank.pipeline.studies.reading.results import Results


def write_report(root: UPath) -> StudyResult:
    results = Results.of(folder := ReadingFolder(root))
    report = report_of(results)
    results.gains.attrs["cuebank"] = results.record
    return publish(report, folder, results.gains)


def report_of(results: Results) -> Report:
    job, record, corpora = results.job, results.record, results.record["corpora"]
    annotation = next(iter(corpora.values()))["annotation"]
    inputs: list[common.Entry] = [
        (
            results.label(name),
            common.source(f"{corpus['source']}, read as {corpus['layout']}", corpus["sha256"]),
        )
        for name, corpus in corpora.items()
    ]
    convention = Convention.from_record(annotation["convention"])
    defined = [*results.predictors, "surprisal"]
    given = [name for name in defined if name not in annotation["predictors"]]
    described = definitions(job, record)
    inputs += [(name, common.source(*source)) for name, source in sources(record)]
    sections = [
        findings_section(results, _has_sites(results)),
        bounds_section(results),
        *(account.section(results) for account in accounts(results)),
        common.predictors_section(defined, convention, _terms(results), given, described),
        analyses_section(results),
        corpora_section(results),
        Section("Figures", draw_figures(results), "figures"),
        Section("Passages", _passages(results), "passages"),
        Section("Single trials", _trial_tables(results), "tables"),
        Section("Data", [_data(results, name) for name in corpora], "data"),
        common.provenance_section([*inputs, ("Seed", str(job.seed))], annotation, record),
    ]
    warnings = [
        f"{name}: {note}" if len(corpora) > 1 else note
        for name, corpus in corpora.items()
        for note in corpus["notes"]
    ]
    warnings += [f"The corpus {name} was not found, and is left out." for name in record["absent"]]
    return Report(
        job.report.title,
        sections,
        common.byline(
            ", ".join(map(results.label, corpora)), annotation, bool(job.reading.choices), record
        ),
        job.report.question or question(results),
        common.language_models(corpus["annotation"]["model"] for corpus in corpora.values()),
        [*answer(results), *(account.answer(results) for account in accounts(results))],
        job.report.introduction,
        warnings,
        has_several_answers=True,
    )


def _terms(results: Results) -> str:
    """Only those that the rest of the page uses."""
    said = []
    if any(Named.of(name).retriever for name in results.job.reading.predictors):
        cue = (
            "The cue is the word at which retrieval happens, and here each word in turn is the cue."
        )
        said += [cue, common.ON_RETRIEVERS]
    if _has_sites(results):
        said += [
            common.ON_ROLES,
            "A retrieval site is a verb whose subject, the target, is an earlier word.",
        ]
    return prose.sentences(*said)


def _has_sites(results: Results) -> bool:
    annotations = (corpus["annotation"] for corpus in results.record["corpora"].values())
    return any(annotation["parse"] or annotation["sites"] for annotation in annotations)


def _trial_tables(results: Results) -> list[Table]:
    return [
        Table(
            f"Mixed-effects regressions of single trials in {results.label(str(corpus))}",
            {"Predictor": prose.first_of_each(rows["predictor"])},
            {
                "Lag": list(map(str, rows["lag"])),
                "Mean": prose.cells(rows["mean"]),
                "95% CrI": prose.intervals(rows),
                "P(>0)": prose.cells(rows["p_positive"], prose.probability),
                "SD over participants": prose.cells(rows["reader_sd"]),
            },
            f"The effect is in {results.time_unit} for a standard deviation of the predictor, "
            "beyond the baseline and surprisal. The lag counts words after the one that has the "
            "value. There are random intercepts for words and participants, and a random slope "
            f"by participant at lag 0. {POSTERIOR} They are not corrected for the number of "
            "predictors."
            + "".join(
                f" That of {name} did not sample well, so its figures are unreliable."
                for name in rows.loc[rows["problems"] != "", "predictor"].unique()
            ),
            name=f"mixed-{corpus}",
            file="mixed.csv",
        )
        for corpus, rows in results.mixed.groupby("corpus", sort=False)
    ]


def _passages(results: Results) -> list[Block]:
    def shaded(corpus: str, column: str) -> Passage:
        rows = results.passage(corpus, column).to_numpy()
        return Passage(
            [
                Span(word, f"fifth-{fifth}" if fifth else "none", hint=prose.number(value))
                for word, value, fifth in rows
            ]
        )

    key = (
        "These are each corpus's first words. Darker is higher, by fifths of the corpus, and a "
        "word in italics has no value."
    )
    blocks: list[Block] = [Paragraph(key)]
    for corpus in results.words:
        parts: list[Block] = [
            Section(f"{results.label(corpus)}: mean reading time", [shaded(corpus, "rt")]),
            *(
                Section(name, [shaded(corpus, name)], is_folded=True)
                for name in results.shown
                if name in results.words[corpus]
            ),
        ]
        blocks += parts if len(results.words) == 1 else [Section(corpus, parts, is_folded=True)]
    return blocks


def _data(results: Results, name: str) -> Section:
    corpus = results.record["corpora"][name]
    annotation, readers = corpus["annotation"], corpus["readers"]
    people = f" from {prose.counted(readers, 'participant')}" if readers else ""
    said = [
        f"There are {corpus['times']:,} times ({corpus['measure']}){people}, on "
        f"{corpus['timed']:,} of the {corpus['words']:,} words in "
        f"{prose.counted(annotation['input']['texts'], 'text')}.",
        *(f"Rows left out because {why}: {count:,}." for why, count in corpus["left_out"].items()),
        f"{corpus['compared']:,} words are compared. The other "
        f"{corpus['timed'] - corpus['compared']:,} with a time are too near their text's start, "
        "or lack a length or frequency.",
    ]
    if parse := annotation["parse"]:
        sites = prose.counted(annotation["sites"], "retrieval site")
        said.append(f"{sites} came from {parse.get('source') or parse['name']}.")
    said += [
        f"The retriever {retriever} knows {share:.1%} of the words as cues."
        for retriever, share in annotation["known_words"].items()
    ]
    return Section(results.label(name), [Bullets(said), *columns_report.in_data(results, name)])
