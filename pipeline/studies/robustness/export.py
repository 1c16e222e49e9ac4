"""What a specification curve gives to an export."""

import pandas as pd
from upath import UPath

from cuebank.pipeline.export.contents import Methods, Part, Tabular
from cuebank.pipeline.export.tables import blank_or, first_of_each, fit_tables, interval
from cuebank.pipeline.export.usage import Usage
from cuebank.pipeline.fit.result import FitResult
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.robustness.report import curve_drawings, percent, scope
from cuebank.storage.files import Json
from cuebank.storage.robustness import TABLES, CurveFolder


def export_parts(root: UPath) -> list[Part]:
    folder = CurveFolder(root)
    record = folder.load()
    curve, choices, baselines = map(folder.read, TABLES)
    fits = [FitResult("reference", folder.fit)] if record["check"] else []
    manifest = record | {"model": next(iter(record["models"]), None)}
    values = {
        "record": record,
        "usage": Usage.of([manifest | {"predictors": [record["predictor"]]}]),
        "fits": fits,
        "scope": scope(record),
        "baselines": baselines["predictor"].tolist(),
    }
    part = Part(
        f"The effect of {record['effect']} on {record['predictor']}",
        Methods("studies/robustness/methods.txt", values),
        {fit.name: fit for fit in fits},
        {"specifications": curve},
        [
            _effect_table(record, pd.concat([curve[:1], baselines])),
            _choices_table(record, choices),
            *(table for fit in fits for table in fit_tables(fit)),
        ],
        curve_drawings(folder),
    )
    return [part]


def _effect_table(record: Json, estimates: pd.DataFrame) -> Tabular:
    differs = "design" in record and record["design"]["differs_in_length"]
    return Tabular(
        "effect",
        f"The effect of {record['effect']}{scope(record)} in the reference specification",
        f"The curve's verdict is: {record['verdict']}."
        + " The conditions also differ in length." * differs
        + " The later rows are baselines, which need no model of memory." * (len(estimates) > 1),
        ["Predictor", "Estimate", "95% interval", "In SDs of the predictor"],
        [
            [
                row["predictor"],
                prose.number(row["estimate"]),
                interval(row),
                blank_or(prose.number, row["standardised"]),
            ]
            for row in estimates.to_dict("records")
        ],
        labels=1,
    )


def _choices_table(record: Json, choices: pd.DataFrame) -> Tabular:
    return Tabular(
        "choices",
        f"The effect of {record['effect']} under each choice",
        "A choice's first value is the reference's. Same sign: the share of specifications with "
        "the reference's sign. Clearly: with an interval that excludes zero too. Flips: how often "
        "the sign reverses when only this value replaces the reference's. Alone: the effect in SDs "
        "of the predictor when the reference makes only this change.",
        ["Choice", "Value", "Specifications", "Same sign", "Clearly", "Flips", "Alone"],
        [
            [
                choice,
                row["value"],
                f"{row['specifications']:,}",
                *(percent(row[share]) for share in ("agree", "clear", "flips")),
                blank_or(prose.number, row["alone"]),
            ]
            for choice, row in zip(
                first_of_each(choices["choice"]), choices.to_dict("records"), strict=True
            )
        ],
        labels=2,
    )
