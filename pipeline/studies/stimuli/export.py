"""What a study of stimuli gives to an export."""

from upath import UPath

from cuebank.pipeline.export import tables
from cuebank.pipeline.export.contents import Methods, Part
from cuebank.pipeline.export.usage import Usage
from cuebank.pipeline.export.verdicts import design_table, verdicts_table
from cuebank.pipeline.studies.stimuli.report import examine_study
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.storage.study.folder import RunFolder


def export_parts(root: UPath) -> list[Part]:
    folder = RunFolder(root)
    study = examine_study(results := Results.of(folder))
    fits = results.fits
    own = [
        verdicts_table(study.findings),
        design_table(study.design.findings),
        *(tables.means_table(means, number) for number, means in enumerate(study.means, 1)),
        *([] if study.tests is None else tables.factorial_tables(study.tests)),
        *(table for fit in fits.values() for table in tables.fit_tables(fit)),
    ]
    values = {"study": study, "results": results, "usage": Usage.of([results.scoring])}
    part = Part(
        results.job.report.title,
        Methods("studies/stimuli/methods.txt", values),
        fits,
        {"scores": results.stimuli.table.frame},
        own,
        study.figures,
    )
    return [part]
