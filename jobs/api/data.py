"""`cuebank.list_data` and `cuebank.fetch_data`."""

from pathlib import Path

import pandas as pd

from cuebank.storage.datasets.cache import cache_folder, fetch, is_cached
from cuebank.storage.datasets.catalogue import CATALOGUE, find_data_set
from cuebank.storage.files import Location


def list_data(*, cache: Location | None = None) -> pd.DataFrame:
    """A row for each public data set that can be fetched. `path` is empty until it has been."""
    folder = cache_folder(cache)
    return pd.DataFrame(
        {
            "name": name,
            "content": entry.content,
            "licence": entry.licence,
            "citation": entry.citation,
            "checksum": "sha256" if entry.is_verified else "unverified",
            "path": (folder / name).path if is_cached(entry, folder) else "",
        }
        for name, entry in CATALOGUE.items()
    )


def fetch_data(name: str, *, cache: Location | None = None, mirror: str | None = None) -> Path:
    """Download a public data set unless the cache has it, check it, and return its folder.

    `mirror` is the address of a served copy of a cache, to use in place of the publisher's.
    """
    return Path(fetch(find_data_set(name), cache_folder(cache), mirror).path)
