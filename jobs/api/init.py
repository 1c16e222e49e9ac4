"""`cuebank.init`."""

from importlib.resources import files

import pandas as pd
from upath import UPath

from cuebank.errors import InputError
from cuebank.jobs.api.calls import documented
from cuebank.jobs.settings import InitSettings
from cuebank.storage.files import Location, create, locate, names_in

_STARTER = {
    "items.csv": "Model-written stimuli, to replace with your own",
    "study.toml": "The job file, which names the predictors, the fits and the claims",
}


@documented(InitSettings)
def init(folder: Location = ".") -> pd.DataFrame:
    """Write a small stimulus sheet and a commented job file, which run as they are.

    No existing file is replaced.

    Returns
    -------
    A row for each file, with its path and what it is for.

    Examples
    --------
    >>> files = init("my-study")  # doctest: +SKIP
    """
    root, starter = locate(folder), files("cuebank.jobs") / "starter"
    if root.is_file():
        raise _taken(root)
    for name in names_in(root):
        if name.lower() in _STARTER:
            raise _taken(root / name)
    for name in _STARTER:
        if not create(root / name, (starter / name).read_bytes()):
            raise _taken(root / name)
    rows = [(str(root / name), about) for name, about in _STARTER.items()]
    return pd.DataFrame(rows, columns=["file", "about"])


def _taken(file: UPath) -> InputError:
    return InputError(f"{file} is already there, and init replaces nothing. Name a new folder.")
