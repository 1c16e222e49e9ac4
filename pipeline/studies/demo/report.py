"""One page for several studies of stimuli, each of which also gets its own."""

import pandas as pd
from upath import UPath

from cuebank.pipeline.report.model import Report, Span
from cuebank.pipeline.report.result import StudyResult, publish
from cuebank.pipeline.studies.demo.folder import StudiesFolder
from cuebank.pipeline.studies.stimuli import report as stimuli
from cuebank.pipeline.studies.stimuli.analysis import analyse


def write_report(root: UPath) -> StudyResult:
    title, runs = (folder := StudiesFolder(root)).load()
    parts, tables = {}, {}
    for name, run in runs.items():
        parts[name] = stimuli.report_of(analysis := analyse(run.root))
        tables[name] = stimuli.write_results(analysis, parts[name]).table
    verdicts = pd.concat(tables, names=["study"]).reset_index("study").reset_index(drop=True)
    return publish(_joint(title, parts), folder, verdicts)


def _joint(title: str, parts: dict[str, Report]) -> Report:
    contents = [
        Span(part.title, link=f"#{name}", details=[part.question, str(part.answer[0])])
        for name, part in parts.items()
    ]
    return Report(title, answer=contents, parts=parts)
