"""A job's stages: attend, score, explain, fit. Whatever can be refused is refused first."""

import platform
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from itertools import chain

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.jobs.cautions import warn
from cuebank.models.conventions import resolve_convention
from cuebank.models.regression.design import Specification
from cuebank.models.regression.evidence import size_cautions
from cuebank.models.regression.formula import parse_formula
from cuebank.models.regression.sampling import Sampling
from cuebank.pipeline.attend import Keeping, plan_attend
from cuebank.pipeline.fit.stage import FitRequest, check_fit, constant_outcome, plan_fits
from cuebank.pipeline.keys import KEY_COLUMNS, KeyRows, plan_keys
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.score.explain import plan_explain
from cuebank.pipeline.score.plan import Alignment, Source, align, plan_score
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Runner, provenance, run_stage
from cuebank.pipeline.stimuli import COLUMN_ROLES, Stimuli, read_stimuli
from cuebank.pipeline.stored import StoredStimuli
from cuebank.pipeline.studies.stimuli.checks import check_report
from cuebank.pipeline.studies.stimuli.sections import check_section
from cuebank.storage.files import Location, locate, remove
from cuebank.storage.scores import read_scores, write_scores
from cuebank.storage.sentences import read_tags
from cuebank.storage.study.folder import RunFolder
from cuebank.storage.study.job import ClaimSection, FigureSection, FitSection, Job
from cuebank.storage.tables.files import write_table
from cuebank.storage.tables.table import spelling
from cuebank.storage.workspace import Workspace

_BINARY = ("correct@", "misled@", "astray@")
_SOFTWARE = ("torch", "transformers", "pymc", "nutpie", "numpy")


def prepare_study(
    job: Job,
    source: Location | pd.DataFrame,
    folder: RunFolder,
    home: UPath | None = None,
) -> Callable[[Runner], None]:
    """Check everything, and return the work that fills the draft `folder`.

    Files of saved heads are looked for in `home`.
    """
    stimuli, scoring = _read_stimuli(job, source), _scoring(job, home)
    stimuli = stimuli.under(scoring.convention)
    requests = {fit.name: _request(fit, job.seed) for fit in job.fit}
    model = (
        PlannedModel(job.score.model, scoring.convention) if scoring.uses_language_model else None
    )
    aligned = align(stimuli, model, scoring)
    check_report(job, stimuli.table, aligned, model.info if model else None, scoring)
    keyed, keys = None, None
    if job.keys:
        if model is None:
            raise InputError("[keys] needs a predictor that uses heads, such as relret@all.")
        scored = {row: aligned.sentences[row] for row in aligned.rows}
        keyed = KeyRows.of(stimuli, scored, model, scoring.convention, scoring.skip_bad_rows)
        heads, work = job.keys.heads.strip().lower(), Workspace.beside(folder.keys)
        keys = plan_keys(keyed, heads, model, scoring.convention, work)
    _check_fits(job, requests, stimuli, aligned, keyed)
    for name, size in dict.fromkeys((claim.fit, job.smallest_effect(claim)) for claim in job.claim):
        for caution in size_cautions(size, requests[name].specification.family):
            warn(f"Fit {name}: {caution}")
    explain = None
    if scoring.uses_grammar:
        explain = plan_explain(aligned, scoring, Workspace.beside(folder.workings))
    attend = None
    if model is not None:
        attend = plan_attend(
            stimuli,
            folder.drafted_store,
            model,
            scoring.convention,
            Keeping(),
            scoring.skip_bad_rows,
        )

    def execute(runner: Runner) -> None:
        stored: Source = None
        if attend is None:
            remove(folder.store)  # from the draft, where an interrupted run may have begun one
        else:
            run_stage(attend, runner)
            attend.workspace.gather()
            stored = StoredStimuli(folder.store) if scoring.suits_a_store else model
        scores = run_stage(
            plan_score(stimuli, stored, scoring, Workspace.beside(folder.scores)), runner
        )
        manifest, by_head = scores.attrs["cuebank"], run_stage(keys, runner) if keys else None
        if keyed and by_head is not None:
            scores = scores.join(keyed.scores(by_head))
        folder.write_keys(by_head)
        write_scores(scores, manifest, folder.scores)
        write_table(scores, folder.readable_scores)
        folder.write_workings(run_stage(explain, runner) if explain else None)
        table, _ = read_scores(folder.scores)
        constant = {
            name: why for name, own in requests.items() if (why := constant_outcome(table, own))
        }
        if by_folder := {
            folder.fit(n).folder: own for n, own in requests.items() if n not in constant
        }:
            run_stage(plan_fits(table, by_folder, Workspace.inside(folder.fits)), runner)
        software = {
            "Python": platform.python_version(),
            **{name: version(name) for name in _SOFTWARE},
        }
        folder.record(job, {**provenance(), "software": software, "constant": constant})

    return execute


