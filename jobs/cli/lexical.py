"""`cuebank lexical subjects`, `neighbours`, `export` and `shrink`."""

from typing import Annotated

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import options

commands, group = Typer(), Typer(no_args_is_help=True)
commands.add_typer(group, name="lexical", help="Look inside a lexical model, or export it.")

Top = Annotated[int, Option(metavar="N", help="How many words to list.")]


@group.command()
def subjects(
    verb: Annotated[str, Argument(help="In the form that a sentence would have.")],
    relation: Annotated[str, Option(metavar="NAME", help="Such as obj, for objects.")] = "nsubj",
    by: Annotated[
        str, Option(metavar="probability|score", help="Score favours telling words over common.")
    ] = "probability",
    top: Top = 20,
    weights: options.OwnWeights = None,
) -> None:
    """List the likeliest subjects of a verb.

    \b
    Example:
      cuebank lexical subjects sailed --by score
    """
    model = options.own_weights("lexical", weights)
    table = cuebank.subjects(verb, relation=relation, by=by, top=top, weights=model)
    options.print_csv(table.round({"score": 3, "probability": 6}))


@group.command()
def neighbours(
    word: Annotated[str, Argument()], top: Top = 20, weights: options.OwnWeights = None
) -> None:
    """List the words that are used most like a word."""
    table = cuebank.neighbours(word, top=top, weights=options.own_weights("lexical", weights))
    options.print_csv(table.round(3))


@group.command()
def export(
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="A .txt or .vec file.")],
    vectors: Annotated[str, Option(metavar="words|contexts", help="Which matrix.")] = "words",
    weights: options.OwnWeights = None,
) -> None:
    """Write vectors in word2vec's text format."""
    cuebank.export_vectors(output, vectors=vectors, weights=options.own_weights("lexical", weights))


@group.command()
def shrink(
    model: Annotated[str, Argument(help="A trained lexical model.")],
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="A .safetensors file.")],
    megabytes: Annotated[float, Option(metavar="X", help="The most that it may take.")] = 25,
) -> None:
    """Write a small copy of a model, with 8-bit vectors and its most useful words."""
    cuebank.shrink_lexical(model, output, megabytes=megabytes)
