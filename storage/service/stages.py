"""The run folder of a job with several stages."""

from dataclasses import dataclass

from upath import UPath

from cuebank.storage.files import Json
from cuebank.storage.folders import JOB_COPY, ReportFolder
from cuebank.storage.formats import Format


@dataclass(frozen=True)
class StagesFolder(ReportFolder):
    """A folder for each stage, under one report."""

    FORMAT, STATE_FILE, HOLDS = Format("cuebank-stages", 1), "stages.json", "job"
    DRAWN = (*ReportFolder.DRAWN, "estimates.csv")

    drawn_in: UPath | None = None  # a draft for the report; the stages are outputs of their own

    @property
    def _pages(self) -> UPath:
        return self.drawn_in or self.root

    @property
    def estimates(self) -> UPath:
        return self._pages / "estimates.csv"

    def record(self, title: str, stages: list[Json], provenance: Json, job_text: str = "") -> None:
        """Publish how the stages stand. The last report stays until it is drawn again."""
        with self.output.claimed(only=[self.STATE_FILE, JOB_COPY]) as draft:
            StagesFolder(draft)._write_state({"title": title, "stages": stages, **provenance})
            StagesFolder(draft).keep_job_file(job_text)

    def load(self) -> Json:
        return self._read_state()
