"""`cuebank.ablate`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd

from cuebank.errors import InputError
from cuebank.jobs.api.outputs import claimed_file, recorded, table_file
from cuebank.jobs.api.pictures import optional_picture
from cuebank.jobs.api.tagged import read_treebank
from cuebank.jobs.cluster import Cluster
from cuebank.models.grammar.fitting import Fitting
from cuebank.pipeline.grammar import train_grammar
from cuebank.pipeline.stage import provenance
from cuebank.storage.evaluations import ABLATION
from cuebank.storage.files import Location
from cuebank.storage.scores import write_scores


@recorded
def ablate(
    train: Location,
    test: Location,
    *,
    windows: Sequence[int] = (0, 1, 2, 3, 4, 5, 6),
    output: Location | None = None,
    plot: Location | None = None,
    relation: str = Fitting.relation,
    epochs: int = Fitting.epochs,
    rate: float = Fitting.rate,
    seed: int = Fitting.seed,
    train_tags: Location | None = None,
    test_tags: Location | None = None,
    weights: Mapping[str, Location] | None = None,
    tagging: str = "sentence",
    encoding: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Train a grammar model for each window, in parallel, and test each: a row per window."""
    cluster = Cluster(workers, scheduler)
    fittings = [Fitting(size, relation, epochs, rate, seed) for size in sorted(set(windows))]
    if not fittings:
        raise InputError("Name at least one window, as in --windows 0,1,2.")
    if (train_tags is None) != (test_tags is None):
        raise InputError("Give both --train-tags and --test-tags, from the same tagger.")
    table_file(output)
    picture = optional_picture(plot)
    first, second = (
        read_treebank(file, relation, tags, weights, tagging, encoding)
        for file, tags in ((train, train_tags), (test, test_tags))
    )
    with cluster, claimed_file(output) as (draft, folder):
        table = train_grammar.ablate(first, second, fittings, folder, cluster)
        settings = {name: value for name, value in asdict(fittings[0]).items() if name != "window"}
        manifest = {**provenance(), **settings, "train": first.record, "test": second.record}
        table.attrs["cuebank"] = manifest
        if draft is not None:
            write_scores(table, manifest, draft, ABLATION)
    if picture:
        from cuebank.pipeline.report.figures.evaluations import draw_ablation

        picture.draw(draw_ablation, table)
    return table
