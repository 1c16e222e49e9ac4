"""`cuebank annotate` and `cuebank reading`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import groups, options
from cuebank.jobs.cli.groups import taking
from cuebank.jobs.cli.printing import print_csv, print_summary

commands = Typer()

Parse = Annotated[
    str | None,
    Option(
        metavar="FILE", help="The texts' trees in CoNLL-U, for retrieval sites. [default: spaCy's]"
    ),
]


@commands.command()
@taking(*groups.LANGUAGE_MODEL, groups.weights, *groups.TABLE, groups.cluster, groups.unused_seed)
def annotate(
    texts: Annotated[
        str, Argument(help="A text on each line, or a table of text_id, position, word.")
    ],
    predictors: options.Predictors,
    output: options.TableOutput = None,
    parse: Parse = None,
    **shared: Any,
) -> None:
    """Give every word of running text a column for each predictor.

    \b
    Example:
      cuebank annotate stories.txt -p surprisal -p nae@11:norm -p entropy@mixed -o words.csv
    """
    table = cuebank.annotate(texts, predictors, output=output, parse=parse, **shared)
    if output is None:
        print_csv(table)


@commands.command()
@taking(*groups.LANGUAGE_MODEL, groups.weights, *groups.TABLE, groups.seed, groups.cluster)
def reading(
    table: Annotated[str, Argument(help="A published corpus, or text_id, position, word, rt.")],
    predictors: options.Predictors,
    output: Annotated[str, options.output("DIR", "For the report and tables.")],
    texts: Annotated[
        str | None, Option(metavar="FILE", help="The whole texts, if the table lacks some words.")
    ] = None,
    texts_sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet to read, if --texts is a workbook.")
    ] = None,
    parse: Parse = None,
    measure: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Of a published corpus: first-pass, first-fixation, go-past, total.",
        ),
    ] = None,
    repair: Annotated[bool, Option(help="Mend Natural Stories' known shift.")] = True,
    skips: Annotated[
        str, Option(metavar="drop|zero", help="What a skipped word counts as.")
    ] = "drop",
    min_rt: Annotated[float | None, Option(metavar="MS", help="Leave out shorter times.")] = None,
    max_rt: Annotated[float | None, Option(metavar="MS", help="Leave out longer times.")] = None,
    outlier_sd: Annotated[
        float | None, Option(metavar="X", help="Leave out times so many SD from the reader's mean.")
    ] = None,
    drop_edges: Annotated[
        bool, Option("--drop-edges", help="Leave out each sentence's first and last word.")
    ] = False,
    min_accuracy: Annotated[
        float | None, Option(metavar="SHARE", help="Leave out readers who answer fewer rightly.")
    ] = None,
    lags: Annotated[
        int, Option(metavar="N", help="Earlier words whose effect may spill over.")
    ] = 3,
    mixed_model: Annotated[
        bool, Option(help="With a column `reader`, also fit mixed models.")
    ] = True,
    **shared: Any,
) -> None:
    """Test whether predictors explain reading times.

    \b
    Example:
      cuebank reading times.csv -p surprisal -p nae@11 -p entropy@mixed -o results
    """
    gains = cuebank.reading(
        table,
        predictors,
        output=output,
        texts=texts,
        texts_sheet=texts_sheet,
        parse=parse,
        measure=measure,
        repair=repair,
        skips=skips,
        min_rt=min_rt,
        max_rt=max_rt,
        outlier_sd=outlier_sd,
        drop_edges=drop_edges,
        min_accuracy=min_accuracy,
        lags=lags,
        mixed_model=mixed_model,
        **shared,
    )
    print_summary(gains)
