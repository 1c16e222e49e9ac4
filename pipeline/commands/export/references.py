"""The works that a methods paragraph may cite, as BibTeX and as plain text."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache

from cuebank.pipeline.commands.export.rendering import TEMPLATES
from cuebank.pipeline.report import prose

_VENUES = ("journal", "booktitle", "publisher", "institution")
_ACCENTS = {"\u0308": '"', "\u0301": "'"}


@dataclass(frozen=True)
class Reference:
    key: str
    kind: str
    fields: dict[str, str]

    @property
    def year(self) -> str:
        return self.fields["year"]

    @property
    def authors(self) -> str:
        """As a citation names them."""
        names = self._surnames
        return f"{names[0]} et al." if len(names) > 2 else " and ".join(names)

    @property
    def credits(self) -> list[str]:
        """The ways in which a job's credit line may name it."""
        *others, last = self._surnames
        in_full = " & ".join(filter(None, [", ".join(others), last]))
        return [f"{names} ({self.year})" for names in (in_full, self.authors)]

    @property
    def _surnames(self) -> list[str]:
        return [name.partition(",")[0] for name in self.fields["author"].split(" and ")]

    @property
    def bibtex(self) -> str:
        fields = self.fields | {"title": f"{{{self.fields['title']}}}"}  # keeps its capitals
        lines = "".join(f"  {name} = {{{_in_ascii(text)}}},\n" for name, text in fields.items())
        return f"@{self.kind}{{{self.key},\n{lines}}}\n"

    @property
    def text(self) -> str:
        fields = self.fields
        names = [" ".join(name.split(", ")[::-1]) for name in fields["author"].split(" and ")]
        issue = fields.get("volume", "") + (f"({fields['number']})" if "number" in fields else "")
        place = [*map(fields.get, _VENUES), issue, fields.get("pages", "").replace("--", "–")]
        parts = [prose.joined(names), self.year, fields["title"], ", ".join(filter(None, place))]
        said = " ".join(f"{part.rstrip('.')}." for part in (*parts, fields.get("note")) if part)
        return said + (f" https://doi.org/{fields['doi']}" if "doi" in fields else "")


@cache
def references() -> dict[str, Reference]:
    entries = tomllib.loads((TEMPLATES / "references.toml").read_text("utf-8"))
    return {key: Reference(key, entry.pop("kind"), entry) for key, entry in entries.items()}


def _in_ascii(text: str) -> str:
    """BibTeX works on bytes, so it would cut an accented letter in half."""
    parted = unicodedata.normalize("NFD", text)
    return re.sub("(.)([\u0301\u0308])", lambda m: f"{{\\{_ACCENTS[m[2]]}{m[1]}}}", parted)
