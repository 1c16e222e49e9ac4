"""The design check of the conditions that a curve's effect compares."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cuebank.pipeline.commands.check.findings import FAULT
from cuebank.pipeline.commands.check.scored import Compared, check_scored
from cuebank.pipeline.commands.check.summary import in_brief
from cuebank.pipeline.commands.fit.stage import check_fit
from cuebank.pipeline.language import PlannedModel
from cuebank.pipeline.stimuli import Stimuli
from cuebank.pipeline.studies.effect import Effect
from cuebank.storage.files import Json


def check_effect(
    stimuli: Stimuli,
    rows: Sequence[int],
    effect: Effect,
    contrast: str | None,
    model: PlannedModel | None,
    unknown_roles: Mapping[int, int],
) -> tuple[pd.DataFrame, Json]:
    """The findings, and their gist. Levels that the effect does not compare are left out."""
    design = check_fit(effect.table, effect.request).design
    factors, term = {f.column: f for f in design.factors.values()}, f":{effect.term}:"
    compared = Compared(
        [name for name in factors if f":{name}[" in term],
        [*factors, contrast or ""],
        [group.name for group in design.groups],
        {name: factor.levels[0] for name, factor in factors.items()},
    )
    every = check_scored(stimuli, rows, compared, model, unknown_roles)
    is_asked = [
        row["kind"] == FAULT
        or factors[row["factor"]].coding != "treatment"  # a contrast may weigh any level
        or f":{row['factor']}[{row['level']}]:" in term
        for row in every.to_dict("records")
    ]
    findings = every.loc[is_asked]
    brief = in_brief(findings)
    if len(findings) < len(every):
        brief["headline"] = f"In the levels that {effect.term} compares, {brief['headline']}"
    return findings, brief
