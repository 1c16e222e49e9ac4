"""`cuebank.export`."""

import pandas as pd

from cuebank.errors import InputError
from cuebank.jobs.cautions import warn
from cuebank.jobs.studies.reports import export_parts
from cuebank.pipeline.export.files import export_files
from cuebank.pipeline.stage import provenance
from cuebank.storage.exports import ExportFolder
from cuebank.storage.files import Location, locate
from cuebank.storage.inventory import taking_inventory
from cuebank.storage.remote import reported


def export(run: Location, *, output: Location | None = None) -> pd.DataFrame:
    """Write what a paper needs from a finished run, into `output` or else the run's `export`.

    That is tidy data, an R script that refits each model in lme4, LaTeX tables, PDF figures, and
    methods with their references. A file that was edited since an earlier export is never
    replaced. Returns a row for each file, with the folder in `attrs["folder"]`.
    """
    root = locate(run)
    folder = ExportFolder(root / "export" if output is None else locate(output))
    if folder.root.resolve() == root.resolve():
        raise InputError(f"{root} is the run itself. Choose another folder, or leave out -o.")
    exported = export_files(export_parts(root))
    contents = {name: file.content for name, file in exported.files.items()}
    with reported("make", folder.root), taking_inventory(folder.root):
        folder.write(contents, provenance())
    for caution in exported.cautions:
        warn(caution)
    rows = [(name, file.kind, file.about) for name, file in exported.files.items()]
    listed = pd.DataFrame(rows, columns=["file", "kind", "about"])
    listed.attrs = {"folder": str(folder.root), "cautions": exported.cautions}
    return listed
