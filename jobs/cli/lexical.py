"""`cuebank lexical subjects`, `neighbours` and `export`."""

from typing import Annotated

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import options

commands, group = Typer(), Typer(no_args_is_help=True)
commands.add_typer(group, name="lexical", help="Look inside a lexical model, or export it.")

Weights = Annotated[
    str | None, Option(metavar="MODEL", help="A trained lexical model. [default: the bundled one]")
]
Top = Annotated[int, Option(metavar="N", help="How many words to list.")]


def lexical_weights(given: str | None) -> str | None:
    """The KIND= that `score` needs is allowed here too."""
    return given and given.removeprefix("lexical=")


@group.command()
def subjects(
    verb: Annotated[str, Argument(help="In the form that a sentence would have.")],
    relation: Annotated[str, Option(metavar="NAME", help="Such as obj, for objects.")] = "nsubj",
    by: Annotated[
        str, Option(metavar="probability|score", help="Score favours telling words over common.")
    ] = "probability",
    top: Top = 20,
    weights: Weights = None,
) -> None:
    """List the likeliest subjects of a verb.

    \b
    Example:
      cuebank lexical subjects sailed --by score
    """
    model = lexical_weights(weights)
    table = cuebank.subjects(verb, relation=relation, by=by, top=top, weights=model)
    options.print_csv(table.round({"score": 3, "probability": 6}))


@group.command()
def neighbours(word: Annotated[str, Argument()], top: Top = 20, weights: Weights = None) -> None:
    """List the words that are used most like a word."""
    table = cuebank.neighbours(word, top=top, weights=lexical_weights(weights))
    options.print_csv(table.round(3))


@group.command()
def export(
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="A .txt or .vec file.")],
    vectors: Annotated[str, Option(metavar="words|contexts", help="Which matrix.")] = "words",
    weights: Weights = None,
) -> None:
    """Write vectors in word2vec's text format."""
    cuebank.export_vectors(output, vectors=vectors, weights=lexical_weights(weights))
