"""The settings of a study of reading times: its job file, and `cuebank reading`."""

from typing import Annotated

from pydantic import Field

from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.job_file import JobFile, WordsSection
from cuebank.pipeline.settings.model import Argument, Option, Settings, between, one_of
from cuebank.pipeline.settings.paths import InputPath, InputTable, PathOrFrame
from cuebank.storage.settings.schema import Name, Text, Texts, repeats

UNNAMED = "times"  # the stored name of the one corpus of `cuebank reading`


class CorpusSettings(groups.TableSettings, groups.ParseFileSettings):
    """How one file of reading times is read and cleaned."""

    texts: Annotated[
        InputPath | None,
        Option("A file with the whole texts, if the table of times lacks some words.", "FILE"),
    ] = None
    texts_sheet: Annotated[
        Text | None, Option("The sheet to read, if the file of texts is a workbook.", "NAME")
    ] = None
    measure: Annotated[
        str | None,
        Option(
            "The eye-tracking measure for the main test: first-pass, first-fixation, "
            "right-bounded, go-past or total.",
            "NAME",
        ),
    ] = None
    repair: Annotated[
        bool, Option("Whether to correct the known shift of one word in Natural Stories' times.")
    ] = True
    skips: Annotated[
        str,
        one_of("drop", "zero"),
        Option("Whether a skipped word is left out, or counts as a time of zero.", "drop|zero"),
    ] = "drop"
    min_rt: Annotated[float | None, Option("Leave out times shorter than this.", "MS")] = None
    max_rt: Annotated[float | None, Option("Leave out times longer than this.", "MS")] = None
    outlier_sd: Annotated[
        float | None,
        Field(gt=0),
        Option(
            "Leave out times that are more than this many standard deviations from the "
            "participant's mean.",
            "X",
        ),
    ] = None
    drop_edges: Annotated[bool, Option("Leave out each sentence's first and last word.")] = False
    min_accuracy: Annotated[
        float | None,
        between(0.0, 1.0),
        Option(
            "Leave out participants who answer less than this share of the questions correctly.",
            "SHARE",
        ),
    ] = None


class SpilloverSettings(Settings):
    lags: Annotated[
        int,
        between(0, 10),
        Option("Over how many later words a predictor's effect may spill over.", "N"),
    ] = 3


class SecondarySettings(Settings):
    single_trials: Annotated[
        bool,
        Option(
            "Whether to test each predictor on each participant's own times too. The test uses "
            "go-past time, total time and regressions out, or without those the times that the "
            "table has."
        ),
    ] = True
    at_sites: Annotated[
        bool,
        Option(
            "Add a test at retrieval sites, that is, at verbs and the two words after them. It "
            "asks whether the predictors, or the nouns between subject and verb, affect reading "
            "when distance is held constant."
        ),
    ] = False


class SearchSettings(Settings):
    search: Annotated[
        Texts,
        Option(
            "Compute this measure, such as nae or manhattan:norm, for every attention head. Then "
            "find the head, and the weighted sum of heads, that best predict held-out texts.",
            "MEASURE",
            commas=True,
        ),
    ] = []


class ReadingSettings(
    groups.PredictorSettings,
    SearchSettings,
    SpilloverSettings,
    SecondarySettings,
    CorpusSettings,
    groups.SeedSettings,
    groups.ClusterSettings,
):
    """Test whether predictors explain reading times.

    A predictor may be surprisal, a measure of attention such as nae@11, a measure of locality such
    as integration_cost, or a column of the table. If your columns have other names than text_id,
    position, word, rt and reader, say so with --column, as in rt=RT. The eye-tracking measures are
    called first_pass, go_past, total and regressions_out.

    Example:
      cuebank reading times.csv -p surprisal -p nae@11 -p entropy@mixed -o results
    """

    table: Annotated[
        InputTable,
        Argument(
            "The file of a published corpus, or a table with the columns text_id, position, word "
            "and rt."
        ),
    ]
    output: groups.ReportOutput = None
    mixed_model: Annotated[
        bool,
        Option(
            "Whether to fit Bayesian mixed-effects regressions to each participant's own times "
            "too, if the table has a column `reader`. They are slow."
        ),
    ] = True

    def as_job(self) -> "ReadingJob":
        corpus = CorpusSection(name=UNNAMED, path=self.table, **self.group(CorpusSettings))
        reading = ReadingSection(
            **{key: one for key, one in self if key in ReadingSection.model_fields}
        )
        return ReadingJob(seed=self.seed, reading=reading, corpus=[corpus])


class PredictorSection(groups.TableSettings):
    """A predictor that one corpus takes from a further table of its words."""

    name: Name
    path: InputPath
    column: Text | None = None  # by default, the one called `name`
    description: str = ""  # a phrase for the report and the methods
    summed_over_tokens: bool = False  # so that their number joins its baseline
    optional: bool = False


class CorpusSection(CorpusSettings):
    name: Name
    path: InputTable
    optional: bool = False
    predictor: list[PredictorSection] = []

    @property
    def files(self) -> list[PathOrFrame | None]:
        return [self.path, self.texts, self.parse, *(further.path for further in self.predictor)]

    def faults_among(self, predictors: list[str]) -> list[str]:
        names = [further.name for further in self.predictor]
        return repeats(f"predictors of {self.name}", names) + [
            f"{self.name} reads '{name}' from a file. Add it to the predictors of [reading]."
            for name in names
            if name not in predictors
        ]


class ReadingSection(
    groups.PredictorSettings,
    groups.JobHeadsSettings,
    SpilloverSettings,
    SecondarySettings,
    SearchSettings,
):
    mixed_model: bool | list[str] = True  # for every predictor, for none, or for those named


class ReadingWordsSection(WordsSection):
    title: str = "What predicts reading times"
    plan: list[str] = []  # the analyses, as they were decided beforehand


class ReadingJob(JobFile, groups.SeedSettings):
    reading: ReadingSection
    corpus: list[CorpusSection] = Field(min_length=1)
    report: ReadingWordsSection = ReadingWordsSection()

    def faults(self) -> list[str]:
        twice = repeats("corpora", (corpus.name for corpus in self.corpus))
        twice += [fault for c in self.corpus for fault in c.faults_among(self.reading.predictors)]
        named = self.reading.mixed_model
        others = [] if isinstance(named, bool) else set(named) - set(self.reading.predictors)
        return twice + [f"mixed_model names '{name}', which is not a predictor." for name in others]
