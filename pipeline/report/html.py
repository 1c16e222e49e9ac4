"""A report as one web page. Every value is escaped, and the page may run only our own script."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup

from cuebank.pipeline.report.model import Explorer, Report


def render_html(report: Report) -> bytes:
    has_explorer = any(each.find(Explorer) for each in (report, *report.parts.values()))
    page = _environment().get_template("page.html")
    return page.render(report=report, has_explorer=has_explorer).encode()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "style_sheet": Markup(_source("report.css")),
        "explorer_script": Markup(_source("explorer.js")),
    }
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "base64": _base64,
        "sha256": lambda text: _base64(hashlib.sha256(text.encode()).digest()),
    }
    return environment


def _source(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


def _base64(content: bytes) -> Markup:
    """Its alphabet needs no escaping, and a figure is too long to scan for nothing."""
    return Markup(base64.b64encode(content).decode())
