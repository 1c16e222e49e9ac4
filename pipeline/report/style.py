"""One look for every figure. Its colours stay distinct for colour-blind readers."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from cuebank.errors import InputError

BLUE, ORANGE, INK, GREY = "#0072b2", "#d55e00", "#1c2430", "#8a93a0"
PALE_BLUE, PALE_ORANGE = "#b5d6ea", "#f7d9c0"

# Without dates, the same results give the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a user's word is a dollar
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "cuebank",
    "font.family": "sans-serif",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.use": True,
}


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # in SVG the reader's fonts draw it
        yield


def picture_format(suffix: str) -> str:
    if (name := suffix.lower().lstrip(".")) not in _METADATA:
        raise InputError(
            f"Cannot draw a '{suffix}' file. Name one that ends in .svg, .png or .pdf."
        )
    return name


def render(figure: Figure, kind: str = "svg") -> bytes:
    """Call it inside `house_style`."""
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=150, metadata=_METADATA[kind])
    return content.getvalue()


def shortened(label: str, most: int = 40) -> str:
    printable = "".join(char if char.isprintable() else " " for char in label)
    return printable if len(printable) <= most else f"{printable[: most - 1]}…"
