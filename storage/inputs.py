"""A user's file, unpacked a block at a time. Only a small one is held in memory."""

import hashlib
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import IO

from fsspec.compression import compr
from fsspec.utils import infer_compression
from upath import UPath

from cuebank.errors import InputError, amount, listing
from cuebank.storage.decoding import as_text
from cuebank.storage.files import Location, blocks_of, is_local, locate, read_bytes
from cuebank.storage.remote import reported

ALWAYS_UNPACKED = 200 * 10**6  # bytes
MOST_GROWTH = 200  # beyond those, times the packed size; text grows about fivefold
UNPACKING_ERRORS = (
    *(OSError, EOFError, ValueError, lzma.LZMAError, zlib.error, zipfile.BadZipFile),
    RuntimeError,  # zipfile's, for a password or an unknown method
)
R_SUFFIXES = (".rds", ".rda", ".rdata")
_R_PACKINGS = {b"\x1f\x8b": "gzip", b"BZ": "bz2", b"\xfd7": "xz"}  # which its names do not show
MOST_HELD = 1 << 25  # bytes; a larger file is read from the disk each time
FIRST_BLOCK, LARGEST_BLOCK = 1 << 13, 1 << 22  # characters
_BLOCK_BYTES = 1 << 20
_FENCE = re.compile(r"```\w*\s*")
_ENCODING_OPTION = ", or name its encoding with --encoding"


def most_unpacked(packed: int) -> int:
    return ALWAYS_UNPACKED + MOST_GROWTH * packed


def check_unpacked(size: int, packed: int, source: object) -> None:
    if size > most_unpacked(packed):
        raise InputError(
            f"{source} unpacks to more than {amount(most_unpacked(packed))}, and the limit is "
            f"{amount(ALWAYS_UNPACKED)} plus {MOST_GROWTH} times the packed size. If it really is "
            "that large, unpack it and give the plain file."
        )


def lines_of(text: str) -> Iterator[str]:
    """With their endings, which are LF, CR or both."""
    return io.StringIO(text, newline="")


class _Stored:
    """A file's bytes, which can be read from the start again and again."""

    def __init__(self, path: UPath) -> None:
        self._path, self._held, self.size = path, None, 0
        with suppress(Exception):  # reading it says what is wrong
            self.size = path.fs.size(path.path) or 0
        if self.size <= MOST_HELD:  # a pipe too, which can be read only once
            self._held = read_bytes(path)
            self.size = len(self._held)
        elif not is_local(path):
            self._folder = tempfile.TemporaryDirectory()  # it goes when this object does
            self._path = UPath(self._folder.name) / "download"
            with reported("download", path), self._path.open("wb") as copy:
                copy.writelines(blocks_of(path))

    def open(self) -> IO[bytes]:
        if self._held is not None:
            return io.BytesIO(self._held)
        with reported("read", self._path):
            return open(self._path.path, "rb")


class InputFile:
    """Making one reads it through once, so an archive that is damaged or too large is refused."""

    def __init__(self, source: Location) -> None:
        path = locate(source)
        self.source, self._stored = str(source), _Stored(path)
        self._packing = infer_compression(path.name)
        self.name = path.stem if self._packing else path.name  # of the content
        if self._packing is None and self.suffix in R_SUFFIXES:
            with self._stored.open() as stored:
                self._packing = _R_PACKINGS.get(stored.read(2))
        try:
            if self._packing == "zip":
                self.name = self._only_member()
            self.opening, self.sha256, self.size = self._surveyed()
        except InputError:
            raise
        except UNPACKING_ERRORS as error:
            raise InputError(f"Cannot read {source}: {str(error).rstrip('.')}.") from None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stored_bytes(self) -> int:
        return self._stored.size

    def content(self) -> bytes:
        with self.opened() as stream:
            return stream.read()

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        with self._stored.open() as stored, self._unpacked(stored) as stream:
            yield stream

    def text(self, encoding: str | None) -> str:
        """With every line ending as a line feed."""
        return "".join(self.blocks(encoding, newline=None))

    def lines(self, encoding: str | None) -> Iterator[str]:
        for block in self.blocks(encoding):
            yield from lines_of(block)

    def blocks(self, encoding: str | None, newline: str | None = "") -> Iterator[str]:
        """Whole lines. The first blocks are small, since many callers only want the top."""
        try:
            with self.opened() as stream:
                text, size, is_fenced = as_text(stream, encoding, newline), FIRST_BLOCK, None
                while block := text.read(size) + text.readline():
                    if "\0" in block:
                        raise InputError(
                            f"{self.source} holds NUL characters, so it is not plain text, or it "
                            f"is UTF-16 without a byte-order mark. Save it as UTF-8"
                            f"{_ENCODING_OPTION}."
                        )
                    if is_fenced is None:  # copied from a chat or a README, with the ``` around it
                        is_fenced = bool(_FENCE.fullmatch(next(lines_of(block))))
                    if is_fenced:
                        lines = lines_of(block)
                        block = "".join("\n" if _FENCE.fullmatch(one) else one for one in lines)
                    yield block
                    size = min(2 * size, LARGEST_BLOCK)
        except UnicodeError:
            raise self._not_decodable(encoding) from None

    def _not_decodable(self, encoding: str | None) -> InputError:
        """A stream cannot say in which line. It is the first from which bytes must be dropped."""
        with suppress(UnicodeError), self.opened() as one, self.opened() as other:
            marked, dropped = (
                as_text(one, encoding, "", "replace"),
                as_text(other, encoding, "", "ignore"),
            )
            line, before = 1, ""
            for text, rest in zip_longest(marked, dropped):
                if text != rest:
                    return InputError(
                        f"{self.source}, line {line}: the text is not in the encoding "
                        f"{marked.encoding}. Save it as UTF-8{_ENCODING_OPTION} (Excel on Windows "
                        "writes cp1252)."
                    )
                line += text != "\r\n" or not before.endswith("\r")  # CR CR LF ends one line
                before = text
        return InputError(
            f"{self.source} has no byte-order mark. Name its byte order too, as in "
            f"--encoding={encoding}-le."
        )

    def _surveyed(self) -> tuple[bytes, str, int]:
        opening, digest, size = b"", hashlib.sha256(), 0
        with self._stored.open() as stored, self._unpacked(stored) as stream:
            while block := stream.read(_BLOCK_BYTES):
                check_unpacked(size := size + len(block), stored.tell(), self.source)
                opening = opening or block[:8]
                digest.update(block)
        return opening, digest.hexdigest(), size

    @contextmanager
    def _unpacked(self, stored: IO[bytes]) -> Iterator[IO[bytes]]:
        member = {"filename": self.name} if self._packing == "zip" else {}
        with compr[self._packing](stored, mode="rb", **member) as stream:
            yield stream

    def _only_member(self) -> str:
        with self._stored.open() as stored:
            members = zipfile.ZipFile(stored).namelist()
        names = [
            name
            for name in members
            if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")  # macOS's
        ]
        if len(names) != 1:
            raise InputError(
                f"{self.source} holds {len(names)} files ({listing(names, 5)}). Unpack it, and "
                "name the one to read."
            )
        return names[0]
