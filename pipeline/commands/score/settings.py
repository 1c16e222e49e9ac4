"""The settings of `cuebank score`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import StreamedTable


class ScoreSettings(
    groups.CutSettings,
    groups.SideBySideSettings,
    groups.TagsSettings,
    groups.PairingSettings,
    groups.StimuliSettings,
    groups.ClusterSettings,
):
    """Add a column for each predictor to a table of stimuli.

    Example:
      cuebank score items.csv -p relret@4.3 -p entropy@all -p surprisal -o scores.csv
    """

    stimuli: Annotated[
        StreamedTable,
        Argument(
            "A table of sentences, a folder or pattern of tables, or a store made by `cuebank "
            "attend`. If you give a corpus, parsed or not, its retrieval sites are scored.",
            "STIMULI|STORE",
        ),
    ]
    output: groups.LargeOutput = None
    regions: Annotated[
        bool,
        Option(
            "Give a row for each region of each sentence, including fillers. Separate the regions "
            "with |, or give each a column. Otherwise each word is a region."
        ),
    ] = False
