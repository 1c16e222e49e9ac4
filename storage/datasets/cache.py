"""Fetching a data set into the cache: a folder for each, with a receipt of what it holds."""

import logging
import os
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

import platformdirs
import pooch
from upath import UPath

from cuebank.errors import CuebankError, InputError, announce_download, warn_caller
from cuebank.storage.datasets.catalogue import DataSet, RemoteFile
from cuebank.storage.files import Location, locate, names_in, write_bytes
from cuebank.storage.formats import Format
from cuebank.storage.inputs import check_unpacked

RECEIPT = Format("cuebank-data", 1)
RECEIPT_NAME = "receipt.json"
TIMEOUT = 30  # seconds of silence from the server


def cache_folder(given: Location | None) -> UPath:
    default = os.environ.get("CUEBANK_CACHE") or platformdirs.user_cache_path("cuebank") / "data"
    folder = locate(given or default)
    if not isinstance(folder, Path):
        raise InputError(f"The cache must be a local folder, not {folder}.")
    return folder


def is_cached(data_set: DataSet, cache: UPath) -> bool:
    folder = cache / data_set.name
    received = _received(folder)
    return all(file.name in received and (folder / file.name).exists() for file in data_set.files)


def fetch(data_set: DataSet, cache: UPath, mirror: str | None = None) -> UPath:
    """The data set's folder. Files that are there and whole are not downloaded again."""
    folder = cache / data_set.name
    if names_in(folder) and not (folder / RECEIPT_NAME).exists():
        raise InputError(
            f"{folder} holds files that cuebank did not fetch. Move them, or use another --cache."
        )
    if mirror and not mirror.startswith(("http://", "https://")):
        raise InputError(f"The mirror '{mirror}' must begin with http:// or https://.")
    received = _received(folder)
    _write_receipt(data_set, folder, received)
    for file in data_set.files:
        url = f"{mirror.rstrip('/')}/{data_set.name}/{file.name}" if mirror else file.url
        present = folder / file.name
        # With no published checksum, the first download is what the cached copy must match.
        known = file.sha256 or received.get(file.name)
        if not (known and present.exists() and pooch.file_hash(present.path) == known):
            present.unlink(missing_ok=True)
            _download(url, file, folder)
            known = file.sha256 or pooch.file_hash(present.path)
        _unpack(file, folder)
        received[file.name] = known
        _write_receipt(data_set, folder, received)
    if not data_set.is_verified:
        warn_caller(
            f"'{data_set.name}' is unverified: cuebank has no checksum to compare it with. The "
            f"SHA-256 of what arrived is in {folder / RECEIPT_NAME}."
        )
    return folder


def _received(folder: UPath) -> dict[str, str]:
    receipt = folder / RECEIPT_NAME
    return RECEIPT.read(receipt)["sha256"] if receipt.exists() else {}


def _write_receipt(data_set: DataSet, folder: UPath, received: dict[str, str]) -> None:
    receipt = {
        "name": data_set.name,
        "licence": data_set.licence,
        "citation": data_set.citation,
        "verified": data_set.is_verified,
        "sha256": received,
    }
    RECEIPT.write(folder / RECEIPT_NAME, receipt)


def _download(url: str, file: RemoteFile, folder: UPath) -> None:
    def announce(response: Any, **_: object) -> None:
        if response.status_code == HTTPStatus.OK:  # called before the body, and for redirects too
            size = response.headers.get("Content-Length", "")
            announce_download(url, int(size) if size.isdecimal() else None, folder)

    downloader = pooch.HTTPDownloader(timeout=TIMEOUT, hooks={"response": announce})
    try:
        with _quiet():
            pooch.retrieve(url, file.sha256, file.name, folder.path, downloader=downloader)
    except OSError as error:  # which includes every error of requests
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"the server answered {status}" if status else type(error).__name__
        raise CuebankError(
            f"Cannot download {url}: {error.strerror or reason}. Try again, or name a server that "
            "has a copy with --mirror."
        ) from error
    except ValueError as error:
        raise CuebankError(
            f"{url} is not the published file, whose SHA-256 is {file.sha256}, so it was not "
            "kept. It changed at its source, or was damaged on the way."
        ) from error


def _unpack(file: RemoteFile, folder: UPath) -> None:
    if not file.members:
        return
    archive = folder / file.name
    try:
        with tarfile.open(archive.path) as opened:
            for entry in opened:  # each is measured before the next is sought
                check_unpacked(entry.offset_data + entry.size, archive.stat().st_size, archive)
            for member in file.members:
                if (content := opened.extractfile(member)) is None:
                    raise KeyError(member)
                write_bytes(folder / member, content.read())
    except InputError:
        archive.unlink()
        raise
    except (tarfile.TarError, KeyError, EOFError, OSError):
        archive.unlink()
        raise CuebankError(
            f"What arrived as {file.name} is not an archive that holds {file.members[0]}, so it "
            "was not kept. Try again, or name a server that has a copy with --mirror."
        ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    """pooch logs advice that is meant for programmers."""
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
