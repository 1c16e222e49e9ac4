"""MkDocs hook: let the same Markdown work in the repository and on the site.

A page may link to a file outside docs/, such as a bundled job or a model card. The site gets a
copy of that file under repository/. If the file is missing, MkDocs reports a dead link.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).resolve().parents[1]
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")


def _place(path: Path) -> str:
    """Where a file of the repository is on the site."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return f"repository/{path.relative_to(DOCS.parent).as_posix()}"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = [Path(file.abs_src_path) for file in files.documentation_pages() if file.abs_src_path]
    while pages:
        page = pages.pop()
        for link in LINK.findall(page.read_text("utf-8")):
            target = (page.parent / link).resolve()
            if target.is_file() and _place(target) not in files.src_uris:
                files.append(File.generated(config, _place(target), abs_src_path=str(target)))
                if target.suffix == ".md":
                    pages.append(target)
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.abs_src_path is None:
        return markdown
    folder = Path(page.file.abs_src_path).parent

    def on_site(link: re.Match[str]) -> str:
        target = _place((folder / link[0]).resolve())
        return Path(os.path.relpath(target, Path(page.file.src_uri).parent)).as_posix()

    # In a table, GitHub needs a backslash before a bar in code, and MkDocs would print it.
    markdown = re.sub(
        r"(?m)^\|.*",
        lambda row: re.sub(r"`[^`]+`", lambda code: code[0].replace("\\|", "|"), row[0]),
        markdown,
    )
    return LINK.sub(on_site, markdown)
