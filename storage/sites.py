"""A table of sites: a folder of Parquet parts with a row for each site, sealed by a manifest.

Each part has the sites of the corpus's part of the same name.
"""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import Json, digest, digest_of, read_bytes, write_bytes
from cuebank.storage.formats import Format
from cuebank.storage.inventory import is_used_for
from cuebank.storage.parts import MANIFEST, parts_kind

SITES = Format("cuebank-sites", 1)
COUNTS = Format("cuebank-site-counts", 1)  # a working file
KIND = parts_kind("table of sites", SITES)
GROUP_ROWS = 4096

_TEXT, _COUNT, _FLAG = pa.string(), pa.int32(), pa.bool_()
SCHEMA = pa.schema(
    {
        "sentence": _TEXT,
        **dict.fromkeys(("cue", "target", "distractor"), _COUNT),  # from 1, among the words
        **dict.fromkeys(("site", "relation", "article_id"), _TEXT),
        "sentence_id": _COUNT,
        **dict.fromkeys(("cue_word", "target_word", "distractor_word"), _TEXT),
        **dict.fromkeys(("distance", "sentence_length", "nouns"), _COUNT),
        **dict.fromkeys(("relative", "any_subject", "any_animate", "any_number_match"), _FLAG),
        **dict.fromkeys(("target_class", "target_number", "target_animacy"), _TEXT),
        **dict.fromkeys(("distractor_class", "distractor_number", "distractor_animacy"), _TEXT),
        "distractor_subject": _FLAG,
        "distractor_distance": _COUNT,
    },
    metadata=SITES.metadata,
)
ITEM = pa.field("item", pa.int64())  # only matched sites have it: the number of a site's set


@dataclass(frozen=True)
class SitesPart:
    name: str
    sha256: str
    rows: int


@dataclass(frozen=True)
class Sites:
    root: UPath
    manifest: Json

    @property
    def parts(self) -> list[SitesPart]:
        return [SitesPart(**part) for part in self.manifest["parts"]]

    @property
    def grown_from(self) -> list[str]:
        """The checksums of earlier parts that were written again, only to add sites to theirs."""
        return self.manifest.get("grown_from", [])

    @property
    def sha256(self) -> str:
        """Identifies the rows, wherever the folder lies."""
        return digest_of([part.sha256 for part in self.parts])


def finished_manifest(root: UPath) -> Json | None:
    return SITES.read_if_intact(root / MANIFEST)


def is_sites(root: UPath) -> bool:
    """Finished or not."""
    return root.is_dir() and (finished_manifest(root) is not None or is_used_for(root, KIND.name))


def open_sites(root: UPath) -> Sites:
    if (root / MANIFEST).exists():
        return Sites(root, SITES.read(root / MANIFEST))
    if is_sites(root):
        raise InputError(f"{root} is unfinished. Run the same `cuebank sites` again to finish it.")
    raise InputError(f"{root} is not a table of sites. `cuebank sites CORPUS` makes one.")


def read_sites(root: UPath, part: SitesPart) -> pa.Table:
    content = read_bytes(path := root / part.name)
    if digest(content) != part.sha256:
        raise InputError(
            f"{path} has changed since it was written. Delete it and run `cuebank sites` again."
        )
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def write_sites(path: UPath, sites: pa.Table) -> SitesPart:
    buffer = io.BytesIO()
    varied = ("sentence", "site")  # a dictionary of these would only cost time
    coded = [name for name in sites.column_names if name not in varied]
    pq.write_table(sites, buffer, GROUP_ROWS, compression="zstd", use_dictionary=coded)
    write_bytes(path, content := buffer.getvalue())
    return SitesPart(path.name, digest(content), len(sites))


def seal(root: UPath, parts: Sequence[SitesPart], manifest: Json) -> Sites:
    sealed = {**manifest, "parts": [asdict(part) for part in parts]}
    SITES.write(root / MANIFEST, sealed)
    return Sites(root, sealed)
