"""The report of a job with several stages: what ran, where its outputs are, and what it found."""

import pandas as pd

from cuebank.errors import warn_caller
from cuebank.pipeline.overview.estimates import gather_estimates, outputs_of
from cuebank.pipeline.overview.figures import MOST_PANELS, draw_sweep, panel_names
from cuebank.pipeline.report.rendering import render_page
from cuebank.storage.files import write_bytes
from cuebank.storage.inventory import files_of
from cuebank.storage.service.stages import StagesFolder
from cuebank.storage.tables.files import write_table


def write_overview(folder: StagesFolder) -> pd.DataFrame:
    """Returns a row for each stage."""
    for stage, output in outputs_of(folder.root).items():
        if not output.exists():
            warn_caller(f"The stage '{stage}' has lost its output. Run the job again.")
    estimates = gather_estimates(folder.root)
    page, figures = draw_overview(folder, estimates)
    write_table(estimates, folder.estimates)
    folder.write_figures(figures)
    write_bytes(folder.report, page)

    stages = folder.load()["stages"]
    table = pd.DataFrame(stages)[["stage", "command", "state"]]
    table["output"] = [str(folder.root / s["stage"] / s["file"]) for s in stages]
    table.attrs["report"] = str(folder.report)
    table.attrs["summary"] = table[["stage", "state", "output"]].to_string(index=False)
    return table


def draw_overview(
    folder: StagesFolder, estimates: pd.DataFrame, *, is_dated: bool = False
) -> tuple[bytes, dict[str, bytes]]:
    """The page and its figures. A dated one stands beside the stages' reports alone."""
    reported = [
        stage
        for stage, output in outputs_of(folder.root).items()
        if output / folder.report.name in files_of(output)
    ]
    figures, undrawn = {}, 0
    swept = estimates[estimates["stage"].str.contains("/", regex=False)]
    if not swept.empty:
        stage, _, point = (swept["stage"].str.partition("/")[part] for part in range(3))
        swept = swept.assign(place=point, panel=panel_names(swept.assign(stage=stage)))
        figures["sweep"] = draw_sweep(swept)
        undrawn = max(swept["panel"].nunique() - MOST_PANELS, 0)
    page = render_page(
        "overview.html",
        **folder.load(),
        reported=reported,
        estimates=estimates.to_dict("records"),
        figures=figures,
        undrawn=undrawn,
        is_dated=is_dated,
    )
    return page, figures
