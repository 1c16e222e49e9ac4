"""Checking an output, and all outputs below it, against what was recorded when it was written."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from upath import UPath

from cuebank.errors import InputError
from cuebank.storage import corpus
from cuebank.storage.attention import writer
from cuebank.storage.cues import schema as cues
from cuebank.storage.cues.reader import open_store
from cuebank.storage.files import Stamp, digest, for_each, read_bytes, sizes_under
from cuebank.storage.inventory import INVENTORY_FILE, PUBLISHING_FILE, Inventory, read_inventory
from cuebank.storage.parts import MANIFEST
from cuebank.storage.service.stages import StagesFolder
from cuebank.storage.workspace import FOLDER, PLAN_FILE, Workspace, published

UNFINISHED = "belongs to a run that has not finished"


@dataclass(frozen=True)
class Fault:
    file: UPath
    problem: str
    stage: str = ""
    partition: int | None = None  # from 1


@dataclass
class Verification:
    sizes: dict[str, int]  # of the files that are there, by path
    checked: dict[str, bool] = field(default_factory=dict)  # whether by content, or by size alone
    faults: list[Fault] = field(default_factory=list)
    spoiled: list[tuple[Workspace, str]] = field(default_factory=list)  # partitions to do again

    def problem(self, file: UPath, size: int, crc32: int | None) -> str:
        self.checked[file.path] = crc32 is not None
        if (found := self.sizes.get(file.path)) is None:
            return "missing"
        if found != size:
            return f"has {found:,} bytes, not {size:,}"
        return "" if crc32 is None or Stamp.of_file(file).crc32 == crc32 else "has changed"


def verify_output(output: UPath, *, is_finished: bool = True) -> Verification:
    """`is_finished` is about the job that last ran there, if one did."""
    sizes = {
        posixpath.normpath(f"{root.path}/{name}"): size
        for root in (output, Workspace.beside(output).root)
        for name, size in sizes_under(root).items()
    }
    if not sizes:
        raise InputError(f"There is nothing at {output}.")
    found = Verification(sizes)
    inventories = {
        workspace: inventory
        for marker in (INVENTORY_FILE, PUBLISHING_FILE)
        for workspace in _workspaces(output, sizes, marker)
        if (inventory := read_inventory(workspace.root)) and not inventory.partial
    }
    # Where an inventory lists every result, a partition that is not done is only a lost cache.
    listed = tuple(
        workspace.root.path.removesuffix(FOLDER)
        for workspace, inventory in inventories.items()
        if inventory.kind
    )
    for workspace in _workspaces(output, sizes, PLAN_FILE):
        _check_partitions(workspace, found, must_be_done=not workspace.root.path.startswith(listed))
    for workspace, inventory in inventories.items():
        folder = workspace.root.parent
        if folder == output or (folder / "export.json").path not in sizes:  # that is for editing
            _check_inventory(workspace, inventory, found)
    if (output / "stages.json").path in sizes:
        _check_stages(StagesFolder(output), found)
    if (output / MANIFEST).path in sizes and not any(found.checked.values()):
        _check_corpus(output, found)
    if not found.checked and (writer.finished_manifest(output) or cues.finished_manifest(output)):
        missing = open_store(output, is_checked=True).missing_files()
        found.faults += [Fault(output / name, "missing", "attend") for name in missing]
    if not (is_finished or found.faults):
        found.faults.append(Fault(output, UNFINISHED))
    if not (found.checked or found.faults):
        raise InputError(
            f"{output} has no record to check it against: it is not an output of cuebank's, or "
            f"it was copied without its folder {FOLDER}."
        )
    return found


def _workspaces(output: UPath, sizes: Mapping[str, int], marker: str) -> Iterator[Workspace]:
    for path in sorted(sizes):
        folder, name = posixpath.split(path)
        if name == marker and f"{FOLDER}/" in path:
            root = output.with_segments(folder)
            if published(root) == root:  # a draft is no part of the output yet
                yield Workspace(root)


def _check_partitions(workspace: Workspace, found: Verification, must_be_done: bool) -> None:
    plan = workspace.plan()
    if plan["stage"] is None:
        found.faults.append(Fault(workspace.root / PLAN_FILE, "is damaged"))

    def problems(key: str) -> dict[UPath, str]:
        if (record := workspace.record(key)) is None:
            return {workspace.root: "has a partition that is not done"} if must_be_done else {}
        checksums = record.get("crc32", {})
        each = {
            (file := workspace.file(name)): found.problem(file, size, checksums.get(name))
            for name, size in record["files"].items()
        }
        return {file: problem for file, problem in each.items() if problem}

    keys = plan["partitions"]
    for number, (key, faults) in enumerate(
        zip(keys, for_each(workspace.root, problems, keys), strict=True), 1
    ):
        found.faults += [Fault(file, why, plan["stage"], number) for file, why in faults.items()]
        if faults:
            found.spoiled.append((workspace, key))


def _check_inventory(workspace: Workspace, inventory: Inventory, found: Verification) -> None:
    if not inventory.finished:
        found.faults.append(Fault(workspace.root, UNFINISHED))
        return
    files = {workspace.root.parent / name: stamp for name, stamp in inventory.files.items()}
    left = [file for file in files if not found.checked.get(file.path)]
    problems = for_each(workspace.root, lambda file: found.problem(file, *files[file]), left)
    found.faults += [Fault(file, why) for file, why in zip(left, problems, strict=True) if why]


def _check_stages(folder: StagesFolder, found: Verification) -> None:
    """A stage that is gone altogether has taken its own records with it."""
    if any(fault.file == folder.root / "stages.json" for fault in found.faults):
        return
    for stage in (one for one in folder.load()["stages"] if one["state"] == "finished"):
        output = folder.root.joinpath(stage["stage"], *filter(None, [stage["file"]]))
        places = Workspace.possible(output)
        if not any((place.root / INVENTORY_FILE).path in found.sizes for place in places):
            found.faults.append(Fault(output, "is missing, or has lost its records"))


def _check_corpus(root: UPath, found: Verification) -> None:
    """Its manifest has digests, so a corpus can be checked wherever it was copied to."""
    named = {fault.file for fault in found.faults}
    for part in corpus.open_corpus(root).parts:
        file = root / part.name
        found.checked[file.path] = True
        if file in named:
            continue
        if file.path not in found.sizes:
            found.faults.append(Fault(file, "missing", "parse"))
        elif digest(read_bytes(file)) != part.sha256:
            found.faults.append(Fault(file, "has changed; delete it", "parse"))
