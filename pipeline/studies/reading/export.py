"""What a study of reading times gives to an export."""

from upath import UPath

from cuebank.models.reading.clustered import POWER
from cuebank.models.reading.gain import FLIPS, FOLDS
from cuebank.models.reading.planting import SIMULATIONS
from cuebank.pipeline.commands.export.contents import Methods, Part
from cuebank.pipeline.commands.export.usage import Usage
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.studies.reading.accounts import accounts
from cuebank.pipeline.studies.reading.baseline import describe_baseline, describe_ladder
from cuebank.pipeline.studies.reading.folder import ReadingFolder
from cuebank.pipeline.studies.reading.given_predictors import definitions
from cuebank.pipeline.studies.reading.report import report_of
from cuebank.pipeline.studies.reading.results import Results
from cuebank.storage.fits import StoredFit


def export_parts(root: UPath) -> list[Part]:
    results = Results.of(folder := ReadingFolder(root))
    job, record = results.job, results.record
    fitted, fits = results.mixed[["corpus", "predictor", "fit"]].drop_duplicates(), {}
    for corpus, predictor, number in fitted.to_numpy():
        name = f"{corpus} {predictor}"
        fits[name] = FitResult(name, StoredFit(folder.corpus(corpus) / "fits" / number))
    baseline = describe_baseline(record, job.reading.lags)
    values = {
        "job": job,
        "record": record,
        "label": results.label,
        "sections": {section.name: section for section in job.corpus},
        "usage": Usage.of([corpus["annotation"] for corpus in record["corpora"].values()]),
        "baseline": baseline,
        "tested": results.predictors,
        "described": definitions(job, record),
        "ladder": describe_ladder(record, results.ladder["step"]),
        "power": f"{POWER:.0%}",
        "simulations": SIMULATIONS,
        "gains": results.gains.to_dict("records"),
        "fits": list(fits.values()),
        "fitted": fitted.to_dict("records"),
        "fitted_corpora": list(map(results.label, fitted["corpus"].unique())),
        "further": [account.methods(results) for account in accounts(results)],
        "folds": FOLDS,
        "flips": FLIPS,
    }
    data = {f"words of {name}": words for name, words in results.words.items()}
    methods = Methods("studies/reading/methods.txt", values)
    about = (
        "Each model of reading times has the baseline, surprisal and one predictor, whose "
        f"columns are named predictor_N_lag_L and are in standard deviations. {baseline}"
    )
    return [Part(report_of(results), methods, fits, data, about_fits=about)]
