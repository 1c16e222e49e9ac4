"""Templates to pages. Every value is escaped."""

import base64
from importlib.resources import files

import jinja2

from cuebank.pipeline.report import prose

_TEMPLATES = files(__package__) / "templates"


def render_page(template: str, **values: object) -> bytes:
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
        "thousands": "{:,}".format,
        "base64": lambda content: base64.b64encode(content).decode(),
    }
    return environment.get_template(template).render(values).encode()
