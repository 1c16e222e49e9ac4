"""The life cycle of an output, on a disk and on S3."""

import json
import subprocess
import sys
import time
import uuid
from itertools import count

import pytest

from cuebank import CuebankError, InputError
from cuebank.pipeline.commands.verify.checks import verify_output
from cuebank.storage import files, outputs
from cuebank.storage.files import is_local, locate, read_bytes, remove, sizes_under, write_bytes
from cuebank.storage.outputs import Kind, Output
from cuebank.storage.service import attempts
from cuebank.storage.sources.listing import list_source

KIND = Kind("study", ["seal", "table", "fits"], "seal", lambda root: (root / "seal").exists())
OLD = {"seal": "old", "table": "old", "fits/a/summary": "old"}
NEW = {"seal": "new", "table": "new", "fits/b/summary": "new"}


class Killed(BaseException):
    pass


@pytest.fixture(params=["disk", "s3"])
def home(request, tmp_path):
    if request.param == "disk":
        return locate(tmp_path)
    request.getfixturevalue("s3")
    return locate(f"s3://lab/{uuid.uuid4().hex}")


def put(root, texts):
    for name, text in texts.items():
        write_bytes(root / name, text.encode())


def publish(root, texts, **options):
    with Output(root, KIND).claimed(**options) as draft:
        put(draft, texts)


def visible(root):
    return {n: read_bytes(root / n).decode() for n in sizes_under(root) if ".cuebank/" not in n}


@pytest.mark.parametrize("name", ["run[1]", "run?", "run*"])
def test_a_name_is_never_a_pattern(home, name):
    put(home, {"run1/x/a.txt": "kept", "run1/x.txt": "kept", f"{name}/x/a.txt": "gone"})
    put(home, {f"{name}/x.txt": "kept", f"{name}/xy/b.txt": "kept"})
    if name == "run[1]":
        found, _ = list_source(home / name / "x*/*.txt", home / "out")
        assert [file.name for file in found] == ["x/a.txt", "xy/b.txt"]
    remove(home / name / "x")
    assert list(visible(home).values()) == ["kept"] * 4
    publish(home / name, OLD)
    publish(home / name, NEW)
    assert visible(home / name) == NEW | {"x.txt": "kept", "xy/b.txt": "kept"}
    assert len(visible(home / "run1")) == 2


def test_only_what_cuebank_wrote_and_nobody_changed_is_deleted(home):
    publish(home, OLD | {"fits/a/edited": "old", "fits/c/summary": "old"})
    put(home, theirs := {"fits/a/notes": "mine", "fits/a/edited": "mine", "notes": "mine"})
    publish(home, NEW)
    assert visible(home) == NEW | theirs
    assert not (is_local(home) and (home / "fits/c").exists())
    assert verify_output(home).faults == []


@pytest.mark.parametrize("name", ["fits/b/summary", "fits/b", "fits/b/summary/notes"])
def test_a_file_of_the_users_is_never_replaced(home, name):
    publish(home, OLD)
    put(home, {name: "mine"})
    with pytest.raises(InputError, match="cuebank did not write: fits/b"):
        publish(home, NEW)
    assert visible(home) == OLD | {name: "mine"}


def test_a_check_writes_nothing_and_names_the_cause(home):
    Output(home / "new", KIND).check()
    assert sizes_under(home) == {}
    put(home, {"theirs/table": "mine"})
    publish(home / "ours", OLD)
    other = Kind("fit", ["summary"], "summary", lambda _: False)
    for output, inputs, message in [
        (Output(home / "theirs", KIND, overwrite=True), [], "holds other work, such as table"),
        (Output(home / "ours", other), [], "uses it for its study"),
        (Output(home / "ours", KIND), [home / "ours/table"], "would change the input"),
        (Output(home / "ours", KIND, lambda: ["seed was 1"]), [], "seed was 1.*--overwrite"),
    ]:
        with pytest.raises(InputError, match=message):
            output.check(inputs)


def test_redrawing_replaces_only_the_named_files(home):
    publish(home, OLD)
    publish(home, {"fits/b/summary": "new"}, only=["fits"])
    assert visible(home) == {"seal": "old", "table": "old", "fits/b/summary": "new"}
    assert len(verify_output(home).checked) == 3


def test_a_kill_at_any_step_leaves_one_whole_result(home, monkeypatch):
    def dying(change):
        def call(*arguments):
            if next(steps) >= last:
                raise Killed
            return change(*arguments)

        return call

    endings = []
    for last in count():
        publish(root := home / str(last), OLD)
        steps = count()
        with monkeypatch.context() as patch:
            patch.setattr(outputs, "move", dying(files.move))
            patch.setattr(outputs, "remove", dying(files.remove))
            try:
                with Output(root, KIND).claimed() as draft:
                    dying(put)(draft, NEW)
                break
            except Killed:
                pass
        assert visible(root) in (OLD, NEW) or "seal" not in visible(root)
        with pytest.raises(Killed), Output(root, KIND).claimed():
            raise Killed
        endings.append(visible(root))
        assert verify_output(root).faults == []
    assert endings == [OLD] + [NEW] * (last - 1)


def test_a_second_writer_is_refused_until_the_first_has_ended(home):
    with Output(home, KIND).claimed() as draft:
        put(draft, OLD)
        with pytest.raises(CuebankError, match="Another command is writing"):
            publish(home, NEW)
    assert visible(home) == OLD
    publish(home, NEW)
    assert visible(home) == NEW


def test_a_killed_writer_does_not_block_the_next(home):
    code = (
        "import os, sys; from cuebank.storage.files import is_local, locate, write_bytes\n"
        "from cuebank.storage.outputs import Output\n"
        "with Output.file(locate(sys.argv[1])).claimed() as draft:\n"
        "    write_bytes(draft, b'killed'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code, str(home / "a.csv")]).returncode == -9
    assert visible(home) == {}
    with Output.file(home / "a.csv").claimed() as draft:
        write_bytes(draft, b"next")
    assert visible(home) == {"a.csv": "next"}


def test_a_silent_writer_elsewhere_is_replaced_and_publishes_nothing(home):
    def slow_writer():
        with Output(home, KIND).claimed() as draft:
            (name,) = (name for name in sizes_under(home) if "claims/" in name)
            status = json.loads(read_bytes(home / name))
            status["driver"]["host"] = "another machine"
            status["beat"], status["token"] = time.time() - attempts.HEARTBEAT_TIMEOUT_SECONDS, ""
            write_bytes(home / name, json.dumps(status).encode())
            publish(home, NEW)
            put(draft, OLD)

    with pytest.raises(CuebankError, match="has taken over"):
        slow_writer()
    assert visible(home) == NEW
