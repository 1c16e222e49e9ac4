"""A sheet's predictors under one or more language models, at its cues and in its regions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from more_itertools import flatten
from upath import UPath

from cuebank.errors import InputError
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import Head
from cuebank.models.retrieval.predictors import Predictor, split_model
from cuebank.pipeline.commands.heads.search import FoundHeads, HeadSearch, found_head_notes
from cuebank.pipeline.commands.score.cautions import head_number_cautions
from cuebank.pipeline.commands.score.regions import (
    RegionStimuli,
    needs_no_role,
    region_scoring,
    region_table,
)
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.stage import (
    REASON_COLUMN,
    Source,
    check_columns_are_new,
    plan_score,
)
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.regions import Regions
from cuebank.pipeline.side_by_side import by_model, plan_models, short_names
from cuebank.pipeline.stage import Runner, Stage, run_stage
from cuebank.pipeline.stimuli import Stimuli
from cuebank.pipeline.stored import StoredStimuli
from cuebank.storage.files import Json
from cuebank.storage.workspace import Workspace


class Column(NamedTuple):
    predictor: Predictor
    model: str | None  # the full name of its language model


@dataclass(frozen=True)
class Predictions:
    at_cues: pd.DataFrame  # a row for each stimulus; the manifest is in attrs["cuebank"]
    by_region: pd.DataFrame  # a row for each region, with its 0-based `row`; empty without any


class Stages(NamedTuple):
    at_cues: list[Stage[pd.DataFrame]]  # one for each model; none if the sheet has no cues
    at_regions: list[Stage[pd.DataFrame]]


@dataclass(frozen=True)
class PredictionsPlan:
    stimuli: Stimuli
    scoring: Scoring
    sources: Mapping[str, Source]  # by the model's short name
    folder: UPath
    regions: Mapping[int, Regions] | None = None
    by_region: Collection[str] | None = None

    @cached_property
    def columns(self) -> dict[str, Column]:
        """In the order of the predictors as they were typed, each with its models side by side."""
        columns: dict[str, Column] = {}
        for model, predictors in self._groups.items():
            info = source.info if (source := self.sources[model]) else None
            for predictor in predictors:
                used = info.name if info and predictor.uses_language_model else None
                columns |= dict.fromkeys(predictor.columns(info), Column(predictor, used))
        order = [split_model(predictor.name)[0] for predictor in self.scoring.predictors]
        place = {n: order.index(split_model(c.predictor.name)[0]) for n, c in columns.items()}
        return {name: columns[name] for name in sorted(columns, key=place.__getitem__)}

    def scorings(self, found: Mapping[str, FoundHeads] | None = None) -> dict[str, Scoring]:
        """By model. Heads that are yet to be found have stand-ins."""
        found = found or {
            model: search.so_far(_stand_in(self.sources[model]))
            for model, search in self._searches.items()
        }
        return {
            model: _with_heads(self.scoring.only(group), found.get(model))
            for model, group in self._groups.items()
        }

    def check(self) -> None:
        """Whatever can be refused without running a model is refused in planning the stages."""
        check_columns_are_new(self.stimuli, list(self.columns))
        if not any(self._stages_so_far):
            raise InputError(f"{self.stimuli.table.source} has no cues and no regions to score.")

    def head_searches(self) -> list[Stage[Any]]:
        searches = self._searches.items()
        return [
            stage for model, one in searches for stage in one.first_stages(self._working(model))
        ]

    def first_stages(self) -> list[Stage[Any]]:
        return self.head_searches() or list(flatten(self._stages_so_far))

    def run(self, runner: Runner) -> Predictions:
        found = {
            model: one.run(self._working(model), runner) for model, one in self._searches.items()
        }
        stages = self._stages(self.scorings(found)) if found else self._stages_so_far
        at_cues, at_regions = ([run_stage(stage, runner) for stage in some] for some in stages)
        of_cues, of_regions = ([t.attrs.pop("cuebank") for t in ts] for ts in (at_cues, at_regions))
        manifest = self._manifest(of_cues, of_regions)
        if used := [one for m in found for one in found[m].entries(self._selections(m))]:
            manifest["found_heads"] = used
            manifest["notes"] += found_head_notes(used)
        scores = self._joined(at_cues, manifest["skipped"])
        scores.attrs["cuebank"] = manifest
        if self.regions is None:
            return Predictions(scores, pd.DataFrame())
        predictors = {name: column.predictor for name, column in self.columns.items()}
        in_regions = pd.concat(at_regions, axis=1) if at_regions else pd.DataFrame()
        return Predictions(scores, region_table(self.regions, predictors, scores, in_regions))

    @cached_property
    def _groups(self) -> dict[str, list[Predictor]]:
        return by_model(self.scoring.predictors, list(self.sources))

    @cached_property
    def _searches(self) -> dict[str, HeadSearch]:
        searches = {
            model: HeadSearch.needed(self._selections(model), source.info, self.scoring.found_heads)
            for model in self._groups
            if (source := self.sources[model])
        }
        return {model: search for model, search in searches.items() if search}

    @cached_property
    def _stages_so_far(self) -> Stages:
        return self._stages(self.scorings())

    def _selections(self, model: str) -> list[str]:
        return [p.selection for p in self._groups[model]] + [c.selection for c in self.scoring.cuts]

    def _working(self, model: str) -> UPath:
        return self.folder if model == next(iter(self.sources)) else self.folder / "models" / model

    def _stages(self, scorings: Mapping[str, Scoring]) -> Stages:
        stimuli, stages = self.stimuli, Stages([], [])
        has_cues = self.regions is None or stimuli.has_cues
        as_cues = RegionStimuli.of(stimuli, self.regions or {})
        for model, scoring in scorings.items():
            source, working = self.sources[model], self._working(model)
            # Without cues, a cut or a predictor that needs a role is refused there.
            if has_cues or scoring.cuts or not all(map(needs_no_role, scoring.predictors)):
                stages.at_cues.append(_stage(stimuli, source, scoring, working))
            anywhere = [p for p in scoring.predictors if needs_no_role(p) and self._is_wanted(p)]
            if anywhere and as_cues.rows:
                of_regions = region_scoring(scoring.only(anywhere), as_cues)
                stages.at_regions.append(_stage(as_cues, source, of_regions, working / "regions"))
        return stages

    def _is_wanted(self, predictor: Predictor) -> bool:
        names = self.by_region
        return names is None or predictor.name in names or split_model(predictor.name)[0] in names

    def _joined(self, tables: list[pd.DataFrame], skipped: list[Json]) -> pd.DataFrame:
        """A row that one model skipped is empty for all, so that all have the same rows."""
        if len(tables) == 1:
            return tables[0]
        frame = self.stimuli.table.frame.reset_index(drop=True)
        added = {name: table[name] for table in tables for name in table if name not in frame}
        order = [name for name in dict.fromkeys([*self.columns, *added]) if name in added]
        scores = pd.DataFrame({name: added[name] for name in order}, index=frame.index)
        for bad in skipped:
            scores.loc[bad["row"] - 1, list(self.columns)] = np.nan
            scores.loc[bad["row"] - 1, REASON_COLUMN] = bad["reason"]
        return frame.join(scores)

    def _manifest(self, of_cues: list[Json], of_regions: list[Json]) -> Json:
        every = [*of_cues, *of_regions]
        notes = [note for manifest in every for note in manifest["notes"]]
        for manifest in (manifest for manifest in of_regions if manifest["skipped"]):
            notes.append(
                f"{len(manifest['skipped']):,} regions have no values. In the first of them, "
                f"{manifest['skipped'][0]['reason']}"
            )
        for model, group in self._groups.items():
            if source := self.sources[model]:
                notes += head_number_cautions(group, source.info, self.scoring.cuts)
        skipped = {bad["row"]: bad for one in reversed(of_cues) for bad in one["skipped"]}
        merged = every[0] | {
            "input": self.stimuli.record(),
            "predictors": list(dict.fromkeys(c.predictor.name for c in self.columns.values())),
            "roles": sorted({role for manifest in of_cues for role in manifest["roles"]}),
            "notes": list(dict.fromkeys(notes)),
            "paths": sorted({path for manifest in every for path in manifest["paths"]}),
            "skipped": [skipped[row] for row in sorted(skipped)],
            "fillers": sorted({row for manifest in every for row in manifest["fillers"]}),
        }
        if not of_cues:
            merged["coverage"] = {}
        if saved := {k: v for one in every for k, v in one.get("saved_heads", {}).items()}:
            merged["saved_heads"] = saved
        if cuts := [cut for manifest in of_cues for cut in manifest.get("cuts", ())]:
            merged["cuts"] = cuts
        if len(self.sources) > 1:
            merged["models"] = [
                asdict(one.info) | {"short_name": name} for name, one in self.sources.items() if one
            ]
        return merged


def plan_predictions(
    stimuli: Stimuli,
    scoring: Scoring,
    models: Sequence[str | ModelInfo] | StoredStimuli,
    folder: UPath,
    regions: Mapping[int, Regions] | None = None,
    by_region: Collection[str] | None = None,
) -> PredictionsPlan:
    """`models` are names, or a store. `folder` is for working files.

    `by_region` names the predictors to compute in every region; by default, all that can be.
    """
    plan = PredictionsPlan(stimuli, scoring, _sources(models, scoring), folder, regions, by_region)
    plan.check()
    return plan


def _sources(
    models: Sequence[str | ModelInfo] | StoredStimuli, scoring: Scoring
) -> Mapping[str, Source]:
    if isinstance(models, StoredStimuli):
        return {short_names([models.info.name])[0]: models}
    return models_for(scoring, models)


def models_for(
    scoring: Scoring, names: Sequence[str | ModelInfo]
) -> Mapping[str, PlannedModel | None]:
    """By short name. None is loaded for predictors that need none."""
    return plan_models(names, scoring.convention) if scoring.uses_language_model else {"": None}


def _with_heads(scoring: Scoring, found: FoundHeads | None) -> Scoring:
    if found is None:
        return scoring
    cuts = [replace(cut, selection=found.selection(cut.selection)) for cut in scoring.cuts]
    return replace(scoring, predictors=found.put_into(scoring.predictors), cuts=cuts)


def _stand_in(source: Source) -> Head:
    """A head that can be scored. A store may keep only some."""
    if isinstance(source, StoredStimuli):
        return source.store.manifest["layers"][0], source.store.manifest["heads"][0]
    return 0, 0


def _stage(
    stimuli: Stimuli, source: Source, scoring: Scoring, folder: UPath
) -> Stage[pd.DataFrame]:
    needs_source = scoring.uses_language_model or isinstance(source, StoredStimuli)
    return plan_score(stimuli, source if needs_source else None, scoring, Workspace(folder))
