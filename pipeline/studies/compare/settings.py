"""The settings of `cuebank compare`, and its job file."""

from typing import Annotated

from pydantic import Field

from cuebank.pipeline.commands.trials.settings import ExclusionSettings, ResultsFiles
from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.job_file import JobFile, WordsSection
from cuebank.pipeline.settings.model import Argument, Option, between
from cuebank.pipeline.settings.paths import InputTable
from cuebank.storage.settings.schema import Text, Texts

MOST_SPILLOVER = 5


class DesignSettings(groups.PriorSettings):
    """Which contrasts are estimated, where, and how."""

    factors: Annotated[
        Texts,
        Option(
            "A column of the stimuli or of the trials that is one of the design's crossed factors. "
            "By default they are the columns that together give the conditions.",
            "COLUMN",
            ("--factor",),
            commas=True,
        ),
    ] = []
    baseline: Annotated[
        dict[str, Text],
        Option(
            "The level of a factor that its other levels are compared with. By default it is the "
            "first in the stimuli.",
            "FACTOR=LEVEL",
        ),
    ] = {}
    contrasts: Annotated[
        dict[str, Text],
        Option(
            "A planned contrast between conditions, as in 'attraction=c - d'. By default the main "
            "effects, interactions and simple effects are estimated.",
            "NAME=SUM",
            ("--contrast",),
        ),
    ] = {}
    spillover: Annotated[
        int,
        between(0, MOST_SPILLOVER),
        Option("How many regions after the cue's are tested too.", "N"),
    ] = 2
    keep_wild_times: Annotated[
        bool,
        Option(
            "Keep extreme outliers. By default, a time is left out if it is over ten times as long "
            "or as short as is usual for its word and reader."
        ),
    ] = False
    mixed_model: Annotated[
        bool,
        Option(
            "Whether people's effects come from Bayesian mixed-effects regressions. Otherwise they "
            "come from the items' means, which is quicker."
        ),
    ] = True

    def faults(self) -> list[str]:
        if (self.priors or self.bayes_factors) and not self.mixed_model:
            return ["Priors and Bayes factors need the mixed model, which is turned off."]
        return []


class CompareSection(groups.SideBySideSettings, DesignSettings, groups.DrawsSettings):
    pass


class CompareSettings(
    CompareSection,
    groups.StimuliSettings,
    ExclusionSettings,
    groups.SeedSettings,
    groups.ClusterSettings,
):
    """Find which predictor explains an experiment's reading times.

    The report gives the effects in people's times, which predictor explains them, and whether it
    predicts their size. A predictor may also be a column of the stimuli.

    Example:
      cuebank compare trials.csv --stimuli items.csv -p surprisal -p relret@4.3 -o results
    """

    trials: Annotated[
        ResultsFiles,
        Argument("The table that `cuebank trials` writes, or anything that it reads."),
    ]
    stimuli: Annotated[
        InputTable,
        Option("The sentences, each with its item, its condition and its cue.", "FILE"),
    ]
    output: groups.ReportOutput = None
    trial_columns: Annotated[
        dict[str, Text],
        Option(
            "What the table of trials calls the column reader, item, condition, position, word, "
            "rt, correct or trial, as in reader=Subj.",
            "ROLE=NAME",
            ("--trial-column",),
        ),
    ] = {}
    trial_sheet: Annotated[
        Text | None, Option("The sheet to read, if the trials are in a workbook.", "NAME")
    ] = None

    def as_job(self) -> "CompareJob":
        trials = TrialsSection(
            results=self.trials,
            trial_columns=self.trial_columns,
            trial_sheet=self.trial_sheet,
            encoding=self.encoding,
            **self.group(ExclusionSettings),
        )
        stimuli = SheetSection(path=self.stimuli, **self.group(groups.StimuliSettings))
        compare = CompareSection(**self.group(CompareSection))
        return CompareJob(seed=self.seed, trials=trials, stimuli=stimuli, compare=compare)


class TrialsSection(ExclusionSettings, groups.EncodingSettings):
    results: ResultsFiles
    # Named apart from the stimuli's, which are the ones that `run --column` and `--sheet` replace.
    trial_columns: Annotated[dict[str, Text], Field(alias="columns")] = {}
    trial_sheet: Annotated[Text | None, Field(alias="sheet")] = None


class SheetSection(groups.StimuliSettings):
    path: InputTable


class CompareWordsSection(WordsSection):
    title: str = "Which predictor explains the experiment"


class CompareJob(JobFile, groups.SeedSettings):
    trials: TrialsSection
    stimuli: SheetSection
    compare: CompareSection
    report: CompareWordsSection = CompareWordsSection()

    def faults(self) -> list[str]:
        return self.compare.faults()
