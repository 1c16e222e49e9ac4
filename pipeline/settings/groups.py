"""Settings that several commands, and the tables of job files, have in common."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from cuebank.limits import MOST_WINDOW
from cuebank.models.grammar.settings import RELATIVE_PRONOUNS, Fitting
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.pipeline.settings.filters import as_filters
from cuebank.pipeline.settings.model import Option, Settings, between, one_of
from cuebank.pipeline.settings.paths import InputPath, NameOrFolder, OutputPath, SharedFolder
from cuebank.storage.settings.schema import Text, Texts, as_list, as_text

MOST_SEED = 2**32 - 1
OUTPUT = ("--output", "-o")
PREDICTOR = ("--predictor", "-p")


def _as_selection(value: Any) -> Any:
    if type(value) is float:  # a job file's numbers remember how they were written
        raise TypeError(
            "Write heads as text in quotes, as in '4.3'. The number 4.10 would be read as head 1."
        )
    return as_text(value)


def _by_kind(value: Any) -> Any:
    if not isinstance(value, Mapping):
        raise ValueError(f"Say which kind of model it is, as in --weights lexical={value}.")
    return {kind: path for kind, path in value.items() if path is not None}


def _as_coding(value: Any) -> Any:
    """Hypotheses in a mapping, each as text or as weights by level, become one text."""
    if hasattr(value, "columns"):  # a data frame with a row for each. Importing pandas is slow.
        value = value.to_dict("index")
    if not isinstance(value, Mapping):
        return as_text(value)
    hypotheses = []
    for name, stated in value.items():
        if isinstance(stated, Mapping):
            terms = (f"{weight}*`{level}`" for level, weight in stated.items() if weight != 0)
            stated = " + ".join(terms).replace(" + -", " - ")
        elif not isinstance(stated, str):
            raise ValueError("Give a hypothesis as text, such as 'b - a', or as weights by level.")
        hypotheses.append(f"{name}: {stated}")
    return "; ".join(hypotheses)


def of_kind(kind: str) -> AfterValidator:
    """For a command about one kind of model, where the KIND= of other commands is optional."""
    return AfterValidator(lambda path: path.removeprefix(f"{kind}="))


HeadSelection = Annotated[str, BeforeValidator(_as_selection)]
TableOutput = Annotated[
    OutputPath | None,
    Option(
        "Write the result to this .csv, .tsv, .xlsx or .parquet file. By default it is printed "
        "as CSV.",
        "FILE",
        OUTPUT,
    ),
]
LargeOutput = Annotated[
    OutputPath | None,
    Option(
        "Write the result to this .csv, .tsv, .xlsx or .parquet file. A name without a suffix "
        "gives a folder of Parquet files. By default it is printed as CSV.",
        "FILE|FOLDER",
        OUTPUT,
    ),
]
ReportOutput = Annotated[
    OutputPath | None,
    Option(
        "A folder for the report and its tables. By default the main table is printed as CSV.",
        "DIR",
        OUTPUT,
    ),
]
Plot = Annotated[
    OutputPath | None, Option("Draw the result in this .svg, .png or .pdf file.", "FILE")
]
OneModel = Annotated[
    SharedFolder | None,
    Option("A model that you trained, to use in place of the bundled one.", "MODEL"),
]
Epochs = Annotated[int, between(1, 1000), Option("How many passes to make over the data.", "N")]
Window = Annotated[int, between(0, MOST_WINDOW)]
Relation = Annotated[
    str,
    AfterValidator(str.strip),
    Option("The dependency relation whose dependent is retrieved. Its subtypes count too.", "NAME"),
]
SmallestEffect = Annotated[float | None, Field(gt=0, allow_inf_nan=False, strict=True)]


class ClusterSettings(Settings):
    workers: Annotated[
        int | None,
        Option(
            "How many workers to start on this machine. With 0, all work is done in one process. "
            "By default the number suits the amount of work.",
            "N",
        ),
    ] = None
    scheduler: Annotated[
        str | None,
        Option(
            "Run on a cluster: the address of a Dask scheduler, or the name of a cluster profile.",
            "ADDRESS|NAME",
            ("--scheduler", "--cluster"),
        ),
    ] = None


class OverwriteSettings(Settings):
    overwrite: Annotated[
        bool, Option("Replace a finished output that was made from other inputs or settings.")
    ] = False


class SeedSettings(Settings):
    seed: Annotated[int, between(0, MOST_SEED), Option("The seed of the random numbers.", "N")] = 0


class TrainingSeedSettings(Settings):
    seed: Annotated[int, between(0, 2**63 - 1), Option("The seed of the random numbers.", "N")] = 0


class JobSeedSettings(Settings):
    seed: Annotated[
        int | None, between(0, MOST_SEED), Option("A seed to use in place of the job's.", "N")
    ] = None


class EncodingSettings(Settings):
    encoding: Annotated[
        str | None, Option("The input's text encoding, such as cp1252, if it is not UTF-8.", "NAME")
    ] = None


class SheetSettings(EncodingSettings):
    sheet: Annotated[
        Text | None,
        Option("The sheet to read from a workbook, or the table from an R file.", "NAME"),
    ] = None


class TableSettings(SheetSettings):
    columns: Annotated[
        dict[str, Text],
        Option(
            "Your table's name for a column that cuebank needs, as in cue=verb for stimuli or "
            "word=token for a table of words.",
            "ROLE=NAME",
            ("--column",),
        ),
    ] = {}


class StimuliSettings(TableSettings):
    skip_bad_rows: Annotated[
        bool,
        Option(
            "Go on when a row cannot be scored. The row is left empty, and the reason is recorded."
        ),
    ] = False


class ChoicesSettings(Settings):
    choices: Annotated[
        dict[str, Text],
        Field(alias="set"),
        Option(
            "Change one choice of the convention, as in start_token=yes.",
            "CHOICE=VALUE",
            ("--set",),
        ),
    ] = {}


class ConventionSettings(ChoicesSettings):
    convention: Annotated[
        str | None,
        Option(
            "The named set of choices about how attention is measured: parker, ryu-lewis-2021, "
            "ryu-lewis-2025, timkey-linzen, oh-schuler, pimentel-meister or running-text. The "
            "default is parker for stimuli and running-text for texts, and a store keeps its own.",
            "NAME",
        ),
    ] = None


class LanguageModelSettings(ConventionSettings):
    model: Annotated[
        NameOrFolder | None,
        Option(
            "A causal language model, by its name on Hugging Face or its folder. The default is "
            "openai-community/gpt2.",
            "NAME_OR_FOLDER",
        ),
    ] = None


class ModelsSettings(ConventionSettings):
    model: Annotated[
        list[NameOrFolder],
        BeforeValidator(as_list),
        Option(
            "A causal language model, by its name on Hugging Face or its folder. Give several to "
            "set them side by side. The default is openai-community/gpt2.",
            "NAME_OR_FOLDER",
        ),
    ] = []


class WeightsSettings(Settings):
    weights: Annotated[
        dict[str, SharedFolder],
        BeforeValidator(_by_kind),
        Option(
            "A lexical, grammar or supertagger model that you trained, to use in place of the "
            "bundled one, as in lexical=my-model or grammar:obj=my-model.",
            "KIND=PATH",
        ),
    ] = {}


class HeadFileSettings(Settings):
    """For commands in which a predictor or a selection of heads can name a file of saved heads."""

    # A predictor names its column, so it stays as it was typed. A job says here where files are.
    head_folder: Annotated[str, Field(exclude=True)] = "."
    head_files: Annotated[dict[str, str], Field(exclude=True)] = {}


class PredictorListSettings(WeightsSettings, HeadFileSettings):
    predictors: Annotated[
        Texts,
        Field(min_length=1),
        Option(
            "A predictor to compute, such as relret@4.3, relret@lexical or surprisal.",
            "MEASURE@RETRIEVER",
            PREDICTOR,
        ),
    ]


class PredictorSettings(PredictorListSettings, LanguageModelSettings):
    pass


class SideBySideSettings(PredictorListSettings, ModelsSettings):
    """Predictors, for each of several language models."""


class CutSettings(HeadFileSettings):
    cut: Annotated[
        Texts,
        Option(
            "Keep some attention heads from attending to the target or the distractor, as in "
            "distractor@4.3.",
            "ROLE@HEADS",
        ),
    ] = []


class JobHeadsSettings(Settings):
    # The job's heads and layers are GPT-2 small's, so another model takes their counterparts.
    gpt2_heads: bool = False


class PairingSettings(Settings):
    contrast: Annotated[
        str | None,
        Option(
            "For the measure emd, which compares two rows: the column in which they differ.",
            "FACTOR",
        ),
    ] = None
    pair_by: Annotated[
        Texts,
        Option(
            "For the measure emd: the columns in which the two rows agree.",
            "COLUMN,...",
            commas=True,
        ),
    ] = []


class TagsSettings(Settings):
    tags: Annotated[
        InputPath | None,
        Option("A file of supertags from another tagger, with a line for each sentence.", "FILE"),
    ] = None


class TaggingSettings(Settings):
    tagging: Annotated[
        str,
        one_of("sentence", "prefix"),
        Option(
            "Whether the supertagger sees the whole sentence, or only the words read so far.",
            "sentence|prefix",
        ),
    ] = "sentence"


class ParseFileSettings(Settings):
    parse: Annotated[
        InputPath | None,
        Option(
            "The texts' dependency trees in CoNLL-U, for retrieval sites and the measures of "
            "locality. By default spaCy parses the texts.",
            "FILE",
        ),
    ] = None


class FactorSettings(Settings):
    baseline: Annotated[
        dict[str, Text],
        Option("The level of a factor that its other levels are compared with.", "FACTOR=LEVEL"),
    ] = {}
    levels: Annotated[
        dict[str, Texts],
        Option(
            "The order of a factor's levels, or of an outcome's ratings, from first to last.",
            "COLUMN=LEVEL,...",
            commas=True,
        ),
    ] = {}
    coding: Annotated[
        dict[str, Annotated[str, BeforeValidator(_as_coding)]],
        Option(
            "The contrast coding of a factor: treatment, sum, half (±0.5), simple, successive, "
            "helmert, scaled-helmert, nested or polynomial. Or hypotheses of your own, as in "
            "'condition=attraction: d - c; grammar: (a + b)/2 - (c + d)/2'.",
            "FACTOR=CODING",
        ),
    ] = {}
    where: Annotated[
        dict[str, Texts],
        BeforeValidator(as_filters),
        Option(
            "Use only the rows that meet a condition, such as 'rt>150', 'rt>150 & rt<3000', "
            "'condition!=filler' or 'condition=a,b'.",
            "CONDITION",
            as_typed=True,
        ),
    ] = {}


class DrawsSettings(Settings):
    draws: Annotated[
        int,
        between(10, 100_000),
        Option(
            "How many draws to keep from each chain. The default is doubled, at most twice, if it "
            "proves too few. Any other number is used as it is.",
            "N",
        ),
    ] = Sampling.draws

    def with_draws(self, sampling: Sampling) -> Sampling:
        """A number other than the default is the user's own budget, and is never exceeded."""
        sampling = replace(sampling, draws=self.draws)
        return sampling.extensible() if self.draws == Sampling.draws else sampling


