"""Finding a spaCy pipeline and telling which it is, without importing spaCy."""

import hashlib
import json
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from cuebank.errors import InputError
from cuebank.mirror import mirrored
from cuebank.models.parsing.settings import DEFAULT_PIPELINE


def find_pipeline(name: str) -> Path:
    """The folder of an installed or saved pipeline."""
    folder = mirrored(name, ["*"]) if "://" in name else Path(name).expanduser()
    if not folder.is_dir() and name.isidentifier() and (package := find_spec(name)):
        folder = Path(package.origin or name).parent
    # A package keeps the pipeline one level down, in NAME-VERSION.
    for candidate in (folder, *sorted(folder.glob(f"{folder.name}-*"))):
        if (candidate / "config.cfg").is_file() and (candidate / "meta.json").is_file():
            return candidate.resolve()
    wanted = name if name.isidentifier() else DEFAULT_PIPELINE
    size = " (13 MB)" if wanted == DEFAULT_PIPELINE else ""
    raise InputError(
        f"Parsing needs the spaCy pipeline '{name}', which is neither installed nor a pipeline's "
        f"folder. pip does not bring it with cuebank. Download it once{size}, and run this again:"
        f"\n  {shlex.quote(sys.executable)} -m spacy download {wanted}"
    )


def describe_pipeline(name: str) -> dict[str, str]:
    folder = find_pipeline(name)
    weights = folder / "parser" / "model"
    if not weights.is_file():
        raise InputError(f"The pipeline '{name}' has no parser. Use one like {DEFAULT_PIPELINE}.")
    meta = json.loads((folder / "meta.json").read_bytes())
    return {
        "name": f"{meta['lang']}_{meta['name']}",
        "version": meta["version"],
        "sha256": hashlib.sha256(weights.read_bytes()).hexdigest(),
    }
