"""`cuebank.score`."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cuebank.jobs.api.outputs import claimed_file, recorded
from cuebank.jobs.api.tagged import optional_tags
from cuebank.jobs.arguments import TableSource, several
from cuebank.jobs.cautions import (
    warn_of_skipped_rows,
    warn_of_unknown_words,
)
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.sparing import protect_stored_input
from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.score.plan import Source, plan_score
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.stage import run_stage
from cuebank.pipeline.stimuli import read_stimuli
from cuebank.pipeline.stored import StoredStimuli
from cuebank.storage.files import Location, locate
from cuebank.storage.scores import write_scores
from cuebank.storage.tables.files import check_output
from cuebank.storage.workspace import Workspace


@recorded
def score(
    stimuli: TableSource,
    predictors: str | Sequence[str],
    *,
    output: Location | None = None,
    model: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    tags: Location | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    columns: Mapping[str, str] | None = None,
    contrast: str | None = None,
    pair_by: str | Sequence[str] = (),
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """The rows of `stimuli`, a table or an attention store, plus a column for each predictor.

    `choices` overrides parts of the convention, and `columns` gives the table's own names for
    `sentence`, `cue`, `target` and `distractor`. `weights` replaces bundled models, as in
    `{"lexical": folder}`, and `tags` names a file of supertags with a line for each row. The
    result's `attrs["cuebank"]` records how it was made. With `output` it is also written there,
    and a second call does only what is missing.
    """
    cluster, parsed = Cluster(workers, scheduler), read_predictors(several(predictors))
    model_name = None if model is None else str(model)
    file = None if output is None else locate(output)

    source: Source = None
    if not isinstance(stimuli, pd.DataFrame) and locate(stimuli).is_dir():
        source = StoredStimuli(locate(stimuli))
        source.check_model(model_name)
        protect_stored_input(source.store.manifest, file)
        table, chosen = source.stimuli(columns), source.convention(convention, choices)
    else:
        chosen = resolve_convention(convention, choices)
        table = read_stimuli(stimuli, columns, encoding, sheet)
    if file is not None:
        check_output(file, table.table.frame)
    imported = optional_tags(tags, encoding)
    scoring = Scoring(
        parsed, chosen, contrast, several(pair_by), skip_bad_rows, weights or {}, imported
    )
    if source is None and scoring.uses_language_model:
        source = PlannedModel(model_name, chosen)

    with cluster, claimed_file(file) as (draft, folder):
        scores = run_stage(plan_score(table, source, scoring, Workspace(folder)), cluster)
        if draft is not None:
            write_scores(scores, scores.attrs["cuebank"], draft)
    warn_of_skipped_rows(scores.attrs["cuebank"])
    warn_of_unknown_words(scores.attrs["cuebank"])
    return scores
