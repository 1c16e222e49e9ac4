"""The settings of `cuebank robustness`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.model import Argument, Option
from cuebank.pipeline.settings.paths import InputTable, NameOrFolder
from cuebank.storage.settings.schema import Texts, as_list


class RobustnessSettings(
    groups.FactorSettings,
    groups.DrawsSettings,
    groups.ConventionSettings,
    groups.WeightsSettings,
    groups.PairingSettings,
    groups.StimuliSettings,
    groups.HeadFileSettings,
    groups.SeedSettings,
    groups.ClusterSettings,
):
    """Estimate one effect under every defensible choice.

    The result is a specification curve. Each analysis is compared with the reference analysis,
    which --convention, --set and the first --model define. As a check, the reference also gets a
    full Bayesian fit.

    Example:
      cuebank robustness items.csv -p relret@4.3 --formula '~ condition + (1|item)' -o curve
    """

    stimuli: Annotated[InputTable, Argument("A table of sentences.")]
    predictor: Annotated[
        Texts,
        Field(min_length=1),
        Option(
            "The one predictor to test, such as relret@4.3.",
            "MEASURE@RETRIEVER",
            groups.PREDICTOR,
            only_one=True,
        ),
    ]
    formula: Annotated[
        str, Option("The model without its outcome, as in '~ condition + (1|item)'.", "TEXT")
    ]
    output: groups.ReportOutput = None
    effect: Annotated[
        str | None,
        Option("The term to estimate, such as condition[b]. By default it is the first.", "TERM"),
    ] = None
    vary: Annotated[
        dict[str, Texts],
        Option(
            "For this choice, try only these values besides the reference's.",
            "CHOICE=VALUE,...",
            commas=True,
        ),
    ] = {}
    heads: Annotated[
        list[groups.HeadSelection],
        BeforeValidator(as_list),
        Option("Try only these heads besides the predictor's own.", "SELECTION"),
    ] = []
    model: Annotated[
        list[NameOrFolder],
        BeforeValidator(as_list),
        Option("A language model to try. The first is the reference.", "NAME_OR_FOLDER"),
    ] = []
