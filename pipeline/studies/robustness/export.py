"""What a specification curve gives to an export."""

from upath import UPath

from cuebank.pipeline.commands.export.contents import Methods, Part
from cuebank.pipeline.commands.export.usage import Usage
from cuebank.pipeline.studies.robustness.folder import CurveFolder
from cuebank.pipeline.studies.robustness.report import design_headline, report_of, scope
from cuebank.pipeline.studies.robustness.results import Results


def export_parts(root: UPath) -> list[Part]:
    results = Results.of(CurveFolder(root))
    record, fits = results.record, {results.fit.name: results.fit} if results.fit else {}
    used = {"model": next(iter(record["models"]), None), "predictors": [record["predictor"]]}
    values = {
        "record": record,
        "usage": Usage.of([record | used]),
        "fits": list(fits.values()),
        "scope": scope(record),
        "design": design_headline(results),
        "baselines": results.baselines["predictor"].tolist(),
    }
    methods = Methods("studies/robustness/methods.txt", values)
    return [Part(report_of(results), methods, fits, {"specifications": results.curve})]
