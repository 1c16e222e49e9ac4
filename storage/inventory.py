"""The files that cuebank put in an output, with their sizes and checksums.

`verify` checks them, and they are the only files that a later command may replace or delete.
"""

import posixpath
from dataclasses import dataclass, field

from upath import UPath

from cuebank.storage.files import Stamp
from cuebank.storage.formats import Format
from cuebank.storage.workspace import Workspace

INVENTORY = Format("cuebank-inventory", 1)
INVENTORY_FILE = "inventory.json"
PUBLISHING_FILE = "publishing.json"  # the next inventory, while its files are moved into place


@dataclass(frozen=True)
class Inventory:
    """Files are named by their path from the folder that holds the working folder."""

    finished: bool
    files: dict[str, Stamp] = field(default_factory=dict)
    kind: str | None = None  # without one, it leaves out the files that partitions wrote
    partial: bool = False  # it lists only a report that was drawn again
    stale: list[str] = field(default_factory=list)  # files of the result that this one replaces
    only: list[str] | None = None  # patterns for what was drafted, if that was not everything

    @classmethod
    def read(cls, file: UPath) -> "Inventory | None":
        if not file.exists():
            return None
        stored = INVENTORY.read_if_intact(file) or {"finished": False, "files": {}}
        files = {
            posixpath.normpath(f"{file.parent.name}/{name}"): Stamp(*stamp)
            for name, stamp in stored.pop("files").items()
        }
        return cls(files=files, **stored)

    def write(self, file: UPath) -> None:
        files = {f"../{name}": stamp for name, stamp in sorted(self.files.items())}
        INVENTORY.write(file, vars(self) | {"files": files})


def read_inventory(working: UPath) -> Inventory | None:
    """An output counts as unfinished while its files are being moved into place."""
    if (coming := Inventory.read(working / PUBLISHING_FILE)) is not None:
        return Inventory(False, coming.files, coming.kind, coming.partial)
    return Inventory.read(working / INVENTORY_FILE)


def is_used_for(folder: UPath, kind: str) -> bool:
    """Whether an output of that kind has been begun in the folder, finished or not."""
    inventory = read_inventory(Workspace.inside(folder).root)
    return inventory is not None and inventory.kind == kind


def files_of(output: UPath) -> list[UPath]:
    """The files of the output's last finished result."""
    for workspace in Workspace.possible(output):
        if (inventory := read_inventory(workspace.root)) and inventory.finished:
            return [workspace.root.parent / name for name in inventory.files]
    return []


def is_made(output: UPath) -> bool:
    """Whether its command finished, and none of its files is gone."""
    return bool(files := files_of(output)) and all(file.exists() for file in files)
