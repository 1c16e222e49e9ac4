"""The settings of `cuebank verify`."""

from typing import Annotated

from cuebank.pipeline.settings.model import Argument, Settings
from cuebank.pipeline.settings.paths import InputPath


class VerifySettings(Settings):
    """Check an output's files, and name any that are damaged.

    The command that made the output then rebuilds only what is damaged.

    Example:
      cuebank verify runs/study
    """

    output: Annotated[InputPath, Argument("Any file or folder that cuebank made.")]
