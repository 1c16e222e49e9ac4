"""The report of a study of reading times."""

import pandas as pd
from upath import UPath

from cuebank.models.conventions import Convention
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.report import common, prose
from cuebank.pipeline.report.fits import POSTERIOR
from cuebank.pipeline.report.model import (
    FINDINGS,
    Block,
    Bullets,
    Definitions,
    Notes,
    Paragraph,
    Passage,
    Report,
    Section,
    Span,
    Table,
    Text,
)
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.reading.baseline import baseline_label, describe_baseline
from cuebank.pipeline.studies.reading.figures import draw_figures
from cuebank.pipeline.studies.reading.folder import ReadingFolder
from cuebank.pipeline.studies.reading.further import accounts
from cuebank.pipeline.studies.reading.gain import OVER_SURPRISAL
from cuebank.pipeline.studies.reading.results import LEVEL, Results
from cuebank.storage.files import Json

MOST_NAMED = 3


def build_report(root: UPath) -> Report:
    return report_of(Results.of(ReadingFolder(root)))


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
    defined = [*job.reading.predictors, "surprisal"]
    given = [name for name in defined if name not in annotation["predictors"]]
    sections = [
        common.predictors_section(defined, convention, _terms(results), given),
        Section("Findings", _findings(results), FINDINGS),
        Section("Figures", draw_figures(results), "figures"),
        *(account.section(results) for account in accounts(results)),
        Section("Passages", _passages(results), "passages"),
        Section("Single trials", _trial_tables(results), "tables"),
        Section(
            "Data", [_data(results.label(name), corpus) for name, corpus in corpora.items()], "data"
        ),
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
        job.report.question or _question(results),
        common.language_models(corpus["annotation"]["model"] for corpus in corpora.values()),
        [*_answer(results), *(account.answer(results) for account in accounts(results))],
        job.report.introduction,
        warnings,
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


def _question(results: Results) -> str:
    names = results.gains["predictor"].unique()
    subject = f"any of {len(names)} predictors"
    if len(names) <= MOST_NAMED:
        subject = prose.joined((Named.of(name).phrase for name in names), "or")
    beyond = baseline_label(results.record)
    return f"Does {subject} predict how long people take to read a word, beyond {beyond}?"


def _answer(results: Results) -> list[str]:
    """The first line covers all that was asked, since the terminal shows no other."""
    is_surprisal = results.verdicts["predictor"] == "surprisal"
    first = _finding(results, "surprisal") if is_surprisal.any() else ""
    if is_surprisal.all():
        return [first]
    second, *rest = _over_surprisal(results, results.verdicts[~is_surprisal])
    return [prose.sentences(first, second), *rest]


def _over_surprisal(results: Results, others: pd.DataFrame) -> list[str]:
    corpora = len(results.words)
    helps = others.groupby("predictor", sort=False)["helps_over_surprisal"].sum()
    helping = [Named.of(name).labelled() for name in helps.index[helps > 0]]
    if len(helps) == 1:
        found = _help(results, others, "helps_over_surprisal", with_direction=True)
        return [f"Over and above surprisal, {Named.of(helps.index[0]).labelled()} {found}."]
    share = f"{len(helping) or 'none'} of {len(helps)} predictors"
    said = f"Over and above surprisal, {share} clearly {'help' if helping[1:] else 'helps'}"
    if corpora > 1 and helping:
        said += f" in some corpus, and {(helps == corpora).sum() or 'none'} in all {corpora}"
    if not 0 < len(helping) <= MOST_NAMED:
        return [f"{said}."]
    return [f"{said}.", f"{'Those are' if helping[1:] else 'That is'} {prose.joined(helping)}."]


def _findings(results: Results) -> list[Block]:
    job, gains = results.job, results.gains
    blocks: list[Block] = [Definitions([(name, _finding(results, name)) for name in results.shown])]
    if hidden := gains["predictor"].nunique() - len(results.shown):
        blocks.append(Paragraph(f"The {hidden} predictors with less gain are in the tables only."))
    blocks += [_gain_table(results, name) for name in results.words]
    notes = [
        "A predictor's gain says how much better a regression predicts the mean times of words "
        "that it was not fitted to, once that predictor is added to the baseline. The predictor "
        f"helps when its gain has p < {LEVEL}. No clear gain does not show that there is none: "
        "read the interval.",
        describe_baseline(results.record, job.reading.lags),
        "Within a corpus, every regression has the same words and the same ten folds.",
    ]
    if (gains["defined"] < 1).any():
        example = ", as at a word that is no retrieval site" if _has_sites(results) else ""
        notes.append(
            f"Where a predictor has no value{example}, it is coded as its mean, and a marker of "
            "those words joins its baseline. So it gets no credit for merely marking them."
        )
    return [*blocks, Notes([*notes, *job.report.notes])]


def _finding(results: Results, name: str) -> str:
    verdicts = results.verdicts[results.verdicts["predictor"] == name]
    found = _help(results, verdicts, "helps", with_direction=name == "surprisal")
    said = f"Beyond {baseline_label(results.record)}, {Named.of(name).phrase} {found}."
    if name == "surprisal":
        return said
    found = _help(results, verdicts, "helps_over_surprisal", with_direction=True)
    return f"{said} Beyond surprisal as well, it {found}."


def _help(results: Results, verdicts: pd.DataFrame, column: str, with_direction: bool) -> str:
    """Where one predictor helps. A study of one corpus does not name it."""
    places = [
        prose.sentences(
            f"in {corpus}" if len(results.words) > 1 else "",
            f"(a higher value goes with {'slower' if slows else 'faster'} reading)"
            if with_direction
            else "",
        )
        for corpus, slows in verdicts.loc[verdicts[column], ["corpus", "slows"]].to_numpy()
    ]
    return f"helps {prose.joined(places)}".strip() if places else "gives no clear gain"


def _gain_table(results: Results, corpus: str) -> Table:
    gains = results.gains[results.gains["corpus"] == corpus]

    def column(suffix: str) -> list[Text]:
        values = 1000 * gains[[name + suffix for name in ("delta_ll", "lower", "upper")]]
        return [
            Span(prose.bracketed(gain, lower, upper, prose.tenths), "clear" if p < LEVEL else "")
            for (gain, lower, upper), p in zip(
                values.to_numpy(float), gains[f"p{suffix}"], strict=True
            )
        ]

    beside = gains[["predictor", "controls"]].to_numpy()
    return Table(
        f"What each predictor adds in {results.label(corpus)}",
        {"Predictor": [f"{name} (beside {more})" if more else name for name, more in beside]},
        {
            "Words scored": prose.cells(gains["defined"], prose.percent),
            "Gain over the baseline": column(""),
            "p": prose.cells(gains["p"], prose.probability),
            "Gain over surprisal too": column(OVER_SURPRISAL),
            "p over surprisal": prose.cells(gains[f"p{OVER_SURPRISAL}"], prose.probability),
        },
        f"The gain is in held-out log-likelihood, in thousandths of a nat a word, on "
        f"{gains['words'].iloc[0]:,} words. The 95% intervals are uncorrected, and p has Holm's "
        "correction for the number of predictors.",
        name=f"gain-{corpus}",
        file="gain.csv",
        layout="stacked",
    )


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
        blocks.append(
            Section(f"{results.label(corpus)}: mean reading time", [shaded(corpus, "rt")])
        )
        blocks += [Section(name, [shaded(corpus, name)], is_folded=True) for name in results.shown]
    return blocks


def _data(name: str, corpus: Json) -> Section:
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
    return Section(name, [Bullets(said)])
