"""What an intervention gives to an export."""

from upath import UPath

from cuebank.pipeline.commands.export.contents import Methods, Part
from cuebank.pipeline.commands.export.usage import Usage
from cuebank.pipeline.studies.intervene.folder import InterventionFolder
from cuebank.pipeline.studies.intervene.report import on_intervals, report_of
from cuebank.pipeline.studies.intervene.results import Results


def export_parts(root: UPath) -> list[Part]:
    results = Results.of(InterventionFolder(root))
    values = {
        "record": results.record,
        "usage": Usage.of([results.record | {"predictors": ["surprisal"]}]),
        "attended": results.attended,
        "intervals": on_intervals(results),
    }
    methods = Methods("studies/intervene/methods.txt", values)
    data = {"heads": results.heads, "attention": results.attention}
    return [Part(report_of(results), methods, data=data)]
