"""Whether a store of some size may be begun."""

import os
import re
import shutil

from upath import UPath

from cuebank.errors import InputError, amount
from cuebank.storage.files import is_local
from cuebank.storage.workspace import published

LARGEST_GB = 100
SETTING = "CUEBANK_STORE_GB"

_SHRINK = "Make it smaller with --heads, --max-lag or --dtype=float16, or give less text"


def check_size(root: UPath, size: int) -> None:
    given = os.getenv(SETTING, "").strip() or str(LARGEST_GB)
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", given):
        raise InputError(f"{SETTING} is '{given}'. Give a number of gigabytes, such as 500.")
    needs = f"The store {published(root)} would take at least {amount(size)}"
    if size > float(given) * 1e9:
        raise InputError(
            f"{needs}, and the limit is {given} GB. {_SHRINK}; or raise the limit with {SETTING} "
            "in the environment."
        )


def check_disk(root: UPath, size: int) -> None:
    """Refuse a store for which its disk has no room.

    `size` is what is still to be written. A store that is replaced stays until the end.
    """
    if is_local(root):
        existing = next(folder for folder in (root, *root.parents) if folder.exists())
        if size > (free := shutil.disk_usage(existing.path).free):
            raise InputError(
                f"The store {published(root)} would take at least {amount(size)} more, and its "
                f"disk has {amount(free)} free. {_SHRINK}."
            )
