"""A fitted regression in words and in tables."""

from collections.abc import Callable, Collection, Mapping, Sequence

import pandas as pd

from cuebank.models.regression.priors.one_sided import why_untested
from cuebank.pipeline.commands.fit.result import FitResult
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.model import Table

POSTERIOR = "The figures are posterior means with central 95% credible intervals (CrI)."
BOUNDED = "An interval on a proportion is cut off at 0 and 1."
_PARAMETERS = {
    "shifted_lognormal": "ndt is the shift, which is the least time that any response takes.",
    "beta": "phi is the precision: the higher it is, the less the proportions scatter.",
    "cumulative": "Intercept[1] is the threshold between the first category and the second, and "
    "so on.",
}


def has_response(table: pd.DataFrame) -> bool:
    """Whether one of a fit's tables also gives its estimates in the outcome's own units."""
    return "response_mean" in table and len(table) > 0


def has_level(factor: str, levels: list[str]) -> str:
    return f"{factor} is {prose.joined(levels, 'or')}"


def scope(fit: FitResult, factors: Collection[str] = ()) -> str:
    """The same as `scope_clauses`, in brackets."""
    clauses = scope_clauses(fit, factors)
    return f" ({'; '.join(clauses)})" if clauses else ""


def scope_clauses(
    fit: FitResult,
    factors: Collection[str] = (),
    within: str = "",
    say: Callable[[str, list[str]], str] = has_level,
) -> list[str]:
    """Which rows an estimate is about, and what it averages over besides `factors`."""
    column, _, level = within.partition("=")
    where = [
        say(each.column, list(each.values)) if each.operator == "=" else each.wording
        for each in fit.filters
        if each.column != column
    ]
    where += [say(column, [level])] if within else []
    parts = [f"where {prose.joined(where)}"] if where else []
    if others := [name for name in fit.factors if factors and name not in (*factors, column)]:
        parts.append(f"averaged over {prose.joined(others)}")
    return parts


def comparisons(table: pd.DataFrame) -> list[str]:
    """A label for each row that sets a `level` of a `factor` `against` another."""
    rows = zip(*(table[name] for name in ("factor", "level", "against", "within")), strict=True)
    return [
        f"{factor}: {level} − {against}" + (f", where {within}" if within else "")
        for factor, level, against, within in rows
    ]


def fit_tables(fit: FitResult, baselines: Mapping[str, pd.DataFrame] | None = None) -> list[Table]:
    """Its coefficients, its conditions' means, and its contrasts where they say more.

    `baselines` has further columns for the "summary" and for the "contrasts".
    """
    manifest, baselines = fit.manifest, baselines or {}
    subject = f"{prose.joined(manifest['stack']) or fit.quantity}{scope(fit)}"
    groups = "".join(
        f" and {count:,} levels of {name}" for name, count in manifest["groups"].items()
    )
    about = [
        f"The regression named {fit.name} is {manifest['model']['formula']} "
        f"({fit.family.replace('_', ' ')}), on {manifest['rows']:,} rows{groups}.",
        *(f"{factor.description}." for factor in fit.codings),
    ]
    notes, summary = [POSTERIOR], fit.bounded_summary()
    if fit.smallest_effect:
        notes.append(
            f"An effect is equivalent if its interval lies within ±{fit.smallest_effect:g}, "
            "different if it lies wholly beyond, and otherwise undecided."
        )
    if terms := fit.one_sided_terms:
        notes.append(f"{why_untested(terms)} P(>0) is empty wherever that prior would decide it.")
    if any(table.any(axis=None) for table in baselines.values()):
        notes.append(
            "The columns uniform and recency show what is found with two baselines that know "
            "only where the words stand: one weighs all earlier words equally, and the other "
            "favours the nearest."
        )
    if not summary.equals(fit.summary):
        about.append(BOUNDED)
    if fit.problems:
        notes.append("This regression did not sample well, so its figures are unreliable.")

    about += [_PARAMETERS[fit.family]] if fit.family in _PARAMETERS else []
    if has_response(summary) or has_response(fit.conditions):
        notes.append(
            f"Estimates are also given in the {fit.response}, with the random effects at zero."
        )

    is_positive = summary["term"].str.match(r"sd\(|(sigma|ndt|phi)$")
    summary.loc[is_positive & (summary.index >= len(fit.coefficients)), "p_positive"] = float("nan")
    tables = [
        Table(
            f"Estimates for {subject}",
            {"Term": summary["term"].tolist()},
            _estimates(fit, summary, baselines.get("summary")),
            " ".join(about + notes),
            name=f"fit-{fit.name}",
        )
    ]
    if not (means := fit.condition_means()).empty:
        labels = {name.capitalize(): means[name].tolist() for name in ("factor", "level", "within")}
        numbers = {"Mean": prose.cells(means["mean"]), "95% CrI": prose.intervals(means)}
        numbers |= _in_own_units(fit, means)
        caption = BOUNDED if fit.can_leave_range else ""
        tables.append(Table("Means of the conditions", labels, numbers, caption, layout="folded"))
    is_plain = all(factor["coding"] == "treatment" for factor in manifest["factors"])
    if not (is_plain and len(fit.contrasts) == len(manifest["factors"])):
        tables.append(
            Table(
                f"Contrasts for {subject}",
                {"Contrast": comparisons(fit.contrasts)},
                _estimates(fit, fit.contrasts, baselines.get("contrasts")),
                " ".join([*notes, "The levels of any other factor count equally."]),
                name=f"contrasts-{fit.name}",
                layout="folded",
            )
        )
    return tables


def _estimates(
    fit: FitResult, table: pd.DataFrame, baselines: pd.DataFrame | None
) -> dict[str, Sequence[str]]:
    columns: dict[str, Sequence[str]] = {
        "Mean": prose.cells(table["mean"]),
        "SD": prose.cells(table["sd"]) if "term" in table else [],
        "95% CrI": prose.intervals(table),
        "P(>0)": prose.cells(table["p_positive"], prose.probability),
    }
    columns |= _in_own_units(fit, table)
    if "equivalence" in table:
        columns["Equivalence"] = table["equivalence"].tolist()
    if baselines is not None and baselines.any(axis=None):
        columns |= {str(name): prose.cells(values) for name, values in baselines.items()}
    return columns


def _in_own_units(fit: FitResult, table: pd.DataFrame) -> dict[str, list[str]]:
    if not has_response(table):
        return {}
    return {
        fit.with_unit(f"In {fit.response}"): prose.cells(table["response_mean"]),
        f"95% CrI in {fit.unit or fit.response}": prose.intervals(table, columns="response_{}"),
    }
