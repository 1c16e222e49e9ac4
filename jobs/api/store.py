"""`cuebank.attend` and `cuebank.query`."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr

from cuebank.jobs.api.outputs import recorded, table_file
from cuebank.jobs.api.pictures import optional_picture
from cuebank.jobs.arguments import TableSource
from cuebank.jobs.cautions import warn_of_skipped_rows
from cuebank.jobs.cluster import Cluster
from cuebank.jobs.progress import say
from cuebank.jobs.sparing import protect_stored_input, sparing_inputs
from cuebank.models.conventions import resolve_convention
from cuebank.pipeline.attend import Keeping, plan_attend, store_output
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.query import query_store
from cuebank.pipeline.selections import read_selection
from cuebank.pipeline.stage import run_stage
from cuebank.pipeline.stimuli import read_stimuli
from cuebank.pipeline.stored import StoredStimuli
from cuebank.pipeline.texts import kind_of, read_texts
from cuebank.storage.files import Location, locate
from cuebank.storage.tables.files import write_table


@recorded
def attend(
    stimuli: TableSource,
    output: Location,
    *,
    model: Location | None = None,
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    columns: Mapping[str, str] | None = None,
    dtype: str = "float32",
    heads: str = "all",
    max_lag: int | None = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> xr.Dataset:
    """Store the attention of stimuli or of running texts in Zarr at `output`, and open it lazily.

    A second call does only what is missing, so rows added at the end are simply appended. A
    finished store of other rows or settings is replaced only with `overwrite`.
    """
    cluster, root = Cluster(workers, scheduler), locate(output)
    keeping = Keeping(dtype, read_selection(heads), max_lag)
    is_text = kind_of(stimuli, columns, encoding, sheet) != "stimuli"
    chosen = resolve_convention(convention, choices, texts=is_text)
    read = read_texts if is_text else read_stimuli
    table = read(stimuli, columns, encoding, sheet, chosen)
    planned = PlannedModel(model, chosen)
    store = store_output(table, root, planned, chosen, keeping, overwrite)
    store.check()
    stage = plan_attend(table, store.draft, planned, chosen, keeping, skip_bad_rows, say)
    with cluster, store.claimed():
        manifest = run_stage(stage, cluster)
    warn_of_skipped_rows(manifest)
    return xr.open_zarr(str(root))


@sparing_inputs
def query(
    store: Location,
    text: int | str,
    heads: str,
    *,
    level: str = "word",
    convention: str | None = None,
    choices: Mapping[str, str | float] | None = None,
    output: Location | None = None,
    plot: Location | None = None,
) -> pd.DataFrame:
    """One text's attention in the chosen `heads`, a row for each head, query and key.

    `text` is a text's id, or a stimulus's row number.
    `plot` names a .svg, .png or .pdf file for a heat map.
    """
    file, picture = table_file(output), optional_picture(plot)
    stored = StoredStimuli(locate(store))
    protect_stored_input(stored.store.manifest, file)
    table = query_store(stored, text, heads, level, stored.convention(convention, choices))
    if picture:
        from cuebank.pipeline.report.figures.heat_map import draw_heat_map

        picture.draw(draw_heat_map, table, str(heads))
    if file is not None:
        write_table(table, file)
    return table
