"""What the folder of one fit gives to an export."""

from upath import UPath

from cuebank.errors import InputError
from cuebank.pipeline.commands.export.contents import Methods, Part
from cuebank.pipeline.commands.fit.checks import Checks
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.report.checks import check_sections
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.fits import default_figures
from cuebank.pipeline.report.fits import fit_tables
from cuebank.pipeline.report.model import Report, Section
from cuebank.storage.files import names_in
from cuebank.storage.fits import FILES, MANIFEST, StoredFit


def export_parts(root: UPath) -> list[Part]:
    """For a folder that holds no study. It is refused unless it holds a fit."""
    present = set(names_in(root))
    if MANIFEST not in present or not present & set(FILES):
        raise InputError(
            f"{root} {'is no finished run' if root.exists() else 'does not exist'}. Name the "
            "output folder of `cuebank run`, `demo`, `fit`, `reading`, `robustness` or "
            "`intervene`."
        )
    fit = FitResult("model", StoredFit(root))
    with style.house_style():
        figures = default_figures(fit)
    estimates = Section("Estimates", [*fit_tables(fit), *figures])
    report = Report("A regression", [estimates, *check_sections([Checks.of(fit)])])
    return [Part(report, Methods("fit.txt", {"fit": fit}), {fit.name: fit})]
