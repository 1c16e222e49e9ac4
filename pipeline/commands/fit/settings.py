"""The settings of `cuebank fit`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import InputTable, OutputPath


class FitSettings(
    groups.RegressionSettings, groups.SheetSettings, groups.SeedSettings, groups.ClusterSettings
):
    """Fit a Bayesian mixed-effects regression with PyMC.

    Example:
      cuebank fit scores.csv --formula 'relret@4.3 ~ condition + (1|item)' -o fit
    """

    table: Annotated[InputTable, Argument("A table with a row for each observation.")]
    output: Annotated[
        OutputPath | None,
        Option(
            "A folder for the summary, the contrasts and the draws. By default the summary is "
            "printed as CSV.",
            "DIR",
            groups.OUTPUT,
        ),
    ] = None
