"""The settings of `cuebank annotate`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument
from cuebank.pipeline.settings.paths import InputTable


class AnnotateSettings(
    groups.PredictorSettings, groups.ParseFileSettings, groups.TableSettings, groups.ClusterSettings
):
    """Compute predictors for every word of running text.

    Example:
      cuebank annotate stories.txt -p surprisal -p nae@11:norm -p entropy@mixed -o words.csv
    """

    texts: Annotated[
        InputTable,
        Argument(
            "A file with a text on each line, a table of sentences, or a table of words with the "
            "columns text_id, position and word."
        ),
    ]
    output: groups.TableOutput = None
