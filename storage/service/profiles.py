"""Cluster profiles: one TOML file, with a table for each name."""

import os
import re
import shlex
from typing import Annotated, Any, Literal

from platformdirs import user_config_path
from pydantic import AfterValidator, BeforeValidator, ByteSize, Field
from pydantic_core import PydanticCustomError
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.storage.files import locate
from cuebank.storage.settings.schema import Section, Text, as_list, validated
from cuebank.storage.settings.toml import parse_toml, read_settings

MOST_LOCAL_WORKERS = 256
LEAST_MEMORY = 10**8  # less can only be a size without its unit


def _shaped(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise PydanticCustomError("shape", rule)
        return text

    return AfterValidator(check)


def _in_words(line: str) -> str:
    try:
        shlex.split(line)
    except ValueError:
        raise PydanticCustomError("shape", "It ends within quotes, or with a backslash") from None
    return line


# These become parts of a batch script.
Line = Annotated[str, _shaped(r"[^\r\n]*", "It may not hold a line break; give a list")]
Lines = Annotated[list[Line], BeforeValidator(as_list)]
Options = Annotated[list[Annotated[Line, AfterValidator(_in_words)]], BeforeValidator(as_list)]
Word = Annotated[Text, _shaped(r"[\w.,:/@=+-]+", "It may not hold spaces or quotes")]
Walltime = Annotated[
    str, _shaped(r"(\d{1,4}-)?\d{1,6}:[0-5]\d:[0-5]\d", "Write 04:00:00 or 2-00:00:00")
]


class LocalProfile(Section):
    kind: Literal["local"] = "local"
    workers: int | None = Field(default=None, ge=0, le=MOST_LOCAL_WORKERS)


class SchedulerProfile(Section):
    kind: Literal["scheduler"] = "scheduler"
    address: str
    ca_file: str | None = None
    cert: str | None = None
    key: str | None = None  # if it is not in the certificate's file
    groups: Lines = []  # resources that workers will have, though none may have joined yet

    def faults(self) -> list[str]:
        if (self.ca_file is None) != (self.cert is None) or (self.key and not self.cert):
            return ["TLS needs both ca_file and cert."]
        if self.cert and not self.address.startswith("tls://"):
            return ["with certificates, the address must begin with tls://."]
        return []


class Group(Section):
    """Workers that are alike. Each runs one partition at a time, on all of its cores."""

    workers: int = Field(default=1, ge=1, le=10_000)
    cores: int = Field(default=1, ge=1)
    memory: ByteSize = Field(default=ByteSize(4 * 2**30), ge=LEAST_MEMORY)


class SlurmGroup(Group):
    walltime: Walltime = "04:00:00"
    queue: Word | None = None
    options: Options = []  # for sbatch

    @property
    def seconds(self) -> int:
        days, _, clock = self.walltime.rpartition("-")
        hours, minutes, seconds = map(int, clock.split(":"))
        return ((int(days or 0) * 24 + hours) * 60 + minutes) * 60 + seconds


class SlurmGpuGroup(SlurmGroup):
    gres: Word = "gpu:1"


class SlurmProfile(Section):
    kind: Literal["slurm"]
    account: Word | None = None
    interface: Word | None = None
    setup: Lines = []  # shell lines, such as `module load`
    folder: str = "~/.cache/cuebank/slurm"  # for logs and temporary certificates
    driver: SlurmGroup = SlurmGroup(walltime="24:00:00")
    cpu: SlurmGroup = SlurmGroup()
    gpu: SlurmGpuGroup | None = None


class KubernetesGpuGroup(Group):
    image: Word


class KubernetesProfile(Section):
    kind: Literal["kubernetes"]
    image: Word
    namespace: Word = "cuebank"
    context: str | None = None
    secret: Word | None = None  # its keys become every pod's environment
    driver: Group = Group()
    cpu: Group = Group()
    gpu: KubernetesGpuGroup | None = None


Profile = LocalProfile | SchedulerProfile | SlurmProfile | KubernetesProfile
_KINDS: dict[str, type[Profile]] = {
    "local": LocalProfile,
    "scheduler": SchedulerProfile,
    "slurm": SlurmProfile,
    "kubernetes": KubernetesProfile,
}


def profiles_file() -> UPath:
    return locate(os.getenv("CUEBANK_CLUSTERS") or user_config_path("cuebank") / "clusters.toml")


def find_profile(workers: int | None, scheduler: str | None) -> Profile:
    """The cluster that --workers or --scheduler asks for.

    `scheduler` is a profile's name, or else an address.
    """
    if workers is not None and not 0 <= workers <= MOST_LOCAL_WORKERS:
        raise InputError(f"--workers is {workers}. Give a number from 0 to {MOST_LOCAL_WORKERS}.")
    if scheduler is None:
        return LocalProfile(workers=workers)
    if workers is not None:
        raise InputError(
            "--workers starts a local cluster and --scheduler joins a running one. Give only one "
            "of them."
        )
    if ":" in scheduler:
        return SchedulerProfile(address=scheduler)
    file = profiles_file()
    tables = parse_toml(read_settings(file, file), file) if file.exists() else {}
    tables = {name: table for name, table in tables.items() if isinstance(table, dict)}
    if scheduler in tables:
        return _profile(tables[scheduler], f"{file}, [{scheduler}]")
    if scheduler == "local":
        return LocalProfile()
    raise InputError(
        f"Cannot join '{scheduler}': it is neither an address, such as tcp://host:8786, nor the "
        f"name of a cluster in {file}. {suggestion(scheduler, ['local', *tables])}"
    )


def _profile(table: dict[str, Any], source: str) -> Profile:
    if (kind := str(table.get("kind", ""))) not in _KINDS:
        raise InputError(f"{source}: 'kind' is '{kind}'. {suggestion(kind, _KINDS)}")
    return validated(_KINDS[kind], table, source)