def _read_stimuli(job: Job, source: Location | pd.DataFrame) -> Stimuli:
    """Besides the roles, any column that the job uses may go by the table's own name."""
    given = job.stimuli
    roles = {name: own for name, own in given.columns.items() if name.lower() in COLUMN_ROLES}
    stimuli = read_stimuli(source, roles, given.encoding, given.sheet)
    table, used = stimuli.table, _columns_used(job)
    for name, own in given.columns.items():
        if name in roles:
            continue
        if spelling(name) not in map(spelling, used):
            if own.lower() in COLUMN_ROLES:
                raise InputError(f'In `columns`, the role comes first: {own} = "{name}".')
            hint = suggestion(name, [*COLUMN_ROLES, *used])
            raise InputError(f"The job uses no column '{name}'. {hint}")
        if table.find(name) not in (None, table.column(own)):
            raise InputError(f"{table.source} has both '{name}' and '{own}'. Rename '{name}'.")
        if table.find(name) is None:
            table = replace(
                table, frame=table.frame.assign(**{name: table.frame[table.column(own)]})
            )
    return replace(stimuli, table=table)


def _columns_used(job: Job) -> list[str]:
    fitted = [name for fit in job.fit for name in (*parse_formula(fit.formula).columns, *fit.where)]
    report, design = job.report, job.factorial
    shown = [
        section.by for kind in (report.table, report.boxes, report.regions) for section in kind
    ]
    shown += [column for section in report.regions for column in section.columns]
    shown += [design.item, *design.factors] if design else []
    used = [
        job.score.contrast,
        *job.score.pair_by,
        *fitted,
        *shown,
        job.design.item,
        *job.design.conditions,
    ]
    return list(dict.fromkeys(filter(None, used)))


def _scoring(job: Job, home: UPath | None) -> Scoring:
    score, tags = job.score, job.stimuli.tags
    return Scoring(
        read_predictors(score.predictors, home=home),
        resolve_convention(score.convention, score.set),
        score.contrast,
        score.pair_by,
        job.stimuli.skip_bad_rows,
        score.weights,
        read_tags(locate(tags), job.stimuli.encoding) if tags else None,
    )


def _request(fit: FitSection, seed: int) -> FitRequest:
    sampling = fit.model_dump(
        include={"chains", "draws", "tune", "target_accept"}, exclude_none=True
    )
    specification = Specification(fit.formula, fit.family, fit.baseline, fit.coding)
    return FitRequest(specification, Sampling(**sampling, seed=seed), fit.where, fit.stack)


def _check_fits(
    job: Job,
    requests: dict[str, FitRequest],
    stimuli: Stimuli,
    alignment: Alignment,
    keyed: KeyRows | None,
) -> None:
    """Build each fit's design on stand-in scores, so that a typo costs no run of the model."""
    frame, random = stimuli.table.frame, np.random.default_rng(0)
    users: list[ClaimSection | FigureSection] = [*job.claim, *job.report.figure]
    for name, request in requests.items():
        stand_ins = random.uniform(0.1, 0.9, (len(frame), len(alignment.columns)))
        is_binary = np.array([c.lower().startswith(_BINARY) for c in alignment.columns])
        stand_ins[:, is_binary] = stand_ins[:, is_binary].round()
        outcome = spelling(parse_formula(request.specification.formula).outcome.column)
        continuous = map(spelling, np.array(alignment.columns)[~is_binary])
        if request.specification.family == "bernoulli" and outcome in continuous:
            raise InputError(f"The fit '{name}' is bernoulli, but '{outcome}' is not 0 or 1.")
        stand_ins[[row not in alignment.rows for row in range(len(frame))]] = np.nan
        scores = pd.DataFrame(stand_ins, index=frame.index, columns=alignment.columns)
        for column in KEY_COLUMNS if keyed else ():
            has_keys = np.isin(np.arange(len(frame)), list(keyed.rows if keyed else ()))
            scores[column] = np.where(has_keys, random.uniform(0.1, 0.9, len(frame)), np.nan)
        table = replace(stimuli.table, frame=frame.join(scores))
        for column in parse_formula(request.specification.formula).columns:
            if "@" in column and not request.stack and table.find(column) is None:
                raise InputError(
                    f"The fit '{name}' uses '{column}', which is not among the predictors in "
                    f"[score]. Add it there, or change the formula. "
                    f"{suggestion(column, alignment.columns)}"
                )
        try:
            _, design = check_fit(table, request)
            doubts = [check_section(user, design) for user in users if user.fit == name]
        except InputError as error:
            raise InputError(f"The fit '{name}' cannot be made as the job asks. {error}") from None
        for doubt in chain.from_iterable(doubts):
            warn(doubt)
