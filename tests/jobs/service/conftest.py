import pytest
from toy_job import LONG_JOB, results, write_toy_job

import cuebank


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """What the toy job gives when nothing goes wrong."""
    folder = tmp_path_factory.mktemp("undisturbed")
    cuebank.run(write_toy_job(folder, LONG_JOB), output=folder / "run", workers=0)
    return results(folder / "run")
