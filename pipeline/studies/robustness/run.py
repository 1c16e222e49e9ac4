"""`cuebank robustness`: preparing a specification curve."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuebank.errors import InputError, listing, warn_caller
from cuebank.models.conventions import resolve_convention
from cuebank.models.regression.designs.design import Specification
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.pipeline.commands.fit.stage import FitRequest
from cuebank.pipeline.commands.heads.after_search import with_found_heads
from cuebank.pipeline.commands.heads.search import Found
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.plan import Plan
from cuebank.pipeline.selections import read_predictors, read_selection
from cuebank.pipeline.settings.filters import row_filters
from cuebank.pipeline.stage import Runner, Stage
from cuebank.pipeline.stimuli import read_stimuli
from cuebank.pipeline.studies.effect import whole_formula
from cuebank.pipeline.studies.plan import StudyPlan
from cuebank.pipeline.studies.robustness.curve import Curve
from cuebank.pipeline.studies.robustness.folder import CurveFolder
from cuebank.pipeline.studies.robustness.settings import RobustnessSettings
from cuebank.storage.tables.table import spelling

LEAST_TUNING = 300


@dataclass(frozen=True)
class CurvePlan(StudyPlan[CurveFolder]):
    curve: Curve

    def first_stages(self) -> list[Stage[Any]]:
        return self.curve.value_stages(self.draft)

    def run(self, runner: Runner) -> None:
        self.curve.run(self.draft, runner)


def prepare(settings: RobustnessSettings) -> Plan[pd.DataFrame]:
    predictors = read_predictors(settings.predictor, settings)
    if len(predictors) > 1:
        raise InputError("A curve is about one predictor. Run it once for each.")
    scoring = Scoring(
        predictors,
        resolve_convention(settings.convention, settings.choices),
        settings.contrast,
        settings.pair_by,
        settings.skip_bad_rows,
        settings.weights,
    )
    formula = whole_formula(settings.formula, predictors[0].name)
    if any(spelling(f.column) == spelling(predictors[0].name) for f in row_filters(settings.where)):
        raise InputError(
            "--where cannot choose rows by the predictor, whose values differ from one "
            "specification to the next. Choose them by a column of the stimuli."
        )
    request = FitRequest(
        Specification(formula, "gaussian", settings.baseline, settings.coding, settings.levels),
        settings.with_draws(Sampling(tune=max(settings.draws, LEAST_TUNING), seed=settings.seed)),
        settings.where,
    )
    place = Folder.of(settings.output)
    draft = CurveFolder(place.root).draft
    draft.check_destination([settings.stimuli])
    stimuli = read_stimuli(settings.stimuli, settings.columns, settings.encoding, settings.sheet)
    heads = [read_selection(selection, settings) for selection in settings.heads]
    names = (settings.model or [""]) if predictors[0].uses_language_model else []
    models = {m.info: m for m in (PlannedModel(name, scoring.convention) for name in names)}

    def plan(found: Found) -> CurvePlan:
        curve = Curve.of(
            stimuli, scoring, request, settings.effect, settings.vary, heads, models, found
        )
        if settings.effect is None and (others := curve.effect.terms[1:]):
            warn_caller(
                f"The curve shows the effect {curve.effect.term}. With --effect you can choose "
                f"{listing(others)}."
            )
        return CurvePlan(place, draft, None, curve)

    return with_found_heads([predictors[0].selection, *heads], models, plan)
