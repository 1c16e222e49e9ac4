"""The settings of `cuebank intervene`."""

from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import InputTable


class InterveneSettings(
    groups.FactorSettings,
    groups.LanguageModelSettings,
    groups.StimuliSettings,
    groups.ClusterSettings,
):
    """Find the heads that carry an effect on surprisal.

    It keeps one attention head at a time from attending to the target or the distractor. The
    report shows how much of each difference between conditions, in surprisal at the cue, is then
    lost, and compares that with where the heads attend.

    Example:
      cuebank intervene items.csv --cut distractor --formula '~ condition + (1|item)' -o heads
    """

    stimuli: Annotated[InputTable, Argument("A table of sentences.")]
    cut: Annotated[str, Option("What to hide from a head: target or distractor.", "ROLE")]
    formula: Annotated[
        str, Option("The model without its outcome, as in '~ condition + (1|item)'.", "TEXT")
    ]
    output: groups.ReportOutput = None
