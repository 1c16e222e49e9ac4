"""Reading a sealed store."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from upath import UPath

from cuebank.errors import InputError, listing
from cuebank.storage.attention.schema import (
    BLOCK_TOKENS,
    ROOT_METADATA,
    SHARD_LAGS,
    STIMULI,
    STORE,
    arrays_of,
)
from cuebank.storage.attention.shards import is_as_written, read_rows, read_span
from cuebank.storage.attention.writer import KIND
from cuebank.storage.files import Json, sizes_under
from cuebank.storage.inventory import is_used_for
from cuebank.storage.tables.stored import read_stored_parquet
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace

Integers = NDArray[np.int64]


class AttentionStore:
    """Zarr reads a missing chunk as padding, so a store that lacks one is refused.

    A partition passes `is_checked`, since its plan has looked for every chunk.
    """

    def __init__(self, root: UPath, *, is_checked: bool = False) -> None:
        self.root = root
        self._arrays: dict[str, Any] = {}  # opening one costs as much as reading it
        if not (root / ROOT_METADATA).exists() and _is_begun(root):
            raise unfinished_store(root)
        try:
            self._group: Any = zarr.open_group(str(root), mode="r", zarr_format=3)
        except (OSError, ValueError):
            problem = "is not an attention store" if root.exists() else "does not exist"
            raise InputError(f"{root} {problem}. `cuebank attend` makes one.") from None
        self.manifest: Json = STORE.unstamp(dict(self._group.attrs), root)
        if not is_checked and (missing := self.missing_files()):
            raise self._damaged(listing(missing, 3))

    def missing_files(self) -> list[str]:
        """The chunks and other files that the store should have and lacks."""
        present = {name for name, size in sizes_under(self.root).items() if size}
        expected = [STIMULI]
        if self._group.metadata.consolidated_metadata:
            self._arrays |= dict(self._group.arrays())  # far quicker than one by one
        for name in arrays_of(self.manifest["convention"]["start_token"]):
            with self._reading(name) as array:
                cells = self._shards(array) if name == "attention" else _cells(array)
                chunks = map(array.metadata.encode_chunk_key, cells)
                expected += [f"{name}/{file}" for file in (ROOT_METADATA, *chunks)]
        return [name for name in expected if name not in present]

    def _shards(self, array: Any) -> Iterator[tuple[int, ...]]:
        """A block has shards only for the lags that its tokens reach."""
        if not is_as_written(array):  # a missing chunk then shows as NaN when it is read
            return
        if array.shape[3] <= SHARD_LAGS:
            yield from _cells(array)
            return
        # By Zarr, which passes over a missing chunk, so that all missing files can be named.
        contexts = self._read("context", slice(None)).clip(max=array.shape[3] - 1)
        reaches = np.maximum.reduceat(contexts, range(0, len(contexts), BLOCK_TOKENS))
        for block, reach in enumerate(reaches.tolist()):
            yield from product([block], range(array.shape[1]), [0], range(reach // SHARD_LAGS + 1))

    @cached_property
    def stimuli(self) -> Table:
        frame = read_stored_parquet(self.root / STIMULI)
        given = self.manifest["input"]
        regions = tuple(given["regions"])
        return Table(frame, given["source"], given["sha256"], regions, given["default_cue"])

    @cached_property
    def texts(self) -> list[slice]:
        """Each text's tokens, in the order of the stimuli."""
        starts, counts = self._span("text_start").tolist(), self._span("text_pieces").tolist()
        if min(starts + counts) < 0:
            raise self._damaged("the index of texts")
        return [slice(start, start + count) for start, count in zip(starts, counts, strict=True)]

    def coordinate(self, name: str, tokens: slice = slice(None)) -> list[Any]:
        return self._span(name, tokens).tolist()

    def surprisal(self, tokens: Integers) -> NDArray[np.float32]:
        """Of tokens that have a context."""
        values = self._span("surprisal", slice(tokens.min(), tokens.max() + 1))
        values = values[tokens - tokens.min()]
        if np.isnan(values).any():
            raise self._damaged("surprisal")
        return values

    def attention(
        self, tokens: Integers, contexts: Integers, layers: list[int]
    ) -> NDArray[np.float32]:
        """Weights over (token, layer, head, lag), for tokens with so many tokens of context.

        A start token's weight stands at the lag after the first of those tokens. Heads and lags
        that the store does not keep are NaN.
        """
        kept, heads = contexts.clip(max=self.manifest["max_lag"]), self.manifest["heads"]
        places, reach = list(map(self.manifest["layers"].index, layers)), int(kept.max()) + 1
        with self._reading("attention") as array:
            stored = read_rows(array, self.root / "attention", tokens, places, reach)
        if (np.isnan(stored[:, :, 0]) & (np.arange(reach) <= kept[:, None, None])).any():
            raise self._damaged("attention")
        has_start = self.manifest["convention"]["start_token"]
        shape = (*stored.shape[:2], self.manifest["model"]["heads"], contexts.max() + 1 + has_start)
        if stored.shape == shape:
            return stored
        weights = np.full(shape, np.nan, np.float32)
        weights[:, :, heads, :reach] = stored
        if has_start:
            start = self._read("start_attention", tokens, places)
            if np.isnan(start).any():
                raise self._damaged("start_attention")
            for row, context in enumerate(contexts):
                weights[row, :, :, context + 1][:, heads] = start[row]
        return weights

    def _read(self, name: str, *selection: Any) -> NDArray[Any]:
        with self._reading(name) as array:
            return array.get_orthogonal_selection(selection)

    def _span(self, name: str, span: slice = slice(None)) -> NDArray[Any]:
        with self._reading(name) as array:
            return read_span(array, self.root / name, span)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Any]:
        try:
            if name not in self._arrays:
                self._arrays[name] = self._group[name]
            yield self._arrays[name]
        except (KeyError, OSError, RuntimeError, ValueError) as error:
            raise self._damaged(name) from error

    def _damaged(self, part: str) -> InputError:
        return damaged_store(self.root, part)


def _cells(array: Any) -> Iterator[tuple[int, ...]]:
    sizes = zip(array.shape, array.shards or array.chunks, strict=True)
    return product(*(range(math.ceil(size / chunk)) for size, chunk in sizes))


def is_store(root: UPath) -> bool:
    """Finished or not."""
    return root.is_dir() and ((root / ROOT_METADATA).exists() or _is_begun(root))


def _is_begun(root: UPath) -> bool:
    return Workspace.inside(root).stage() == "attend" or is_used_for(root, KIND.name)


def unfinished_store(root: UPath) -> InputError:
    return InputError(
        f"The store {root} is unfinished. Run the same `cuebank attend` command again: it does "
        "only what is missing."
    )


def damaged_store(root: UPath, part: str) -> InputError:
    return InputError(
        f"The store {root} is damaged: {part} is missing or corrupt. Run `cuebank verify` "
        "on it, and then the same `cuebank attend` again to rebuild what that names."
    )
