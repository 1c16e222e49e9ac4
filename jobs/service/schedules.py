"""Putting a schedule with whichever timer keeps it, and taking it away again."""

import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cuebank.errors import CuebankError, InputError
from cuebank.jobs.cluster.slurm import sbatch_options
from cuebank.jobs.service import kubernetes, timers
from cuebank.jobs.service.cron import as_numeric_lists
from cuebank.storage.files import locate, write_bytes
from cuebank.storage.service import profiles
from cuebank.storage.service.registry import SCHEDULES

_TABLES = {"cron": "crontab", "scrontab": "scrontab"}


class Prepared(NamedTuple):
    text: str  # what would be installed
    install: Callable[[], object]


def timer_for(profile: profiles.Profile, via: str | None) -> str:
    usual = {"slurm": "scrontab", "kubernetes": "kubernetes"}.get(profile.kind, "cron")
    via = via or usual
    if (via == "kubernetes") != (usual == "kubernetes"):
        raise InputError(
            "A CronJob needs a Kubernetes profile, and such a profile needs a CronJob. Name the "
            "profile with --cluster, and leave out --via."
        )
    return via


def as_cron_job(
    profile: profiles.KubernetesProfile, arguments: list[str], name: str, cron: str
) -> Prepared:
    manifest = kubernetes.cron_job(profile, arguments, name, cron)
    apply = partial(kubernetes.kubectl, profile, ["apply", "--filename=-"], manifest)
    return Prepared(json.dumps(manifest, indent=1), apply)


def as_timer(
    profile: profiles.Profile, via: str, arguments: list[str], name: str, cron: str
) -> Prepared:
    setup, sbatch = list[str](), list[str]()
    if isinstance(profile, profiles.SlurmProfile) and via == "scrontab":
        setup, sbatch = profile.setup, sbatch_options(profile, profile.driver)
    if via == "scrontab":
        cron = as_numeric_lists(cron)
    script = timers.script_text(arguments, SCHEDULES.file(name, ".log"), setup)
    timer = timers.Timer(name, cron, SCHEDULES.file(name, ".sh"), sbatch)
    parts = timer.units().values() if via == "systemd" else [timer.table_entry()]
    return Prepared("\n".join([*parts, script]), partial(_install, timer, script, via))


def remove(name: str) -> None:
    entry = SCHEDULES.read(name)
    if entry["via"] in _TABLES:
        timers.set_in_table(_TABLES[entry["via"]], name, "")
    elif entry["via"] == "systemd":
        timers.remove_units(name)
    else:
        profile = profiles.find_profile(None, entry["scheduler"])
        if not isinstance(profile, profiles.KubernetesProfile):
            raise CuebankError(
                f"The profile '{entry['scheduler']}' no longer describes a Kubernetes cluster."
            )
        kubernetes.kubectl(profile, ["delete", "cronjob", name, "--ignore-not-found"])
    for suffix in (".sh", ".log"):
        SCHEDULES.file(name, suffix).unlink(missing_ok=True)
    SCHEDULES.remove(name)


def _install(timer: timers.Timer, script: str, via: str) -> None:
    SCHEDULES.make_private()
    write_bytes(locate(timer.script), script.encode())
    timer.script.chmod(0o700)
    if via in _TABLES:
        timers.set_in_table(_TABLES[via], timer.name, timer.table_entry())
    else:
        timers.install_units(timer.units())
