"""The settings of `cuebank attend`."""

from dataclasses import dataclass
from typing import Annotated

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option, between, one_of
from cuebank.pipeline.settings.paths import OutputPath, StreamedTable


@dataclass(frozen=True)
class Keeping:
    """How much of the attention is stored."""

    dtype: str = "float32"
    heads: str = "all"
    max_lag: int | None = None


class AttendSettings(
    groups.LanguageModelSettings,
    groups.StimuliSettings,
    groups.HeadFileSettings,
    groups.OverwriteSettings,
    groups.ClusterSettings,
):
    """Save every head's attention in a store, for later queries.

    The store is a Zarr folder, which `score`, `query` and xarray can read. If you run the command
    again, it does only what is missing, and appends any new rows at the end of the input.

    Example:
      cuebank attend items.csv -o attention.zarr
    """

    stimuli: Annotated[
        StreamedTable,
        Argument(
            "A table of sentences, or texts of any length. Or a folder or pattern of tables, a "
            "parsed corpus, or any source that `cuebank parse` takes.",
            "STIMULI|TEXTS",
        ),
    ]
    output: Annotated[OutputPath, Option("The folder of the store.", "STORE", groups.OUTPUT)]
    at_cues: Annotated[
        bool,
        Option(
            "Store only what each cue attends to, word by word, together with the table's columns. "
            "This suits the many sentences that `cuebank sites` finds."
        ),
    ] = False
    dtype: Annotated[
        str,
        one_of("float32", "float16"),
        Option("The precision of the weights: float32, or float16 for half the size.", "NAME"),
    ] = Keeping.dtype
    heads: Annotated[
        groups.HeadSelection,
        Option("Store only these heads, as in 4.3, or these layers, as in 8-11.", "SELECTION"),
    ] = Keeping.heads
    max_lag: Annotated[
        int | None,
        between(0, 10**6),
        Option("Store only each token's attention to itself and the N tokens before it.", "N"),
    ] = None
