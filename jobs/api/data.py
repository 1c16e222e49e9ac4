"""`cuebank.list_data` and `cuebank.fetch_data`."""

from pathlib import Path

import pandas as pd

from cuebank.jobs.api.calls import documented
from cuebank.jobs.settings import FetchDataSettings, ListDataSettings
from cuebank.storage.datasets.cache import cache_folder, fetch, is_cached
from cuebank.storage.datasets.catalogue import CATALOGUE, find_data_set
from cuebank.storage.files import Location


@documented(ListDataSettings)
def list_data(*, cache: Location | None = None) -> pd.DataFrame:
    """List the public data sets that can be fetched.

    Returns
    -------
    A row for each data set, with its licence and citation. `path` is empty until it is fetched.

    Examples
    --------
    >>> "dtfit" in list_data()["name"].tolist()
    True
    """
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


@documented(FetchDataSettings)
def fetch_data(name: str, *, cache: Location | None = None, mirror: str | None = None) -> Path:
    """Download a public data set unless the cache has it, and check its files.

    Returns
    -------
    The data set's folder.

    Examples
    --------
    >>> folder = fetch_data("wordnet")  # doctest: +SKIP
    """
    return Path(fetch(find_data_set(name), cache_folder(cache), mirror).path)
