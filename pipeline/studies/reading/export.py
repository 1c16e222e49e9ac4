"""What a study of reading times gives to an export."""

import pandas as pd
from upath import UPath

from cuebank.models.reading import FLIPS, FOLDS
from cuebank.pipeline.export.contents import Methods, Part, Tabular
from cuebank.pipeline.export.tables import Row, blank_or, first_of_each, interval
from cuebank.pipeline.export.usage import Usage
from cuebank.pipeline.fit.result import FitResult
from cuebank.pipeline.reading.gain import OVER_SURPRISAL
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.reading.report import draw_reading
from cuebank.storage.fits import StoredFit
from cuebank.storage.reading.folder import TABLES, ReadingFolder


def export_parts(root: UPath) -> list[Part]:
    folder = ReadingFolder(root)
    job, record = folder.load()
    gains, effects, mixed = map(folder.read, TABLES)
    words = {name: folder.words(name) for name in record["corpora"]}
    fits = {}
    for corpus, predictor, number in mixed[["corpus", "predictor", "fit"]].drop_duplicates().values:
        name = f"{corpus} {predictor}"
        fits[name] = FitResult(name, StoredFit(folder.corpus(corpus) / "fits" / number))
    tables = [_gain_table(name, gains[gains["corpus"] == name]) for name in words]
    tables += [_mixed_table(name, mixed[mixed["corpus"] == name]) for name in words]
    values = {
        "job": job,
        "record": record,
        "sections": {section.name: section for section in job.corpus},
        "usage": Usage.of([corpus["annotation"] for corpus in record["corpora"].values()]),
        "gains": gains.to_dict("records"),
        "fits": list(fits.values()),
        "fitted": mixed[["corpus", "predictor"]].drop_duplicates().to_dict("records"),
        "folds": FOLDS,
        "flips": FLIPS,
    }
    part = Part(
        job.report.title,
        Methods("studies/reading/methods.txt", values),
        fits,
        {f"words of {name}": own for name, own in words.items()},
        tables,
        draw_reading(gains, effects, words),
    )
    return [part]


def _gain_table(corpus: str, gains: pd.DataFrame) -> Tabular:
    def cells(row: Row, suffix: str) -> list[str]:
        gain = blank_or(prose.tenths, 1000 * row[f"delta_ll{suffix}"])
        spread = interval(row, suffix=suffix, show=lambda value: prose.tenths(1000 * value))
        return [f"{gain} {spread}".strip(), blank_or(prose.probability, row[f"p{suffix}"])]

    return Tabular(
        f"gain-{corpus}",
        f"What each predictor adds in {corpus}",
        f"Held-out gain in log density, in nats for 1,000 words, on {gains['words'].iloc[0]:,} "
        "words. The 95% intervals are uncorrected; p has Holm's correction.",
        ["Predictor", "Over the baseline", "p", "Over surprisal too", "p"],
        [
            [row["predictor"], *cells(row, ""), *cells(row, OVER_SURPRISAL)]
            for row in gains.to_dict("records")
        ],
        labels=1,
    )


def _mixed_table(corpus: str, mixed: pd.DataFrame) -> Tabular:
    doubts = dict(zip(mixed["predictor"], mixed["problems"], strict=True))
    return Tabular(
        f"mixed-{corpus}",
        f"Mixed models of single trials in {corpus}",
        "Milliseconds for a standard deviation of the predictor, by words after the one that has "
        "the value: posterior means with central 95% credible intervals (CrI), not corrected for "
        "the number of predictors."
        + "".join(f" {name}: {problems}" for name, problems in doubts.items() if problems),
        ["Predictor", "Lag", "Mean", "95% CrI", "P(>0)", "Readers' SD"],
        [
            [
                predictor,
                str(row["lag"]),
                prose.tenths(row["mean"]),
                interval(row, show=prose.tenths),
                prose.probability(row["p_positive"]),
                blank_or(prose.tenths, row["reader_sd"]),
            ]
            for predictor, row in zip(
                first_of_each(mixed["predictor"]), mixed.to_dict("records"), strict=True
            )
        ],
        labels=1,
    )
