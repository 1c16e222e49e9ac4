"""One page for several studies of stimuli, each of which also gets its own."""

import pandas as pd
from upath import UPath

from cuebank.pipeline.report.result import StudyResult
from cuebank.pipeline.studies.stimuli.report import examine_study, write_joint_report, write_study
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.storage.study.folder import StudiesFolder


def write_report(root: UPath) -> StudyResult:
    folder = StudiesFolder(root)
    title, runs = folder.load()
    studies = {name: examine_study(Results.of(run)) for name, run in runs.items()}
    results = {name: write_study(study) for name, study in studies.items()}
    write_joint_report(folder.report, title, studies)
    tables = {name: result.table for name, result in results.items()}
    verdicts = pd.concat(tables, names=["study"]).reset_index("study").reset_index(drop=True)
    summary = "\n".join(result.summary for result in results.values())
    verdicts.attrs = {"report": str(folder.report), "summary": summary}
    return StudyResult(verdicts, [said for result in results.values() for said in result.warnings])
