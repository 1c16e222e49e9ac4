"""The life cycle of every output: check it, claim it, write a draft, and publish the draft.

A command never writes into its output. It writes into a draft in the working folder, which is moved
into place once it is whole. So a command that is interrupted leaves the earlier result as it was,
and only this module replaces or deletes results.
"""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape

from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.storage.claims import claim
from cuebank.storage.files import (
    UNFINISHED_SUFFIX,
    Json,
    Stamp,
    for_each,
    is_within,
    move,
    names_in,
    paths_among,
    remove,
    sizes_under,
)
from cuebank.storage.inventory import INVENTORY_FILE, PUBLISHING_FILE, Inventory, read_inventory
from cuebank.storage.remote import reported
from cuebank.storage.workspace import DRAFT, FOLDER, MANIFEST, PLAN_FILE, Workspace, published

_FILE = "file"
_FEW = 20


@dataclass(frozen=True)
class Kind:
    """What sets one kind of output apart. A pattern matches a file, or a folder and its files."""

    name: str  # for messages, as in "corpus"
    names: Sequence[str]  # patterns for all that it writes
    seal: str  # the file without which no reader opens it
    recognises: Callable[[UPath], bool]  # whether a folder holds one, going by its own files
    lists: Callable[[UPath], Iterable[str]] = lambda _: ()  # its files, going by its own records
    partitioned: Sequence[str] = ()  # patterns for what partitions write, which a rerun resumes
    shares_folder: bool = True  # whether it may be begun among other files


