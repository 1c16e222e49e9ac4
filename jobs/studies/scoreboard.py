"""A scoreboard: score each set of stimuli, then set the effects beside people's."""

from collections.abc import Mapping

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.conventions import resolve_convention
from cuebank.models.retrieval.predictors import Predictor
from cuebank.pipeline.design.scored import Compared, check_scored
from cuebank.pipeline.design.summary import in_brief
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.score.plan import plan_score
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.score.unknown import count_unknown, unknown_roles
from cuebank.pipeline.scoreboard.compare import Comparison, check_contrast, compare
from cuebank.pipeline.scoreboard.people import Human, human_effect, read_people
from cuebank.pipeline.scoreboard.sets import read_set
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Runner, provenance, run_stage
from cuebank.pipeline.stimuli import Stimuli
from cuebank.storage.files import within
from cuebank.storage.scoreboard.folder import ScoreboardFolder
from cuebank.storage.scoreboard.job import ScoreboardJob, SetSection
from cuebank.storage.scores import write_scores
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace


def run_scoreboard(
    job: ScoreboardJob, home: UPath, folder: ScoreboardFolder, runner: Runner
) -> None:
    """The job's paths start from `home`. All that is there is checked before the first write."""
    paths = {file.name: within(home, file.path) for file in (*job.stimuli, *job.people)}
    folder.check_destination(paths.values())
    absent = {name: str(path) for name, path in paths.items() if not path.exists()}
    used = {effect.stimuli for effect in job.effect if effect.people not in absent}
    sections = [own for own in job.stimuli if own.name in used and own.name not in absent]
    if not sections:
        raise InputError(
            f"No effect has both its stimuli and its people: {next(iter(absent.values()), home)} "
            "is not there, for one. Name the folder that holds them with --data DIR."
        )
    sets = {own.name: read_set(own, paths[own.name]) for own in sections}
    people = {p.name: read_people(p, paths[p.name]) for p in job.people if p.name not in absent}
    scored = [effect for effect in job.effect if effect.stimuli in sets]
    notes = [note for e in scored for note in check_contrast(e, sets[str(e.stimuli)].table)]
    comparisons = _comparisons(job, sets, people)

    wanted = job.scoreboard
    convention = resolve_convention(wanted.convention, wanted.set)
    chosen = {own.name: _predictors(job, own, home) for own in sections}
    stages, models = {}, {}
    for name, stimuli in sets.items():
        predictors = list(
            {predictor.name: predictor for predictor in chosen[name].values()}.values()
        )
        scoring = Scoring(predictors, convention, weights=wanted.weights, allow_unmodelled=True)
        model = PlannedModel(wanted.model, convention) if scoring.uses_language_model else None
        models[name] = model
        stages[name] = plan_score(stimuli, model, scoring, Workspace.beside(folder.scores(name)))

    folder.begin(sets)
    scores = {name: run_stage(stage, runner) for name, stage in stages.items()}
    manifests = {name: own.attrs.pop("cuebank") for name, own in scores.items()}
    for name, own in scores.items():
        write_scores(own, manifests[name], folder.scores(name))
    columns = {name: {typed: p.name for typed, p in own.items()} for name, own in chosen.items()}
    designs = {
        name: _check_design(sets[name], models[name], unknown_roles(own, manifests[name]))
        for name, own in scores.items()
    }
    record = {
        **provenance(),
        "sets": manifests,
        "people": {name: {"source": t.source, "sha256": t.sha256} for name, t in people.items()},
        "absent": absent,
        "design": {name: in_brief(findings) for name, findings in designs.items()},
        "notes": notes + [f"{name}: {n}" for name, own in manifests.items() for n in own["notes"]],
    }
    folder.seal(job, compare(job, comparisons, scores, columns), designs, record)


def _check_design(
    stimuli: Stimuli, model: PlannedModel | None, unknown: pd.DataFrame
) -> pd.DataFrame:
    """Conditions are compared cue by cue."""
    compared, rows = Compared(["condition"], ["at"], ["item"]), list(range(len(unknown)))
    return check_scored(stimuli, rows, compared, model, count_unknown(unknown))


def _comparisons(
    job: ScoreboardJob, sets: Mapping[str, Stimuli], people: Mapping[str, Table]
) -> list[Comparison]:
    credits = {file.name: file.credit or file.name for file in (*job.stimuli, *job.people)}
    sections, comparisons = {own.name: own for own in job.people}, []
    for effect in job.effect:
        stimuli = sets.get(effect.stimuli or "")
        items = set(stimuli.table.frame["item"]) if stimuli else None
        if effect.people and effect.people in people:
            human = human_effect(effect, sections[effect.people], people[effect.people], items)
            comparisons.append(Comparison(effect, human, credits[effect.people]))
        elif stimuli and not effect.people:
            comparisons.append(
                Comparison(effect, Human.stated(effect), credits[str(effect.stimuli)])
            )
    return comparisons


def _predictors(job: ScoreboardJob, section: SetSection, home: UPath) -> dict[str, Predictor]:
    """What stands for each of the job's predictors on this set, if the set has its roles."""
    chosen = {}
    for name in job.predictors:
        measure, _, retriever = name.partition("@")
        standing = (
            f"{measure}@{section.instead[retriever]}" if retriever in section.instead else name
        )
        (predictor,) = read_predictors([standing], home=home)
        if predictor.is_paired or predictor.selection == "each":
            raise InputError(f"A scoreboard takes one value for each cue, which '{name}' lacks.")
        if section.distractor or "distractor" not in predictor.roles:
            chosen[name] = predictor
    if not chosen:
        raise InputError(f"Every predictor needs a distractor, and '{section.name}' names none.")
    return chosen
