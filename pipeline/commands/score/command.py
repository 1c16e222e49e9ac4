"""`cuebank score`: preparing it and executing it."""

from dataclasses import dataclass

import pandas as pd

from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.commands.score.notes import skipped_row_notes, unknown_word_notes
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.settings import ScoreSettings
from cuebank.pipeline.commands.score.stage import Source, plan_score
from cuebank.pipeline.destinations import File, check_stimuli_are_spared
from cuebank.pipeline.grammar.tagged import optional_tags
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Stage, run_stage
from cuebank.pipeline.stimuli import read_stimuli
from cuebank.pipeline.stored import StoredStimuli
from cuebank.storage.files import locate
from cuebank.storage.scores import write_scores
from cuebank.storage.workspace import Workspace


@dataclass(frozen=True)
class ScorePlan(Plan[pd.DataFrame]):
    file: File
    stage: Stage[pd.DataFrame]

    def first_stages(self) -> list[Stage[pd.DataFrame]]:
        return [self.stage]

    def execute(self, context: Context) -> pd.DataFrame:
        with self.file.claimed() as draft:
            scores = run_stage(self.stage, context.runner)
            manifest = scores.attrs["cuebank"]
            if draft is not None:
                write_scores(scores, manifest, draft)
        context.warn_of([*skipped_row_notes(manifest), *unknown_word_notes(manifest)])
        return scores


def prepare(settings: ScoreSettings) -> ScorePlan:
    predictors = read_predictors(settings.predictors, settings)
    source: Source = None
    if isinstance(settings.stimuli, str) and locate(settings.stimuli).is_dir():
        source = StoredStimuli(locate(settings.stimuli))
        source.check_model(settings.model)
        source.check_read_as_seen(settings.choices)
        check_stimuli_are_spared(source.store.manifest, settings.output)
        stimuli = source.stimuli(settings.columns)
        convention = source.convention(settings.convention, settings.choices)
    else:
        convention = resolve_convention(settings.convention, settings.choices)
        stimuli = read_stimuli(
            settings.stimuli, settings.columns, settings.encoding, settings.sheet
        )
    file = File.for_table(settings.output, stimuli.table.frame)
    scoring = Scoring(
        predictors,
        convention,
        settings.contrast,
        settings.pair_by,
        settings.skip_bad_rows,
        settings.weights,
        optional_tags(settings.tags, settings.encoding),
    )
    if source is None and scoring.uses_language_model:
        source = PlannedModel(settings.model, convention)
    return ScorePlan(file, plan_score(stimuli, source, scoring, Workspace(file.working.root)))
