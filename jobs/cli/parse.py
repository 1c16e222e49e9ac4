"""`cuebank parse`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

import cuebank
from cuebank.jobs.cli import groups, options
from cuebank.jobs.cli.groups import taking

commands = Typer()


@commands.command()
@taking(groups.encoding, groups.overwrite, groups.cluster, groups.unused_seed)
def parse(
    source: Annotated[
        str,
        Argument(
            help="A file, folder, quoted pattern or URL: Wikipedia Parquet, a MediaWiki dump, "
            "WikiExtractor output, plain text or CoNLL-U, compressed or not."
        ),
    ],
    output: Annotated[str, options.output("CORPUS", "A folder for the Parquet parts.")],
    pipeline: Annotated[
        str, Option("--pipeline", "--model", metavar="NAME_OR_FOLDER", help="The spaCy pipeline.")
    ] = "en_core_web_sm",
    pos: Annotated[bool, Option("--pos", help="Also fill pos and lemma; slower.")] = False,
    skip_bad_files: Annotated[
        bool, Option("--skip-bad-files", help="Keep what precedes a file's damage, and go on.")
    ] = False,
    **shared: Any,
) -> None:
    """Parse a corpus into Parquet, a row per token. Run it again to resume.

    \b
    Example:
      cuebank parse hf://datasets/wikimedia/wikipedia/20231101.simple -o corpus
    """
    counts = cuebank.parse(
        source, output, pipeline=pipeline, pos=pos, skip_bad_files=skip_bad_files, **shared
    )
    print(counts.to_string(index=False))
