"""The settings of `cuebank query`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option, one_of
from cuebank.pipeline.settings.paths import InputPath
from cuebank.storage.settings.schema import Text


class QuerySettings(groups.ConventionSettings):
    """Show what each word of one stored text attends to.

    Example:
      cuebank query attention.zarr --text 1 --heads 4.3 --plot head.svg
    """

    store: Annotated[InputPath, Argument("A store made by `cuebank attend`.")]
    text: Annotated[Text, Option("The id of a text, or the row number of a stimulus.", "ID")]
    heads: Annotated[
        groups.HeadSelection,
        Option("The heads to show: one, as in 4.3, layers, as in 8-11, or all.", "SELECTION"),
    ]
    level: Annotated[
        str,
        one_of("word", "piece"),
        Option("Whether positions are words, or the model's tokens (piece).", "word|piece"),
    ] = "word"
    plot: groups.Plot = None
    output: groups.TableOutput = None
