"""The settings of `cuebank supertag`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import InputPath, OutputPath


class SupertagSettings(groups.TaggingSettings, groups.SheetSettings, groups.ClusterSettings):
    """Give each token its supertag, a category of CCG.

    CCG is Combinatory Categorial Grammar. Each token is written as word|CATEGORY.

    Example:
      cuebank supertag sentences.txt
    """

    file: Annotated[
        InputPath,
        Argument("A file with a sentence on each line, a table of stimuli, or a CoNLL-U file."),
    ]
    output: Annotated[
        OutputPath | None,
        Option(
            "Write the tags to this text file. By default they are printed.", "FILE", groups.OUTPUT
        ),
    ] = None
    tokenized: Annotated[
        bool, Option("The text is already tokenised, so split it at white space only.")
    ] = False
    from_trees: Annotated[
        bool, Option("Derive the categories by rule from the trees of a CoNLL-U file.")
    ] = False
    weights: Annotated[groups.OneModel, groups.of_kind("supertagger")] = None
