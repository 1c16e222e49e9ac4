"""The folder of an export, in which people go on to edit."""

from collections.abc import Mapping
from dataclasses import dataclass
from glob import escape

from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.storage.files import Json, Stamp, digest, read_bytes, write_bytes
from cuebank.storage.formats import Format
from cuebank.storage.inventory import INVENTORY_FILE, PUBLISHING_FILE, Inventory
from cuebank.storage.outputs import Kind, Output
from cuebank.storage.workspace import FOLDER

EXPORT = Format("cuebank-export", 1)
_RECORD = "export.json"


@dataclass(frozen=True)
class ExportFolder:
    root: UPath

    def write(self, files: Mapping[str, bytes], provenance: Json) -> None:
        """Replace an earlier export, but never a file that somebody made or changed."""
        record = self.root / _RECORD
        earlier = EXPORT.read(record)["files"] if record.exists() else {}
        earlier = {name: found for name, found in earlier.items() if self._is_inside(name)}
        digests = {name: digest(content) for name, content in files.items()}
        found = {
            name: read_bytes(self.root / name)
            for name in (*earlier, *files)
            if (self.root / name).exists()
        }
        ours = [
            name
            for name, content in found.items()
            if digest(content) in (earlier.get(name), digests.get(name))
            or self._is_listed(name, content)
        ]
        if taken := [name for name in files if name in found and name not in ours]:
            raise InputError(
                f"The export would replace work in {self.root} that is not as cuebank wrote it: "
                f"{listing(taken, 5)}. Move that, or choose another folder with -o."
            )
        names = [escape(name) for name in (_RECORD, *earlier, *files)]
        # Any folder will do, since the files that are in the way have just been refused.
        kind = Kind(
            "export", names, _RECORD, recognises=lambda _: True, lists=lambda _: [_RECORD, *ours]
        )
        output = Output(self.root, kind)
        output.check()
        with output.claimed() as draft:
            for name, content in files.items():
                write_bytes(draft / name, content)
            EXPORT.write(draft / _RECORD, {**provenance, "files": digests})

    def _is_inside(self, name: str) -> bool:
        return self.root.resolve() in (self.root / name).resolve().parents

    def _is_listed(self, name: str, content: bytes) -> bool:
        """An export that was killed while it was published has inventories, but no record."""
        places = (self.root / FOLDER / file for file in (INVENTORY_FILE, PUBLISHING_FILE))
        inventories = filter(None, map(Inventory.read, places))
        return any(inventory.files.get(name) == Stamp.of(content) for inventory in inventories)
