"""Scores by region. Each region is scored as a cue of its own, which has no other roles."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cuebank.models.retrieval.predictors import Predictor
from cuebank.pipeline.commands.score.scoring import Scoring
from cuebank.pipeline.commands.score.stage import REASON_COLUMN
from cuebank.pipeline.problems import Problems
from cuebank.pipeline.regions import Regions
from cuebank.pipeline.stimuli import Sentence, Stimuli, skipped_rows

REGION_COLUMNS = ("region", "region_name", "region_text", "region_roles", "region_offset")


@dataclass(frozen=True)
class RegionStimuli(Stimuli):
    """A row for each region that has words."""

    cues: Sequence[Sentence] = field(default_factory=list)
    rows: Sequence[int] = ()  # of the sheet
    regions: Mapping[int, Regions] = field(default_factory=dict)

    @classmethod
    def of(cls, stimuli: Stimuli, regions: Mapping[int, Regions]) -> "RegionStimuli":
        rows = [row for row, cut in regions.items() for span in cut.spans if span]
        cues = [
            Sentence.of(cut.sentence.words, {"cue": [span]}, cut.sentence.parts, cut.sentence.start)
            for cut in regions.values()
            for span in cut.spans
            if span
        ]
        table = replace(stimuli.table, frame=pd.DataFrame(index=stimuli.table.frame.index[rows]))
        return cls(table, {}, stimuli.convention, cues, rows, regions)

    @cached_property
    def fillers(self) -> frozenset[int]:
        return frozenset()

    def sentences(self, roles: Collection[str] = ()) -> tuple[dict[int, Sentence], Problems]:
        return dict(enumerate(self.cues)), {}

    def given_roles(self) -> tuple[dict[int, Sentence], Problems]:
        return {}, {}

    def origin(self, row: int) -> int:
        return self.rows[row]

    def marked(self, row: int, scored: Sentence) -> Sentence:
        return self.regions[self.rows[row]].sentence


def needs_no_role(predictor: Predictor) -> bool:
    """Whether it has a value at any word."""
    reads_features = predictor.word_retriever and predictor.word_retriever.reads_features
    return len(predictor.roles) == 1 and not (predictor.is_paired or reads_features)


def region_scoring(scoring: Scoring, stimuli: RegionStimuli) -> Scoring:
    """A region that a predictor cannot model is left empty, since most regions are no cues."""
    if tags := scoring.tags:
        tags = replace(tags, entries=[tags.entries[row] for row in stimuli.rows])
    return replace(scoring, tags=tags, skip_bad_rows=True, allow_unmodelled=True, of_regions=True)


def region_table(
    regions: Mapping[int, Regions],
    columns: Mapping[str, Predictor],
    at_cues: pd.DataFrame,
    at_regions: pd.DataFrame,
) -> pd.DataFrame:
    """`at_regions` has a row for each region with words, and the columns that need no role."""
    records = []
    for row, cut in regions.items():
        cue, names = cut.cue, cut.names or [""] * len(cut.spans)
        for at, (name, text, roles) in enumerate(zip(names, cut.texts, cut.roles, strict=True)):
            offset = None if cue is None else at - cue
            records.append((row, at + 1, name, text, " ".join(roles), offset))
    has_words = [bool(span) for cut in regions.values() for span in cut.spans]
    table = pd.DataFrame(records, columns=["row", *REGION_COLUMNS])
    table = table.astype({"region_offset": "Int64"})
    is_cue = (table["region_offset"] == 0).fillna(False).to_numpy(bool)
    values = {}
    for column, predictor in columns.items():
        values[column] = np.full(len(table), np.nan)
        if column in at_regions:
            values[column][has_words] = at_regions[column]
        if predictor.measure and column in at_cues:
            values[column][is_cue] = at_cues[column].to_numpy()[table["row"][is_cue]]
    return table.join(pd.DataFrame(values))


def with_users_columns(
    by_region: pd.DataFrame, at_cues: pd.DataFrame, stimuli: Stimuli, uncut: Problems
) -> pd.DataFrame:
    """What `score --regions` gives. A stimulus that was skipped has one row, with the reason."""
    manifest, frame = at_cues.attrs["cuebank"], stimuli.table.frame.reset_index(drop=True)
    skipped = uncut | {bad["row"] - 1: bad["reason"] for bad in manifest["skipped"]}
    table = by_region[~by_region["row"].isin(skipped)].astype({"region": "Int64"})
    if not table["region_name"].any():
        table = table.drop(columns="region_name")
    if skipped or (REASON_COLUMN in at_cues and REASON_COLUMN not in frame):
        reasons = pd.DataFrame({"row": list(skipped), REASON_COLUMN: map(str, skipped.values())})
        table = pd.concat([table, reasons]).fillna({REASON_COLUMN: ""})
    table = table.sort_values("row", kind="stable", ignore_index=True)
    table = frame.iloc[table.pop("row").astype(int)].reset_index(drop=True).join(table)
    table.attrs["cuebank"] = manifest | {"regions": len(table), "skipped": skipped_rows(skipped)}
    return table
