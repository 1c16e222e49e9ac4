"""`cuebank.evaluate_lexical`, `evaluate_supertagger` and `evaluate_grammar`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from upath import UPath

from cuebank.errors import InputError, check_choice
from cuebank.jobs.api.outputs import claimed_file, recorded, table_file
from cuebank.jobs.api.pictures import optional_picture
from cuebank.jobs.api.tagged import read_gold, read_treebank
from cuebank.jobs.arguments import TableSource
from cuebank.jobs.cautions import warn
from cuebank.jobs.cluster import Cluster
from cuebank.models.conventions import TAGGINGS
from cuebank.pipeline.evaluate import grammar, lexical
from cuebank.pipeline.stage import provenance
from cuebank.pipeline.weights.trained import Trained, find_trained, weights_by_kind
from cuebank.storage.evaluations import EVALUATION, check_evaluation_output
from cuebank.storage.files import Json, Location, locate
from cuebank.storage.tables.files import write_table
from cuebank.storage.workspace import Workspace


@recorded
def evaluate_lexical(
    data: TableSource,
    *,
    weights: Location | None = None,
    relation: str | None = None,
    columns: Mapping[str, str] | None = None,
    output: Location | None = None,
    details: Location | None = None,
    plot: Location | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
) -> "pd.Series[Any]":
    """A lexical model's `score` and `coverage` on rated pairs of words, or on WordNet's animacy.

    `weights` replaces the bundled model. `output` names a JSON file for the result, `details` a
    table with a row for each pair or noun, and `plot` a picture of the animacy probe.
    """
    _check_output(output)
    details_file = table_file(details)
    if (picture := optional_picture(plot)) and lexical.wordnet_in(data) is None:
        raise InputError("--plot draws the animacy probe. For ratings, use --details FILE.csv.")

    trained = find_trained("lexical", weights)
    result = lexical.evaluate_lexical(
        trained.load(),
        data,
        relation=relation,
        columns=columns,
        encoding=encoding,
        sheet=sheet,
        seed=seed,
    )
    if details_file is not None:
        write_table(result.items, details_file)
    if picture:
        from cuebank.pipeline.report.figures.evaluations import draw_animacy

        picture.draw(draw_animacy, result.items)
    with claimed_file(output) as (draft, _):
        return _published(result.summary, trained, draft)


@recorded
def evaluate_supertagger(
    data: Location,
    *,
    weights: Location | None = None,
    tags: Location | None = None,
    tagging: str = "sentence",
    output: Location | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.Series[Any]":
    """A supertagger's accuracy, under `score`, on a treebank or on tagged sentences.

    A treebank's categories are derived by rule, unless `tags` names a file of them.
    """
    cluster = Cluster(workers, scheduler)
    check_choice("tagging", tagging, TAGGINGS)
    _check_output(output)
    gold, record = read_gold(data, tags, encoding)
    tagger = find_trained("supertagger", weights)
    with cluster, claimed_file(output) as (draft, folder):
        found = grammar.evaluate_supertagger(tagger, gold, tagging, Workspace(folder), cluster)
        return _published(found | record, tagger, draft)


@recorded
def evaluate_grammar(
    treebank: Location,
    *,
    weights: Location | Mapping[str, Location] | None = None,
    tags: Location | None = None,
    tagging: str = "sentence",
    output: Location | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "pd.Series[Any]":
    """The share of a CoNLL-U treebank's subjects that a grammar model finds, under `score`.

    `weights` is a grammar model, or a mapping with `grammar` and `supertagger`.
    """
    cluster = Cluster(workers, scheduler)
    _check_output(output)
    given = weights if isinstance(weights, Mapping) else {"grammar": weights} if weights else {}
    trained = find_trained("grammar", weights_by_kind(given).get("grammar"))
    model = trained.load()
    trees = read_treebank(treebank, model.relation, tags, given, tagging, encoding)
    with cluster, claimed_file(output) as (draft, folder):
        found = grammar.evaluate_grammar(model, trees, Workspace(folder), cluster)
        summary = _published(found, trained, draft)
    if (unknown := 1 - found["known_tags"]) > 0:
        warn(f"The model does not know {unknown:.2%} of the tags, which add nothing to a score.")
    return summary


def _check_output(output: Location | None) -> None:
    if output is not None:
        check_evaluation_output(locate(output))


def _published(found: Json, trained: Trained, draft: UPath | None) -> "pd.Series[Any]":
    model = {"weights": trained.path or "bundled", "weights_sha256": trained.sha256}
    summary = {**found, **model, **provenance()}
    if draft is not None:
        EVALUATION.write(draft, summary)
    return pd.Series(summary, dtype=object)
