"""Bytes, text and versioned JSON, on a local path or any fsspec URL."""

import codecs
import hashlib
import json
import lzma
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import webencodings
from upath import UPath

from cuebank.errors import InputError

Location = str | os.PathLike[str] | UPath
Json = dict[str, Any]


def locate(location: Location) -> UPath:
    """An absolute path, which means the same to a worker in another folder."""
    try:
        path = UPath(location)
        _ = path.fs
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot use '{location}': {error}") from error
    if path.storage_options != UPath(str(path)).storage_options:
        raise InputError(
            f"The options of {path} would not reach workers. Give a plain URL, and set them in "
            "the environment or in fsspec's configuration."
        )
    return UPath(os.path.abspath(os.path.expanduser(path.path))) if _is_local(path) else path


@contextmanager
def _reported(action: str, path: UPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot {action} {path}: {error.strerror or type(error).__name__}."
        ) from error


def read_bytes(path: UPath) -> bytes:
    with _reported("read", path):
        return path.read_bytes()


def read_unpacked(path: UPath) -> bytes:
    """The content of a file that its name may show to be compressed."""
    try:
        with _reported("read", path), path.fs.open(path.path, compression="infer") as stream:
            return stream.read()
    except (EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def write_bytes(path: UPath, content: bytes) -> None:
    """Readers see the old content or all of the new, even if two writers race or one dies."""
    with _reported("write", path):
        if not _is_local(path):
            path.write_bytes(content)  # object stores replace whole objects
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            draft.write_bytes(content)
            os.replace(draft.path, path.path)
        finally:
            draft.unlink(missing_ok=True)


def remove(path: UPath) -> None:
    """Delete a file or a whole folder, if it is there."""
    with _reported("remove", path):
        if path.exists():
            path.fs.rm(path.path, recursive=True)


def names_in(folder: UPath) -> list[str]:
    return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []


def decode(content: bytes, source: object, encoding: str | None = None) -> str:
    """A byte-order mark decides, else `encoding`, else UTF-8. Nothing is guessed."""
    name = encoding or "utf-8"
    try:
        fallback = webencodings.Encoding(name, codecs.lookup(name))
        return webencodings.decode(content, fallback, errors="strict")[0]
    except LookupError:
        raise InputError(f"There is no encoding '{name}'. Try cp1252 or utf-16.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line}: the text is not {name}. Save it as UTF-8, or name its "
            "encoding with --encoding (Excel on Windows writes cp1252)."
        ) from None


def decode_text(content: bytes, source: object, encoding: str | None) -> str:
    """As `decode`, for files in which a NUL can only mean a misreading."""
    if "\0" in (text := decode(content, source, encoding)):
        raise InputError(
            f"{source} holds NUL characters, so it is not plain text, or it is UTF-16 without a "
            "byte-order mark. Save it as UTF-8, or name its encoding with --encoding."
        )
    return text


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Format:
    """A kind of JSON document that cuebank stores, and the newest version that it knows."""

    name: str
    version: int

    @property
    def metadata(self) -> dict[str, str]:
        """The stamp for a file whose metadata is text."""
        return {"format": self.name, "version": str(self.version)}

    def dumps(self, document: Json, *, indent: int | None = 1) -> bytes:
        stamped = {"format": self.name, "version": self.version, **document}
        return json.dumps(stamped, indent=indent, ensure_ascii=False).encode()

    def write(self, path: UPath, document: Json) -> None:
        write_bytes(path, self.dumps(document))

    def read(self, path: UPath) -> Json:
        content = read_bytes(path)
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
            raise InputError(
                f"{path} has version {document['version']} of its format, and this cuebank reads "
                f"up to {self.version}. Upgrade cuebank."
            )
        return {key: value for key, value in document.items() if key not in ("format", "version")}


def _is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")