@dataclass(frozen=True)
class Output:
    """A folder of results, or one file with its working folder beside it.

    `differences` names the inputs and settings in which a finished output differs from the one
    that is asked for. If there are any, the output is replaced only with `overwrite`.
    """

    path: UPath
    kind: Kind
    differences: Callable[[], Sequence[str]] = tuple
    overwrite: bool = False

    @classmethod
    def file(cls, path: UPath) -> "Output":
        """The user named this very file, so it is replaced whatever it holds."""
        names = [escape(path.name), escape(path.name + FOLDER)]
        seal = f"{path.name}{FOLDER}/{MANIFEST}"
        kind = Kind(
            _FILE, names, seal, recognises=lambda _: True, lists=lambda _: [path.name, seal]
        )
        return cls(path, kind)

    @cached_property
    def working(self) -> UPath:
        """The folder for the stages' working files, which outlive a draft."""
        return (Workspace.beside if self._is_file else Workspace.inside)(self.path).root

    @property
    def draft(self) -> UPath:
        """Where the command writes what is to appear at `path`."""
        return self._drafts / self.path.name if self._is_file else self._drafts

    def check(self, inputs: Iterable[object] = ()) -> None:
        """Refuse to replace an input, other work, or a different result. It writes nothing."""
        with reported("read", self.path):
            present = [] if self._is_file else names_in(self.path)
            taken = [name for name in present if _matches(name, self.kind.names)]
            written = [self.path] if self._is_file else [self.path / name for name in taken]
            for given in paths_among(inputs):
                if any(is_within(given, place) for place in (*written, self.working)):
                    raise InputError(
                        f"Writing {self.path} would change the input {given}. Move the input, or "
                        "choose another output."
                    )
            if not self._is_file:
                self._check_folder(present, taken)
            if not self.overwrite and (differences := self.differences()):
                raise InputError(
                    f"{self.path} holds a finished {self.kind.name} that was made from other "
                    f"inputs or settings: {'; '.join(differences)}. Choose another output, or "
                    "replace it with --overwrite."
                )

    @contextmanager
    def claimed(self, only: Sequence[str] | None = None) -> Iterator[UPath]:
        """Hold the output, and yield its draft, which is published if the block succeeds.

        Earlier results that the draft lacks are deleted. With `only`, just the names that match
        these patterns are published or deleted. The rest of the output stays, and so does what the
        partitions of an interrupted command left in the draft.
        """
        with reported("make", self.path), claim(self.path, self.working) as check_claim:
            self._move_into_place()  # in case the last command was killed while it did so
            self.check()  # another command may have finished since the caller's check
            self._begin()
            yield self.draft
            check_claim()
            self._seal(only)
            try:
                self._move_into_place()
            except KeyboardInterrupt:
                self._move_into_place()
                raise

    @property
    def _is_file(self) -> bool:
        return self.kind.name == _FILE

    @cached_property
    def _base(self) -> UPath:
        return self.working.parent

    @cached_property
    def _drafts(self) -> UPath:
        return self.working / DRAFT

    def _check_folder(self, present: list[str], taken: list[str]) -> None:
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Name a folder for the {self.kind.name}.")
        is_recognised, inventory = self.kind.recognises(self.path), read_inventory(self.working)
        if inventory and inventory.kind:
            if inventory.kind == self.kind.name:
                return
            raise InputError(
                f"{self.path} holds other work: cuebank uses it for its {inventory.kind}. Choose "
                f"another folder for the {self.kind.name}."
            )
        listed = list(inventory.files) if inventory else []
        if is_recognised or self.kind.seal in listed:
            return
        visible = [name for name in present if not name.startswith(".")]
        if others := listed or (taken if self.kind.shares_folder else visible):
            raise InputError(
                f"{self.path} holds other work, such as {min(others)}, and no {self.kind.name}. "
                "Choose a new or empty folder."
            )

    def _begin(self) -> None:
        is_new = not (self.path if self._is_file else self.path / self.kind.seal).exists()
        if is_new and read_inventory(self.working) is None:
            Inventory(False, kind=self.kind.name).write(self.working / INVENTORY_FILE)
        left = [n for n in sizes_under(self._drafts) if not _matches(n, self.kind.partitioned)]
        for_each(self.path, remove, [self._drafts / name for name in left])

    def _seal(self, only: Sequence[str] | None) -> None:
        """Record the new result. From then on it is published, by this command or the next."""
        earlier = read_inventory(self.working) or Inventory(False)
        recorded = {name: stamp for name, stamp in earlier.files.items() if self._may_hold(name)}
        ours = recorded.keys() | filter(self._may_hold, self.kind.lists(self.path))
        files = self._drafted_results(only)
        # Without a list of its files, a folder is known only by its kind, whose names are ours.
        is_listed = not earlier.partial and (earlier.finished or earlier.kind is not None)
        if is_listed:
            self._check_unused(files.keys() - ours)
        replaced = recorded.keys() if earlier.kind and earlier.finished else ours
        gone = [name for name in replaced - files.keys() if only is None or _matches(name, only)]
        stale = sorted(name for name in gone if not self._was_edited(name, recorded.get(name)))
        if only is None:
            coming = Inventory(True, files, self.kind.name, stale=stale)
        else:
            kept = {name: stamp for name, stamp in recorded.items() if name not in gone}
            coming = Inventory(True, kept | files, earlier.kind, not is_listed, stale, list(only))
        coming.write(self.working / PUBLISHING_FILE)

    def _drafted_results(self, only: Sequence[str] | None) -> dict[str, Stamp]:
        """They include the files of partitions that the earlier result already has."""
        names, stamps = self._drafted(only), dict[str, Stamp]()
        drafted = {(self._drafts / name).path for name in names}
        for workspace in _workspaces(self._drafts, names):
            stamps |= workspace.stamps_from(self._drafts)
            reused = workspace.reused_files()
            for_each(self.path, remove, [file for file in reused if file.path in drafted])
        rest = [name for name in names if _is_result(name) and name not in stamps]
        read = for_each(self.path, lambda name: Stamp.of_file(self._drafts / name), rest)
        every = stamps | dict(zip(rest, read, strict=True))
        return {name: stamp for name, stamp in every.items() if _is_result(name)}

    def _drafted(self, only: Sequence[str] | None) -> list[str]:
        names = [name for name in sizes_under(self._drafts) if not name.endswith(UNFINISHED_SUFFIX)]
        return names if only is None else [name for name in names if _matches(name, only)]

    def _may_hold(self, name: str) -> bool:
        is_inside = not name.startswith("/") and ".." not in name.split("/")
        return is_inside and _matches(name, self.kind.names)

    def _check_unused(self, new: Collection[str]) -> None:
        present, tops = set(), {name.partition("/")[0] for name in new}
        if len(tops) > _FEW:  # one listing, and not one for each part
            there = set(map(str.casefold, names_in(self._base)))
            tops = {top for top in tops if top.casefold() in there}
        for top in tops:
            present |= {posixpath.normpath(f"{top}/{n}") for n in sizes_under(self._base / top)}
        folders = {folder for name in present for folder in _folders_above(name)}
        in_the_way = (present | folders) & set(new)
        in_the_way |= present & {folder for name in new for folder in _folders_above(name)}
        if in_the_way := {name for name in in_the_way if not self._is_of_a_related_output(name)}:
            raise InputError(
                f"The {self.kind.name} would replace files in {self._base} that cuebank did not "
                f"write: {listing(sorted(in_the_way), 5)}. Move them and run the command again, "
                "which keeps the work that is done."
            )

    def _is_of_a_related_output(self, name: str) -> bool:
        """The demo's folder holds run folders, so a file may have been written for either."""
        file = self._base / name
        for folder in (self._base.parent, *(self._base / above for above in _folders_above(name))):
            inventory = read_inventory(Workspace.inside(folder).root) if folder.is_dir() else None
            stamp = inventory and inventory.files.get(posixpath.relpath(file.path, folder.path))
            if stamp and file.is_file() and Stamp.of_file(file) == stamp:
                return True
        return False

    def _was_edited(self, name: str, stamp: Stamp | None) -> bool:
        """A table that somebody added to is theirs. A changed part of a corpus is only damaged."""
        file = self._base / name
        if stamp is None or _matches(name, self.kind.partitioned) or not file.exists():
            return False
        return file.is_dir() or Stamp.of_file(file) != stamp

    def _move_into_place(self) -> None:
        """Publish a sealed draft. This is safe to repeat, and on a disk it needs no more room."""
        if (coming := Inventory.read(self.working / PUBLISHING_FILE)) is None:
            return
        earlier = Inventory.read(self.working / INVENTORY_FILE) or Inventory(False)
        seal, names = self.kind.seal, self._drafted(coming.only)
        rest = [name for name in names if name != seal]
        replaced = [name for name in rest if name in earlier.files or not earlier.kind]
        is_changed = any(earlier.files.get(name) != coming.files.get(name) for name in replaced)
        if seal in names and (is_changed or coming.stale):
            remove(self._base / seal)  # so that no reader opens a mixture
        for workspace in _workspaces(self._drafts, names):
            Workspace(published(workspace.root)).keep_only(workspace.plan()["partitions"])
        for_each(self.path, lambda name: move(self._drafts / name, self._base / name), rest)
        self._delete(list(filter(self._may_hold, coming.stale)))
        if seal in names:
            move(self._drafts / seal, self._base / seal)
        if coming.only is None or not sizes_under(self._drafts):
            remove(self._drafts)
        move(self.working / PUBLISHING_FILE, self.working / INVENTORY_FILE)

    def _delete(self, stale: list[str]) -> None:
        for_each(self.path, remove, [self._base / name for name in stale])
        folders = {above for file in stale for above in _folders_above(file)}
        for name in sorted(folders, reverse=True):
            folder = self._base / name
            is_working = name.endswith(FOLDER) and f"{name}/{MANIFEST}" in stale
            if folder != self.working and (is_working or set(names_in(folder)) <= {FOLDER}):
                remove(folder)


def differences(earlier: Json, wanted: Json) -> list[str]:
    """A phrase for each setting of a finished output that differs from the one now asked for."""
    return [
        f"{name.replace('_', ' ')} was {earlier[name]}, and is now {value}"
        for name, value in wanted.items()
        if earlier.get(name, value) != value
    ]


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(
        fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*") for pattern in patterns
    )


def _is_result(name: str) -> bool:
    return f"{FOLDER}/" not in name or name.endswith(f"{FOLDER}/{MANIFEST}")


def _folders_above(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]


def _workspaces(base: UPath, names: Iterable[str]) -> list[Workspace]:
    plans = (name for name in names if f"{FOLDER}/" in name and name.endswith(f"/{PLAN_FILE}"))
    return [Workspace((base / name).parent) for name in plans]
