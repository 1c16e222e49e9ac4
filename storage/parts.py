"""A folder of Parquet parts, as a corpus, a table of sites and a large table of scores are stored.

part-N.parquet    some of the rows
_manifest.json    written last, with a list of the parts; pyarrow and DuckDB pass over it
"""

from upath import UPath

from cuebank.storage.formats import Format
from cuebank.storage.outputs import Kind

MANIFEST = "_manifest.json"


def parts_kind(name: str, format: Format) -> Kind:
    """Such a folder as an output. It is read as a whole, so no other files may share it."""

    def files(root: UPath) -> list[str]:
        if (manifest := format.read_if_intact(root / MANIFEST)) is None:
            return []
        return [MANIFEST, *(part["name"] for part in manifest["parts"])]

    return Kind(
        name,
        ["part-*.parquet", MANIFEST],
        seal=MANIFEST,
        recognises=lambda root: bool(files(root)),
        lists=files,
        partitioned=["*"],
        shares_folder=False,
    )