class PriorSettings(Settings):
    priors: Annotated[
        dict[str, str],
        Option(
            "A prior in the model's own units, written as in brms: 'x=normal(0, 0.05)'. NAME is a "
            "term, Intercept, b for all other terms, sd, sigma or cor.",
            "NAME=DISTRIBUTION",
            ("--prior",),
        ),
    ] = {}
    bayes_factors: Annotated[
        Texts,
        Option(
            "Compare the model with one that lacks this fixed effect. The term needs a prior.",
            "TERM",
            ("--bayes-factor",),
        ),
    ] = []


class RegressionSettings(FactorSettings, PriorSettings, DrawsSettings):
    """One mixed-effects regression, and how it is sampled."""

    formula: Annotated[
        str, Option("The model, written as in lme4: 'y ~ condition + (1|item)'.", "TEXT")
    ]
    family: Annotated[
        str,
        Option(
            "The outcome's distribution: gaussian, lognormal, shifted_lognormal, bernoulli, "
            "binomial, beta or cumulative.",
            "NAME",
        ),
    ] = "gaussian"
    smallest_effect: Annotated[
        SmallestEffect,
        Option(
            "The smallest effect that would matter, on the scale of the coefficients, which is "
            "logarithmic for every family but gaussian. Each effect is then tested for being "
            "smaller than this.",
            "X",
        ),
    ] = None
    chains: Annotated[int, between(2, 64), Option("How many chains to sample.", "N")] = (
        Sampling.chains
    )
    tune: Annotated[
        int, between(10, 100_000), Option("How many warm-up steps each chain takes.", "N")
    ] = Sampling.tune
    target_accept: Annotated[
        float,
        between(0.5, 0.9999),
        Option("The sampler's target acceptance rate. Raise it if draws diverge.", "P"),
    ] = Sampling.target_accept


class RelativePronounSettings(Settings):
    relative_pronouns: Annotated[
        str,
        one_of(*RELATIVE_PRONOUNS),
        Option(
            "What counts as the subject of 'yelled' in 'the hostess who yelled': the antecedent "
            "'hostess', as in enhanced UD, or the pronoun 'who', as in the basic tree.",
            "antecedent|pronoun",
        ),
    ] = Fitting.relative_pronouns


class GrammarFittingSettings(RelativePronounSettings, TrainingSeedSettings):
    relation: Relation = Fitting.relation
    epochs: Epochs = Fitting.epochs
    rate: Annotated[float, Field(gt=0, le=10), Option("The learning rate.", "X")] = Fitting.rate
    batch: Annotated[
        int, between(1, 100_000), Option("How many dependencies each training step uses.", "N")
    ] = Fitting.batch
