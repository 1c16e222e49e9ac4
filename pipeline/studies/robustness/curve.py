"""A specification curve's stages: values, fast estimates, and a full fit that checks them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.arrays import Floats, is_constant
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import BY_FUNCTION, SavedHeads, select_heads
from cuebank.models.retrieval.predictors import parse_predictors
from cuebank.models.robustness import agreement
from cuebank.models.robustness.choices import (
    Combination,
    Way,
    choices_for,
    combine,
    measure_name,
    selections_for,
)
from cuebank.pipeline.commands.check.baselines import BASELINES
from cuebank.pipeline.commands.fit.data import left_out_notes
from cuebank.pipeline.commands.fit.stage import FitRequest, plan_fits
from cuebank.pipeline.commands.heads.after_search import selection_in
from cuebank.pipeline.commands.heads.search import Found
from cuebank.pipeline.commands.score.cautions import head_number_cautions, unlabelled_filler_notes
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.stage import Alignment, align, plan_score
from cuebank.pipeline.commands.score.unknown import count_unknown, unknown_roles
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.settings.filters import as_where, row_filters
from cuebank.pipeline.stage import Runner, Stage, provenance, run_stage
from cuebank.pipeline.stimuli import Stimuli
from cuebank.pipeline.studies.effect import Effect
from cuebank.pipeline.studies.robustness.design import check_effect
from cuebank.pipeline.studies.robustness.estimates import plan_estimates
from cuebank.pipeline.studies.robustness.folder import DESIGN, CurveFolder
from cuebank.pipeline.studies.robustness.values import plan_values
from cuebank.storage.files import Json
from cuebank.storage.tables.table import spelling
from cuebank.storage.workspace import Workspace

# How far the fast estimate may be from PyMC's: in posterior deviations, and in interval width.
MOST_SHIFT, MOST_STRETCH = 0.25, 0.25
EXACT = 1e-3  # a standard error below this share of the predictor's deviation leaves no noise


@dataclass(frozen=True)
class Curve:
    """Whatever can be refused without running a model is refused when it is made."""

    given: Stimuli  # the whole input, of which `stimuli` are the rows to score
    stimuli: Stimuli
    scoring: Scoring
    effect: Effect
    models: Mapping[ModelInfo, PlannedModel]
    combinations: list[Combination]
    aligned: Alignment
    saved: Mapping[str, str]
    found_heads: list[Json]

    @classmethod
    def of(
        cls,
        stimuli: Stimuli,
        scoring: Scoring,
        request: FitRequest,
        term: str | None,
        vary: Mapping[str, Sequence[str]],
        heads: Sequence[str],
        models: Mapping[ModelInfo, PlannedModel],
        found: Found,
    ) -> "Curve":
        (predictor,), reference, table = scoring.predictors, scoring.convention, stimuli.table
        if heads and not predictor.uses_heads:
            raise InputError(f"'{predictor.name}' uses no heads, so --heads cannot vary it.")
        choices = choices_for(predictor, reference, vary)
        fillers = stimuli.fillers
        items = replace(stimuli, table=stimuli.without(fillers))
        effect = Effect.of(items.table, request, term)
        rows = effect.table.frame.index
        if predictor.is_paired:
            effect, rows = _one_row_a_pair(items, scoring, request, term)
        if fillers:
            effect = replace(
                effect, dropped={"the row is a filler": len(fillers), **effect.dropped}
            )
        chosen = replace(stimuli, table=replace(table, frame=table.frame.loc[rows]))

        first = next(iter(models.values()), None)
        if first and first.info.name in found:
            scoring = replace(scoring, predictors=found[first.info.name].put_into([predictor]))
        aligned = align(chosen, first, scoring)
        if first:
            aligned.notes.extend(head_number_cautions([predictor], first.info))
        selections: dict[ModelInfo, list[str]] = {info: [] for info in models}
        if predictor.uses_heads:
            with_heads = partial(selection_in, found=found)
            selections = selections_for(predictor, list(models), heads, with_heads)
        combinations = [
            combination
            for combination in combine(predictor, reference, choices, selections)
            if combination.way.model is None
            or models[combination.way.model].has_start_token
            or not combination.way.convention.start_token
        ]
        saved = {
            selection.source: str(selection)
            for listed in selections.values()
            for selection in listed
            if isinstance(selection, SavedHeads) and selection.source not in BY_FUNCTION
        }
        used = [
            one for each in found.values() for one in each.entries([predictor.selection, *heads])
        ]
        return cls(stimuli, chosen, scoring, effect, models, combinations, aligned, saved, used)

    def run(self, folder: CurveFolder, runner: Runner) -> None:
        name = self.scoring.predictors[0].name
        rows = self.stimuli.table.frame.index.get_indexer(self.effect.table.frame.index)
        values, unknown, coverage = self._values(folder, runner)
        values = values[:, rows]
        effect = self.effect.on_rows(kept := np.asarray(np.isfinite(values).all(axis=0)))
        if is_constant((values := values[:, kept])[0]):
            raise InputError(f"{name} is {values[0, 0]:g} in every row, so there is no effect.")
        controls = {
            n: control[rows[kept]] for n, control in self._baselines(folder, runner).items()
        }
        controls = {n: control for n, control in controls.items() if np.isfinite(control).all()}

        settings = [combination.settings for combination in self.combinations]
        stands_for = agreement.representatives(values, settings)
        distinct, copies = np.unique(stands_for, return_counts=True)
        outcomes = np.vstack([values[distinct], *controls.values()])
        stage = plan_estimates(effect, outcomes, Workspace(folder.working / "estimates"))
        estimates = run_stage(stage, runner)
        estimates = agreement.compare(estimates, estimates["estimate"][0])
        baselines = estimates[len(distinct) :].set_axis(pd.Index(controls, name="predictor"))
        labels = [
            {"specification": number, "predictor": self.combinations[at].predictor, **settings[at]}
            for number, at in enumerate(distinct, 1)
        ]
        curve = pd.DataFrame(labels).join(estimates).assign(combinations=copies).set_axis(distinct)
        tables = {
            "specifications": curve,
            "choices": agreement.by_choice(curve, settings, stands_for),
            "baselines": baselines.reset_index(),
        }
        check = _check(effect, values[0], curve.iloc[0], folder, runner)
        every = self.given.table.frame.index.get_indexer(effect.table.frame.index) + 1
        by_row = pd.DataFrame(
            {
                "specification": curve["specification"].to_numpy().repeat(len(every)),
                "row": np.tile(every, len(curve)),
                "value": values[distinct].ravel(),
            }
        )
        by_row = by_row.join(unknown.set_axis(unknown.index + 1), on="row")
        tables[DESIGN], design = self._design(effect, unknown)
        checks = {"check": check, "design": design, "coverage": coverage}
        summary = agreement.summarise(curve, tables["baselines"])
        folder.seal(tables, by_row, summary | checks | self._record(effect))

    @property
    def _places(self) -> list[int]:
        """Where the rows to score stand in the whole input."""
        return self.given.table.frame.index.get_indexer(self.stimuli.table.frame.index).tolist()

    def _design(self, effect: Effect, unknown: pd.DataFrame) -> tuple[pd.DataFrame, Json]:
        places, model = self._places, next(iter(self.models.values()), None)
        scored = [places[row] for row in sorted(self.aligned.rows)]
        contrast = self.scoring.contrast
        return check_effect(self.given, scored, effect, contrast, model, count_unknown(unknown))

    def value_stages(self, folder: CurveFolder) -> list[Stage[Any]]:
        """One for all ways of scoring if they read attention, and otherwise one for each way."""
        if self.scoring.predictors[0].uses_heads:
            workspace = Workspace(folder.working / "values")
            return [plan_values(self.stimuli, self.scoring, self._ways, self.models, workspace)]
        return [
            plan_score(
                self.stimuli,
                self.models[way.model].under(way.convention) if way.model else None,
                replace(self.scoring, convention=way.convention),
                Workspace(folder.working / "scores" / str(number)),
            )
            for number, way in enumerate(self._ways)
        ]

    @property
    def _ways(self) -> list[Way]:
        return list(dict.fromkeys(combination.way for combination in self.combinations))

    def _values(self, folder: CurveFolder, runner: Runner) -> tuple[Floats, pd.DataFrame, Json]:
        """Combinations x rows; and the reference's unknown roles by row, and their coverage."""
        results = [run_stage(stage, runner) for stage in self.value_stages(folder)]
        if (predictor := self.scoring.predictors[0]).uses_heads:
            values, unknown, coverage = results[0], pd.DataFrame(index=self._places), {}
        else:
            values = np.array([scores[predictor.name] for scores in results], dtype=float)
            manifest = results[0].attrs.pop("cuebank")
            unknown = unknown_roles(results[0], manifest).set_axis(self._places)
            coverage = manifest["coverage"]
        numbers = {way: number for number, way in enumerate(self._ways)}
        return values[[numbers[one.way] for one in self.combinations]], unknown, coverage

    def _baselines(self, folder: CurveFolder, runner: Runner) -> dict[str, Floats]:
        """The same measure from retrievers that know only where the words stand."""
        (predictor,) = self.scoring.predictors
        if predictor.measure is None or predictor.retriever in BASELINES:
            return {}
        if predictor.is_paired:  # a pair is equally long, so a baseline gives 0 in any design
            return {}
        names = [f"{measure_name(predictor)}@{retriever}" for retriever in BASELINES]
        try:
            scoring = replace(self.scoring, predictors=parse_predictors(names))
        except InputError:  # the measure is one retriever's own
            return {}
        table = self.stimuli.table
        bare = replace(table, frame=table.frame.drop(columns=names, errors="ignore"))
        workspace = Workspace(folder.working / "baselines")
        stage = plan_score(replace(self.stimuli, table=bare), None, scoring, workspace)
        scores = run_stage(stage, runner)
        heads = 1
        if predictor.uses_heads and scoring.convention.head_pooling == "sum":
            heads = len(select_heads(predictor.selection, next(iter(self.models))))
        return {name: heads * scores[name].to_numpy() for name in names}

    def _record(self, effect: Effect) -> Json:
        scoring, labels = self.scoring, self.stimuli.table.frame.index
        settings = pd.DataFrame([combination.settings for combination in self.combinations])
        return {
            **provenance(),
            "input": self.given.record(),
            "predictor": scoring.predictors[0].name,
            **asdict(effect.request.specification),
            "effect": effect.term,
            "scope": effect.scope,
            "effects": effect.terms,
            "rows": len(effect.table.frame),
            "dropped": dict(effect.dropped),
            "skipped": [
                {"row": labels[row], "reason": reason}
                for row, reason in sorted(self.aligned.problems.items())
            ],
            "notes": [
                *unlabelled_filler_notes(self.given),
                *self.aligned.notes,
                *left_out_notes(effect.missing),
            ],
            "combinations": len(self.combinations),
            "choices": {name: settings[name].unique().tolist() for name in settings},
            "models": list(map(asdict, self.models)),
            "saved_heads": dict(self.saved),
            "found_heads": self.found_heads,
            "weights": list(map(asdict, scoring.trained)),
            "convention": scoring.choices,
            "seed": effect.request.sampling.seed,
        }


