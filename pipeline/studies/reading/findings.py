"""The sections of the report that give the test on word means."""

import pandas as pd

from cuebank.pipeline.report import prose
from cuebank.pipeline.report.model import (
    FINDINGS,
    Block,
    Bullets,
    Definitions,
    Notes,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
)
from cuebank.pipeline.studies.reading import columns_report
from cuebank.pipeline.studies.reading.accounts import accounts
from cuebank.pipeline.studies.reading.answer import finding
from cuebank.pipeline.studies.reading.baseline import STEPS, describe_baseline, describe_ladder
from cuebank.pipeline.studies.reading.figures import draw_ladder
from cuebank.pipeline.studies.reading.gain import AT_TOP, BOUNDS, LEVEL
from cuebank.pipeline.studies.reading.results import Results

_UNIT = "The gain is in held-out log-likelihood, in thousandths of a nat a word"


def findings_section(results: Results, has_sites: bool) -> Section:
    job, gains, is_one = results.job, results.gains, len(results.words) == 1
    blocks: list[Block] = [
        Paragraph(
            "A predictor's gain says how much better a regression predicts the mean times of "
            "words that it was not fitted to, once that predictor is added to a baseline. "
            f"{describe_ladder(results.record, results.ladder['step'])} A gain is clear when its "
            f"corrected p is below {LEVEL}, and a predictor survives when its gain is clear on "
            "its top step."
        ),
        *([] if is_one else survivors_table(results)),
        draw_ladder(results),
    ]
    each = Definitions([(name, finding(results, name)) for name in results.shown])
    if is_one:
        blocks += [each, _top_table(results, *results.words)]
    else:
        blocks.append(Section("The same in words, for each predictor", [each], is_folded=True))
    if hidden := gains["predictor"].nunique() - len(results.shown):
        blocks.append(Paragraph(f"The {hidden} predictors with less gain are in the tables only."))
    blocks += columns_report.in_findings(results)
    notes = [
        describe_baseline(results.record, job.reading.lags),
        "Within a corpus, every regression has the same words and the same ten folds.",
    ]
    if "p_of_slopes" in results.ladder:
        notes.append(describe_p(results))
    if (gains["defined"] < 1).any():
        example = ", as at a word that is no retrieval site" if has_sites else ""
        notes.append(
            f"Where a predictor has no value{example}, it is coded as its mean, and a marker of "
            "those words joins its baseline. So it gets no credit for merely marking them."
        )
    return Section("Findings", [*blocks, Notes([*notes, *job.report.notes])], FINDINGS)


def bounds_section(results: Results) -> Section:
    blocks: list[Block] = []
    if "bound" in results.gains:
        blocks = [*map(Paragraph, describe_bounds(results.time_unit)), *_bounds_tables(results)]
    return Section("How large an effect remains possible", blocks, "bounds")


def corpora_section(results: Results) -> Section:
    blocks: list[Block] = []
    for corpus in results.words:
        if len(results.words) == 1:
            blocks.append(_steps_table(results, corpus))
        else:
            tables = [_top_table(results, corpus), _steps_table(results, corpus)]
            blocks.append(Section(corpus, tables, is_folded=True))
    return Section("Gains in full", blocks, "gains")


def analyses_section(results: Results) -> Section:
    blocks: list[Block] = [Bullets(analyses_run(results))]
    if plan := results.job.report.plan:
        blocks.append(Section("The plan", [Bullets(plan)]))
    return Section("Analyses that were run", blocks, "analyses")


def analyses_run(results: Results) -> list[str]:
    gains, tests = results.gains, len(results.ladder)
    said = [
        f"The primary test: {prose.counted(len(gains), 'held-out gain')} on word means, one for "
        "each predictor in each corpus that has it, on the predictor's top step.",
        f"The same on the lower steps: {prose.counted(tests - len(gains), 'gain')}.",
    ]
    if len(fits := results.mixed.drop_duplicates(["corpus", "predictor"])):
        said.append(
            f"{prose.counted(len(fits), 'Bayesian mixed-effects regression')} of single trials, "
            f"for {prose.joined(fits['predictor'].unique())}. They describe sizes, and decide "
            "nothing about what survives."
        )
    return [*said, *(account.methods(results) for account in accounts(results))]


def describe_p(results: Results) -> str:
    held_back = results.held_back_by_slopes()
    names = held_back["predictor"] + " in " + held_back["corpus"].map(results.label)
    more = f"{prose.joined(names)} too" if len(names) else "no more predictors"
    return (
        "A common word such as 'the' occurs many times. If it is read unusually fast or slowly, "
        "and also happens to have an unusual value of a predictor, that predictor can gain by "
        "chance. So there are two tests, and p is the larger of their p-values. The first tests "
        "the gain, and the second tests the predictor's slopes, with standard errors clustered by "
        "sentence and by word form. A gain's interval allows only for sentences, and may exclude "
        f"0 although the gain is not clear. By the first test alone, {more} would survive."
    )


def describe_bounds(unit: str) -> list[str]:
    return [
        f"All figures are in {unit} for one standard deviation of the predictor, on its top step. "
        "An upper bound is the farther end of a 95% interval, with sentences and word forms as "
        "clusters, so the data rule out a larger effect of either sign. The bound at one word "
        "holds for the word that has the value, and for each word of its spillover. The bound in "
        "total holds for the sum of those effects.",
        "The detectable effect is the smallest one at the word itself that the test would have "
        "called clear in 80% of corpora like this one, with its correction. It was found by "
        "planting effects in simulated times with this corpus's own noise. It is often above the "
        "bound, because a held-out gain needs more evidence than a slope does.",
        "The figures hold for straight-line effects on these participants' mean times. They do not "
        "allow for how other participants might differ, as the tests on single trials do.",
    ]


