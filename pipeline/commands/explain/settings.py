"""The settings of `cuebank explain`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.storage.settings.schema import Text


class ExplainSettings(
    groups.WeightsSettings, groups.ChoicesSettings, groups.TagsSettings, groups.EncodingSettings
):
    """Show how Yue & Hale's model retrieves at one word.

    Example:
      cuebank explain "The coach of the player was frustrated" --cue frustrated --plot why.svg
    """

    sentence: Annotated[
        str, Argument("The sentence, in quotes. It may mark roles, as in {cue:left}.")
    ]
    cue: Annotated[
        Text | None,
        Option(
            "The word at which retrieval happens, or its position counted from 1, if the sentence "
            "does not mark it.",
            "WORD|POSITION",
        ),
    ] = None
    relation: Annotated[
        str | None,
        Option(
            "What the cue retrieves: nsubj for its subject, or obj for the filler of its object "
            "gap. The default is the relation of the grammar model.",
            "NAME",
        ),
    ] = None
    plot: groups.Plot = None
