"""An atlas: measure every site of each store, then estimate the contrasts."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.settings.groups import HeadFileSettings
from cuebank.pipeline.stage import Runner, Stage, provenance, run_stage
from cuebank.pipeline.stored_sites import StoredSites
from cuebank.pipeline.studies.atlas.analysis import Analysis, verdicts
from cuebank.pipeline.studies.atlas.checks import check_sites
from cuebank.pipeline.studies.atlas.folder import AtlasFolder, Tables
from cuebank.pipeline.studies.atlas.measuring import Parts, plan_measuring
from cuebank.pipeline.studies.atlas.settings import AnalysisSection, AtlasJob
from cuebank.pipeline.studies.plan import StudyPlan
from cuebank.storage.cues.reader import SiteStore
from cuebank.storage.cues.schema import is_site_store
from cuebank.storage.files import Json, locate
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class _Planned:
    section: AnalysisSection
    predictors: list[str]
    featured: list[str]  # those that have curves and examples in the report
    stage: Stage[Parts]
    record: Json


@dataclass(frozen=True)
class AtlasPlan(StudyPlan[AtlasFolder]):
    job: AtlasJob
    analyses: list[_Planned]

    def first_stages(self) -> list[Stage[Any]]:
        return [planned.stage for planned in self.analyses]

    def run(self, runner: Runner) -> None:
        tables, records = [], {}
        for planned in self.analyses:
            name = planned.section.name
            analysis = Analysis(
                planned.section, planned.predictors, run_stage(planned.stage, runner)
            )
            if not analysis.size:
                raise InputError(
                    f"No site of '{name}' has a value in all the columns that it uses."
                )
            examples = analysis.examples(planned.featured)
            tables.append((analysis.contrasts(), analysis.curves(), examples))
            records[name] = planned.record | {
                "analysed": analysis.size,
                "featured": planned.featured,
            }
        contrasts, curves, examples = (pd.concat(kind) for kind in zip(*tables, strict=True))
        found = Tables(verdicts(self.job.claim, contrasts), contrasts, curves, examples)
        self.draft.seal(self.job, found, {**provenance(), "analyses": records})


def prepare_job(job: AtlasJob, root: UPath, text: str) -> AtlasPlan:
    draft = AtlasFolder(root).draft
    draft.check_destination(section.store for section in job.atlas)
    planned = [_plan(job, section, Workspace.inside(root)) for section in job.atlas]
    return AtlasPlan(Folder(root), draft, text, job, planned)


def _plan(job: AtlasJob, section: AnalysisSection, working: Workspace) -> _Planned:
    if not is_site_store(root := locate(section.store)):
        raise InputError(f"{root} is not a store of sites. `cuebank attend --at-cues` makes one.")
    source = StoredSites(store := SiteStore(root))
    check_sites(store, section)
    predictors = read_predictors(section.predictors, HeadFileSettings())
    scoring = Scoring(
        predictors,
        source.convention(),
        skip_bad_rows=True,
        weights=section.weights,
        allow_unmodelled=True,
    )
    source.check_scoring(predictors, scoring.suits_a_store)
    columns = [name for predictor in predictors for name in predictor.columns(source.info)]
    claimed = list(dict.fromkeys(claim.predictor for claim in job.claims_of(section)))
    if unmeasured := [name for name in claimed if name not in columns]:
        raise InputError(
            f"A claim names '{unmeasured[0]}', which '{section.name}' does not measure. "
            f"{suggestion(unmeasured[0], columns)}"
        )
    stage = plan_measuring(store, scoring, columns, Workspace(working.root / section.name))
    record = {
        "store": str(root),
        **{name: store.manifest[name] for name in ("sites", "model", "convention")},
        "input": {key: value for key, value in store.manifest["input"].items() if key != "parts"},
        "weights": list(map(asdict, scoring.trained)),
    }
    featured = claimed or [f"{measure}@all" for measure in section.measures]
    return _Planned(section, columns, featured, stage, record)
