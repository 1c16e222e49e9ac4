"""The parsed corpus: a folder of Parquet parts with a row per token, sealed by a manifest.

The parts hold whole sentences in the source's order, and no row group cuts a sentence.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import (
    Json,
    Location,
    digest,
    digest_of,
    locate,
    read_bytes,
    write_bytes,
)
from cuebank.storage.formats import Format
from cuebank.storage.parts import MANIFEST, parts_kind
from cuebank.storage.workspace import FOLDER, Workspace

CORPUS = Format("cuebank-corpus", 2)
STAGING = f"{FOLDER}/split"  # the source, cut into chunks for the parser
GROUP_TOKENS = 131_072

SCHEMA = pa.schema(
    [
        pa.field("article_id", pa.string(), nullable=False),
        pa.field("sentence_id", pa.int32(), nullable=False),  # from 1 in the article
        pa.field("position", pa.int32(), nullable=False),  # from 1 in the sentence
        pa.field("word", pa.string(), nullable=False),
        pa.field("head", pa.int32(), nullable=False),  # the head's position; 0 for a root
        pa.field("relation", pa.string(), nullable=False),  # the parser's own label
        pa.field("pos", pa.string()),
        pa.field("lemma", pa.string()),
        # Version 1 lacks these two.
        pa.field("tag", pa.string()),  # the Penn tag, which gives word class and number
        pa.field("space_after", pa.string()),  # nothing, a space, or a paragraph's line break
    ],
    metadata=CORPUS.metadata,
)


@dataclass(frozen=True)
class Part:
    name: str
    sha256: str
    sentences: int
    tokens: int


@dataclass(frozen=True)
class Corpus:
    root: UPath
    manifest: Json

    @property
    def parts(self) -> list[Part]:
        return [Part(**part) for part in self.manifest["parts"]]

    @property
    def tokens(self) -> int:
        return sum(part["tokens"] for part in self.manifest["parts"])

    @property
    def sentences(self) -> int:
        return sum(part["sentences"] for part in self.manifest["parts"])

    @property
    def grown_from(self) -> list[str]:
        """The checksums of earlier parts that were written again, only to add text to theirs."""
        return self.manifest.get("grown_from", [])

    @property
    def has_tags(self) -> bool:
        """Version 1 has none, and no count of restored spacing either."""
        return "sentences_spaced_by_rule" in self.manifest

    @property
    def spacing(self) -> str:
        """Where the spaces in its sentences come from, for the record of what is made from it."""
        restored = self.manifest.get("sentences_spaced_by_rule", self.sentences)
        if not restored:
            return "stored"
        return "restored by rule" if restored == self.sentences else "partly restored by rule"

    @property
    def sha256(self) -> str:
        """Identifies the rows, wherever the folder lies."""
        return digest_of([part.sha256 for part in self.parts])


def is_corpus(root: UPath) -> bool:
    """Finished or not."""
    return finished_manifest(root) is not None or (root / STAGING).exists()


def open_corpus(location: Location) -> Corpus:
    root = locate(location)
    if (root / MANIFEST).exists():
        return Corpus(root, CORPUS.read(root / MANIFEST))
    if (root / STAGING).exists():
        raise InputError(f"{root} is unfinished. Run the same `cuebank parse` again to finish it.")
    raise InputError(
        f"{root} is not a parsed corpus: it has no {MANIFEST}. "
        "Make one with `cuebank parse SOURCE -o CORPUS`."
    )


def read_part(
    root: UPath, part: Part, columns: Sequence[str] | None = None, coded: Sequence[str] = ()
) -> Iterator[pa.Table]:
    """Tables of whole sentences, about GROUP_TOKENS rows each.

    A column that an earlier version lacks is empty. Those in `coded` may come as dictionary arrays.
    """
    path = root / part.name
    content = read_bytes(path)
    if digest(content) != part.sha256:
        raise InputError(
            f"{path} has changed since it was parsed. Delete it and run `cuebank parse` again."
        )
    wanted, present = list(columns or SCHEMA.names), pq.read_schema(pa.BufferReader(content)).names
    stored = [name for name in wanted if name in present]
    dictionaries = [name for name in coded if name in stored]
    file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=dictionaries)
    for group in range(file.num_row_groups):
        tokens = file.read_row_group(group, stored, use_threads=False)
        for field in (SCHEMA.field(name) for name in wanted if name not in stored):
            tokens = tokens.append_column(field, pa.nulls(len(tokens), field.type))
        yield tokens.select(wanted)


def part_name(number: int) -> str:
    return f"part-{number:05}.parquet"


def write_part(path: UPath, tokens: pa.Table) -> Part:
    starts = np.flatnonzero(tokens["position"].to_numpy() == 1)
    _, firsts = np.unique(starts // GROUP_TOKENS, return_index=True)
    cuts = [*starts[firsts].tolist(), len(tokens)]
    buffer = io.BytesIO()
    with pq.ParquetWriter(buffer, SCHEMA, compression="zstd") as writer:
        for start, end in pairwise(cuts):
            writer.write_table(tokens.slice(start, end - start), row_group_size=end - start)
    write_bytes(path, content := buffer.getvalue())
    return Part(path.name, digest(content), len(starts), len(tokens))


def finished_manifest(root: UPath) -> Json | None:
    return CORPUS.read_if_intact(root / MANIFEST)


def _files(root: UPath) -> list[str]:
    sealed = [part["name"] for part in (finished_manifest(root) or {}).get("parts", [])]
    return [MANIFEST, *sealed, *(task["part"] for task in Workspace.inside(root).planned_tasks())]


KIND = replace(parts_kind("corpus", CORPUS), recognises=is_corpus, lists=_files)


def seal(root: UPath, parts: Sequence[Part], manifest: Json) -> Corpus:
    sealed = {**manifest, "parts": [asdict(part) for part in parts]}
    CORPUS.write(root / MANIFEST, sealed)
    return Corpus(root, sealed)
