"""The tables of a comparison's report."""

from collections.abc import Callable, Sequence

import pandas as pd

from cuebank.pipeline.report import prose
from cuebank.pipeline.report.model import Span, Table, Text
from cuebank.pipeline.studies.compare.narrative import milliseconds
from cuebank.pipeline.studies.compare.predictors import PEOPLE
from cuebank.pipeline.studies.compare.ranking import OVER_SURPRISAL
from cuebank.pipeline.studies.compare.results import LEVEL, RIGHT_SIZE, Results, Row, region_name

LEAST_FACTOR, MOST_FACTOR = 0.001, 1000  # Bayes factors beyond these are too noisy to print


def people_table(results: Results) -> Table:
    def cell(row: Row) -> Text:
        return Span(_effect(row), "clear" if row["is_clear"] else "")

    source = "They come from the items' means, with 95% confidence intervals"
    if results.record["fits"]:
        source = (
            "They come from a mixed-effects regression at each region, with 95% credible intervals"
        )
    caption = (
        "These are differences between geometric mean times, and a positive one is a slowdown. "
        f"{source} that allow for differences among readers and among items, and that are not "
        "corrected for their number."
    )
    # Of the contrasts that a design gives, only an interaction has no two sides.
    is_planned = bool(results.job.compare.contrasts)
    if not is_planned and not all(one["sides"] for one in results.record["contrasts"]):
        caption += " An x marks an interaction: a difference between differences."
    if len(results.people) < len(results.contrasts) * len(results.record["regions"]):
        caption += (
            " A cell is empty where one of the contrast's conditions has too few times."
            if results.record["fits"]
            else " A cell is empty where fewer than two items have all of the contrast's "
            "conditions. A contrast between items needs the mixed model."
        )
    return Table(
        "People's effects, in milliseconds",
        {"Contrast": results.contrasts},
        _by_region(results, results.people, "contrast", results.contrasts, cell),
        caption,
        name="people",
        file="effects.csv",
        layout="stacked",
    )


def bayes_factor_table(results: Results) -> Table:
    rows, priors = results.people.dropna(subset="bf10"), results.job.compare.priors
    names = rows["contrast"].unique().tolist()
    return Table(
        "Bayes factors for people's effects",
        {"Contrast": names},
        _by_region(results, rows, "contrast", names, lambda row: _factor(row["bf10"])),
        "Each says how many times likelier the data are with the effect than without it. Below 1, "
        "they favour no effect. The priors are on log times, and do not touch the estimates above: "
        f"{'; '.join(f'{name} ~ {prior}' for name, prior in priors.items())}.",
        name="bayes-factors",
        file="effects.csv",
        layout="stacked",
    )


def _factor(value: float) -> str:
    if value > MOST_FACTOR:
        return f"> {MOST_FACTOR:,}"
    return f"< {LEAST_FACTOR}" if value < LEAST_FACTOR else prose.number(value)


def _effect(row: Row) -> str:
    return prose.bracketed(row["effect_ms"], row["lower"], row["upper"], milliseconds)


def _by_region(
    results: Results,
    rows: pd.DataFrame,
    key: str,
    names: Sequence[str],
    cell: Callable[[Row], Text],
) -> dict[str, list[Text]]:
    cells = {(row[key], row["region"]): cell(row) for row in rows.to_dict("records")}
    return {
        region_name(offset).capitalize(): [cells.get((name, offset), "") for name in names]
        for offset in results.record["regions"]
    }


def weights_table(results: Results) -> Table:
    contrasts = results.record["contrasts"]
    return Table(
        "How each contrast weighs the conditions",
        {"Contrast": results.contrasts, "Short name": [one["term"] for one in contrasts]},
        {
            condition: [prose.signed(one["weights"][number]) for one in contrasts]
            for number, condition in enumerate(results.record["conditions"])
        },
        "A prior is given to a contrast by its short name.",
        name="contrasts",
        layout="folded",
    )


