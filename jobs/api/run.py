"""`cuebank.run`, `cuebank.report` and `cuebank.demo`."""

from collections.abc import Mapping

import pandas as pd

from cuebank.jobs.api.outputs import recorded
from cuebank.jobs.arguments import TableSource
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.orders import read_order
from cuebank.jobs.service.driver import drive
from cuebank.jobs.service.dry_run import dry_run as rehearse
from cuebank.jobs.studies.conduct import StudyFile, conduct_for_joint_report
from cuebank.jobs.studies.reports import draw_overview, draw_report, publish_study
from cuebank.storage.files import Location, locate
from cuebank.storage.remote import reported
from cuebank.storage.service.stages import StagesFolder
from cuebank.storage.study.folder import StudiesFolder

DEMO_JOBS = ("parker", "yue-hale")
DEMO_TITLE = "Two studies of memory interference in reading"


def run(
    job: Location,
    *,
    output: Location | None = None,
    stimuli: TableSource | None = None,
    data: Location | None = None,
    columns: Mapping[str, str] | None = None,
    model: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    tags: Location | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int | None = None,
    dry_run: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run a job file, or a bundled job by its name, into the folder `output`.

    The other arguments replace the job's own settings. A second call does only what is missing.
    Returns a verdict for each claim, for a study of reading times its gains, or for a job of
    several stages their outputs, with the report's path in `attrs["report"]`. With `dry_run`
    nothing is written, and the table says what each stage would do.
    """
    options = {
        "stimuli": stimuli,
        "columns": columns,
        "model": model,
        "weights": weights,
        "tags": tags,
        "convention": convention,
        "choices": choices,
        "skip_bad_rows": skip_bad_rows,
        "encoding": encoding,
        "sheet": sheet,
        "seed": seed,
    }
    order, root = read_order(job, output, data, options, workers, scheduler)
    frame = stimuli if isinstance(stimuli, pd.DataFrame) else None
    with reported("use", root):
        return (rehearse if dry_run else drive)(order, root, frame)


def report(run: Location) -> pd.DataFrame:
    """Draw a finished run's report and figures again, and return its verdicts."""
    with reported("use", root := locate(run)):
        return draw_overview(root) if StagesFolder(root).exists() else draw_report(root)


@recorded
def demo(
    output: Location = "runs/demo",
    *,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run both papers on the bundled, model-written items, and return their verdicts.

    Each has a run folder in `output`, and `report.html` there holds both.
    """
    folder = StudiesFolder(locate(output), DEMO_JOBS).draft
    folder.check_destination()

    def work() -> None:
        folder.record(DEMO_TITLE)
        for name, run_folder in folder.load()[1].items():
            conduct_for_joint_report(StudyFile.read(name), run_folder, seed)

    with Cluster(workers, scheduler) as cluster, cluster.lent():
        return publish_study(folder, work)
