"""The settings of `cuebank report`."""

from typing import Annotated

from cuebank.pipeline.settings.model import Argument, Settings
from cuebank.pipeline.settings.paths import InputPath


class ReportSettings(Settings):
    """Draw a run's report and figures again, from its folder alone.

    Example:
      cuebank report runs/demo
    """

    run: Annotated[InputPath, Argument("The folder of a finished run.")]
