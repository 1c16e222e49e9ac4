"""Finding the files of a source, which may be one file, a folder or a pattern."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from glob import has_magic
from stat import S_ISCHR, S_ISDIR, S_ISFIFO

import aiohttp
from fsspec.utils import glob_translate
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.storage.files import Json, digest
from cuebank.storage.sources.files import uncompressed
from cuebank.storage.tables.folders import STORE_FILE
from cuebank.storage.workspace import FOLDER

SOURCE_NAME = re.compile(r"[^.]+|.*\.(parquet|pq|xml(-p\w+)?|jsonl?|ndjson|te?xt|conllu?)", re.I)
_PAPERWORK = re.compile(r"(readme|licen[cs]e)(\.\w+)?|.*multistream-index.*", re.I)


@dataclass(frozen=True)
class SourceFile:
    url: str
    name: str  # its path below the source folder; empty if it is the whole source
    size: int
    stamp: str  # changes when the file does


def list_source(source: UPath, output: UPath) -> tuple[list[SourceFile], list[str]]:
    """The files to read, in order, and the names of those passed over."""
    files, passed_over = list_files(source, SOURCE_NAME.fullmatch, output)
    if not files:
        only = f" It holds only {listing(passed_over, 5)}." if passed_over else ""
        raise InputError(
            f"Found nothing to parse at {source}.{only} Give a file, or a folder of Parquet, "
            "MediaWiki XML, WikiExtractor, CoNLL-U or .txt files."
        )
    return files, passed_over


def list_files(
    source: UPath, is_wanted: Callable[[str], object], output: UPath | None = None
) -> tuple[list[SourceFile], list[str]]:
    """The wanted files of a file, folder or pattern, and the names of those passed over.

    `is_wanted` takes a file's name without the suffix of its compression.
    """
    ours: tuple[str, ...] = (f"{output.path}/",) if output else ()
    try:
        # Not is_file(), which takes a web server's folder for the page that lists it.
        mode = source.stat().st_mode if source.exists() else 0
        if S_ISFIFO(mode) or S_ISCHR(mode):
            raise InputError(f"{source} is a pipe, which workers cannot read. Give a file.")
        if mode and not S_ISDIR(mode):
            return [_file(source, "", source.fs.info(source.path))], []
        root = source
        while has_magic(root.path) and not root.exists():
            root = root.parent
        found: dict[str, Json] = (
            source.fs.find(source.path, detail=True)
            if root == source
            else _matching(root, source.path.removeprefix(root.path))
        )
        files, passed_over = [], []
        # A store has a copy of its stimuli, which would repeat their rows.
        marks = (path for path in found if path.endswith(f"/{STORE_FILE}"))
        ours += tuple(path.removesuffix(STORE_FILE) for path in marks)
        for path, info in sorted(found.items()):
            name = path.removeprefix(root.path.rstrip("/")).lstrip("/")
            hidden = any(part.startswith((".", "_", "~$")) for part in name.split("/"))
            hidden |= f"{FOLDER}/" in name  # the working files beside an output
            if hidden or info["type"] == "directory" or f"{path}/".startswith(ours):
                continue
            bare = uncompressed(name.rpartition("/")[2])
            if _PAPERWORK.fullmatch(bare):
                continue
            if is_wanted(bare):
                # A link's own entry says nothing about its target; the hub's cache is all links.
                # A web server's listing has no sizes.
                known = info.get("size") is not None and not info.get("islink")
                target = info if known else source.fs.info(path)
                files.append(_file(root / name, name, target))
            else:
                passed_over.append(name)
    except (OSError, aiohttp.ClientError) as error:
        raise InputError(f"Cannot read {source}: {error}") from error
    return files, passed_over


def _matching(folder: UPath, pattern: str) -> dict[str, Json]:
    """Brackets in the name of a folder that exists are no part of the pattern."""
    if not has_magic(folder.path):
        return folder.fs.glob(folder.path + pattern, detail=True)
    matches = re.compile(re.escape(folder.path) + glob_translate(pattern)).match
    return {
        path: info
        for path, info in folder.fs.find(folder.path, detail=True).items()
        if matches(path)
    }


def _file(path: UPath, name: str, info: Json) -> SourceFile:
    marks = ("mtime", "ETag", "Last-Modified", "LastModified", "generation", "blob_id", "created")
    stamp = digest(str([info.get(mark) for mark in marks]).encode())[:16]
    return SourceFile(str(path), name, info.get("size") or 0, stamp)
