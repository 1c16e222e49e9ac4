"""`cuebank train`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import groups, options
from cuebank.jobs.cli.groups import taking
from cuebank.jobs.progress import say

commands, group = Typer(), Typer(no_args_is_help=True)
commands.add_typer(group, name="train")

Folder = Annotated[str, options.output("DIR", "For the model.")]


@group.callback()
def _about() -> None:
    """Train a lexical model, a supertagger or a grammar model.

    \b
    Example:
      cuebank train lexical corpus -o my-model
    """


@group.command()
@taking(groups.seed, groups.overwrite, groups.cluster)
def lexical(
    corpus: Annotated[str, Argument(help="The folder that `cuebank parse` wrote.")],
    output: Folder,
    dimensions: Annotated[int, Option(metavar="N", help="The length of each vector.")] = 300,
    min_count: Annotated[
        int, Option(metavar="N", help="Rarer words and contexts share a vector for the unknown.")
    ] = 100,
    epochs: options.Epochs = 2,
    negatives: Annotated[int, Option(metavar="N", help="Negative samples for each pair.")] = 5,
    rate: Annotated[
        float | None,
        Option(metavar="X", help="The first learning rate. [default: 0.05, or 0.005 for torch]"),
    ] = None,
    engine: Annotated[
        str, Option(metavar="NAME", help="cpu, gpu, torch (the paper's recipe, slow) or auto.")
    ] = "auto",
    threads: Annotated[
        int, Option(metavar="N", help="For each replica on a CPU. Only 1 repeats exactly.")
    ] = 1,
    replicas: Annotated[
        int | None,
        Option(metavar="N", help="Copies that train apart and merge. [default: one per worker]"),
    ] = None,
    merge_every: Annotated[
        int | None,
        Option(
            metavar="PAIRS",
            help="What a replica trains on between checkpoints. [default: for about 16 rounds]",
        ),
    ] = None,
    **shared: Any,
) -> None:
    """Train Yue & Hale's lexical model, Asymw2v. Run it again to go on after a stop.

    \b
    Example:
      cuebank train lexical corpus -o model --workers 2
    """
    cuebank.train_lexical(
        corpus,
        output,
        dimensions=dimensions,
        min_count=min_count,
        epochs=epochs,
        negatives=negatives,
        rate=rate,
        engine=engine,
        threads=threads,
        replicas=replicas,
        merge_every=merge_every,
        **shared,
    )
    _say_where("lexical", output)


@group.command()
@taking(groups.tags, groups.encoding, groups.seed, groups.overwrite, groups.cluster)
def supertagger(
    data: Annotated[str, Argument(help="A treebank in CoNLL-U, or tagged sentences.")],
    output: Folder,
    layer: Annotated[int, Option(metavar="N", help="How many of GPT-2's layers it reads.")] = 6,
    epochs: options.Epochs = 8,
    **shared: Any,
) -> None:
    """Train a CCG supertagger.

    \b
    Example:
      cuebank train supertagger train.conllu -o tagger
    """
    cuebank.train_supertagger(data, output, layer=layer, epochs=epochs, **shared)
    _say_where("supertagger", output)


@group.command()
@taking(
    groups.grammar_fitting,
    groups.tags,
    groups.weights,
    groups.tagging,
    groups.encoding,
    groups.seed,
    groups.overwrite,
    groups.cluster,
)
def grammar(
    treebank: Annotated[str, Argument(help="In CoNLL-U.")],
    output: Folder,
    window: Annotated[int, Option(metavar="N", help="Earlier tags beside a token's own.")] = 2,
    **shared: Any,
) -> None:
    """Train Yue & Hale's grammar-bilinear model.

    \b
    Example:
      cuebank train grammar train.conllu -o grammar --window 3
    """
    cuebank.train_grammar(treebank, output, window=window, **shared)
    _say_where("grammar", output)


def _say_where(kind: str, output: str) -> None:
    say(f"The model is in {output}. Score with it by --weights {kind}={output}")
