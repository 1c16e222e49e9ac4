"""Several studies of stimuli, under one report."""

from collections.abc import Mapping
from dataclasses import dataclass

from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.settings.job_file import JobFile
from cuebank.pipeline.stage import Runner
from cuebank.pipeline.studies.demo.folder import StudiesFolder
from cuebank.pipeline.studies.plan import StudyPlan
from cuebank.pipeline.studies.stimuli.folder import RunFolder
from cuebank.pipeline.studies.stimuli.run import StimuliPlan, plan_in_draft
from cuebank.pipeline.studies.stimuli.settings import Job


@dataclass(frozen=True)
class JointPlan(StudyPlan[StudiesFolder]):
    title: str
    studies: list[StimuliPlan]

    def run(self, runner: Runner) -> None:
        self.draft.record(self.title)
        for study in self.studies:
            study.fill(runner)


def prepare_jobs(title: str, jobs: Mapping[str, tuple[JobFile, str]], output: str) -> JointPlan:
    """`jobs` has each study and the text of its job file, by the name of its run folder."""
    place = Folder.of(output)
    draft = StudiesFolder(place.root, list(jobs)).draft
    draft.check_destination()
    studies = []
    for name, (job, text) in jobs.items():
        assert isinstance(job, Job)
        studies.append(plan_in_draft(job, place, RunFolder(draft.root / name), text))
    return JointPlan(place, draft, None, title, studies)
