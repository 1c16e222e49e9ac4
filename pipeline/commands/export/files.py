"""Every file of an export. All are made before any is written."""

import csv
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from cuebank.errors import listing
from cuebank.models.regression.designs.design import Specification
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.priors.stated import stated_priors
from cuebank.pipeline.commands.export.brms import BRIDGE_DRAWS, BrmsModel, brms_model
from cuebank.pipeline.commands.export.contents import Part
from cuebank.pipeline.commands.export.lme4 import Lme4Call, lme4_call
from cuebank.pipeline.commands.export.methods import write_methods
from cuebank.pipeline.commands.export.names import Names
from cuebank.pipeline.commands.export.r_data import RData
from cuebank.pipeline.commands.export.rendering import render_text
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.report import latex
from cuebank.pipeline.report.figures.drawing import render_pdf
from cuebank.pipeline.report.model import Drawing, Table
from cuebank.storage.files import Json

TOLERANCE = 0.25  # posterior SDs between a coefficient's mean and lme4's estimate


class File(NamedTuple):
    kind: str
    about: str
    content: bytes


class _Model(NamedTuple):
    file: str
    rows: int
    family: str  # in words
    data: RData
    lme4: Lme4Call | None
    brms: BrmsModel
    sampling: Json
    has_priors: bool


@dataclass
class Export:
    files: dict[str, File] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)

    def add(self, name: str, kind: str, about: str, content: str | bytes) -> None:
        content = content.encode() if isinstance(content, str) else content
        self.files[name] = File(kind, about, content)


def export_files(parts: Sequence[Part]) -> Export:
    export, names = Export(), {kind: Names("-") for kind in ("data", "tables", "figures")}
    fits: dict[str, FitResult] = {}
    inputs = []
    for part in parts:
        study = part.prefix
        for name, table in part.data.items():
            file = f"data/{names['data'].new(f'{study} {name}')}.csv"
            export.add(file, "data", f"The whole table of {name}", _csv(table))
        fits |= {names["data"].new(f"{study} {name}"): fit for name, fit in part.fits.items()}
        tables = _add_tables(export, part, names["tables"])
        inputs.append(tables + _add_figures(export, part, names["figures"]))
    if fits:
        add_models(export, fits, " ".join(part.about_fits for part in parts if part.fits))

    methods = write_methods(parts)
    export.add("methods.txt", "methods", "As plain text, with its references", methods.text)
    export.add("methods.tex", "methods", "For natbib", methods.latex)
    entries = "\n".join(work.bibtex for work in methods.cited)
    export.add("references.bib", "methods", "The works that the methods cite", entries)
    paper = render_text("paper.tex", parts=inputs, cites=bool(entries))
    export.add("paper.tex", "preview", "Methods, tables and figures in one document", paper)
    if undated := [work.authors for work in methods.cited if not work.year.isdecimal()]:
        export.cautions.append(
            f"Add the year and the venue to the references: {listing(undated)}. cuebank does not "
            'have them, so methods.txt and references.bib say "n.d."'
        )
    return export


def _add_tables(export: Export, part: Part, names: Names) -> list[str]:
    stems = []
    for table in part.report.find(Table):
        if table.name and table.columns:
            name = names.new(f"{part.prefix} {table.name}")
            text = latex.render_table(table, f"tab:{name}")
            export.add(f"tables/{name}.tex", "table", table.title, text)
            stems.append(f"tables/{name}")
    return stems


def _add_figures(export: Export, part: Part, names: Names) -> list[str]:
    stems = []
    for drawing in part.report.find(Drawing):
        name = names.new(f"{part.prefix} {drawing.name}")
        stem = f"figures/{name}"
        if isinstance(drawing.figure, bytes):
            export.add(f"{stem}.svg", "figure", drawing.title, drawing.figure)
            continue
        pdf, lacks_letters = render_pdf(drawing.figure)
        text = latex.render_figure(drawing, f"{stem}.pdf", f"fig:{name}")
        export.add(f"{stem}.pdf", "figure", drawing.title, pdf)
        export.add(f"{stem}.tex", "caption", drawing.title, text)
        stems.append(stem)
        if lacks_letters:
            export.cautions.append(
                f"{stem}.pdf shows boxes for letters that its font lacks. Name a font that has "
                "them first in font.sans-serif, in a matplotlibrc file."
            )
    return stems


def add_models(export: Export, fits: dict[str, FitResult], about: str = "") -> None:
    """Their rows, our estimates and the R script. `fits` are keyed by plain names."""
    models, estimates = {}, []
    for name, fit in fits.items():
        specification, file = Specification(**fit.manifest["model"]), f"data/{name}.csv"
        data, sampling = RData(fit.data, specification), fit.manifest["sampling"]
        priors = stated_priors(data.design, specification.priors)
        lme4, brms = lme4_call(data), brms_model(data, priors, fit.manifest["bayes_factors"])
        if brms.nulls:
            sampling = sampling | {"draws": max(sampling["draws"], BRIDGE_DRAWS)}
        family = FAMILIES[specification.family].title
        models[name] = _Model(file, len(fit.data), family, data, lme4, brms, sampling, bool(priors))
        label = "row"
        while label in fit.data:
            label += "_"
        rows = fit.data.rename_axis(label).reset_index()
        export.add(file, "data", f"The rows of the model {name}", _csv(rows))
        fixed = fit.manifest["coefficients"]
        kinds = ["coefficient"] * fixed + ["variation"] * (len(fit.summary) - fixed)
        estimates.append(
            fit.summary.assign(model=name, kind=kinds, r_term=lme4.terms if lme4 else "")
        )
        export.cautions += [f"Fit {name}: {problem}" for problem in fit.problems]
    ours = pd.concat(estimates)[["model", "term", "kind", "r_term", "mean", "sd"]]
    export.add("estimates.csv", "data", "cuebank's estimates, for refit.R", _csv(ours))
    comment = textwrap.wrap(" ".join(about.split()), 96)
    script = render_text("refit.R", models=models, comment=comment, tolerance=TOLERANCE)
    export.add("refit.R", "script", "Refits each model in lme4 or brms", script)


def _csv(table: pd.DataFrame) -> str:
    """With all text quoted, since R would end a line at a lone carriage return."""
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
