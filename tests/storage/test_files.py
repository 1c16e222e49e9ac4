import json

import pytest

from cuebank import InputError
from cuebank.storage.files import locate, sizes_under, write_bytes
from cuebank.storage.formats import Format


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": "cuebank-run", "version": 2}))
    with pytest.raises(InputError, match="Upgrade cuebank"):
        Format("cuebank-run", 1).read(locate(tmp_path / "run.json"))


def test_a_local_folder_is_listed_as_fsspec_lists_it(tmp_path):
    root = locate(tmp_path)
    for size, name in enumerate(["a", "a.b/c", "d/.hidden/e", "d/f", "d-g"]):
        write_bytes(root / name, b"x" * size)
    (tmp_path / "empty").mkdir()
    for name, target in {"to a file": "d/f", "to a folder": "d", "broken": "gone"}.items():
        (tmp_path / name).symlink_to(target)
    found = root.fs.find(root.path, detail=True)
    expected = [(name.removeprefix(f"{root.path}/"), info["size"]) for name, info in found.items()]
    assert list(sizes_under(root).items()) == expected
    assert sizes_under(root / "d" / "f") == {".": 3}
    assert sizes_under(root / "gone") == {}
