"""Every estimate in a folder of outputs, as one table."""

from collections.abc import Iterable, Iterator

import pandas as pd
from upath import UPath

from cuebank.pipeline.commands.fit.terms import baseline_in
from cuebank.pipeline.studies import STUDIES
from cuebank.storage.evaluations import EVALUATION
from cuebank.storage.fits import StoredFit
from cuebank.storage.inventory import files_of
from cuebank.storage.service.stages import StagesFolder

LABELS = ["stage", "fit", "model", "term", "baseline"]
COLUMNS = [*LABELS, "mean", "lower", "upper"]


def outputs_of(root: UPath) -> dict[str, UPath]:
    """By stage, of those that finished. A run of one study has one, with no name."""
    if not StagesFolder(root).exists():
        return {"": root}
    stages = [s for s in StagesFolder(root).load()["stages"] if s["state"] == "finished"]
    return {s["stage"]: root.joinpath(s["stage"], *filter(None, [s["file"]])) for s in stages}


def gather_estimates(root: UPath) -> pd.DataFrame:
    tables = [
        table.assign(
            **{name: "" for name in LABELS if name not in table} | {"stage": stage}
        ).reindex(columns=COLUMNS)
        for stage, output in outputs_of(root).items()
        for table in _estimates(output, files_of(output))
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _estimates(output: UPath, files: Iterable[UPath]) -> Iterator[pd.DataFrame]:
    studies = {study.layout.STATE_FILE: study for study in STUDIES if study.has_estimates}
    for file in files:
        if file.name == "draws.nc":
            name = file.parent.path.removeprefix(output.path).strip("/").removeprefix("fits/")
            yield _effects(StoredFit(file.parent)).assign(fit=name)
        elif file.name in studies:
            yield studies[file.name].module("folder").main_estimates(file.parent)
        elif file.name == "evaluation.json":
            score = EVALUATION.read(file)["score"]
            yield pd.DataFrame([{"model": "evaluation", "term": "score", "mean": score}])


def _effects(fit: StoredFit) -> pd.DataFrame:
    summary, manifest = fit.table("summary"), fit.manifest
    effects = summary.head(manifest["coefficients"]).query("term != 'Intercept'")
    terms, factors = effects["term"].tolist(), manifest["factors"]
    baselines = [
        ", ".join(filter(None, (baseline_in(term, factor, terms) for factor in factors)))
        for term in terms
    ]
    return effects.assign(model=manifest["model"]["formula"], baseline=baselines)
