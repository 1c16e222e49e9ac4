"""The archives of what releases stored, and calls whose results must keep their names."""

import shutil
import tarfile
from functools import cache
from pathlib import Path

from surface import check_listed, returned

import cuebank

PROMISES = Path(__file__).parents[1] / "promises"
ARCHIVES = sorted((PROMISES / "stored").glob("*.tar.xz"))
WRITTEN_IN = "/tmp/cuebank-examples"


@cache
def members(archive):
    with tarfile.open(archive) as packed:
        return {name.removeprefix("./") for name in packed.getnames()}


def copy_example(source, name, folder):
    """With the inputs that it was made from."""
    for path in source.iterdir():
        if path.is_file() or path.name in (name, "corpus", "state"):
            (shutil.copy if path.is_file() else shutil.copytree)(path, folder / path.name)


def call(label, *arguments, **options):
    """The public function that `label` starts with. Its result must have the promised names."""
    result = getattr(cuebank, name := label.partition("(")[0])(*arguments, **options)
    label = f"{name}()" if label == name else label
    check_listed(PROMISES / "results.toml", returned(label, result), is_complete=False)
    return result
