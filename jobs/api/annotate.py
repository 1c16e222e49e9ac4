"""`cuebank.annotate`."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cuebank.jobs.api.outputs import claimed_file, recorded, table_file
from cuebank.jobs.arguments import TableSource, several
from cuebank.jobs.cautions import warn
from cuebank.jobs.cluster import Cluster
from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.annotate.plan import Annotation
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.score.scoring import Scoring
from cuebank.pipeline.selections import read_predictors
from cuebank.pipeline.texts import read_texts
from cuebank.storage.files import Location, locate
from cuebank.storage.scores import ANNOTATIONS, write_scores
from cuebank.storage.sentences import read_sentences


@recorded
def annotate(
    texts: TableSource,
    predictors: str | Sequence[str],
    *,
    output: Location | None = None,
    parse: Location | None = None,
    model: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """A row for each word of `texts`: `text_id, position, word`, and a column for each predictor.

    `texts` has a text on each line, or is a table of words or of sentences. `parse` names their
    trees in CoNLL-U, for retrieval sites. The result's `attrs["cuebank"]` records how it was made.
    """
    cluster = Cluster(workers, scheduler)
    chosen = resolve_convention(convention, choices, texts=True)
    parsed = read_predictors(several(predictors), texts=True)
    scoring = Scoring(parsed, chosen, weights=weights or {})
    read = read_texts(texts, columns, encoding, sheet, chosen)
    table_file(output, read.words)
    trees = None if parse is None else read_sentences(locate(parse), encoding)
    planned = PlannedModel(model, chosen) if scoring.uses_language_model else None
    annotation = Annotation.of(read, scoring, planned, trees)
    with cluster, claimed_file(output) as (draft, folder):
        table = annotation.run(folder, cluster)
        if draft is not None:
            write_scores(table, table.attrs["cuebank"], draft, ANNOTATIONS)
    for note in table.attrs["cuebank"]["notes"]:
        warn(note)
    for retriever, share in table.attrs["cuebank"]["known_words"].items():
        if share < 1:
            warn(
                f"'{retriever}' knows {share:.1%} of the words, and scores the rest as a rare one."
            )
    return table
