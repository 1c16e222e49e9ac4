"""What people did: each contrast at each tested region, from a mixed model of the single trials."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.errors import InputError, suggestion
from cuebank.models.arrays import Floats
from cuebank.models.experiment.baseline import LEAST_FREEDOM, freedom_by_region
from cuebank.models.experiment.contrasts import Contrast, coding
from cuebank.models.regression.designs.design import Specification
from cuebank.models.regression.results.evidence import Estimate
from cuebank.models.regression.sampling.settings import Sampling
from cuebank.pipeline.commands.fit.stage import FitRequest, plan_fits
from cuebank.pipeline.stage import Runner, Stage, run_stage
from cuebank.pipeline.studies.compare.experiment import Experiment
from cuebank.pipeline.studies.compare.settings import CompareJob, DesignSettings
from cuebank.storage.files import digest
from cuebank.storage.fits import StoredFit
from cuebank.storage.tables.files import to_parquet
from cuebank.storage.tables.table import Table
from cuebank.storage.workspace import Workspace

_NOT_OF_EFFECTS = ("Intercept", "sd", "sigma")
_OTHER_PRIORS = ("b", *_NOT_OF_EFFECTS)
_RESERVED = ("rt", "reader", "item", "region", "intercept", "b", "sd", "sigma", "cor")
Found = dict[tuple[str, int], dict[str, float]]  # by contrast and region


@dataclass(frozen=True)
class RegionModel:
    offset: int
    contrasts: list[Contrast]  # those whose conditions all have times here
    terms: dict[str, str]  # the column of each contrast that is a coefficient, by its name
    cells: pd.DataFrame  # the columns' values, in each condition that has times here
    rows: pd.DataFrame

    def request(
        self, priors: Mapping[str, str], tested: list[str], sampling: Sampling
    ) -> FitRequest:
        """`priors` and `tested` name contrasts, which this region may lack."""
        columns = list(self.cells.columns)
        groups = [_group_term(self.rows, group, columns) for group in ("reader", "item")]
        names = self.terms | dict(zip(_OTHER_PRIORS, _OTHER_PRIORS, strict=True))
        by_column = {names[name]: prior for name, prior in priors.items() if name in names}
        model = Specification(
            f"rt ~ {' + '.join([*columns, *groups])}", "lognormal", priors=by_column
        )
        terms = [self.terms[name] for name in tested if name in self.terms]
        return FitRequest(model, sampling, {"region": [str(self.offset)]}, bayes_factors=terms)

    def estimates(self, fit: StoredFit) -> Found:
        """In ms, as differences between the conditions' geometric means."""
        draws = fit.coefficient_draws()
        slopes = draws[self.cells.columns].to_numpy() @ self.cells.to_numpy().T
        log_means, found = draws[["Intercept"]].to_numpy() + slopes, {}
        for contrast in self.contrasts:
            weights = contrast.weights[self.cells.index]
            in_ms, in_logs = (Estimate.of(m @ weights) for m in (np.exp(log_means), log_means))
            found[contrast.name, self.offset] = {
                "effect_ms": in_ms.mean,
                "lower": in_ms.lower,
                "upper": in_ms.upper,
                "effect_log": in_logs.mean,
                "error_log": in_logs.sd,
            }
        return found


@dataclass(frozen=True)
class People:
    """A prior that makes a fair Bayes factor would pull an estimate towards zero, and so flatter
    every predictor that is too small. The tests therefore have fits of their own.
    """

    folder: UPath
    estimating: dict[str, RegionModel]  # by the name of the fit's folder
    testing: dict[str, RegionModel]
    stage: Stage[None]

    @classmethod
    def of(cls, job: CompareJob, experiment: Experiment, folder: UPath) -> "People | None":
        """None if no region has enough times for any contrast."""
        priors, tested = _priors_and_tests(job.compare, experiment.design.contrasts)
        offsets = np.flatnonzero(freedom_by_region(experiment.trials) >= LEAST_FREEDOM).tolist()
        first = [*priors, *tested]
        if not (models := list(filter(None, (_model(experiment, at, first) for at in offsets)))):
            return None
        sampling = job.compare.with_draws(Sampling(seed=job.seed))
        wide = {name: prior for name, prior in priors.items() if name in _NOT_OF_EFFECTS}
        estimating = {f"region-{model.offset}": model for model in models}
        testing = {f"{n}-tests": m for n, m in estimating.items() if m.terms.keys() & set(tested)}
        requests = {folder / n: m.request(wide, [], sampling) for n, m in estimating.items()}
        requests |= {folder / n: m.request(priors, tested, sampling) for n, m in testing.items()}
        frame = pd.concat([model.rows for model in models], ignore_index=True)
        table = Table(frame, "The times at the tested regions", digest(to_parquet(frame)))
        return cls(
            folder, estimating, testing, plan_fits(table, requests, Workspace.inside(folder))
        )

    @property
    def fits(self) -> dict[str, StoredFit]:
        return {name: StoredFit(self.folder / name) for name in (*self.estimating, *self.testing)}

    def run(self, runner: Runner) -> Found:
        run_stage(self.stage, runner)
        found: Found = {}
        for name, model in self.estimating.items():
            found |= model.estimates(self.fits[name])
        for name, model in self.testing.items():
            factors = dict(self.fits[name].table("bayes-factors")[["term", "bf10"]].to_numpy())
            for contrast, term in model.terms.items():
                found[contrast, model.offset]["bf10"] = factors.get(term, np.nan)
        return found

    def problems(self) -> list[str]:
        return [
            f"The mixed model {name}: {said}"
            for name, fit in self.fits.items()
            for said in fit.manifest["diagnostics"]["problems"]
        ]


