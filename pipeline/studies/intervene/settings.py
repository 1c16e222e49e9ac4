"""The settings of `cuebank intervene`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import InputTable, OutputPath


class InterveneSettings(
    groups.FactorSettings,
    groups.LanguageModelSettings,
    groups.StimuliSettings,
    groups.ClusterSettings,
):
    """Find the heads that carry an effect on surprisal.

    It hides a role from later tokens in each attention head in turn, and maps how much of each
    contrast in surprisal at the cue is lost. The report sets that beside where the heads attend.

    Example:
      cuebank intervene items.csv --cut distractor --formula '~ condition + (1|item)' -o heads
    """

    stimuli: Annotated[InputTable, Argument("A table of sentences.")]
    cut: Annotated[str, Option("The role to hide: target or distractor.", "ROLE")]
    formula: Annotated[
        str, Option("The contrasts and the items, as in '~ condition + (1|item)'.", "TEXT")
    ]
    output: Annotated[
        OutputPath | None,
        Option(
            "A folder for the report. By default the estimates are printed as CSV.",
            "DIR",
            groups.OUTPUT,
        ),
    ] = None