def ranking_table(results: Results) -> Table:
    references = results.references.rename(columns={"reference": "predictor"})
    rows = pd.concat([results.ranking.head(len(results.shown)), references])
    is_constant = rows["varies"].eq(False).to_numpy()
    rows.loc[is_constant, ["p", f"p{OVER_SURPRISAL}", f"delta_ll{OVER_SURPRISAL}"]] = None
    gains = zip(_gains(rows), is_constant, strict=True)
    return Table(
        "What each predictor gains, in thousandths of a nat a trial",
        {
            "Predictor": rows["predictor"].tolist(),
            "Higher values are": rows["direction"].where(rows["p"] < LEVEL).fillna("").tolist(),
        },
        {
            "Over the baseline": ["not testable" if is_so else gain for gain, is_so in gains],
            "p": prose.cells(rows["p"], prose.probability),
            "Over surprisal too": _gains(rows, OVER_SURPRISAL),
            "p over surprisal": prose.cells(rows[f"p{OVER_SURPRISAL}"], prose.probability),
        },
        "The gain is in held-out log-likelihood, whose unit is the nat. The 95% intervals are "
        "uncorrected. p is one-sided, and has Holm's correction for the number of predictors. The "
        "last two rows are not predictors, and show how large a gain could be.",
        name="ranking",
        file="ranking.csv",
        layout="stacked",
    )


def _gains(rows: pd.DataFrame, suffix: str = "") -> list[Text]:
    values = 1000 * rows[[name + suffix for name in ("delta_ll", "lower", "upper")]].astype(float)
    styles = ["clear" if p < LEVEL else "" for p in rows[f"p{suffix}"]]
    return [
        "" if pd.isna(gain) else Span(prose.bracketed(gain, lower, upper, prose.tenths), style)
        for (gain, lower, upper), style in zip(values.to_numpy(), styles, strict=True)
    ]


def differences_table(results: Results) -> Table:
    rows = results.against_best
    rows = rows[rows.index.isin(results.drawn)]
    verdicts = rows["is_apart"].map({True: "Yes", False: "No"})
    verdicts = verdicts.mask(rows["is_same"], "The same predictor")
    return Table(
        f"Can the data tell {results.best} from each other predictor?",
        {"Other predictor": rows.index.tolist(), "Told apart": verdicts.tolist()},
        {"Difference in gain": _gains(rows), "p": prose.cells(rows["p"], prose.probability)},
        f"This is how much more {results.best} gains on the same trials, in thousandths of a nat a "
        "trial. The 95% intervals are uncorrected. p is two-sided, and has Holm's correction for "
        "the number of other predictors.",
        name="differences",
        file="differences.csv",
        layout="stacked",
    )


def size_table(results: Results, contrast: str, is_folded: bool) -> Table:
    def cell(row: Row) -> Text:
        size = row.get("size")
        return _effect(row) + (f", {size}" if isinstance(size, str) and size != RIGHT_SIZE else "")

    rows, names = pd.concat([results.people, results.sizes]), [PEOPLE, *results.drawn]
    rows = rows[rows["contrast"] == contrast]
    scales = dict(zip(rows["predictor"], rows["scale"], strict=True))
    return Table(
        f"The effect of “{contrast}”, in milliseconds",
        {"Source": names, "Scale from": [scales.get(name, "") for name in names]},
        _by_region(results, rows, "predictor", names, cell),
        "An effect is marked where it differs from people's by more than both 95% intervals allow.",
        name=f"sizes-{results.contrasts.index(contrast) + 1}",
        file="effects.csv",
        layout="folded" if is_folded else "stacked",
    )


def correlation_table(results: Results, contrast: str, is_folded: bool) -> Table:
    def cell(row: Row) -> Text:
        text = prose.bracketed(row["r"], row["r_lower"], row["r_upper"], prose.hundredths)
        return Span(text, "clear" if row["r_lower"] > 0 else "")

    rows = results.effects[results.effects["contrast"] == contrast]
    return Table(
        f"The effect of “{contrast}”, correlated with people's by item",
        {"Source": ["the noise ceiling", *results.drawn]},
        _by_region(results, rows, "predictor", [PEOPLE, *results.drawn], cell),
        "These are Pearson's r with uncorrected 95% intervals. The noise ceiling is the r that a "
        "perfect predictor would reach, judged by how well random halves of the readers agree. A "
        "cell is empty where the items are too few, or the predicted effect is the same in all.",
        name=f"items-{results.contrasts.index(contrast) + 1}",
        file="items.csv",
        layout="folded" if is_folded else "stacked",
    )


def scales_table(results: Results) -> Table:
    def cell(row: Row) -> Text:
        return prose.bracketed(row["ms_per_unit"], row["lower"], row["upper"])

    scales = dict(zip(results.scales["predictor"], results.scales["scale"], strict=True))
    return Table(
        "Milliseconds for one unit of each predictor",
        {"Predictor": results.drawn, "Scale from": [scales[name] for name in results.drawn]},
        _by_region(results, results.scales, "predictor", results.drawn, cell),
        "This is what one more unit at the cue's region adds to the time there and after it.",
        name="scales",
        file="scales.csv",
        layout="folded",
    )
