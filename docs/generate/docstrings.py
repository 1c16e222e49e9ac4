"""MkDocs hook: add the pages of the public functions and the measures, from their docstrings."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import cuebank
from cuebank.models.retrieval.measures import MEASURES

FUNCTIONS = """# Python functions

This page shows the help of every public function, as `help(cuebank.score)` does in Python.
[Using cuebank from Python](python.md) is the overview.
"""
FORMULAS = """# The measures in detail

This page defines each [measure](scoring.md#measures), with an example that the tests run. A
`Spread` is cuebank's internal record of the weights at one cue. The examples give a weight for each
word, with the cue's own last, and count places from 0.
"""
# A heading as NumPy writes it, with a line of dashes, or as Google does, with a colon.
HEADING = re.compile(r"(?m)^([A-Z][a-z]+)(?:\n-{3,}|:)\n")


def _section(title: str, text: str) -> str:
    text = textwrap.dedent(text).strip()
    if text.startswith(">>>"):
        text = f"```pycon\n{text}\n```"
    elif title == "Parameters":
        text = re.sub(r"(?m)^(\S.*)\n {4}", r"\n`\1`\n:   ", text)
    return f"**{title}**\n\n{text}"


def _entry(name: str, function: Callable[..., object], with_signature: bool) -> str:
    summary, *parts = HEADING.split(inspect.getdoc(function) or "")
    blocks = [f"## {name}"]
    if with_signature:
        signature = inspect.signature(function)
        bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        call = f"cuebank.{name}{inspect.Signature(bare)}"
        blocks.append(f"```python\n{textwrap.fill(call, 80, subsequent_indent='    ')}\n```")
    return "\n\n".join([*blocks, summary, *map(_section, parts[::2], parts[1::2])])


def _page(top: str, functions: Mapping[str, Callable[..., object]], with_signatures: bool) -> str:
    return "\n\n".join([top, *(_entry(*named, with_signatures) for named in functions.items())])


def on_files(files: Files, config: MkDocsConfig) -> Files:
    public = {name: getattr(cuebank, name) for name in sorted(cuebank.__all__)}
    functions = {name: value for name, value in public.items() if inspect.isfunction(value)}
    measures = {name: measure.compute for name, measure in MEASURES.items()}
    pages = {
        "reference/functions.md": _page(FUNCTIONS, functions, with_signatures=True),
        "reference/measures.md": _page(FORMULAS, measures, with_signatures=False),
    }
    for path, content in pages.items():
        files.append(File.generated(config, path, content=content))
    return files
