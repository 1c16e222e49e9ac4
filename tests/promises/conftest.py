import shutil

import pytest
from stored_examples import ARCHIVES


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folders = {archive: tmp_path_factory.mktemp("stored") for archive in ARCHIVES}
    for archive, folder in folders.items():
        shutil.unpack_archive(archive, folder, filter="data")
    return folders
