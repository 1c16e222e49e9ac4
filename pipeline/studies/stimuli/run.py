"""Running a study of stimuli. Its stages are attend, score, keys, explain and fit."""

import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.commands.attend.settings import Keeping
from cuebank.pipeline.commands.attend.stage import plan_attend
from cuebank.pipeline.commands.explain.stage import plan_explain
from cuebank.pipeline.commands.fit.stage import FitRequest, constant_outcome, plan_fits
from cuebank.pipeline.commands.score.cuts import read_cuts
from cuebank.pipeline.commands.score.predictions import PredictionsPlan, models_for
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.stage import align
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.grammar.tagged import optional_tags
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Runner, Stage, provenance, run_stage
from cuebank.pipeline.stimuli import Stimuli
from cuebank.pipeline.stored import StoredStimuli
from cuebank.pipeline.studies.plan import StudyPlan
from cuebank.pipeline.studies.stimuli.checks import check_report
from cuebank.pipeline.studies.stimuli.columns import read_job_stimuli
from cuebank.pipeline.studies.stimuli.each_model import for_each_model
from cuebank.pipeline.studies.stimuli.fit_checks import check_fits
from cuebank.pipeline.studies.stimuli.folder import RunFolder
from cuebank.pipeline.studies.stimuli.key_stage import KeyRows, plan_keys
from cuebank.pipeline.studies.stimuli.settings import Job
from cuebank.storage.files import Json, remove
from cuebank.storage.scores import read_scores, write_scores
from cuebank.storage.tables.files import write_table
from cuebank.storage.workspace import Workspace

_SOFTWARE = ("torch", "transformers", "pymc", "nutpie", "numpy")


@dataclass(frozen=True)
class StimuliPlan(StudyPlan[RunFolder]):
    job: Job
    predictions: PredictionsPlan
    is_from_store: bool  # whether the first model's scores can be had from its stored attention
    attend: Stage[Json] | None
    keyed: KeyRows | None
    keys: Stage[pd.DataFrame] | None
    explain: Stage[pd.DataFrame] | None
    requests: dict[str, FitRequest]

    def first_stages(self) -> list[Stage[Any]]:
        """Scores from a store can be planned only once the store exists."""
        plan = self.predictions
        first = [self.attend, *plan.head_searches()] if self.attend else plan.first_stages()
        return [stage for stage in (*first, self.keys, self.explain) if stage]

    def run(self, runner: Runner) -> None:
        folder = self.draft
        scores = self._with_attention(runner).run(runner).at_cues
        manifest = scores.attrs["cuebank"]
        if self.keyed and self.keys:
            by_head = run_stage(self.keys, runner)
            folder.write_keys(by_head)
            scores = scores.join(self.keyed.scores(by_head))
        write_scores(scores, manifest, folder.scores)
        write_table(scores, folder.readable_scores)
        if self.explain:
            folder.write_workings(run_stage(self.explain, runner))
        constant = self._fit(runner)
        software = {name: version(name) for name in _SOFTWARE}
        software = {"Python": platform.python_version(), **software}
        folder.record(self.job, {**provenance(), "software": software, "constant": constant})

    def _with_attention(self, runner: Runner) -> PredictionsPlan:
        if self.attend is None:
            remove(self.draft.store)  # an interrupted run may have begun one in the draft
            return self.predictions
        run_stage(self.attend, runner)
        self.attend.workspace.gather()
        if not self.is_from_store:
            return self.predictions
        sources = dict(self.predictions.sources)
        sources[next(iter(sources))] = StoredStimuli(self.draft.store)
        return replace(self.predictions, sources=sources)

    def _fit(self, runner: Runner) -> dict[str, str]:
        """Returns, by name, why a fit was not made: its outcome never varies."""
        table, manifest = read_scores(self.draft.scores)
        table = Stimuli(table, {}).without([row - 1 for row in manifest["fillers"]])
        constant, by_folder = {}, {}
        for name, request in self.requests.items():
            if reason := constant_outcome(table, request):
                constant[name] = reason
            else:
                by_folder[self.draft.fit(name).folder] = request
        if by_folder:
            run_stage(plan_fits(table, by_folder, Workspace.inside(self.draft.fits)), runner)
        return constant


def prepare_job(job: Job, root: UPath, text: str) -> StimuliPlan:
    draft = RunFolder(root).draft
    draft.check_destination([job.stimuli.path, job.stimuli.tags])
    return plan_in_draft(job, Folder(root), draft, text)


def plan_in_draft(job: Job, place: Folder, draft: RunFolder, text: str) -> StimuliPlan:
    wanted = _scoring(job := for_each_model(job))
    convention, skip_bad_rows = wanted.convention, wanted.skip_bad_rows
    stimuli = read_job_stimuli(job).under(convention)
    requests = {fit.name: FitRequest.of(fit, job.seed, fit.stack) for fit in job.fit}
    models = models_for(wanted, job.score.model)
    predictions = PredictionsPlan(stimuli, wanted, models, Workspace.beside(draft.scores).root)
    # The first model's attention is stored and shown. It comes with all that needs no model.
    (first, scoring), *others = predictions.scorings().items()
    if first != next(iter(models)) or (models[first] and not scoring.uses_language_model):
        raise InputError(f"No predictor uses the first model, {next(iter(models))}. Leave it out.")
    aligned = align(stimuli, model := models[first], scoring)
    for name, other in others:
        align(stimuli, models[name], other)
    aligned = replace(aligned, columns=list(predictions.columns))
    check_report(job, stimuli, aligned, model.info if model else None, scoring)
    keyed = keys = explain = attend = None
    if job.keys:
        if model is None:
            raise InputError("[keys] needs a predictor that uses heads, such as relret@all.")
        scored = {row: aligned.sentences[row] for row in aligned.items}
        keyed = KeyRows.of(stimuli, scored, model, convention, skip_bad_rows)
        heads = job.keys.heads.strip().lower()
        keys = plan_keys(keyed, heads, model, convention, Workspace.beside(draft.keys))
    check_fits(job, requests, stimuli, aligned, keyed)
    if scoring.explained:
        explain = plan_explain(aligned, scoring, Workspace.beside(draft.workings))
    if model is not None:
        store = draft.drafted_store
        attend = plan_attend(stimuli, store, model, convention, Keeping(), skip_bad_rows)
    return StimuliPlan(
        place,
        draft,
        text,
        job,
        predictions,
        scoring.suits_a_store,
        attend,
        keyed,
        keys,
        explain,
        requests,
    )


def _scoring(job: Job) -> Scoring:
    score = job.score
    return Scoring(
        predictors := read_predictors(score.predictors, score),
        resolve_convention(score.convention, score.choices),
        score.contrast,
        score.pair_by,
        job.stimuli.skip_bad_rows,
        score.weights,
        optional_tags(job.stimuli.tags, job.stimuli.encoding),
        cuts=read_cuts(score, predictors),
    )