def _bounds_tables(results: Results) -> list[Table]:
    gains, names = results.gains.set_index(["corpus", "predictor"]), results.gains["predictor"]

    def column(corpus: str, sizes: list[str]) -> list[Text]:
        rows, mean = gains.loc[[corpus]].droplevel("corpus"), results.words[corpus]["rt"].mean()
        cells = {
            name: Span(
                " / ".join(prose.rough(row[size]) if row[size] < mean else "–" for size in sizes),
                "clear" if row[f"p{AT_TOP}"] < LEVEL else "",
            )
            for name, row in rows.iterrows()
        }
        return [cells.get(name, "") for name in names.unique()]

    def table(name: str, title: str, columns: dict[str, list[Text]]) -> Table:
        caption = (
            "Bold marks a predictor that survives. A figure is large where the baseline holds most "
            "of what the predictor knows. A dash stands for one above the mean reading time, or "
            "for none at all: the corpus then says nothing about the predictor."
        )
        predictors, title = {"Predictor": list(names.unique())}, f"{title} ({results.time_unit})"
        return Table(title, predictors, columns, caption, name=name, file="gain.csv")

    first, *others = corpora = list(results.words)
    if not others:
        headings = ["Bound at one word", "Bound in total", "Detectable"]
        sizes = zip(headings, [*BOUNDS, "detectable"], strict=True)
        columns = {heading: column(first, [size]) for heading, size in sizes}
        return [table("bounds", "Upper bounds and detectable effects", columns)]
    return [
        table(name, title, {corpus: column(corpus, sizes) for corpus in corpora})
        for name, title, sizes in (
            ("bounds", "Upper bounds at one word / in total", BOUNDS),
            ("detectable", "Detectable effects", ["detectable"]),
        )
    ]


def survivors_table(results: Results) -> list[Table]:
    rows = results.verdicts[results.verdicts["survives"]]
    if rows.empty or "p_all_corpora" not in rows:
        return []
    order = list(results.gains["predictor"].unique())
    rows = rows.sort_values("predictor", key=lambda names: names.map(order.index), kind="stable")
    table = Table(
        "Every gain that survives",
        {"Predictor": prose.first_of_each(rows["predictor"]), "Corpus": list(rows["corpus"])},
        {
            "Gain": prose.cells(1000 * rows[f"delta_ll{AT_TOP}"], prose.tenths),
            "p": prose.cells(rows[f"p{AT_TOP}"], prose.probability),
            "p over all corpora": [
                Span(prose.probability(p), "clear" if p < LEVEL else "")
                for p in rows["p_all_corpora"]
            ],
            f"Effect ({results.time_unit})": _effects(rows),
        },
        f"{_UNIT}. The first p has Holm's correction for the corpus's predictors, and the second "
        f"for all {len(results.gains)} tests. {_EFFECT}",
        name="survivors",
        file="gain.csv",
    )
    return [table]


_EFFECT = (
    "The effect is that of one standard deviation, summed over the word and its spillover, with "
    "its 95% interval. A positive one means slower reading."
)


def _effects(rows: pd.DataFrame) -> list[str]:
    sizes = rows.reindex(columns=["effect", "effect_lower", "effect_upper"])
    return [prose.bracketed(mean, low, up, prose.rough) for mean, low, up in sizes.to_numpy(float)]


def _gains(rows: pd.DataFrame, is_narrow: bool = False) -> list[Text]:
    """In a narrow column, the interval stands beneath the gain."""
    cells: list[Text] = []
    values = 1000 * rows[["delta_ll", "lower", "upper"]].to_numpy(float)
    for (gain, lower, upper), p in zip(values, rows["p"], strict=True):
        parts = [prose.tenths(gain), prose.bounds(lower, upper, prose.tenths)]
        text, *details = parts if is_narrow else [prose.sentences(*parts)]
        cells.append(Span(text, "clear" if p < LEVEL else "", details=details))
    return cells


def _top_table(results: Results, corpus: str) -> Table:
    gains = results.gains[results.gains["corpus"] == corpus]
    top = results.ladder[(results.ladder["corpus"] == corpus) & results.ladder["is_top"]]
    beside = gains[["predictor", "controls"]].to_numpy()
    return Table(
        f"What each predictor adds in {results.label(corpus)}",
        {"Predictor": [f"{name} (beside {more})" if more else name for name, more in beside]},
        {
            "Words scored": prose.cells(gains["defined"], prose.percent),
            "Gain on the top step": _gains(top),
            "p": prose.cells(top["p"], prose.probability),
            f"Effect ({results.time_unit})": _effects(gains),
        },
        f"{_UNIT}, on {gains['words'].iloc[0]:,} words. The 95% intervals are uncorrected, and p "
        f"has Holm's correction for the number of predictors. {_EFFECT}",
        name=f"gain-{corpus}",
        file="gain.csv",
        layout="stacked",
    )


def _steps_table(results: Results, corpus: str) -> Table:
    ladder = results.ladder[results.ladder["corpus"] == corpus].set_index("predictor")
    names = ladder.index.unique()
    return Table(
        f"The gain on each step in {results.label(corpus)}",
        {"Predictor": list(names)},
        {
            f"With {STEPS[step]}": _gains(ladder[ladder["step"] == step].reindex(names), True)
            for step in STEPS
        },
        f"{_UNIT}. Bold marks a gain that is clear after Holm's correction.",
        name=f"ladder-{corpus}",
        file="ladder.csv" if "ladder" in results.tables else "gain.csv",
        layout="stacked",
    )
