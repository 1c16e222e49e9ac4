"""Write docs/reference/commands.md from the commands themselves. `make commands` runs it."""

from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import typer

from cuebank.jobs.cli.app import app

HERE = Path(__file__).parent
PROGRAM = typer.main.get_command(app)
LEAST_SHARERS = 3
EXPLAINED_ABOVE = ("--output", "--predictor")

# For each heading: a page of the manual, and the commands that it explains.
SECTIONS = {
    "Studies": {
        "parker": ["demo"],
        "tutorials/stimuli": ["init"],
        "jobs": ["run", "report"],
        "export": ["export"],
    },
    "Stimuli": {
        "design": ["check"],
        "scoring": ["score"],
        "fitting": ["fit"],
        "robustness": ["robustness"],
        "store": ["attend", "query"],
        "heads": ["heads"],
    },
    "Running text": {"texts": ["annotate"], "reading": ["reading"]},
    "The transparent models": {
        "grammar": ["explain", "train grammar", "evaluate grammar", "ablate"],
        "supertags": ["supertag", "train supertagger", "evaluate supertagger"],
        "parsing": ["parse"],
        "training": ["train lexical", "lexical shrink"],
        "lexical": ["evaluate lexical", "lexical subjects", "lexical neighbours", "lexical export"],
        "data": ["data list", "data fetch"],
    },
    "Unattended jobs": {
        "service": ["submit", "jobs", "status", "logs", "cancel", "resume", "verify"],
        "schedules": ["schedule", "fire"],
    },
}


def _command(name: str) -> Any:
    found: Any = PROGRAM
    for word in name.split():
        found = found.commands[word]
    return found


def _options(command: Any) -> list[Any]:
    return [
        param for param in command.params if param.param_type_name == "option" and not param.hidden
    ]


def _flags(option: Any) -> list[str]:
    return [flag for flag in (*option.opts, *option.secondary_opts) if flag not in EXPLAINED_ABOVE]


def _spelt(option: Any, value: str | None = None) -> str:
    return " or ".join(f"`{flag} {value}`" if value else f"`{flag}`" for flag in _flags(option))


def _usage(name: str, command: Any) -> str:
    """With all that is required."""
    words = [name]
    for param in command.params:
        if param.param_type_name == "argument":
            words.append(param.metavar or param.name.upper())
        elif param.required:
            words += [_flags(param)[0], param.metavar]
    return " ".join(words)


def _place(page: str) -> str:
    found = (f"{folder}{page}.md" for folder in ("", "how-to/", "reference/"))
    return next(path for path in found if (HERE.parent / path).exists())


def _row(name: str, page: str, command: Any) -> list[str]:
    optional = [_spelt(option) for option in _options(command) if not option.required]
    does = command.help.partition("\n")[0]
    return [f"[`{_usage(name, command)}`](../{_place(page)})", does, ", ".join(optional)]


def _shared(commands: list[Any]) -> list[tuple[str, str]]:
    """Each in its commonest sense."""
    options = [option for command in commands for option in _options(command)]
    senses = Counter(
        (option.opts[0], _spelt(option, option.metavar), option.help) for option in options
    )
    rows: dict[str, tuple[str, str]] = {}
    for (flag, spelt, meaning), count in senses.most_common():
        if count >= LEAST_SHARERS and flag not in EXPLAINED_ABOVE:
            rows.setdefault(flag, (spelt, meaning))
    return sorted(rows.values())


def page() -> str:
    sections = {
        title: [(name, page, _command(name)) for page, names in pages.items() for name in names]
        for title, pages in SECTIONS.items()
    }
    template = jinja2.Template(
        (HERE / "commands.md.jinja").read_text("utf-8"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return template.render(
        sections={
            title: [_row(*entry) for entry in entries] for title, entries in sections.items()
        },
        shared=_shared([command for entries in sections.values() for *_, command in entries]),
    )


if __name__ == "__main__":
    (HERE.parent / "reference/commands.md").write_text(page(), "utf-8")
