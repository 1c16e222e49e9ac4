"""The settings of `cuebank check`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import InputTable, OutputPath
from cuebank.storage.settings.schema import Text, Texts


class CheckSettings(groups.PredictorSettings, groups.TableSettings):
    """Show what differs between conditions besides the manipulation.

    Examples:
      cuebank check items.csv
      cuebank check items.csv --condition grammar,attractor --item set -o check.csv
    """

    stimuli: Annotated[InputTable, Argument("A table of sentences.")]
    conditions: Annotated[
        Texts,
        Option(
            "The columns of the design's factors. By default they are the columns with a few "
            "levels that vary within items and recur across them.",
            "COLUMN,...",
            ("--condition",),
            commas=True,
        ),
    ] = []
    item: Annotated[
        str | None,
        Option(
            "The column that identifies an item. By default it is one with a name such as item, "
            "set or id.",
            "COLUMN",
        ),
    ] = None
    baseline: Annotated[
        dict[str, Text],
        Option(
            "The level of a factor that its other levels are compared with. By default it is the "
            "first.",
            "FACTOR=LEVEL",
        ),
    ] = {}
    predictors: Annotated[
        Texts,
        Option(
            "A predictor that you mean to score. Its measure is computed from word positions "
            "alone, to show whether they could produce an effect. By default the measures are "
            "target, relret and entropy.",
            "MEASURE@RETRIEVER",
            groups.PREDICTOR,
        ),
    ] = []
    output: Annotated[
        OutputPath | None,
        Option("Write every comparison, flagged or not, to this table.", "FILE", groups.OUTPUT),
    ] = None
