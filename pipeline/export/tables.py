"""The tables of fits and of stimulus studies. Numbers are rounded as in the report."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from cuebank.pipeline.export.contents import Tabular
from cuebank.pipeline.fit.result import FitResult
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.stimuli.means import Means
from cuebank.pipeline.studies.stimuli.narrative import scope

Row = Mapping[Hashable, Any]
POSTERIOR = "Posterior means with central 95% credible intervals (CrI)."


def blank_or(show: Callable[[float], str], value: float) -> str:
    return "" if pd.isna(value) else show(value)


def interval(
    row: Row, prefix: str = "", suffix: str = "", show: Callable[[float], str] = prose.number
) -> str:
    lower, upper = (row[f"{prefix}{end}{suffix}"] for end in ("lower", "upper"))
    return "" if pd.isna(lower) else f"[{show(lower)}, {show(upper)}]"


def comparison(row: Row) -> str:
    where = f", where {row['within']}" if row["within"] else ""
    return f"{row['factor']}: {row['level']} − {row['against']}{where}"


def first_of_each(labels: Iterable[str]) -> list[str]:
    """Blank where a label repeats the one above it."""
    every = list(labels)
    return [label * (label != above) for above, label in zip(["", *every], every, strict=False)]


def fit_tables(fit: FitResult) -> list[Tabular]:
    """The summary, and the contrasts where they say more than it does."""
    manifest, fixed = fit.manifest, fit.manifest["coefficients"]
    codings = [
        f"{f['column']} is {f['coding']}-coded, against {f['levels'][0]}."
        for f in manifest["factors"]
    ]
    about = f"The model is {manifest['model']['formula']}, on {manifest['rows']:,} rows."
    doubts, tested = " ".join(fit.problems), ["Equivalence"] * ("equivalence" in fit.summary)
    if fit.smallest_effect:
        doubts = (
            f"An effect is equivalent if its interval lies within ±{fit.smallest_effect:g}, "
            f"different if wholly beyond, and otherwise undecided. {doubts}"
        )
    subject = f"{prose.joined(manifest['stack']) or fit.quantity}{scope(fit)}"
    rows = [
        [
            row["term"],
            prose.number(row["mean"]),
            prose.number(row["sd"]),
            interval(row),
            prose.probability(row["p_positive"]) * (at < fixed or row["term"].startswith("cor(")),
            *_equivalence(row),
        ]
        for at, row in enumerate(fit.summary.to_dict("records"))
    ]
    summary = Tabular(
        f"fit-{fit.name}",
        f"Estimates for {subject}",
        " ".join([about, *codings, POSTERIOR, doubts]),
        ["Term", "Mean", "SD", "95% CrI", "P(>0)", *tested],
        rows,
        labels=1,
    )
    is_plain = all(f["coding"] == "treatment" for f in manifest["factors"])
    if fit.contrasts.empty or (is_plain and len(fit.contrasts) == len(manifest["factors"])):
        return [summary]
    rows = [
        [
            comparison(row),
            prose.number(row["mean"]),
            interval(row),
            prose.probability(row["p_positive"]),
            *_equivalence(row),
        ]
        for row in fit.contrasts.to_dict("records")
    ]
    contrasts = Tabular(
        f"contrasts-{fit.name}",
        f"Contrasts for {subject}",
        f"{POSTERIOR} The levels of any other factor count equally. {doubts}",
        ["Contrast", "Mean", "95% CrI", "P(>0)", *tested],
        rows,
        labels=1,
    )
    return [summary, contrasts]


def _equivalence(row: Row) -> list[str]:
    return [row["equivalence"]] if "equivalence" in row else []


def means_table(means: Means, number: int) -> Tabular:
    section = means.section
    published = f" Published figures: {prose.joined(list(section.published))}."
    return Tabular(
        f"means-{number}",
        section.title or f"Means by {section.by}",
        section.caption + published * bool(section.published),
        [section.by, *means.table.columns],
        [
            [str(level), *(blank_or(prose.number, value) for value in values)]
            for level, values in means.table.iterrows()
        ],
        labels=1,
    )


def factorial_tables(tests: pd.DataFrame) -> list[Tabular]:
    def table(name: str, title: str, chosen: pd.DataFrame, statistics: dict[str, str]) -> Tabular:
        rows = [
            [
                predictor,
                row["contrast"],
                prose.number(row["mean"]),
                interval(row),
                *(blank_or(prose.number, row[column]) for column in statistics.values()),
                str(row["df"]),
                blank_or(prose.probability, row["p"]),
            ]
            for predictor, row in zip(
                first_of_each(chosen["predictor"]), chosen.to_dict("records"), strict=True
            )
        ]
        caption = (
            "Items are the unit, and df is that of the error. No p is corrected for the number of "
            "tests. A difference that is the same in every item has no test."
        )
        header = ["Predictor", "Effect", "Mean", "95% CI", *statistics, "df", "p"]
        return Tabular(name, title, caption, header, rows, labels=2)

    effects = tests["is_effect"].astype(bool)
    return [
        table("anova", "Two-way repeated-measures ANOVA", tests[effects], {"F": "f"}),
        table("t-tests", "Paired t-tests between conditions", tests[~effects], {"t": "t"}),
    ]
