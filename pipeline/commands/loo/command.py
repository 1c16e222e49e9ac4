"""`cuebank loo`: preparing it and executing it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing
from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.rows import Places
from cuebank.pipeline.commands.fit.result import FitResult, open_fit
from cuebank.pipeline.commands.loo.comparable import check_comparable, fold_labels, log_jacobians
from cuebank.pipeline.commands.loo.ranking import cautions, findings, rank_fits
from cuebank.pipeline.commands.loo.settings import LooSettings
from cuebank.pipeline.commands.loo.stage import plan_folds, plan_rows
from cuebank.pipeline.destinations import Folder
from cuebank.pipeline.plan import Context, Plan
from cuebank.pipeline.stage import Stage, provenance, run_stage
from cuebank.storage.files import Json, locate
from cuebank.storage.from_fits import LOO
from cuebank.storage.outputs import Output
from cuebank.storage.workspace import Workspace

FEWEST_ITEMS = 4


@dataclass(frozen=True)
class Points:
    """What is left out: single rows, or items."""

    unit: str
    labels: "pd.Index[Any]"
    codes: Places  # the point that each row belongs to

    def check_possible(self, fit: str, densities: Floats) -> None:
        if (is_bad := ~np.isfinite(densities)).any():
            raise InputError(
                f"Fitted without it, {fit} gives no probability to {self.unit} "
                f"{listing(map(str, self.labels[is_bad]), 5)}, so it cannot be ranked. A shifted "
                "log-normal does that for a time below its shift. Leave the shortest times out of "
                "every fit with --where, or compare without --folds."
            )


@dataclass(frozen=True)
class LooPlan(Plan[pd.DataFrame]):
    place: Folder
    output: Output
    fits: list[FitResult]
    jacobians: list[Floats]
    points: Points
    stage: Stage[list[pd.DataFrame]]
    about: Json

    def first_stages(self) -> list[Stage[list[pd.DataFrame]]]:
        return [self.stage]

    def execute(self, context: Context) -> pd.DataFrame:
        with self.place.in_use(), self.output.claimed() as draft:
            pointwise = run_stage(self.stage, context.runner)
            for fit, points, jacobian in zip(self.fits, pointwise, self.jacobians, strict=True):
                self.points.check_possible(fit.name, points["elpd"].to_numpy())
                points["elpd"] += np.bincount(self.points.codes, jacobian)
            table, warnings = rank_fits(self.fits, pointwise), cautions(self.fits, pointwise)
            said = {"findings": findings(table, self.points.unit), "warnings": warnings}
            manifest = {**provenance(), **self.about, **said}
            LOO.write(draft, {"loo.csv": table, "pointwise.csv": self._listed(pointwise)}, manifest)
        table.attrs["cuebank"] = manifest
        context.warn_of(warnings)
        return table

    def _listed(self, pointwise: list[pd.DataFrame]) -> pd.DataFrame:
        key = "level" if self.about["folds"] else "row"
        tables = {
            fit.name: points.set_axis(self.points.labels).filter(["elpd", "pareto_k", "mc_error"])
            for fit, points in zip(self.fits, pointwise, strict=True)
        }
        return pd.concat(tables, names=["fit", key]).reset_index()


def prepare(settings: LooSettings) -> LooPlan:
    fits = list(map(open_fit, settings.fits, _names(settings.fits)))
    for other in fits[1:]:
        check_comparable(fits[0], other)
    place = Folder.of(settings.output)
    output, workspace = Output(place.root, LOO.kind), Workspace.inside(place.root)
    output.check(settings.fits)
    jacobians, rows = log_jacobians(fits), len(fits[0].data)
    about: Json = {
        "fits": [{"name": f.name, "sha256": f.stored.digest} for f in fits],
        "outcome": fits[0].units.label,
        "rows": rows,
        "folds": None,
    }
    if settings.folds is None:
        points, stage = (
            Points("row", pd.RangeIndex(1, rows + 1), np.arange(rows)),
            plan_rows(fits, workspace),
        )
    else:
        points = _items(fits, settings.folds)
        count = min(settings.fold_count, len(points.labels))
        stage = plan_folds(fits, points.codes, count, settings.seed, workspace)
        about |= {"folds": points.unit, "fold_count": count, "seed": settings.seed}
    return LooPlan(place, output, fits, jacobians, points, stage, about)


def _names(locations: list[str]) -> list[str]:
    """Each folder's name, with as many of the folders above it as tell them all apart."""
    paths = [locate(location).parts for location in locations]
    for depth in range(1, max(map(len, paths)) + 1):
        if len(set(names := ["/".join(parts[-depth:]) for parts in paths])) == len(paths):
            return names
    twice = next(
        name for name, parts in zip(locations, paths, strict=True) if paths.count(parts) > 1
    )
    raise InputError(f"The fit {twice} is named twice.")


def _items(fits: list[FitResult], column: str) -> Points:
    labels = fold_labels(fits, column)
    codes, levels = pd.factorize(labels)
    if len(levels) < FEWEST_ITEMS:
        raise InputError(
            f"'{labels.name}' has {len(levels)} levels, and --folds needs at least {FEWEST_ITEMS}. "
            "Name the column of items or of readers."
        )
    return Points(str(labels.name), pd.Index(levels), codes)
