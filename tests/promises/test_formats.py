"""Every stored format has a version, an example and a line in the docs. A newer one is refused."""

import json
import pkgutil
import re
import tomllib
from importlib import import_module
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors
from stored_examples import ARCHIVES, PROMISES, WRITTEN_IN, copy_example, members

import cuebank
import cuebank.storage
from cuebank.pipeline.studies import STUDIES
from cuebank.storage.formats import Format
from cuebank.storage.settings.toml import JOB_VERSION

pytestmark = pytest.mark.filterwarnings("ignore::cuebank.CuebankWarning")


def stamp(file):
    if file.suffix == ".json":
        found = json.loads(file.read_bytes())
        found = found.get("attributes", found)
    elif file.suffix == ".safetensors":
        with safetensors.safe_open(file, "np") as opened:
            found = opened.metadata() or json.loads(opened.get_tensor("about").tobytes())
    elif file.suffix in (".parquet", ".arrow") and file.parent.parent.name != "data":
        schema = (
            pq.read_schema(file) if file.suffix == ".parquet" else pa.ipc.open_file(file).schema
        )
        found = {key.decode(): value.decode() for key, value in (schema.metadata or {}).items()}
    elif file.suffix == ".toml":
        found = tomllib.loads(file.read_text())
        found["format"] = "Cluster profiles" if file.stem == "clusters" else "Job file"
    else:
        found = {}
    return found.get("format"), int(found.get("version", 0))


def formats_in_the_code():
    found = {"Job file": JOB_VERSION, "Cluster profiles": JOB_VERSION}
    found |= {study.layout.FORMAT.name: study.layout.FORMAT.version for study in STUDIES}
    for module in pkgutil.walk_packages(cuebank.storage.__path__, "cuebank.storage."):
        for value in vars(import_module(module.name)).values():
            declared = getattr(value, "FORMAT", None) or getattr(value, "format", value)
            held = value.values() if isinstance(value, dict) else [declared]
            found |= {format.name: format.version for format in held if isinstance(format, Format)}
    return found


def test_every_format_has_an_example_of_its_current_version(unpacked):
    stored = {stamp(file) for folder in unpacked.values() for file in folder.rglob("*.*")}
    assert set(formats_in_the_code().items()) - stored == set()


def test_the_docs_list_every_format_with_its_version():
    page = (PROMISES.parents[1] / "docs/formats.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+?) \| (\d+) \|", page, re.MULTILINE)
    listed = {n.strip("`"): int(version) for names, version in rows for n in names.split(", ")}
    assert listed == formats_in_the_code()


def test_formats_are_declared_only_where_the_tests_look():
    layers = (PROMISES.parents[1] / layer for layer in ("jobs", "models", "pipeline"))
    sources = {file: file.read_text("utf-8") for layer in layers for file in layer.rglob("*.py")}
    declaring = {file for file, text in sources.items() if 'Format("cuebank-' in text}
    assert declaring == {Path(study.module("folder").__file__) for study in STUDIES}


def test_the_examples_are_small_and_name_no_machine(unpacked):
    assert max(archive.stat().st_size for archive in ARCHIVES) < 300_000
    files = [file for folder in unpacked.values() for file in folder.rglob("*.json")]
    text = "".join(file.read_text("utf-8") for file in files)
    assert {path[: len(WRITTEN_IN)] for path in re.findall(r'"(/[^"]+)"', text)} == {WRITTEN_IN}
    assert set(re.findall(r'"host": "(.*?)"', text)) == {"example"}


NEWER = [  # a stamped file, and a command that reads it
    ("store/zarr.json", "query store --text 1 --heads 4.3"),
    ("store/.cuebank/plan.json", "verify store"),
    ("store/.cuebank/done/*.json", "verify store"),
    ("corpus/_manifest.json", "train lexical corpus -o new"),
    ("lexical/model.safetensors", "lexical subjects slept --weights lexical"),
    ("grammar/model.safetensors", "evaluate grammar trees.conllu --weights grammar"),
    ("supertagger/model.safetensors", "supertag texts.txt --weights supertagger"),
    ("studies/studies.json", "report studies"),
    ("studies/first/run.json", "report studies/first"),
    ("studies/first/scores.parquet.cuebank/manifest.json", "report studies/first"),
    ("studies/first/fits/target/manifest.json", "report studies/first"),
    ("studies/first/job-as-given.toml", "run studies/first/job-as-given.toml"),
    ("reading/reading.json", "report reading"),
    ("robustness/robustness.json", "report robustness"),
    ("intervention/intervention.json", "report intervention"),
    ("scoreboard/scoreboard.json", "report scoreboard"),
    ("heads/best.json", "score items.csv -p target@heads/best.json"),
    ("stages/stages.json", "report stages"),
    ("stages/.cuebank/inventory.json", "verify stages"),
    ("stages/.cuebank/job/0001/status.json", "status stages"),
    ("data/*/receipt.json", "data list --cache data"),
]


@pytest.mark.parametrize(("pattern", "command"), NEWER, ids=[pattern for pattern, _ in NEWER])
def test_a_newer_version_is_refused_and_left_as_it_is(pattern, command, unpacked, cli, tmp_path):
    name = pattern.partition("/")[0]
    copy_example(
        next(unpacked[archive] for archive in ARCHIVES if name in members(archive)), name, tmp_path
    )
    (file,) = tmp_path.glob(pattern)
    newer = re.sub(rb'(version"?(: | = ))1\b', rb"\g<1>9", file.read_bytes(), count=1)
    file.write_bytes(newer)
    assert re.search(r"version 9.* Upgrade cuebank", cli(*command.split()).refusal(), re.DOTALL)
    assert file.read_bytes() == newer
