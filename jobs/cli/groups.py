"""Options that commands share, in groups.

A group is a function. Its parameters are options, and it returns the public function's arguments.
"""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Option

from cuebank.jobs.cli import options
from cuebank.jobs.cli.values import assignments, comma_separated, lists, weights_by_kind

Arguments = dict[str, Any]
Command = Callable[..., None]


def taking(*groups: Callable[..., Arguments]) -> Callable[[Command], Command]:
    """Give a command these options after its own. It receives their arguments as `**shared`."""

    def extend(command: Command) -> Command:
        @wraps(command)
        def call(**given: Any) -> None:
            shared: Arguments = {}
            for group in groups:
                shared |= group(**{name: given.pop(name) for name in signature(group).parameters})
            command(**given, **shared)

        parameters = [
            parameter
            for function in (command, *groups)
            for parameter in signature(function).parameters.values()
            if parameter.kind is not Parameter.VAR_KEYWORD
        ]
        call.__dict__["__signature__"] = signature(command).replace(parameters=parameters)
        return call

    return extend


def choices(
    choices: Annotated[
        list[str] | None,
        options.repeatable("CHOICE=VALUE", "Override a choice of the convention.", "--set"),
    ] = None,
) -> Arguments:
    return {"choices": assignments("--set", choices)}


def overwrite(
    overwrite: Annotated[
        bool,
        Option(
            "--overwrite",
            help="Replace a finished output that was made from other inputs or settings.",
        ),
    ] = False,
) -> Arguments:
    return {"overwrite": overwrite}


def convention(convention: options.Convention = None) -> Arguments:
    return {"convention": convention}


def model(model: options.Model = None) -> Arguments:
    return {"model": model}


def weights(
    weights: Annotated[
        list[str] | None,
        options.repeatable("KIND=PATH", "Your own model for a bundled one: lexical=my-model."),
    ] = None,
) -> Arguments:
    return {"weights": weights_by_kind(weights)}


def columns(
    columns: Annotated[
        list[str] | None,
        options.repeatable("ROLE=NAME", "The input's own name for a column.", "--column"),
    ] = None,
) -> Arguments:
    return {"columns": assignments("--column", columns)}


def encoding(
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The input's encoding, if it is not UTF-8.")
    ] = None,
) -> Arguments:
    return {"encoding": encoding}


def sheet(
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The workbook's sheet to read.")
    ] = None,
) -> Arguments:
    return {"sheet": sheet}


def tags(tags: options.Tags = None) -> Arguments:
    return {"tags": tags}


def tagging(
    tagging: Annotated[
        str, Option(metavar="sentence|prefix", help="With prefix, no later word can change a tag.")
    ] = "sentence",
) -> Arguments:
    return {"tagging": tagging}


def bad_rows(
    skip_bad_rows: Annotated[
        bool,
        Option("--skip-bad-rows", help="Leave rows that cannot be aligned empty, with a reason."),
    ] = False,
) -> Arguments:
    return {"skip_bad_rows": skip_bad_rows}


def pairing(
    contrast: Annotated[
        str | None, Option(metavar="FACTOR", help="For emd: the column in which a pair differs.")
    ] = None,
    pair_by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN,...", help="For emd: the columns that a pair shares."),
    ] = None,
) -> Arguments:
    return {"contrast": contrast, "pair_by": comma_separated(pair_by)}


def factors(
    baseline: Annotated[
        list[str] | None, options.repeatable("FACTOR=LEVEL", "The level to compare others with.")
    ] = None,
    coding: Annotated[
        list[str] | None, options.repeatable("FACTOR=CODING", "treatment or sum.")
    ] = None,
    where: Annotated[
        list[str] | None, options.repeatable("COLUMN=VALUE,...", "Fit only these rows.")
    ] = None,
) -> Arguments:
    return {
        "baseline": assignments("--baseline", baseline),
        "coding": assignments("--coding", coding),
        "where": lists("--where", where),
    }


def grammar_fitting(
    relation: options.Relation = "nsubj",
    epochs: options.Epochs = 20,
    rate: Annotated[float, Option(metavar="X", help="The learning rate.")] = 0.01,
) -> Arguments:
    return {"relation": relation, "epochs": epochs, "rate": rate}


def job_folders(
    output: Annotated[
        str | None, options.output("DIR", "The run folder. [default: runs/JOB, beside the job]")
    ] = None,
    data: Annotated[
        str | None,
        Option(metavar="DIR", help="The job's paths count from here. [default: its folder]"),
    ] = None,
) -> Arguments:
    return {"output": output, "data": data}


def cluster(workers: options.Workers = None, scheduler: options.Scheduler = None) -> Arguments:
    return {"workers": workers, "scheduler": scheduler}


def seed(
    seed: Annotated[int, Option(metavar="N", help="The seed of the random numbers.")] = 0,
) -> Arguments:
    return {"seed": seed}


def job_seed(
    seed: Annotated[int | None, Option(metavar="N", help="Replaces the job's seed.")] = None,
) -> Arguments:
    return {"seed": seed}


# These two are taken without effect, so that a script can pass the same options to every command.
def unused_seed(seed: Annotated[int | None, Option(hidden=True)] = None) -> Arguments:
    return {}


def unused_workers(workers: Annotated[int | None, Option(hidden=True)] = None) -> Arguments:
    return {}


LANGUAGE_MODEL = (model, convention, choices)
TABLE = (columns, encoding, sheet)
UNUSED = (unused_workers, unused_seed)