def _priors_and_tests(
    settings: DesignSettings, contrasts: list[Contrast]
) -> tuple[dict[str, str], list[str]]:
    """Unless some are named, every contrast that has a prior is tested."""
    priors = {_full_name(name, contrasts): prior for name, prior in settings.priors.items()}
    named = [_full_name(name, contrasts) for name in settings.bayes_factors]
    _check_independent([one for one in contrasts if one.name in priors or one.name in named])
    with_prior = [one.name for one in contrasts if one.name in priors]
    with_prior += [one.name for one in contrasts if "b" in priors and one.name not in priors]
    if without := [name for name in named if name not in with_prior]:
        raise InputError(
            f"A Bayes factor for '{without[0]}' needs a prior, as in --prior 'b=normal(0, 0.05)'."
        )
    return priors, named or with_prior


def _full_name(given: str, contrasts: list[Contrast]) -> str:
    """Of a contrast, or of a kind of parameter."""

    def plain(name: str) -> str:
        return "".join(name.casefold().split())

    known = {plain(name): name for name in _OTHER_PRIORS}
    known |= {plain(key): one.name for one in contrasts for key in (one.term, one.name)}
    if plain(given) not in known:
        hint = suggestion(given, [*(one.term for one in contrasts), *_OTHER_PRIORS])
        raise InputError(f"There is no contrast '{given}' to take a prior or a test. {hint}")
    return known[plain(given)]


def _check_independent(chosen: list[Contrast]) -> None:
    independent = {contrast.name for contrast in coding(chosen)[0]} if chosen else set()
    if follow := [contrast.term for contrast in chosen if contrast.name not in independent]:
        raise InputError(
            f"The contrast '{follow[0]}' follows from the others that have a prior or a Bayes "
            "factor, so it cannot have one of its own."
        )


def _model(experiment: Experiment, offset: int, first: list[str]) -> RegionModel | None:
    """The contrasts that `first` names become coefficients before any others."""
    trials = experiment.trials
    is_timed = ~np.isnan(log_times := trials.log_times[:, offset])
    present = np.unique(conditions := trials.conditions[is_timed])
    contrasts = [c for c in experiment.design.contrasts if not np.delete(c.weights, present).any()]
    if not contrasts:
        return None
    ordered = sorted(contrasts, key=lambda one: [*first, one.name].index(one.name))
    coded, values = coding([replace(one, weights=one.weights[present]) for one in ordered])
    cells = pd.DataFrame(values, present, _column_names(coded, values))
    terms = dict(zip((contrast.name for contrast in coded), cells.columns, strict=False))
    labels = {
        "rt": np.exp(log_times[is_timed]).round(6),
        "reader": experiment.trial_labels["reader"].to_numpy()[is_timed],
        "item": np.array(experiment.items)[trials.items[is_timed]],
        "region": str(offset),
    }
    rows = pd.DataFrame(labels).join(cells.loc[conditions].reset_index(drop=True))
    return RegionModel(offset, contrasts, terms, cells, rows)


def _column_names(contrasts: list[Contrast], values: Floats) -> list[str]:
    """Names that a formula takes as they are, here and in R."""
    names: list[str] = []
    for number, contrast in enumerate(contrasts, 1):
        spelt = contrast.term.replace(":", "_by_").replace("-", "_vs_").replace("|", "_in_")
        name = re.sub(r"[^a-z0-9]+", "_", spelt.lower()).strip("_")[:40]
        is_free = name[:1].isalpha() and not name.startswith(("other_", "contrast_"))
        names.append(name if is_free and name not in (*_RESERVED, *names) else f"contrast_{number}")
    return names + [f"other_{number + 1}" for number in range(values.shape[1] - len(names))]


def _group_term(frame: pd.DataFrame, group: str, columns: list[str]) -> str:
    """A slope for every column that varies within the group's members."""
    varies = (frame.groupby(group)[columns].nunique() > 1).any()
    slopes = [column for column in columns if varies[column]]
    return f"(1 + {' + '.join(slopes)} || {group})" if slopes else f"(1 | {group})"
