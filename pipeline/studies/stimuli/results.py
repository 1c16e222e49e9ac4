"""A run's results, read back from its folder for the report."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.models.conventions import Convention
from cuebank.models.language.info import ModelInfo
from cuebank.models.retrieval.heads import split_files
from cuebank.models.retrieval.measures import Measure
from cuebank.models.retrieval.predictors import for_model, split_model
from cuebank.pipeline.commands.check.baselines import BASELINES, baseline_scores
from cuebank.pipeline.commands.check.properties import count_properties
from cuebank.pipeline.commands.check.roles import with_every_role
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.stimuli import Sentence, Stimuli
from cuebank.pipeline.stored import StoredStimuli
from cuebank.pipeline.studies.stimuli.folder import RunFolder
from cuebank.pipeline.studies.stimuli.key_stage import KEY_COLUMNS
from cuebank.pipeline.studies.stimuli.sections import marked_regions
from cuebank.pipeline.studies.stimuli.settings import (
    ClaimSection,
    FigureSection,
    Job,
    RegionsSection,
)
from cuebank.storage.files import Json
from cuebank.storage.scores import read_scores


@dataclass(frozen=True)
class Results:
    folder: RunFolder
    job: Job
    provenance: Json
    stimuli: Stimuli  # with their scores
    scoring: Json  # the scores' manifest
    fits: dict[str, FitResult]

    @classmethod
    def of(cls, folder: RunFolder) -> "Results":
        job, provenance = folder.load()
        table, scoring = read_scores(folder.scores)
        names = [fit.name for fit in job.fit if fit.name not in provenance["constant"]]
        convention = Convention.from_record(scoring["convention"])
        scored = [*scoring["predictors"], *(KEY_COLUMNS if job.keys else ())]
        units = {column: Named.of(column).unit(convention) for column in scored}
        fits = {name: FitResult(name, folder.fit(name), units) for name in names}
        stimuli = Stimuli(table, scoring["input"]["columns"], convention)
        return cls(folder, job, provenance, stimuli, scoring, fits)

    @cached_property
    def fillers(self) -> set[int]:
        return {row - 1 for row in self.scoring.get("fillers", ())}

    @cached_property
    def sentences(self) -> dict[int, Sentence]:
        """The experimental items that were scored, with the roles that their scores used."""
        skipped = {bad["row"] - 1 for bad in self.scoring["skipped"]} | self.fillers
        aligned, _ = self.stimuli.sentences(self.scoring["roles"])
        return {row: sentence for row, sentence in aligned.items() if row not in skipped}

    @cached_property
    def marked_sentences(self) -> dict[int, Sentence]:
        """The same rows, with every role that the stimuli mark."""
        return with_every_role(self.stimuli, self.sentences)[0]

    @cached_property
    def properties(self) -> pd.DataFrame:
        """What the design check counts in each scored row."""
        stored, sentences = self.stored, self.sentences
        pieces = {row: stored.pieces(row, sentences[row]) for row in sentences} if stored else {}
        unknown = {}
        if retriever := next(iter(self.scoring["coverage"]), None):
            cells = self.stimuli.table.texts(f"unknown_roles@{retriever}")
            unknown = {row: len(cells[row].split()) for row in self.sentences}
        return count_properties(self.marked_sentences, pieces, unknown)

    @cached_property
    def convention(self) -> Convention:
        return self.stimuli.convention

    @cached_property
    def stored(self) -> StoredStimuli | None:
        return self.scoring["model"] and StoredStimuli(self.folder.store)

    @cached_property
    def workings(self) -> pd.DataFrame | None:
        """The transparent model's, in every mode of the tagger."""
        return self.folder.read_workings()

    def used_workings(self, columns: list[str]) -> dict[int, NDArray[Any]]:
        """By 0-based row, its words by `columns`, with the tags that its scores used."""
        if (every := self.workings) is None:
            return {}
        used = every if self.scoring["tags"] else every[every["tagging"] == self.convention.tagging]
        cells = used[columns].fillna(0).to_numpy()  # the cue has no scores
        places = used.groupby("row").indices
        return {row - 1: cells[places[row]] for row in used["row"].unique().tolist()}

    @property
    def marked_regions(self) -> list[RegionsSection]:
        return marked_regions(self.job, self.stimuli.table)

    def selection(self, retriever: str) -> str:
        """A retriever's name without its variant; for saved or found heads, their list."""
        plain, model = split_model(retriever)
        name = split_files(plain)[0] or plain.partition(":")[0].lower()
        first = self.scoring["models"][0]["short_name"] if "models" in self.scoring else ""
        saved = self.scoring.get("saved_heads", {})
        return saved.get(for_model(name, model or first), saved.get(name, name))

    def model_of(self, retriever: str) -> ModelInfo:
        """The first, unless the name ends in another's."""
        wanted = split_model(retriever)[1].casefold()
        named = (m for m in self.scoring.get("models", ()) if m["short_name"].casefold() == wanted)
        model = next(named, self.scoring["model"])
        return ModelInfo(**{key: model[key] for key in self.scoring["model"]})

    def baselines(self, measure: Measure | None) -> pd.DataFrame:
        """What each baseline gives in every row. Many predictors share a measure, so it is kept."""
        if measure not in self._baselines:
            scores = pd.DataFrame(columns=BASELINES, dtype=float)
            if measure:
                scores = baseline_scores(measure, self.marked_sentences, self.convention)
            self._baselines[measure] = scores.reindex(range(len(self.stimuli.table.frame)))
        return self._baselines[measure]

    @cached_property
    def _baselines(self) -> dict[Measure | None, pd.DataFrame]:
        return {}

    def mixes_units(self, fit: FitResult) -> bool:
        """Whether it stacks predictors such as bits and proportions, which share no scale."""
        units = {named.unit(self.convention) for named in fit.outcomes} - {""}
        return bool(fit.manifest["stack"]) and len(units) > 1

    def values(self, predictor: str) -> NDArray[np.float64]:
        table = self.stimuli.table
        return table.frame[table.column(predictor)].to_numpy(float, na_value=np.nan)

    def groups(self, column: str) -> dict[str, list[int]]:
        """The scored rows of each level, in the order in which the levels first occur."""
        cells, groups = self.stimuli.table.texts(column), defaultdict(list)
        for row in self.sentences:
            groups[cells[row]].append(row)
        return dict(groups)

    def absent_levels(self) -> dict[str, tuple[list[str], list[str]]]:
        """By factor: the levels that claims or figures name in vain, and those that there are."""
        named: list[tuple[ClaimSection | FigureSection, list[str]]]
        named = [(c, [*c.levels, *c.against]) for c in self.job.claim if c.factor]
        named += [(f, [*f.levels, *f.striped]) for f in self.job.report.figure]
        found: dict[str, tuple[list[str], list[str]]] = {}
        for section, levels in named:
            if (fit := self.fits.get(section.fit)) is None:
                continue
            factor = fit.factor(section.factor)
            for level in (level for level in levels if not fit.present(factor, [level])):
                absent, _ = found.setdefault(factor, ([], fit.factors[factor]))
                if level not in absent:
                    absent.append(level)
        return found
