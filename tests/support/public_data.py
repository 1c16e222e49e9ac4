"""Other people's data, which tests read in place and the project never holds."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.getenv("CUEBANK_DATA", Path(__file__).parents[3] / "shared" / "data"))


def public(name):
    """The path of a data set or file; without it the test is skipped."""
    if not (ROOT / name).exists():
        pytest.skip(f"the public data set {name} is not in ../shared/data or $CUEBANK_DATA")
    return ROOT / name
