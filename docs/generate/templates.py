"""The templates of the generated pages, which stand beside this file."""

from pathlib import Path

import jinja2

HERE = Path(__file__).parent
DOCS = HERE.parent


def render(name: str, /, **values: object) -> str:
    template = jinja2.Template(
        (HERE / f"{name}.md.jinja").read_text("utf-8"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return template.render(**values)
