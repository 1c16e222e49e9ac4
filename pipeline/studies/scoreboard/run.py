"""A scoreboard: score each set of stimuli, then set the effects beside people's."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.conventions import resolve_convention
from cuebank.models.retrieval.predictors import Predictor
from cuebank.pipeline.commands.check.scored import Compared, check_scored
from cuebank.pipeline.commands.check.summary import in_brief
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.stage import plan_score
from cuebank.pipeline.commands.score.unknown import count_unknown, unknown_roles
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Runner, Stage, provenance, run_stage
from cuebank.pipeline.stimuli import Stimuli
from cuebank.pipeline.studies.plan import StudyPlan
from cuebank.pipeline.studies.scoreboard.compare import Comparison, check_contrast, compare
from cuebank.pipeline.studies.scoreboard.folder import ScoreboardFolder
from cuebank.pipeline.studies.scoreboard.people import Human, human_effect, read_people
from cuebank.pipeline.studies.scoreboard.sets import read_set
from cuebank.pipeline.studies.scoreboard.settings import ScoreboardJob, SetSection
from cuebank.storage.files import locate
from cuebank.storage.scores import write_scores
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class _Set:
    """One set of stimuli, and how it is scored."""

    stimuli: Stimuli
    columns: dict[str, str]  # for each of the job's predictors, the one that stands for it
    model: PlannedModel | None
    stage: Stage[pd.DataFrame]


@dataclass(frozen=True)
class ScoreboardPlan(StudyPlan[ScoreboardFolder]):
    job: ScoreboardJob
    sets: dict[str, _Set]
    people: dict[str, Table]
    comparisons: list[Comparison]
    absent: dict[str, str]  # the paths of files that are not there, by name
    notes: list[str]

    def first_stages(self) -> list[Stage[pd.DataFrame]]:
        return [scored.stage for scored in self.sets.values()]

    def run(self, runner: Runner) -> None:
        scores, manifests, designs, notes = {}, {}, {}, list(self.notes)
        for name, scored in self.sets.items():
            table = scores[name] = run_stage(scored.stage, runner)
            manifest = manifests[name] = table.attrs.pop("cuebank")
            write_scores(table, manifest, self.draft.scores(name))
            unknown = unknown_roles(table, manifest)
            designs[name] = _check_design(scored.stimuli, scored.model, unknown)
            notes += [f"{name}: {note}" for note in manifest["notes"]]
        people = {n: {"source": t.source, "sha256": t.sha256} for n, t in self.people.items()}
        record = {
            **provenance(),
            "sets": manifests,
            "people": people,
            "absent": self.absent,
            "design": {name: in_brief(findings) for name, findings in designs.items()},
            "notes": notes,
        }
        columns = {name: scored.columns for name, scored in self.sets.items()}
        tables = compare(self.job, self.comparisons, scores, columns)
        self.draft.seal(self.job, tables, designs, record)


def prepare_job(job: ScoreboardJob, root: UPath, text: str) -> ScoreboardPlan:
    draft = ScoreboardFolder(root).draft
    paths = {file.name: locate(file.path) for file in (*job.stimuli, *job.people)}
    draft.check_destination(paths.values())
    absent = {name: str(path) for name, path in paths.items() if not path.exists()}
    used = {effect.stimuli for effect in job.effect if effect.people not in absent}
    sections = [section for section in job.stimuli if section.name in used - absent.keys()]
    if not sections:
        example = f": {next(iter(absent.values()))} is not there, for one" if absent else ""
        raise InputError(
            f"No effect has both its stimuli and its human data{example}. Name the folder that "
            "holds them with --data."
        )
    stimuli = {section.name: read_set(section, paths[section.name]) for section in sections}
    people = {p.name: read_people(p, paths[p.name]) for p in job.people if p.name not in absent}
    effects = [effect for effect in job.effect if effect.stimuli in stimuli]
    notes = [note for e in effects for note in check_contrast(e, stimuli[str(e.stimuli)].table)]
    comparisons = _comparisons(job, stimuli, people)
    sets = {s.name: _plan_set(job, s, stimuli[s.name], draft) for s in sections}
    return ScoreboardPlan(Folder(root), draft, text, job, sets, people, comparisons, absent, notes)


def _plan_set(
    job: ScoreboardJob, section: SetSection, stimuli: Stimuli, draft: ScoreboardFolder
) -> _Set:
    wanted, chosen = job.scoreboard, _predictors(job, section)
    convention = resolve_convention(wanted.convention, wanted.choices)
    predictors = list({predictor.name: predictor for predictor in chosen.values()}.values())
    scoring = Scoring(predictors, convention, weights=wanted.weights, allow_unmodelled=True)
    model = PlannedModel(wanted.model, convention) if scoring.uses_language_model else None
    stage = plan_score(stimuli, model, scoring, Workspace.beside(draft.scores(section.name)))
    columns = {typed: predictor.name for typed, predictor in chosen.items()}
    return _Set(stimuli, columns, model, stage)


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
    sections, comparisons = {section.name: section for section in job.people}, []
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


def _predictors(job: ScoreboardJob, section: SetSection) -> dict[str, Predictor]:
    """What stands for each of the job's predictors on this set, if the set has its roles."""
    chosen = {}
    for name in job.predictors:
        measure, _, retriever = name.partition("@")
        standing = (
            f"{measure}@{section.instead[retriever]}" if retriever in section.instead else name
        )
        (predictor,) = read_predictors([standing], job.scoreboard)
        if predictor.is_paired or predictor.selection == "each":
            raise InputError(f"A scoreboard takes one value for each cue, which '{name}' lacks.")
        if section.distractor or "distractor" not in predictor.roles:
            chosen[name] = predictor
    if not chosen:
        raise InputError(f"Every predictor needs a distractor, and '{section.name}' names none.")
    return chosen
