"""Reading a sealed store of sites."""

import math
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import zarr
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.storage.attention.reader import AttentionStore, Integers, unfinished_store
from cuebank.storage.cues.schema import (
    CHUNK_LAGS,
    TABLE,
    Layout,
    data_files,
    finished_manifest,
    is_site_store,
    table_file,
)
from cuebank.storage.files import for_each, read_bytes, sizes_under
from cuebank.storage.remote import reported
from cuebank.storage.tables.files import as_frame
from cuebank.storage.tables.table import Table

Weights = NDArray[np.float32]


class SiteStore(AttentionStore):
    """It answers as a store would whose texts end at their cues, and have a token for each word.

    With `rows`, its stimuli are only those sites.
    """

    def __init__(self, root: UPath, rows: range | None = None, *, is_checked: bool = False) -> None:
        if (manifest := finished_manifest(root)) is None:
            raise unfinished_store(root)
        self.root, self.manifest, self._arrays = root, manifest, {}
        self.layout = Layout(**manifest["layout"])
        self.rows = range(manifest["sites"]) if rows is None else rows
        self._group = zarr.open_group(str(root), mode="r", zarr_format=3)
        if not is_checked and (missing := self.missing_files()):
            raise self._damaged(listing(missing, 3))

    def missing_files(self) -> list[str]:
        present = {name for name, size in sizes_under(self.root).items() if size}
        return [name for name in data_files(self.manifest) if name not in present]

    @cached_property
    def stimuli(self) -> Table:
        table, given = self.table(self.rows), self.manifest["input"]
        flags = [field.name for field in table.schema if field.type == pa.bool_()]
        frame = as_frame(table).astype(dict.fromkeys(flags, "boolean"))  # which may be empty
        frame = frame.set_axis(range(self.rows.start + 1, self.rows.stop + 1))
        regions = tuple(given["regions"])
        return Table(frame, given["source"], given["sha256"], regions, given["default_cue"])

    @cached_property
    def texts(self) -> list[slice]:
        """A site's first token has the number of its row."""
        return [slice(row, row + 1) for row in self.rows]

    def table(self, rows: range, columns: list[str] | None = None) -> pa.Table:
        size, tables = self.layout.block_sites, []
        blocks = range(rows.start // size, math.ceil(rows.stop / size))
        for run, of_run in groupby(blocks, lambda block: block // self.layout.run_blocks):
            groups, path = [b % self.layout.run_blocks for b in of_run], table_file(self.root, run)
            try:
                with reported("read", path), path.open("rb") as file:
                    tables.append(pq.ParquetFile(file).read_row_groups(groups, columns, False))
            except (pa.ArrowException, InputError) as error:
                raise self._damaged(path.name) from error
        return pa.concat_tables(tables).slice(rows.start % size, len(rows))

    def hashes(self) -> NDArray[np.uint64]:
        """Of its sites' rows in the table."""
        size, rows = self.layout.run_sites, self.rows
        runs = range(rows.start // size, math.ceil(rows.stop / size))
        files = [table_file(self.root, run, "hashes") for run in runs]
        content = b"".join(for_each(self.root, read_bytes, files))
        hashes = np.frombuffer(content, "<u8", len(content) // 8)[rows.start % size :][: len(rows)]
        if len(hashes) < len(rows):
            raise self._damaged(TABLE)
        return hashes

    def places_of(self, hashes: NDArray[np.uint64]) -> Integers:
        """For each hash, the number of a site whose row has it, or -1 if none has."""
        known, places = _sorted_hashes(self.root, self.manifest["fingerprint"])
        at = np.searchsorted(known, hashes).clip(max=len(known) - 1)
        return np.where(known[at] == hashes, places[at], -1)

    def summary(self, name: str, rows: Integers) -> Weights:
        """Sites x layers x heads."""
        return self._read(name, rows)

    def weights(self, rows: Integers) -> list[Weights | None]:
        """For each site, layers x heads x lags, or None if it has no attention."""
        found: dict[int, Weights | None] = {}
        size = self.layout.chunk_sites
        for chunk in np.unique(rows // size).tolist():
            wanted = np.unique(rows[rows // size == chunk])
            parts: list[Weights] = []
            # Further lags are read only while some site still reaches them.
            while not parts or not np.isnan(parts[-1][:, 0, 0, -1]).all():
                lags = slice(len(parts) * CHUNK_LAGS, (len(parts) + 1) * CHUNK_LAGS)
                if parts and lags.start >= self.manifest["lags"]:
                    break
                span = slice(chunk * size, (chunk + 1) * size)
                parts.append(self._read("attention", span, slice(None), slice(None), lags))
                parts[-1] = parts[-1][wanted % size]
            for row, values in zip(wanted.tolist(), np.concatenate(parts, -1), strict=True):
                count = int(np.count_nonzero(~np.isnan(values[0, 0])))
                found[row] = values[..., :count].astype(np.float32) if count else None
        return [found[row] for row in rows.tolist()]

    def attention(self, tokens: Integers, contexts: Integers, layers: list[int]) -> Weights:
        rows, heads, has_start = tokens - contexts, self.layout.heads, self.layout.has_start
        places = list(map(self.layout.layers.index, layers))
        shape = (len(layers), self.manifest["model"]["heads"], contexts.max() + 1 + has_start)
        weights = np.full((len(rows), *shape), np.nan, np.float32)
        starts = self.summary("start_attention", rows) if has_start else None
        for at, (stored, context) in enumerate(zip(self.weights(rows), contexts, strict=True)):
            if stored is None or stored.shape[-1] != context + 1:
                raise self._damaged("attention")
            if starts is not None:
                stored = np.dstack([stored, starts[at]])
            weights[at][:, heads, : stored.shape[-1]] = stored[places]
        return weights


@lru_cache(maxsize=1)  # every block that a worker writes again looks its rows up
def _sorted_hashes(root: UPath, fingerprint: str) -> tuple[NDArray[np.uint64], Integers]:
    """With the site of each. The fingerprint tells a store from the one that it replaced."""
    hashes = SiteStore(root, is_checked=True).hashes()
    places = np.argsort(hashes, kind="stable")
    return hashes[places], places


def open_store(root: UPath, *, is_checked: bool = False) -> AttentionStore:
    """Of either kind."""
    kind = SiteStore if is_site_store(root) else AttentionStore
    return kind(root, is_checked=is_checked)
