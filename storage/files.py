"""Reading and writing bytes, on a local path or any fsspec URL."""

import errno
import hashlib
import os
import posixpath
import re
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, NamedTuple, TypeVar

from upath import UPath

from cuebank.errors import InputError, shortened
from cuebank.storage.remote import check_no_credentials, reported, without_listings_cache

Location = str | os.PathLike[str] | UPath
Json = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

REQUESTS_AT_ONCE = 16
_BLOCK_BYTES = 1 << 23
_ALWAYS_SHORT_ENOUGH = 255  # bytes in a path
UNFINISHED_SUFFIX = ".partial"


class Stamp(NamedTuple):
    """What a file's content is recognised by."""

    size: int
    crc32: int

    @classmethod
    def of(cls, content: bytes) -> "Stamp":
        return cls(len(content), zlib.crc32(content))

    @classmethod
    def of_file(cls, path: UPath) -> "Stamp":
        """It may be larger than memory."""
        size = crc32 = 0
        for block in blocks_of(path):
            size, crc32 = size + len(block), zlib.crc32(block, crc32)
        return cls(size, crc32)


def locate(location: Location) -> UPath:
    """An absolute path, which means the same to a worker in another folder."""
    check_no_credentials(str(location))
    without_listings_cache()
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
    if not is_local(path):
        return path
    _check_name(absolute := os.path.abspath(os.path.expanduser(path.path)))
    return UPath(absolute)


def paths_among(values: Iterable[object]) -> list[UPath]:
    return [locate(one) for one in values if isinstance(one, str | os.PathLike | UPath)]


def _check_name(path: str) -> None:
    """Even asking whether such a file exists would raise. Each disk has its own limit."""
    if "\0" in path:
        raise InputError(f"The path {shortened(path)!r} holds a NUL character. Take it out.")
    if len(path.encode(errors="replace")) > _ALWAYS_SHORT_ENOUGH:
        try:
            os.lstat(path)
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG:
                raise InputError(f"The path '{shortened(path)}' is too long for a file.") from None


def within(home: UPath, path: str) -> UPath:
    """A path in a file of settings, which counts from that file's folder."""
    is_absolute = "://" in path or os.path.isabs(os.path.expanduser(path))
    if is_absolute or is_local(home):
        return locate(path if is_absolute else home / f"./{path}")  # a::b is a name, not a protocol
    return home.with_segments(posixpath.normpath(f"{home.path}/{path}"))  # no key holds ".."


def read_bytes(path: UPath) -> bytes:
    with reported("read", path):
        return whole_file(path)


def blocks_of(path: UPath) -> Iterator[bytes]:
    with reported("read", path), path.fs.open(path.path, "rb") as file:
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")


def whole_file(path: UPath) -> bytes:
    """In one request, since an object that is replaced between two cannot be read."""
    return path.read_bytes() if is_local(path) else path.fs.cat_file(path.path)


def write_bytes(path: UPath, content: bytes) -> Stamp:
    """Readers see the old content or all of the new, even if two writers race or one dies."""
    with reported("write", path):
        if is_local(path):
            with _replacing(path) as temporary:
                temporary.write_bytes(content)
        else:
            path.fs.pipe_file(path.path, content)  # object stores replace whole objects
    return Stamp.of(content)


@contextmanager
def writing(path: UPath) -> Iterator[IO[bytes]]:
    """As `write_bytes`, for content that comes in pieces. Only a whole file is put in place."""
    if is_local(path):
        with reported("write", path), _replacing(path) as temporary, temporary.open("wb") as file:
            yield file
        return
    with reported("write", path), tempfile.TemporaryDirectory(prefix="cuebank-") as folder:
        with open(here := os.path.join(folder, path.name), "wb") as file:
            yield file
        path.fs.put_file(here, path.path)


@contextmanager
def _replacing(path: UPath) -> Iterator[UPath]:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{UNFINISHED_SUFFIX}")
    try:
        yield temporary
        os.replace(temporary.path, path.path)
    finally:
        temporary.unlink(missing_ok=True)


def copy(source: UPath, target: UPath) -> None:
    """Within one disk or store. No file is changed in place, so a hard link will do."""
    with reported("write", target):
        if not is_local(target):
            target.fs.cp_file(source.path, target.path)
            return
        with _replacing(target) as temporary:
            try:
                os.link(source.path, temporary.path)
            except OSError:
                shutil.copyfile(source.path, temporary.path)


