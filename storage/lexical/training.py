"""What training keeps in MODEL/.cuebank, where each of its stages has a workspace.

count/          for each slice of the corpus, its counts: a row group for each bucket of words
vocabulary/     for each bucket, the counts that are high enough, and the rest pooled
pairs/          for each slice, its pairs as row numbers: a row group for each block
train-N/        each replica's state after round N, in bands of rows
merge-N/        those states merged
checkpoint.json the last whole round
publish/        the record that the model was written
"""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError
from upath import UPath

from cuebank.errors import CuebankError, InputError
from cuebank.storage.files import Format, Json, names_in, remove, write_bytes
from cuebank.storage.lexical.weights import WEIGHTS
from cuebank.storage.workspace import FOLDER, Workspace

TABLE = Format("cuebank-training-table", 1)
STATE = Format("cuebank-training-state", 1)
CHECKPOINT = Format("cuebank-checkpoint", 1)

TABLE_FILE = "table.parquet"
_CHECKPOINT_FILE = "checkpoint.json"


@dataclass
class Checkpoint:
    run: str  # the digest of the corpus and the settings
    replicas: int
    share: int
    history: list[Json] = field(default_factory=list)  # an entry for each finished round
    bands: dict[str, int] = field(default_factory=dict)  # the state's files, with their sizes


@dataclass(frozen=True)
class TrainingFolder:
    """Stages name each other's files relative to `root`, so that the folder can be moved."""

    root: UPath

    @classmethod
    def claim(cls, model: UPath) -> "TrainingFolder":
        """Refuse to write over, or among the working files of, anything but a lexical model."""
        names, working = names_in(model), names_in(model / FOLDER)
        if model.is_file() or ((WEIGHTS in names or working) and "count" not in working):
            raise InputError(
                f"{model} is a file, or holds files that training would replace. "
                "Name a new folder for the model."
            )
        return cls(model / FOLDER)

    @classmethod
    def around(cls, workspace: Workspace) -> "TrainingFolder":
        return cls(workspace.root.parent)

    @property
    def weights(self) -> UPath:
        return self.root.parent / WEIGHTS

    def workspace(self, stage: str, number: int | None = None) -> Workspace:
        return Workspace(self.root / (stage if number is None else f"{stage}-{number}"))

    def name(self, file: UPath) -> str:
        return file.path.removeprefix(self.root.path).lstrip("/")

    def read_checkpoint(self) -> Checkpoint | None:
        file = self.root / _CHECKPOINT_FILE
        return Checkpoint(**CHECKPOINT.read(file)) if file.exists() else None

    def is_whole(self, checkpoint: Checkpoint) -> bool:
        files = {self.root / name: size for name, size in checkpoint.bands.items()}
        return all(file.exists() and file.stat().st_size == size for file, size in files.items())

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        """Then drop the states that it makes needless."""
        CHECKPOINT.write(self.root / _CHECKPOINT_FILE, asdict(checkpoint))
        self.drop_states(keep={name.partition("/")[0] for name in checkpoint.bands})

    def drop_states(self, keep: Iterable[str] = ()) -> None:
        for name in set(names_in(self.root)).difference(keep):
            if name.startswith(("train-", "merge-")):
                remove(self.root / name)


def write_groups(file: UPath, groups: Iterable[pd.DataFrame]) -> None:
    write_bytes(file, parquet_groups(groups))


def parquet_groups(groups: Iterable[pd.DataFrame]) -> bytes:
    """A Parquet file with one row group for each frame, even for an empty one."""
    tables = [pa.Table.from_pandas(group, preserve_index=False) for group in groups]
    buffer, schema = io.BytesIO(), tables[0].schema.with_metadata(_stamp(TABLE))
    with pq.ParquetWriter(buffer, schema, compression="zstd", use_dictionary=False) as writer:
        for table in tables:
            writer.write_table(table, row_group_size=max(1, len(table)))
    return buffer.getvalue()


def read_group(file: UPath, group: int = 0) -> pa.Table:
    """Fetches that row group alone, also from an object store."""
    with _working_file(file), file.fs.open(file.path, "rb", cache_type="none") as stream:
        return pq.ParquetFile(stream).read_row_group(group, use_threads=False)


def band_name(band: int) -> str:
    return f"band-{band}.safetensors"


def write_band(file: UPath, **tensors: NDArray[Any]) -> None:
    whole = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    write_bytes(file, safetensors.numpy.save(whole, _stamp(STATE)))


def read_band(file: UPath) -> dict[str, NDArray[Any]]:
    with _working_file(file):
        return safetensors.numpy.load(file.read_bytes())


def _stamp(kind: Format) -> dict[str, str]:
    return {"format": kind.name, "version": str(kind.version)}


@contextmanager
def _working_file(file: UPath) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException, SafetensorError) as error:
        raise CuebankError(
            f"Cannot read {file}, which training wrote ({error}). If no other run is using that "
            "folder, delete the file and run the command again."
        ) from None
