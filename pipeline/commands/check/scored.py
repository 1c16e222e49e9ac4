"""The design check of stimuli whose job already knows its conditions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from cuebank.pipeline.commands.check.conditions import comparable, find_conditions, guess_item
from cuebank.pipeline.commands.check.faults import find_faults
from cuebank.pipeline.commands.check.findings import FAULT, design_findings
from cuebank.pipeline.commands.check.properties import count_properties
from cuebank.pipeline.commands.check.roles import with_every_role
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.stimuli import Stimuli


@dataclass(frozen=True)
class Compared:
    factors: Collection[str]  # those that the findings are about
    held: Collection[str] = ()  # rows are compared only with rows that agree on these
    groups: Sequence[str] = ()  # of which one is the item
    baseline: Mapping[str, str] = field(default_factory=dict)


def check_scored(
    stimuli: Stimuli,
    rows: Sequence[int],
    compared: Compared,
    model: PlannedModel | None,
    unknown_roles: Mapping[int, int],
) -> pd.DataFrame:
    """The findings on some `rows`, which count from 0 and keep their numbers in messages."""
    rows = [row for row in rows if row not in stimuli.fillers]
    table = replace(stimuli.table, frame=stimuli.table.frame.iloc[list(rows)])
    factors = comparable(table, [*compared.factors, *compared.held])
    baseline = {
        name: level
        for name, level in compared.baseline.items()
        if name in factors and level in table.texts(name)
    }
    item = guess_item(table, factors, compared.groups)
    design = find_conditions(table, factors, item, baseline, taken=list(table.frame.columns))
    design = design.numbered(rows)

    aligned, _ = stimuli.sentences({"cue"})
    sentences, misplaced = with_every_role(stimuli, {row: aligned[row] for row in rows})
    encoded = model.encode(sentences)[0] if model else {}
    pieces = {row: text.pieces for row, text in encoded.items()}
    values = count_properties(sentences, pieces, unknown_roles)
    faults = find_faults(sentences, design, misplaced, stimuli.table.frame.index.tolist())
    findings = design_findings(values, design, faults)
    return findings[findings["factor"].isin(compared.factors) | (findings["kind"] == FAULT)]
