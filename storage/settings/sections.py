"""The tables that every kind of job file has."""

from pydantic import Field

from cuebank.storage.settings.schema import Section, Text, Texts
from cuebank.storage.settings.toml import JOB_VERSION


class JobFile(Section):
    version: int = Field(default=JOB_VERSION, ge=1)


class PredictorsSection(Section):
    predictors: Texts = Field(min_length=1)
    model: str | None = None
    weights: dict[str, str] = Field(default_factory=dict)
    convention: str | None = None
    set: dict[str, Text] = Field(default_factory=dict)


class WordsSection(Section):
    """What a report says in the author's own words."""

    title: str
    question: str = ""  # otherwise it is worded from the job
    introduction: str = ""
    notes: Texts = Field(default_factory=list)
