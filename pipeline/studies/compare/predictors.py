"""The predictors of a comparison: computed from the stimuli, or given in their columns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.models.arrays import Floats
from cuebank.models.retrieval.measures import MEASURES
from cuebank.models.retrieval.predictors import PROPERTIES, split_model
from cuebank.pipeline.commands.score.predictions import PredictionsPlan, plan_predictions
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import Runner
from cuebank.pipeline.studies.compare.experiment import Experiment
from cuebank.pipeline.studies.compare.settings import CompareJob
from cuebank.storage.files import Json

SURPRISAL, PEOPLE = "surprisal", "people"
MOST_PREDICTORS = 1000


@dataclass(frozen=True)
class Values:
    """Of the predictors that are ranked, and of the surprisal that each is tested beyond."""

    at_cues: dict[str, Floats]  # for each experimental sentence
    by_region: pd.DataFrame  # by row and region, for those that have a value at most words
    surprisal_of: dict[str, str]  # its keys are the ranked predictors, in the order typed
    manifest: Json | None  # None if all were given
    unknown_words: pd.DataFrame = field(default_factory=pd.DataFrame)  # as `score` lists them


@dataclass(frozen=True)
class Predictors:
    rows: list[int]
    given: dict[str, Floats]
    plan: PredictionsPlan | None
    surprisal_of: dict[str, str]

    @classmethod
    def of(cls, job: CompareJob, experiment: Experiment, working: UPath) -> "Predictors":
        wanted, stimuli = job.compare, experiment.sheet.stimuli
        typed = (name.strip() for name in wanted.predictors)
        names = list(dict.fromkeys(n.lower() if n.lower() in PROPERTIES else n for n in typed))
        given = {
            name: _given(experiment, name)
            for name in (*names, SURPRISAL)
            if _is_column(experiment, name)
        }
        if wanted.model and (stale := list(filter(is_computable, given))):
            raise InputError(
                f"{stimuli.table.source} has a column '{stale[0]}', which would be used in place "
                "of the values of --model. Rename or delete the column."
            )
        plan = None
        if computed := [name for name in dict.fromkeys([*names, SURPRISAL]) if name not in given]:
            predictors = read_predictors(computed, wanted)
            if paired := [predictor.name for predictor in predictors if predictor.is_paired]:
                raise InputError(
                    f"'{paired[0]}' has one value for a pair of conditions, so it cannot say which "
                    "of them is read more slowly. Leave it out."
                )
            scoring = Scoring(
                predictors,
                stimuli.convention,
                skip_bad_rows=job.stimuli.skip_bad_rows,
                weights=wanted.weights,
                allow_unmodelled=True,
            )
            # Retrievers of whole words model the search for a subject or an object, which most
            # words do not start. A language model has a value at every word, in one pass.
            anywhere = [predictor.name for predictor in predictors if not predictor.word_retriever]
            regions = experiment.shown
            plan = plan_predictions(stimuli, scoring, wanted.model, working, regions, anywhere)
        return cls(experiment.rows, given, plan, _surprisal_of(names, given, plan))

    def run(self, runner: Runner) -> Values:
        if self.plan is None:
            return Values(self.given, pd.DataFrame(), self.surprisal_of, None)
        found, names = self.plan.run(runner), list(self.plan.columns)
        at_cues = {name: found.at_cues[name].to_numpy(float)[self.rows] for name in names}
        regions = found.by_region.assign(region=found.by_region["region"] - 1)
        elsewhere = regions[regions["region_offset"].fillna(1) != 0]
        everywhere = [name for name in names if elsewhere[name].notna().mean() > 0.5]
        by_region = regions.set_index(["row", "region"])[everywhere]
        manifest = found.at_cues.attrs["cuebank"]
        unknown = found.at_cues.filter(like="unknown_roles@").iloc[self.rows].reset_index(drop=True)
        return Values(at_cues | self.given, by_region, self.surprisal_of, manifest, unknown)


def is_computable(name: str) -> bool:
    return "@" in name or split_model(name)[0].lower() in (*PROPERTIES, *MEASURES)


def _is_column(experiment: Experiment, name: str) -> bool:
    table = experiment.sheet.table
    column = name if name in table.frame else None
    if column is None and "@" not in name:  # with one, a dot or a hyphen may tell heads apart
        column = table.find(name)
    if name == PEOPLE:
        raise InputError(f"The results call the readers '{PEOPLE}'. Rename that column.")
    if column is None and not is_computable(name):
        raise InputError(
            f"'{name}' is neither a predictor such as relret@4.3 nor a column of {table.source}. "
            f"{suggestion(name, [*table.frame.columns, SURPRISAL])}"
        )
    return column is not None


def _given(experiment: Experiment, name: str) -> Floats:
    table = experiment.sheet.table
    values = table.numbers(name, remedy="; a column that is a predictor holds numbers")
    if np.isnan(values := values[experiment.rows]).all():
        raise InputError(f"{table.source}: '{name}' is empty in every sentence with a cue.")
    return values


def _surprisal_of(
    names: list[str], given: dict[str, Floats], plan: PredictionsPlan | None
) -> dict[str, str]:
    """A predictor's surprisal is that of its own language model, or else of the first."""
    columns = plan.columns if plan else {}
    by_model = {c.model: n for n, c in columns.items() if split_model(n)[0].lower() == SURPRISAL}
    first = SURPRISAL if SURPRISAL in given else next(iter(by_model.values()))
    found = {}
    for name in names:
        if name in given:
            found[name] = first
        for column, (predictor, model) in columns.items():
            if name in (predictor.name, split_model(predictor.name)[0]):
                found[column] = by_model.get(model, first)
    if len(found) > MOST_PREDICTORS:
        raise InputError(
            f"There are {len(found):,} predictors, and the limit is {MOST_PREDICTORS:,}. Name "
            "fewer heads or models."
        )
    return found
