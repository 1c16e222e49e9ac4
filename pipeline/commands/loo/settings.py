"""The settings of `cuebank loo`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option, between
from cuebank.pipeline.settings.paths import OutputPath, SharedFolder
from cuebank.storage.settings.schema import as_list

MOST_FITS = 100


class LooSettings(groups.SeedSettings, groups.ClusterSettings):
    """Compare fits by how well they predict unseen data.

    By default each row is left out in turn, by PSIS-LOO. With --folds, whole items are left out,
    and each model is fitted again without them.

    Examples:
      cuebank loo fits/gaussian fits/lognormal
      cuebank loo fits/baseline fits/with-entropy --folds item -o comparison
    """

    fits: Annotated[
        list[SharedFolder],
        BeforeValidator(as_list),
        Field(min_length=1, max_length=MOST_FITS),
        Argument("The folders of finished fits of the same rows.", "FIT..."),
    ]
    folds: Annotated[
        str | None,
        Option(
            "Leave out all rows of some levels of this column at a time, such as whole items. It "
            "must be in the formula of at least one fit.",
            "COLUMN",
        ),
    ] = None
    fold_count: Annotated[
        int, between(2, 1000), Option("The number of folds for --folds.", "N")
    ] = 10
    output: Annotated[
        OutputPath | None,
        Option(
            "A folder for the comparison, and for each row's or item's part in it. By default the "
            "comparison is printed as CSV.",
            "DIR",
            groups.OUTPUT,
        ),
    ] = None
