"""A compile folder for each process, since PyTensor's cache is not safe to share."""

import os
import sys
from functools import cache
from itertools import count

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_path


@cache
def claim_compile_folder() -> BaseFileLock | None:
    """Take the first free folder for the life of the process, so that later runs find it warm.

    PyTensor reads the setting when it is imported; a folder that the user chose is left alone.
    """
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    root = user_cache_path("cuebank") / "compiled"
    if "pytensor" in sys.modules or ("compiledir" in flags and str(root) not in flags):
        return None
    root.mkdir(parents=True, exist_ok=True)
    for number in count():
        lock = FileLock(root / f"{number}.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        break
    os.environ["PYTENSOR_FLAGS"] = f'{flags},base_compiledir="{root / str(number)}"'.lstrip(",")
    return lock