def _one_row_a_pair(
    stimuli: Stimuli, scoring: Scoring, request: FitRequest, term: str | None
) -> tuple[Effect, pd.Index]:
    """A paired measure stands on both rows but is one observation. Both rows are scored."""
    table, contrast = stimuli.table, scoring.contrast or ""
    filters = row_filters(request.where)
    where = as_where([each for each in filters if spelling(each.column) != spelling(contrast)])
    both = Effect.of(table, replace(request, where=where), term).table
    one = where | {contrast: [max(both.texts(contrast))]}
    return Effect.of(table, replace(request, where=one), term), both.frame.index


def _check(
    effect: Effect, values: Floats, fast: pd.Series, folder: CurveFolder, runner: Runner
) -> Json | None:
    """PyMC's estimate for the reference, and how the fast one compares. None without noise."""
    if fast["se"] < EXACT * fast["predictor_sd"] / np.sqrt(len(values)):
        return None
    requests = {folder.fit.folder: effect.request}
    run_stage(
        plan_fits(effect.scored(values), requests, Workspace.inside(folder.fit.folder)), runner
    )
    full = folder.fit.table("summary").set_index("term").to_dict("index")[effect.term]
    shift = float((fast["estimate"] - full["mean"]) / full["sd"])
    stretch = float((fast["upper"] - fast["lower"]) / (full["upper"] - full["lower"]))
    return {
        **{name: float(full[name]) for name in ("mean", "sd", "lower", "upper")},
        "shift": shift,
        "width_ratio": stretch,
        "agrees": abs(shift) <= MOST_SHIFT and abs(stretch - 1) <= MOST_STRETCH,
        "problems": [
            *folder.fit.manifest["notes"],
            *folder.fit.manifest["diagnostics"]["problems"],
        ],
    }
