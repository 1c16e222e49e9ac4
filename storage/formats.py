"""The stamp of format and version on all that cuebank stores."""

import json
import time
from dataclasses import dataclass
from typing import Any

from upath import UPath

from cuebank.errors import InputError, TooNew, Unreachable
from cuebank.storage.files import Json, read_bytes, write_bytes


@dataclass(frozen=True)
class Format:
    """A kind of JSON document that cuebank stores, and the newest version that it knows."""

    name: str
    version: int

    @property
    def metadata(self) -> dict[str, str]:
        """The stamp for a file whose metadata is text."""
        return {"format": self.name, "version": str(self.version)}

    def stamp(self, document: Json) -> Json:
        return {"format": self.name, "version": self.version, **document}

    def dumps(self, document: Json, *, indent: int | None = 1) -> bytes:
        return json.dumps(self.stamp(document), indent=indent, ensure_ascii=False).encode()

    def write(self, path: UPath, document: Json) -> None:
        write_bytes(path, self.dumps(document))

    def read(self, path: UPath) -> Json:
        return self.loads(read_bytes(path), path)

    def read_if_intact(self, path: UPath) -> Json | None:
        """For what a rerun can make again. None if it is missing or damaged."""
        try:
            return self.read(path) if path.exists() else None
        except (TooNew, Unreachable):
            raise
        except InputError:
            return None

    def loads(self, content: bytes, path: UPath) -> Json:
        try:
            document = json.loads(content)
        except ValueError:
            document = None
        return self.unstamp(document, path)

    def unstamp(self, document: Any, path: UPath) -> Json:
        """Check a document's format and version, and return the rest of it."""
        stamped = isinstance(document, dict) and isinstance(document.get("version"), int)
        if not stamped or document.get("format") != self.name:
            raise InputError(f"{path} is damaged, or is not in the format '{self.name}'.")
        if document["version"] > self.version:
            raise TooNew(
                f"{path} has version {document['version']} of its format, and this cuebank reads "
                f"up to {self.version}. Upgrade cuebank."
            )
        return {key: value for key, value in document.items() if key not in ("format", "version")}


def timestamp(seconds: float | None = None) -> str:
    """Of a moment, or of now, as every record spells it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
