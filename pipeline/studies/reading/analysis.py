"""What an analysis of a study is given, and what it hands back."""

from dataclasses import dataclass, field

import pandas as pd
from upath import UPath

from cuebank.pipeline.commands.annotate.annotation import Annotation
from cuebank.pipeline.studies.reading.corpus import Corpus
from cuebank.pipeline.studies.reading.design import Candidate, Design
from cuebank.pipeline.studies.reading.settings import CorpusSection
from cuebank.storage.files import Json


@dataclass(frozen=True)
class Annotated:
    """One corpus, whose `design.words` have every predictor."""

    section: CorpusSection
    corpus: Corpus
    annotation: Annotation
    tested: list[Candidate]
    design: Design
    folder: UPath  # for results that are kept
    working: UPath  # for the workspaces of stages
    record: Json  # stored with the study. An analysis may add a key, or a sentence to "notes"

    @property
    def name(self) -> str:
        return self.section.name


@dataclass(frozen=True)
class Findings:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # by names in folder.TABLES
    record: Json = field(default_factory=dict)  # further keys of the study's record

    @classmethod
    def by_corpus(cls, found: dict[str, dict[str, pd.DataFrame]]) -> "Findings":
        """From each corpus's tables, which are joined and given a column `corpus`."""
        parts: dict[str, list[pd.DataFrame]] = {}
        for corpus, tables in found.items():
            for name, table in tables.items():
                parts.setdefault(name, []).append(table.assign(corpus=corpus))
        return cls({name: pd.concat(each, ignore_index=True) for name, each in parts.items()})
