"""`cuebank.explain`."""

from collections.abc import Mapping

import pandas as pd

from cuebank.jobs.api.outputs import folder_or_scratch
from cuebank.jobs.api.pictures import optional_picture
from cuebank.jobs.api.tagged import optional_tags
from cuebank.jobs.cautions import warn
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.sparing import sparing_inputs
from cuebank.models.conventions import resolve_convention
from cuebank.models.retrieval.predictors import parse_predictors
from cuebank.pipeline.score.explain import plan_explain
from cuebank.pipeline.score.plan import align
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.stage import run_stage
from cuebank.pipeline.stimuli import one_stimulus
from cuebank.storage.files import Location
from cuebank.storage.workspace import Workspace


@sparing_inputs
def explain(
    sentence: str,
    cue: str | int | None = None,
    *,
    plot: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    choices: Mapping[str, str | float] | None = None,
    tags: Location | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Each earlier word's supertags, scores and probability of being retrieved at the cue.

    The cue is a word, a 1-based position, or marked in the sentence. Its own row comes last.
    """
    picture = optional_picture(plot)
    convention = resolve_convention(None, choices)
    stimuli, roles = one_stimulus(sentence, cue, convention)
    imported, predictors = optional_tags(tags, encoding), parse_predictors(["entropy@mixed"])
    scoring = Scoring(predictors, convention, weights=weights or {}, tags=imported)
    aligned = align(stimuli, None, scoring)
    for note in aligned.notes:
        warn(note)
    with folder_or_scratch(None) as folder:
        stage = plan_explain(aligned, scoring, Workspace(folder), [convention.tagging])
        table = run_stage(stage, Cluster(0)).drop(columns=["row", "tagging"])
    if picture:
        from cuebank.pipeline.report.figures.workings import draw_workings

        picture.draw(draw_workings, table, roles, convention)
    return table
