"""A figure as a file: SVG for the report, and PDF or PNG on request."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from cuebank.errors import InputError
from cuebank.pipeline.report.figures.style import house_style

# Without dates, the same results give the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
    "png": {},
}


def picture_format(suffix: str) -> str:
    if (name := suffix.lower().lstrip(".")) not in _METADATA:
        raise InputError(
            f"Cannot draw a '{suffix}' file. Name one that ends in .svg, .png or .pdf."
        )
    return name


def render(figure: Figure, kind: str = "svg") -> bytes:
    with house_style():
        return _saved(figure, kind)


def render_pdf(figure: Figure) -> tuple[bytes, bool]:
    """Also says whether the PDF's own font lacks any of the figure's letters."""
    with house_style(), warnings.catch_warnings(record=True, action="always") as caught:
        content = _saved(figure, "pdf")
    return content, any("Glyph" in str(warning.message) for warning in caught)


def _saved(figure: Figure, kind: str) -> bytes:
    # Laid out here, since a figure that keeps its engine is drawn twice whenever it is saved.
    FigureCanvasSVG(figure)  # measures text without making pixels
    ConstrainedLayoutEngine().execute(figure)
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=150, metadata=_METADATA[kind])
    return content.getvalue()
