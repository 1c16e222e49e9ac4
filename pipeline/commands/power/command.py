"""`cuebank power`: preparing it and executing it."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design, Group
from cuebank.models.regression.simulation.power import is_analysed_by_reml, summarise_studies
from cuebank.pipeline.commands.fit.result import FitResult, open_fit
from cuebank.pipeline.commands.power.effect import Effect, read_effect
from cuebank.pipeline.commands.power.roles import ITEMS, READERS, find_roles
from cuebank.pipeline.commands.power.settings import PowerSettings
from cuebank.pipeline.commands.power.stage import plan_power
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures.power import draw_power
from cuebank.pipeline.stage import Stage, provenance, run_stage
from cuebank.storage.files import Json
from cuebank.storage.from_fits import POWER
from cuebank.storage.outputs import Output
from cuebank.storage.workspace import Workspace

NEARLY_COMPLETE = 0.9  # of the items, for each reader

_REML = "REML and a t test with Satterthwaite's degrees of freedom, as in lmerTest"
_LAPLACE = "maximum likelihood with Laplace's approximation and a Wald test, as in glmer"


@dataclass(frozen=True)
class PowerPlan(Plan[pd.DataFrame]):
    place: Folder
    output: Output
    fit: FitResult
    effect: Effect
    grid: pd.DataFrame  # readers, items, and the trials of each reader
    stage: Stage[list[Floats]]
    about: Json

    def first_stages(self) -> list[Stage[list[Floats]]]:
        return [self.stage]

    def execute(self, context: Context) -> pd.DataFrame:
        term, coefficient = self.effect.term, self.effect.coefficient
        assumed = f"The coefficient of {term} is {coefficient:.3g}, which is {self.effect.wording}"
        context.log.say(f"{assumed}.")
        with self.place.in_use(), self.output.claimed() as draft:
            found = [
                summarise_studies(s, coefficient) for s in run_stage(self.stage, context.runner)
            ]
            table = self.grid.assign(effect=coefficient).join(pd.DataFrame(found))
            manifest = {**provenance(), **self.about}
            figure = b"" if self.place.is_scratch else draw_power(table, assumed, self.fit.quantity)
            POWER.write(draft, {"power.csv": table, "power.svg": figure}, manifest)
        table.attrs["cuebank"] = manifest
        context.warn_of(manifest["warnings"])
        return table


def prepare(settings: PowerSettings) -> PowerPlan:
    fit = open_fit(settings.fit, "pilot")
    design, draws = fit.design, replace(fit.draws(), effects=[])
    effect = read_effect(fit, draws.mean(), settings.term, settings.effect)
    wanted = {READERS: settings.readers, ITEMS: settings.items}
    given = {READERS: settings.reader_group, ITEMS: settings.item_group}
    roles = find_roles(design, given, [role for role, counts in wanted.items() if counts])
    counts = {
        role: sorted(set(wanted[role])) or [len(design.groups[roles[role]].levels)]
        for role in wanted
        if role in roles
    }
    points = [dict(zip(counts, point, strict=True)) for point in product(*counts.values())]
    sizes = [{roles[role]: count for role, count in point.items()} for point in points]

    if not settings.uncertain_pilot:
        draws = draws.mean()
    chosen = np.random.default_rng(settings.seed).integers(len(draws), size=settings.simulations)
    truths = effect.applied_to(draws.take(chosen), design)
    place = Folder.of(settings.output)
    output = Output(place.root, POWER.kind)
    output.check([settings.fit])
    workspace = Workspace.inside(place.root)
    stage = plan_power(fit, effect.term, truths, sizes, settings.seed, workspace)
    means = truths.mean()
    about = {
        "pilot": {"sha256": fit.stored.digest, "model": fit.manifest["model"]},
        "groups": {role: design.groups[g].name for role, g in roles.items()},
        "term": effect.term,
        "effect": {
            "given": settings.effect,
            "coefficient": effect.coefficient,
            "is": effect.wording,
        },
        "truth": dict(zip(design.terms, means.coefficients[0].tolist(), strict=True))
        | {name: values.item() for name, values in means.parameters.items()},
        "uncertain_pilot": settings.uncertain_pilot,
        "analysis": _REML if is_analysed_by_reml(fit.family) else _LAPLACE,
        "simulations": settings.simulations,
        "seed": settings.seed,
        "warnings": _cautions(fit, effect.term, list(roles.values())) + _gaps(design, roles),
    }
    grid = pd.DataFrame(points, columns=[READERS, ITEMS], dtype="Int64")
    grid["trials_per_reader"] = [_trials_per_reader(design, roles, point) for point in points]
    return PowerPlan(place, output, fit, effect, grid, stage, about)


def _trials_per_reader(design: Design, roles: dict[str, int], point: dict[str, int]) -> float:
    """On average. Each reader sees the same share of the items as those of the pilot did."""
    if READERS not in roles:
        return np.nan
    pilot = {role: len(design.groups[g].levels) for role, g in roles.items()}
    growth = point[ITEMS] / pilot[ITEMS] if ITEMS in roles else 1
    return round(growth * len(design.outcome) / pilot[READERS], 1)


def _gaps(design: Design, roles: dict[str, int]) -> list[str]:
    """Says so if a reader meets clearly fewer items than the study has."""
    if len(roles) < 2:
        return []
    readers, items = (design.groups[roles[role]] for role in (READERS, ITEMS))
    count = len(items.levels)
    seen = len(np.unique(readers.index * count + items.index)) / len(readers.levels)
    if seen >= NEARLY_COMPLETE * count:
        return []
    return [
        f"The pilot's readers each have rows for {seen:.0f} of its {count} items, on average, and "
        "simulated readers see the same share. The column trials_per_reader gives their trials."
    ]


def _lacks_slope(group: Group, column: Floats) -> bool:
    """Whether the column varies within the group's levels, and its effect cannot vary by them."""
    means = np.bincount(group.index, column) / np.bincount(group.index)
    varying = np.column_stack([np.ones(len(column)), group.matrix])
    fitted = (means[group.index], varying @ np.linalg.lstsq(varying, column)[0])
    return all(np.abs(column - each).max() > 1e-6 * np.ptp(column) for each in fitted)


def _cautions(fit: FitResult, term: str, roles: list[int]) -> list[str]:
    design, said = fit.design, []
    if fit.problems:
        said.append("The pilot's fit did not sample well, so its variances may be unreliable.")
    column, groups = design.matrix[:, design.terms.index(term)], [design.groups[g] for g in roles]
    fixed = [group.name for group in groups if _lacks_slope(group, column)]
    if fixed:
        said.append(
            f"The pilot's formula has no random slope of {term} by {prose.joined(fixed, 'or')}, "
            "so the simulations give every level the same effect. If the effect varies, real "
            "power is lower."
        )
    return said
