"""The system's timers. Each calls a small script, so that no user's text enters their syntax."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path

from cuebank.errors import InputError
from cuebank.jobs.programs import CUEBANK, call
from cuebank.jobs.service.cron import on_calendar

# A timer starts with next to no environment. These are passed on; none of them is a secret.
PASSED_ON = re.compile(
    r"PATH|PYTHONPATH|LANG|CUEBANK_(CLUSTERS|STORE_GB)|XDG_(CONFIG|STATE|CACHE)_HOME|"
    r"HF_(HOME|HUB_OFFLINE)|"
    r"AWS_(ENDPOINT_URL(_S3)?|PROFILE|(DEFAULT_)?REGION|CA_BUNDLE|EC2_METADATA_DISABLED|"
    r"(CONFIG|SHARED_CREDENTIALS)_FILE)|SLURM_CONF"
)


def script_text(arguments: Sequence[str], log: Path, setup: Sequence[str] = ()) -> str:
    kept = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    exports = [f"export {name}={shlex.quote(value)}" for name, value in sorted(kept.items())]
    command = f"exec {shlex.join([*CUEBANK, *arguments])} >{shlex.quote(str(log))} 2>&1"
    here = f"cd {shlex.quote(os.getcwd())} || cd"
    return "\n".join(["#!/usr/bin/env bash", *exports, *setup, here, command, ""])


@dataclass(frozen=True)
class Timer:
    name: str
    cron: str
    script: Path
    sbatch: Sequence[str] = ()  # what scrontab asks SLURM for

    def __post_init__(self) -> None:
        if re.search(r"[%\\$\"\x00-\x1f]", str(self.script)):
            raise InputError(
                f"A timer cannot call {self.script}, because that path contains a special "
                "character. Set XDG_STATE_HOME to a folder with a plainer name."
            )

    def table_entry(self) -> str:
        directives = [f"#SCRON {shlex.quote(option)}" for option in self.sbatch]
        line = f"{self.cron} {shlex.quote(str(self.script))}"
        return "\n".join([_opening(self.name), *directives, line, _closing(self.name), ""])

    def units(self) -> dict[str, str]:
        about = f"[Unit]\nDescription=cuebank: {self.name}\n\n"
        calendar = "".join(f"OnCalendar={moment}\n" for moment in on_calendar(self.cron))
        # As an argument, since systemd refuses a program whose path holds an apostrophe.
        service = f'[Service]\nType=oneshot\nExecStart=/usr/bin/env bash "{self.script}"\n'
        return {
            f"cuebank-{self.name}.service": about + service,
            f"cuebank-{self.name}.timer": f"{about}[Timer]\n{calendar}Persistent=true\n\n"
            "[Install]\nWantedBy=timers.target\n",
        }


def set_in_table(program: str, name: str, entry: str) -> None:
    """Replace one entry of a crontab or scrontab, and keep every other line as it is."""
    table = call([program, "-l"], failure="Cannot read the table", harmless="no crontab")
    # Line by line, since a user may have written between the two marks, or deleted one of them.
    marks = "|".join(map(re.escape, (_opening(name), _closing(name))))
    directives = r"(?:(?:#DISABLED: )?#SCRON .*\n)*"  # scrontab disables a cancelled job's lines
    ours = rf"^(?:{marks}|{directives}.*/{re.escape(name)}\.sh'?)$\n?"
    rest = re.sub(ours, "", table, flags=re.MULTILINE)
    if rest and not rest.endswith("\n"):
        rest += "\n"
    call([program, "-"], rest + entry, failure="Cannot write the table")


def install_units(units: Mapping[str, str]) -> None:
    _unit_folder().mkdir(parents=True, exist_ok=True)
    for name, text in units.items():
        (_unit_folder() / name).write_text(text)
    _systemctl("daemon-reload")
    _systemctl("enable", "--now", list(units)[-1])


def remove_units(name: str) -> None:
    if (_unit_folder() / f"cuebank-{name}.timer").exists():
        _systemctl("disable", "--now", f"cuebank-{name}.timer")
    for kind in ("timer", "service"):
        (_unit_folder() / f"cuebank-{name}.{kind}").unlink(missing_ok=True)


def _systemctl(*arguments: str) -> None:
    call(["systemctl", "--user", *arguments], failure="systemd refused")


def _unit_folder() -> Path:
    return user_config_path("systemd") / "user"


def _opening(name: str) -> str:
    return f"# cuebank {name}"


def _closing(name: str) -> str:
    return f"# end of cuebank {name}"
