"""The report: one HTML file that needs nothing else, and its figures and verdicts beside it."""

import base64
from collections import Counter
from importlib.resources import files

import jinja2
import pandas as pd

from cuebank.pipeline.report import prose
from cuebank.pipeline.report.claims import examine_claim, verdict_table
from cuebank.pipeline.report.explorer import explorer_data
from cuebank.pipeline.report.figures import draw_figures
from cuebank.pipeline.report.results import Results
from cuebank.storage.files import write_bytes
from cuebank.storage.tables.files import write_table

_TEMPLATES = files(__package__) / "templates"


def write_report(results: Results) -> pd.DataFrame:
    """Returns the verdicts. Nothing is written until all of it has been drawn."""
    folder = results.folder
    findings = [examine_claim(claim, results) for claim in results.job.claim]
    figures, verdicts = draw_figures(results), verdict_table(findings)
    claimed = {claim.fit for claim in results.job.claim}
    page = _template().render(
        results=results,
        findings=findings,
        unclaimed={
            fit: prose.describe_fit(fit, results)
            for fit in results.fits.values()
            if fit.name not in claimed
        },
        figures=figures,
        scores=_score_summary(results),
        explorer=explorer_data(results),
        origins=_origins(results),
    )
    folder.write_figures({figure.name: figure.svg for figure in figures})
    write_table(verdicts, folder.verdicts)
    write_bytes(folder.report, page.encode())
    return verdicts


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (_TEMPLATES / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["prose"] = prose
    environment.filters |= {
        "number": prose.number,
        "probability": prose.probability,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    return environment.get_template("report.html")


def _score_summary(results: Results) -> pd.DataFrame:
    """Of the predictors that are one column each."""
    frame = results.stimuli.table.frame
    columns = [name for name in results.scoring["predictors"] if name in frame.columns]
    return frame[columns].astype(float).describe().T if columns else pd.DataFrame()


def _origins(results: Results) -> list[tuple[str, int]]:
    """Who wrote the items, where a column `origin` says."""
    table = results.stimuli.table
    if table.find("origin") is None:
        return []
    return Counter(filter(None, table.texts("origin"))).most_common(5)
