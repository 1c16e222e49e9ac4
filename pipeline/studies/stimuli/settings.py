"""The job file of a study of stimuli: one schema, validated before any work starts."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from cuebank.errors import suggestion
from cuebank.pipeline.settings import groups
from cuebank.pipeline.settings.job_file import JobFile, WordsSection
from cuebank.pipeline.settings.paths import InputTable
from cuebank.storage.settings.schema import Name, Section, Text, Texts, repeats


class StimuliSection(groups.StimuliSettings, groups.TagsSettings):
    path: InputTable


class ScoreSection(
    groups.CutSettings, groups.SideBySideSettings, groups.JobHeadsSettings, groups.PairingSettings
):
    pass


class FitSection(groups.RegressionSettings):
    name: Name
    stack: Texts = []


class ClaimSection(Section):
    text: str
    fit: str
    factor: str = ""
    levels: Texts = []
    against: Texts = []
    slope: str | None = None  # a coefficient, in place of the three keys above
    expect: Literal["higher", "lower", "same"]
    within: dict[str, Text] = Field(default={}, max_length=1)
    control: Text | None = None
    smallest_effect: groups.SmallestEffect = None  # in place of the fit's

    def faults(self) -> list[str]:
        needed = ("factor", "levels", "against")
        if self.slope is None:
            return [f"'{key}' is missing" for key in needed if not getattr(self, key)]
        extra = [key for key in (*needed, "within", "control") if getattr(self, key)]
        return [f"'{key}' cannot be used with 'slope'" for key in extra]


class DesignSection(Section):
    conditions: Texts = []
    item: str | None = None


class KeysSection(Section):
    heads: Text = "all"


class FactorialSection(Section):
    factors: dict[str, Annotated[Texts, Field(min_length=2, max_length=2)]] = Field(
        min_length=2, max_length=2
    )
    item: str = "item"
    predictors: Texts = Field(min_length=1)


class Titled(Section):
    name: Name
    title: str = ""
    caption: str = ""


class FigureSection(Titled):
    fit: str
    factor: str
    levels: Texts = []
    by: str | None = None
    striped: Texts = []
    label: str = ""


class BoxesSection(Titled):
    predictors: Texts = Field(min_length=1, max_length=6)
    by: str


class RegionsSection(Titled):
    retrievers: Texts = Field(min_length=1, max_length=6)
    columns: Texts = Field(min_length=1)
    by: str


class PositionsSection(Titled):
    retriever: Text


class TableSection(Section):
    title: str
    caption: str = ""
    predictors: Texts = Field(min_length=1)
    by: str
    published: dict[str, dict[str, float]] = {}


class ReportSection(WordsSection):
    title: str = "cuebank report"
    levels: dict[str, dict[str, str]] = {}  # by factor and level, a clause that follows "when"
    evaluations: bool = False
    figure: list[FigureSection] = []
    boxes: list[BoxesSection] = []
    regions: list[RegionsSection] = []
    positions: list[PositionsSection] = []
    table: list[TableSection] = []

    @property
    def drawings(self) -> list[Titled]:
        return [*self.figure, *self.boxes, *self.regions, *self.positions]


class Job(JobFile):
    seed: int = 0  # a stored run without fits may have any, so `faults` checks its range
    stimuli: StimuliSection
    score: ScoreSection
    fit: list[FitSection] = []
    claim: list[ClaimSection] = []
    factorial: FactorialSection | None = None
    design: DesignSection = DesignSection()
    keys: KeysSection | None = None
    report: ReportSection = ReportSection()

    def faults(self) -> Iterator[str]:
        if not 0 <= self.seed <= groups.MOST_SEED:
            yield f"'seed' is {self.seed}. Give a whole number from 0 to {groups.MOST_SEED:,}."
        for number, claim in enumerate(self.claim, 1):
            yield from (f"{fault} in [claim] #{number}." for fault in claim.faults())
        fits = dict.fromkeys(fit.name for fit in self.fit)
        users: list[ClaimSection | FigureSection] = [*self.claim, *self.report.figure]
        for name in (user.fit for user in users if user.fit not in fits):
            yield f"there is no fit named '{name}'. {suggestion(name, fits) if fits else ''}"
        figures = [drawing.name for drawing in self.report.drawings]
        if self.factorial:
            figures += ["effects", "mixing"]
        if self.keys:
            figures.append("keys")
        if self.report.evaluations:
            figures += ["windows", "animacy"]
        yield from repeats("fits", (fit.name for fit in self.fit))
        yield from repeats("figures", figures)

    def smallest_effect(self, claim: ClaimSection) -> float | None:
        """A fit's is a difference between conditions, so a slope has only its own."""
        of_fit = next(fit.smallest_effect for fit in self.fit if fit.name == claim.fit)
        return claim.smallest_effect or (None if claim.slope else of_fit)
