"""What a study of stimuli gives to an export."""

from upath import UPath

from cuebank.pipeline.commands.export.contents import Methods, Part
from cuebank.pipeline.commands.export.usage import Usage
from cuebank.pipeline.studies.stimuli.analysis import analyse
from cuebank.pipeline.studies.stimuli.means import origins
from cuebank.pipeline.studies.stimuli.report import report_of


def export_parts(root: UPath) -> list[Part]:
    analysis = analyse(root)
    results = analysis.results
    values = {
        "analysis": analysis,
        "results": results,
        "origins": origins(results),
        "usage": Usage.of([results.scoring]),
    }
    methods = Methods("studies/stimuli/methods.txt", values)
    return [
        Part(report_of(analysis), methods, results.fits, {"scores": results.stimuli.table.frame})
    ]
