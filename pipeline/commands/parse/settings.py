"""The settings of `cuebank parse`."""

from typing import Annotated

from cuebank.models.parsing.settings import DEFAULT_PIPELINE
from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import NameOrFolder, OutputPath, SharedFolder


class ParseSettings(groups.EncodingSettings, groups.OverwriteSettings, groups.ClusterSettings):
    """Parse a corpus into Parquet, with a row for each token.

    If you run it again, it continues where it stopped, and parses only the files that are new.

    Example:
      cuebank parse hf://datasets/wikimedia/wikipedia/20231101.simple -o corpus
    """

    source: Annotated[
        SharedFolder,
        Argument(
            "A file, a folder, a pattern in quotes or a URL. It may hold Wikipedia in Parquet, a "
            "MediaWiki dump, WikiExtractor's output, plain text or CoNLL-U, compressed or not."
        ),
    ]
    output: Annotated[
        OutputPath, Option("The folder for the parsed corpus.", "CORPUS", groups.OUTPUT)
    ]
    pipeline: Annotated[
        NameOrFolder,
        Option("The spaCy pipeline to parse with.", "NAME_OR_FOLDER", ("--pipeline", "--model")),
    ] = DEFAULT_PIPELINE
    pos: Annotated[
        bool, Option("Also store each token's lemma and universal part of speech. It is slower.")
    ] = False
    skip_bad_files: Annotated[
        bool, Option("When a file is damaged, keep what comes before the damage and go on.")
    ] = False
