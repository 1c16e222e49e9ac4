"""The settings of `cuebank power`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option, between
from cuebank.pipeline.settings.paths import AnyPath, OutputPath, PathUse
from cuebank.storage.settings.schema import Text, as_list

MOST_SIZES = 20

Counts = Annotated[
    list[Annotated[int, between(3, 100_000)]],
    BeforeValidator(as_list),
    Field(max_length=MOST_SIZES),
]


class PowerSettings(groups.SeedSettings, groups.ClusterSettings):
    """Simulate the power of studies like a pilot, at several sizes.

    Each simulated study has the pilot's design and variation, and the effect that you give. It is
    analysed with the pilot's formula, as lme4 would analyse it.

    Example:
      cuebank power pilot --term condition --effect 20ms --readers 40,80,160 --items 24,48 -o power
    """

    fit: Annotated[
        AnyPath, PathUse(may_hold_outputs=True), Argument("The folder of the pilot's fit.", "FIT")
    ]
    term: Annotated[str, Option("The coefficient to test, as the fit's summary names it.", "TERM")]
    effect: Annotated[
        Text,
        Option(
            "The true size of the effect. A plain number is the coefficient itself, which for a "
            "log-normal fit is in log units. Write 20ms for a difference in time, and 5% for one "
            "in percentage points.",
            "SIZE",
        ),
    ]
    readers: Annotated[
        Counts,
        Option("The numbers of readers to try. The default is the pilot's.", "N,N", commas=True),
    ] = []
    items: Annotated[
        Counts,
        Option("The numbers of items to try. The default is the pilot's.", "N,N", commas=True),
    ] = []
    reader_group: Annotated[
        str | None,
        Option("The formula's name for participants, if it is not recognised.", "NAME"),
    ] = None
    item_group: Annotated[
        str | None,
        Option("The formula's name for items, if it is not recognised.", "NAME"),
    ] = None
    simulations: Annotated[
        int, between(20, 100_000), Option("How many studies of each size to simulate.", "N")
    ] = 1000
    uncertain_pilot: Annotated[
        bool,
        Option(
            "Take each study's variances and other coefficients from another draw of the pilot's "
            "posterior, and not from its means."
        ),
    ] = False
    output: Annotated[
        OutputPath | None,
        Option(
            "A folder for the table and its figure. By default the table is printed as CSV.",
            "DIR",
            groups.OUTPUT,
        ),
    ] = None
