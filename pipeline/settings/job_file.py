"""The tables that every kind of job file has."""

from pydantic import Field

from cuebank.pipeline.settings.model import Settings
from cuebank.storage.settings.schema import JOB_VERSION, Texts


class JobFile(Settings):
    version: int = Field(default=JOB_VERSION, ge=1)


class WordsSection(Settings):
    """What a report says in the author's own words."""

    title: str
    question: str = ""  # otherwise it is worded from the job
    introduction: str = ""
    notes: Texts = []
