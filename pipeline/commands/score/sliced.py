"""`score` on an input that is read in slices."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
from upath import UPath

from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import BY_FUNCTION
from cuebank.models.retrieval.predictors import check_heads_exist
from cuebank.pipeline.commands.heads.search import Found, head_searches
from cuebank.pipeline.commands.score import partition
from cuebank.pipeline.commands.score.needs import needs_of
from cuebank.pipeline.commands.score.notes import filler_notes, score_warnings
from cuebank.pipeline.commands.score.predictions import plan_predictions
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.sites.stage import REVISION as SITES_REVISION
from cuebank.pipeline.grammar import tagging
from cuebank.pipeline.side_by_side import by_model, plan_models
from cuebank.pipeline.stage import Runner
from cuebank.pipeline.stimuli import read_stimuli
from cuebank.pipeline.stored_sites import StoredSites
from cuebank.pipeline.streaming.corpora import ArticleSlice
from cuebank.pipeline.streaming.site_stores import StoreSlice
from cuebank.pipeline.streaming.slices import Slice
from cuebank.pipeline.streaming.stage import DROPPED, Work

REVISION = 1  # raise it when a change alters what a slice gives, so that no earlier one is reused
SECONDS_PER_WORD = 5e-5


def score_work(scoring: Scoring, names: Sequence[str]) -> Work:
    models = plan_models(names, scoring.convention) if scoring.uses_language_model else {}
    searches = []
    if models:
        for name, predictors in by_model(scoring.predictors, list(models)).items():
            check_heads_exist(predictors, models[name].info)
            selections = [p.selection for p in predictors] + [cut.selection for cut in scoring.cuts]
            searches += head_searches(selections, [models[name].info])
            for cut in (cut for cut in scoring.cuts if cut.selection not in BY_FUNCTION):
                cut.heads(models[name].info)
    infos = [model.info for model in models.values()]
    seconds = SECONDS_PER_WORD + (tagging.SECONDS_PER_TOKEN if scoring.uses_tags else 0)
    # A corpus gives its sites.
    revisions = REVISION, partition.REVISION, tagging.REVISION, SITES_REVISION
    if_used = filter(None, [scoring.parser, *scoring.cuts])
    return Work(
        "score",
        partial(score_slice, scoring, infos),
        [scoring.key(), scoring.skip_bad_rows, infos, revisions, *if_used],
        seconds + sum(info.seconds(1, info.layers, 0) / 2 for info in infos),
        needs_of(scoring, list(models.values())),
        _count_rows,
        score_warnings,
        filler_notes,
        searches,
    )


def score_slice(
    scoring: Scoring,
    models: Sequence[ModelInfo],
    given: Slice,
    is_first: bool,
    working: UPath,
    runner: Runner,
    found: Found,
) -> pd.DataFrame:
    scoring = replace(scoring, found_heads=found)
    dropped, scores = Counter[str](), pd.DataFrame()
    table = given.table(dropped) if isinstance(given, ArticleSlice) else given.table()
    if not table.frame.empty:
        stimuli = read_stimuli(table, given.columns, convention=scoring.convention)
        scores = plan_predictions(stimuli, scoring, models, working).run(runner).at_cues
    scores.attrs[DROPPED] = dict(dropped)
    return scores


def stored_work(scoring: Scoring, stored: StoredSites, columns: Mapping[str, str]) -> Work:
    known = [
        predictor for predictor in scoring.predictors if predictor.selection not in BY_FUNCTION
    ]
    stored.check_scoring(known, scoring.suits_a_store)
    stored.within(range(1)).stimuli(columns)  # which checks them
    revisions = partition.REVISION, tagging.REVISION
    return Work(
        "score",
        partial(score_stored_slice, scoring, dict(columns)),
        [scoring.key(), scoring.skip_bad_rows, scoring.parser, dict(columns), revisions],
        SECONDS_PER_WORD + (tagging.SECONDS_PER_TOKEN if scoring.uses_tags else 0),
        needs_of(scoring, []),
        _count_rows,
        score_warnings,
        filler_notes,
        head_searches([p.selection for p in scoring.predictors], [stored.info]),
    )


def score_stored_slice(
    scoring: Scoring,
    columns: Mapping[str, str],
    given: Slice,
    is_first: bool,
    working: UPath,
    runner: Runner,
    found: Found | None = None,
) -> pd.DataFrame:
    assert isinstance(given, StoreSlice)
    stored, scoring = given.stored(), replace(scoring, found_heads=found or {})
    return plan_predictions(stored.stimuli(columns), scoring, stored, working).run(runner).at_cues


def _count_rows(given: Slice) -> int:
    return len(given.table().frame)
