"""The folder in which a stage keeps its plan and the record of what is done.

plan.json          the keys of the partitions, in order
tasks/KEY.json     all that one partition needs; KEY is the digest of this content
inputs/NAME        larger inputs, named by their digest
parts/KEY/         what the partition wrote, unless it wrote to the output itself
done/KEY.json      written last: its files with their sizes, and what it reported
"""

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from upath import UPath

from cuebank.errors import InputError
from cuebank.storage.files import Format, Json, digest, names_in, remove, write_bytes

FOLDER = ".cuebank"

PLAN = Format("cuebank-plan", 1)
TASK = Format("cuebank-task", 1)
RECORD = Format("cuebank-record", 1)


def encode_task(task: Json) -> tuple[str, bytes]:
    """A task's key and stored form. Any change of input or setting changes the key."""
    content = TASK.dumps(task, indent=None)
    return digest(content)[:32], content


@dataclass(frozen=True)
class Workspace:
    root: UPath

    @classmethod
    def inside(cls, folder: UPath) -> "Workspace":
        return cls(folder / FOLDER)

    @classmethod
    def beside(cls, file: UPath) -> "Workspace":
        return cls(file.with_name(file.name + FOLDER))

    def input(self, name: str) -> UPath:
        return self.root / "inputs" / name

    def part(self, key: str) -> UPath:
        return self.root / "parts" / key

    def stage(self) -> str | None:
        """The stage that was last planned here."""
        plan = self.root / "plan.json"
        return PLAN.read(plan)["stage"] if plan.exists() else None

    def write_plan(self, stage: str, keys: list[str], inputs: Mapping[str, bytes]) -> None:
        """Adopt a plan, and forget every partition that is not in it."""
        PLAN.write(self.root / "plan.json", {"stage": stage, "partitions": keys})
        wanted = {*keys, *(f"{key}.json" for key in keys), *inputs}
        for folder in (self.root / name for name in ("done", "parts", "tasks", "inputs")):
            for name in names_in(folder):
                if name not in wanted and not name.startswith("."):
                    remove(folder / name)
        for name, content in inputs.items():
            write_bytes(self.input(name), content)

    def write_task(self, key: str, content: bytes) -> None:
        write_bytes(self.root / "tasks" / f"{key}.json", content)

    def read_task(self, key: str) -> Json:
        return TASK.read(self.root / "tasks" / f"{key}.json")

    def record_done(self, key: str, files: Iterable[UPath], report: Json) -> None:
        # Relative names let the whole output be moved or copied.
        sizes = {posixpath.relpath(f.path, self.root.path): f.stat().st_size for f in files}
        RECORD.write(self._record(key), {"files": sizes, "report": report})

    def finished(self, key: str) -> Json | None:
        """What a partition reported, if it finished and its files are still whole."""
        try:
            record = RECORD.read(self._record(key))
            whole = all(
                self.root.fs.size(posixpath.normpath(f"{self.root.path}/{name}")) == size
                for name, size in record["files"].items()
            )
        except (InputError, FileNotFoundError):
            return None
        return record["report"] if whole else None

    def _record(self, key: str) -> UPath:
        return self.root / "done" / f"{key}.json"
