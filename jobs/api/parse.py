"""`cuebank.parse`."""

import pandas as pd

from cuebank.errors import listing
from cuebank.jobs.api.outputs import recorded
from cuebank.jobs.cautions import warn
from cuebank.jobs.cluster import Cluster
from cuebank.models.parsing.installed import DEFAULT_PIPELINE
from cuebank.pipeline.parse.corpus import Parsing
from cuebank.storage.files import Json, Location, locate


@recorded
def parse(
    source: Location,
    output: Location,
    *,
    pipeline: str = DEFAULT_PIPELINE,
    pos: bool = False,
    skip_bad_files: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Parse a file, folder, pattern or URL into the folder `output`, a Parquet row per token.

    Returns counts of what was kept, skipped and dropped, with the corpus's manifest in
    `attrs["cuebank"]`. Damaged articles raise a `CuebankWarning`. `pipeline` is the name or folder
    of a spaCy pipeline, and `pos` also fills the columns `pos` and `lemma`. A finished corpus is
    added to if its source has only grown. Otherwise it is replaced only with `overwrite`.
    """
    with Cluster(workers, scheduler) as cluster:
        options = (str(pipeline), pos, encoding, skip_bad_files, overwrite)
        manifest = Parsing.prepare(locate(source), locate(output), *options).run(cluster)
    for message in _cautions(manifest):
        warn(message)
    rows = [
        *(("kept", unit, manifest[f"{unit}s"]) for unit in ("article", "sentence", "token")),
        *(("skipped article", *item) for item in manifest["skipped_articles"].items()),
        *(("dropped", *item) for item in manifest["dropped"].items()),
    ]
    counts = pd.DataFrame(rows, columns=["outcome", "what", "count"])
    counts.attrs["cuebank"] = manifest
    return counts


def _cautions(manifest: Json) -> list[str]:
    messages = [
        f"Kept only what came before the damage in {bad['file']}: {bad['fault']}."
        for bad in manifest["damaged_files"]
    ]
    if names := manifest["source"]["passed_over"]:
        messages.append(f"Files not read, as their names are not a corpus's: {listing(names, 5)}.")
    if count := manifest["skipped_articles"].get("damaged"):
        first = manifest["damaged_articles"][0]
        messages.append(f"Damaged articles skipped: {count:,}. The first is in {first}.")
    if count := manifest["repeated_ids"]:
        messages.append(
            f"Articles with the id of an earlier one: {count:,}. All are kept, so article_id and "
            "sentence_id do not identify a sentence. Check the source for copies."
        )
    if not manifest["tokens"]:
        messages.append("The corpus is empty: every sentence was dropped.")
    return messages
