"""`cuebank score`: preparing it and executing it."""

from dataclasses import dataclass

import pandas as pd

from cuebank.errors import InputError
from cuebank.models.conventions import Convention, resolve_convention
from cuebank.models.retrieval.predictors import Predictor
from cuebank.pipeline.commands.score.cuts import read_cuts
from cuebank.pipeline.commands.score.notes import filler_notes, score_warnings
from cuebank.pipeline.commands.score.predictions import PredictionsPlan, plan_predictions
from cuebank.pipeline.commands.score.regions import REGION_COLUMNS, with_users_columns
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.settings import ScoreSettings
from cuebank.pipeline.commands.score.sliced import score_work, stored_work
from cuebank.pipeline.commands.score.stage import check_columns_are_new
from cuebank.pipeline.destinations import check_stimuli_are_spared
from cuebank.pipeline.grammar.tagged import optional_tags
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.regions import sheet_regions
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Stage
from cuebank.pipeline.stimuli import read_stimuli
from cuebank.pipeline.stored import StoredStimuli
from cuebank.pipeline.stored_sites import StoredSites, is_any_store, open_stored
from cuebank.pipeline.streaming.inputs import sliced_input
from cuebank.pipeline.streaming.results import Results
from cuebank.pipeline.streaming.site_stores import StoreInput
from cuebank.pipeline.streaming.stage import StreamPlan
from cuebank.storage.files import locate
from cuebank.storage.scores import SCORES


@dataclass(frozen=True)
class ScorePlan(Plan[pd.DataFrame]):
    results: Results
    predictions: PredictionsPlan
    without_regions: Problems | None = None  # with --regions, the rows in which none are found

    def first_stages(self) -> list[Stage[pd.DataFrame]]:
        return self.predictions.first_stages()

    def execute(self, context: Context) -> pd.DataFrame:
        with self.results.claimed() as draft:
            found = self.predictions.run(context.runner)
            scores = found.at_cues
            if self.without_regions is not None:
                scores = with_users_columns(
                    found.by_region, scores, self.predictions.stimuli, self.without_regions
                )
            manifest = scores.attrs["cuebank"]
            self.results.write(scores, draft)
        for note in filler_notes(manifest):
            context.log.say(note)
        context.warn_of(score_warnings(manifest))
        return scores


def prepare(settings: ScoreSettings) -> Plan[pd.DataFrame]:
    predictors = read_predictors(settings.predictors, settings)
    source: StoredStimuli | None = None
    if isinstance(settings.stimuli, str) and is_any_store(locate(settings.stimuli)):
        source = open_stored(locate(settings.stimuli))
        if settings.cut:
            raise InputError(
                "For --cut the model must read the sentences again, and the store "
                f"{source.store.root} holds only what it gave uncut. Score the stimuli directly."
            )
        for name in settings.model:
            source.check_model(name)
        source.check_read_as_seen(settings.choices)
        check_stimuli_are_spared(source.store.manifest, settings.output)
        convention = source.convention(settings.convention, settings.choices)
        if isinstance(source, StoredSites) and settings.regions:
            raise InputError(
                f"The store {source.store.root} has attention only at the cues. For --regions, "
                "score the sites directly."
            )
        if isinstance(source, StoredSites) and not _whole_for(settings, predictors):
            work = stored_work(_scoring(settings, predictors, convention), source, settings.columns)
            return StreamPlan(StoreInput(source.store), work, Results.of(settings.output, SCORES))
        stimuli = source.stimuli(settings.columns)
    else:
        convention = resolve_convention(settings.convention, settings.choices)
        if given := sliced_input(settings.stimuli, settings, _whole_for(settings, predictors)):
            scoring = _scoring(settings, predictors, convention)
            work = score_work(scoring, settings.model)
            return StreamPlan(given, work, Results.of(settings.output, SCORES))
        stimuli = read_stimuli(
            settings.stimuli, settings.columns, settings.encoding, settings.sheet, convention
        )
    results = Results.of(settings.output, SCORES, stimuli.table.frame)
    scoring = _scoring(settings, predictors, convention)
    regions = without_regions = None
    if settings.regions:
        check_columns_are_new(stimuli, REGION_COLUMNS)
        regions, without_regions = sheet_regions(stimuli)
        if without_regions and not (settings.skip_bad_rows and regions):
            raise stimuli.refuse(without_regions)
    models, working = source or settings.model, results.working
    return ScorePlan(
        results, plan_predictions(stimuli, scoring, models, working, regions), without_regions
    )


def _scoring(
    settings: ScoreSettings, predictors: list[Predictor], convention: Convention
) -> Scoring:
    return Scoring(
        predictors,
        convention,
        settings.contrast,
        settings.pair_by,
        settings.skip_bad_rows,
        settings.weights,
        optional_tags(settings.tags, settings.encoding),
        cuts=read_cuts(settings, predictors, by_region=settings.regions),
    )


def _whole_for(settings: ScoreSettings, predictors: list[Predictor]) -> str | None:
    """What needs all the rows at once."""
    paired = [predictor.name for predictor in predictors if predictor.is_paired]
    options = [f"--{name}" for name in ("tags", "regions") if getattr(settings, name)]
    return next(iter(paired + options), None)