def move(source: UPath, target: UPath) -> None:
    """Within one disk or store. It replaces `target` in one step."""
    if is_local(target):
        with reported("write", target):
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                os.replace(source.path, target.path)
                return
            except OSError as error:
                if error.errno != errno.EXDEV:  # a link may lead to another disk
                    raise
    copy(source, target)
    with reported("remove", source):
        source.fs.rm_file(source.path)


def create(path: UPath, content: bytes) -> bool:
    """Write a file that is not there yet. Of several who try at once, one succeeds."""
    with reported("write", path):
        if is_local(path):
            return _create_local(path, content)
        return _create_remote(path, content)


def _create_local(path: UPath, content: bytes) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(path.path, "xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    except OSError:
        remove(path)  # a full disk leaves it empty
        raise
    return True


def _create_remote(path: UPath, content: bytes) -> bool:
    try:
        path.fs.pipe_file(path.path, content, mode="create")
    except OSError:  # S3's client does not always call it FileExistsError
        if not path.exists():
            raise
        return whole_file(path) == content  # our own, if a lost reply made the client try again
    return True


def remove(path: UPath) -> None:
    """Delete a file or a whole folder, if it is there."""
    with reported("remove", path), suppress(FileNotFoundError, NotADirectoryError):
        if not is_local(path):
            # Not fs.rm, which takes run[1] for a pattern, and deletes run1.
            for_each(path, partial(_remove_remote, path), path.fs.find(path.path))
        elif os.path.isdir(path.path) and not os.path.islink(path.path):
            shutil.rmtree(path.path)
        else:
            os.unlink(path.path)


def _remove_remote(folder: UPath, file: str) -> None:
    with suppress(FileNotFoundError):
        folder.fs.rm_file(file)


def names_in(folder: UPath) -> list[str]:
    with reported("list", folder):
        try:
            if is_local(folder):
                return sorted(os.listdir(folder.path))
            # Not is_dir() first: it takes a store that is away for a folder that is not there.
            found = {name.rstrip("/") for name in folder.fs.ls(folder.path, detail=False)}
        except (FileNotFoundError, NotADirectoryError):
            return []
    return sorted(posixpath.basename(name) for name in found - {folder.path.rstrip("/")})


def in_natural_order(name: str) -> tuple[str, str]:
    """A key by which list2 comes before list10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def sizes_under(root: UPath) -> dict[str, int]:
    """Of every file in a folder, at any depth, by its path from there."""
    with reported("list", root):
        if is_local(root) and root.is_dir():
            return dict(sorted(_local_sizes(root.path, "")))
        found = root.fs.find(root.path, detail=True)
    return {
        posixpath.relpath(name, root.path): info["size"] or 0
        for name, info in found.items()
        if info["type"] != "directory" and not name.endswith("/")  # some stores list empty folders
    }


def _local_sizes(folder: str, prefix: str) -> Iterator[tuple[str, int]]:
    """What fsspec finds, several times as fast. Files may vanish while they are listed."""
    with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _local_sizes(entry.path, f"{prefix}{entry.name}/")
            elif entry.is_symlink() and not os.path.exists(entry):
                yield prefix + entry.name, 0
            else:
                with suppress(FileNotFoundError):
                    yield prefix + entry.name, entry.stat().st_size


def for_each(where: UPath, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Many small reads or writes. An object store is slow to answer one, but takes many at once."""
    if is_local(where):
        return list(map(work, items))
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        return list(threads.map(work, items))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of(digests: Iterable[str]) -> str:
    """Identifies the rows of several files, wherever they lie."""
    return digest("".join(digests).encode())


def is_same(one: UPath, other: UPath) -> bool:
    if not (is_local(one) and is_local(other)):
        return one == other
    try:
        return os.path.samefile(one.path, other.path)  # also where names ignore case, as on a Mac
    except OSError:
        return os.path.realpath(one.path) == os.path.realpath(other.path)


def is_within(path: UPath, folder: UPath) -> bool:
    """Whether it is that file or folder under any name, or lies inside it."""
    real = UPath(os.path.realpath(path.path)) if is_local(path) else path
    return any(is_same(place, folder) for place in {path, *path.parents, *real.parents})


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")
