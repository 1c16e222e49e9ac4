"""The rows that `attend --at-cues` is given, as stretches of Parquet files that workers read."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from cuebank.errors import InputError
from cuebank.pipeline.stimuli import Stimuli
from cuebank.storage import sites
from cuebank.storage.cues.schema import Coordinate, coordinates_of
from cuebank.storage.files import Json, digest, locate, read_bytes
from cuebank.storage.sites import SitesPart
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.workspace import Workspace

_FOLDER = "sites"  # the input that says where a table of sites lies; no key depends on that


@dataclass(frozen=True)
class Stretch:
    part: SitesPart
    start: int
    stop: int


@dataclass(frozen=True)
class SiteRows:
    """A table of sites is planned from its manifest. Any other table is read, and handed on."""

    parts: list[SitesPart]
    record: Json  # as `Stimuli.record` gives it
    header: list[str]
    coordinates: list[Coordinate]
    inputs: dict[str, bytes]
    table: pa.Table | None = field(default=None, repr=False)

    @classmethod
    def of_sites(cls, root: UPath, columns: dict[str, str]) -> "SiteRows":
        found = sites.open_sites(root)
        if not found.manifest["rows"]:
            raise InputError(f"{root} holds no sites.")
        is_matched = bool(found.manifest["settings"]["match"])
        schema = sites.SCHEMA.append(sites.ITEM) if is_matched else sites.SCHEMA
        with_gaps = [name for name in schema.names if name.startswith("distractor")]
        record = {
            "source": str(root),
            "sha256": found.sha256,
            "rows": found.manifest["rows"],
            "columns": columns,
            "regions": [],
            "default_cue": None,
            "spacing": found.manifest["spacing"],
            # All whose rows it has, so that a store can tell that none of its own are gone.
            "parts": [one[:16] for one in (*found.grown_from, *(p.sha256 for p in found.parts))],
        }
        inputs = {_FOLDER: str(root).encode()}
        return cls(found.parts, record, schema.names, coordinates_of(schema, with_gaps), inputs)

    @classmethod
    def of_stimuli(cls, stimuli: Stimuli, block_sites: int) -> "SiteRows":
        table = pq.read_table(pa.BufferReader(to_parquet(stimuli.table.frame)))
        table, parts, inputs = table.replace_schema_metadata(), [], {}
        for start in range(0, len(table), block_sites):
            pq.write_table(block := table.slice(start, block_sites), buffer := io.BytesIO())
            sha256 = digest(content := buffer.getvalue())
            parts.append(SitesPart(f"{sha256[:32]}.parquet", sha256, len(block)))
            inputs[parts[-1].name] = content
        with_gaps = [name for name in table.column_names if table[name].null_count]
        coordinates = coordinates_of(table.schema, with_gaps)
        return cls(parts, stimuli.record(), table.column_names, coordinates, inputs, table)

    def cut(self, size: int) -> Iterator[list[Stretch]]:
        """Into runs of `size` rows. Only the last may be shorter."""
        stretches, room = list[Stretch](), size
        for part in self.parts:
            start = 0
            while start < part.rows:
                stretches.append(Stretch(part, start, stop := min(start + room, part.rows)))
                start, room = stop, room - (stop - start)
                if not room:
                    yield stretches
                    stretches, room = [], size
        if stretches:
            yield stretches


def read_stretches(workspace: Workspace, stretches: Sequence[Stretch]) -> pa.Table:
    """On a worker."""
    pointer = workspace.input(_FOLDER)
    folder = locate(read_bytes(pointer).decode()) if pointer.exists() else pointer.parent
    tables = (sites.read_sites(folder, one.part)[one.start : one.stop] for one in stretches)
    return pa.concat_tables(tables)
