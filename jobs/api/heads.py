"""`cuebank.heads`."""

from collections.abc import Mapping

import pandas as pd
from upath import UPath

from cuebank.errors import check_range, listing
from cuebank.jobs.api.outputs import claimed_file, recorded, table_file
from cuebank.jobs.api.pictures import optional_picture
from cuebank.jobs.cautions import warn
from cuebank.jobs.cluster import Cluster
from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.heads import best_heads, plan_heads, relation_arcs
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.stage import run_stage
from cuebank.storage.files import Location, locate
from cuebank.storage.heads import CHOSEN_HEADS, HEAD_SCORES, check_heads_output
from cuebank.storage.scores import write_scores
from cuebank.storage.sentences import read_sentences
from cuebank.storage.workspace import Workspace


@recorded
def heads(
    treebank: Location,
    relation: str = "nsubj",
    *,
    output: Location | None = None,
    plot: Location | None = None,
    save: Location | None = None,
    top: int = 3,
    model: Location | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """How often each head weighs a relation's dependent most: `layer, head, accuracy`.

    `treebank` is in CoNLL-U. The result's `attrs["cuebank"]["baseline"]` is the best fixed offset.
    `plot` names a picture for the map of heads. `save` names a .json file for the `top` heads,
    which then stands for them wherever heads are selected, as in `target@subjects.json`.
    """
    cluster, chosen = Cluster(workers, scheduler), resolve_convention(convention, choices)
    check_range("top", top, 1, 100_000)
    table_file(output)
    if save is not None:
        check_heads_output(locate(save))
    picture = optional_picture(plot)
    file, relation = read_sentences(locate(treebank), encoding), relation.strip()
    arcs = relation_arcs(file, relation)
    planned = PlannedModel(model, chosen)
    with cluster, claimed_file(output) as (draft, folder):
        table = run_stage(plan_heads(file, arcs, planned, chosen, Workspace(folder)), cluster)
        manifest = table.attrs["cuebank"]
        manifest["relation"] = relation
        if draft is not None:
            write_scores(table, manifest, draft, HEAD_SCORES)
    if picture:
        from cuebank.pipeline.report.figures.head_map import draw_head_map

        picture.draw(draw_head_map, table)
    if save is not None:
        _save(best_heads(table, top), locate(save))
    if skipped := manifest["skipped"]:
        warn(
            f"Sentences left out: {len(skipped)}. The first is at line {skipped[0]['line']}: "
            f"{skipped[0]['reason']}"
        )
    return table


def _save(best: pd.DataFrame, path: UPath) -> None:
    manifest, chosen = best.attrs["cuebank"], best.to_dict("records")
    about = {key: value for key, value in manifest.items() if key != "skipped"}
    CHOSEN_HEADS.write(path, {"heads": chosen, **about})
    least = manifest["baseline"]["accuracy"]
    if weak := [f"{own['layer']}.{own['head']}" for own in chosen if own["accuracy"] <= least]:
        warn(f"{path} has heads that do no better than a fixed offset: {listing(weak)}.")
