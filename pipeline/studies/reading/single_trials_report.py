"""What a report and its methods say of the test on single trials."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuebank.models.intervals import Interval
from cuebank.models.reading.trials import FEWEST_SENTENCES
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.model import Block, Drawing, Paragraph, Section, Span, Table
from cuebank.pipeline.studies.reading.folder import ON_TRIALS
from cuebank.pipeline.studies.reading.gain import LEVEL
from cuebank.pipeline.studies.reading.results import Results
from cuebank.storage.reading.layouts import AS_GIVEN, REGRESSIONS

MOST_DRAWN = 24
MOST_NAMED = 5
SEE_METHODS = "The model and the test are described under “Analyses that were run”."
_ACROSS = 4
_WIDEST = 5  # times the median, for an interval to set the scale of its panel
_NO_DIRECTION = "no clear direction when summed over the word and its spillover"
_MEASURES = {REGRESSIONS: "regressions out", AS_GIVEN: "reading time"}


def answer(results: Results) -> str:
    return f"On single trials, {verdict(results, judged_rows(results, ON_TRIALS))}"


def section(results: Results) -> Section:
    rows, step = judged_rows(results, ON_TRIALS), "one standard deviation of a predictor"
    introduction = (
        "A hard retrieval may send the eyes back, and so may show only in late measures. Here "
        "each predictor is tested on the participants' own trials, over its top step of the ladder."
    )
    return Section(
        "Effects on single trials",
        [
            Paragraph(prose.sentences(introduction, answer(results))),
            *summary(results, rows, ON_TRIALS, "Each predictor's effect on single trials", step),
            *tables(results, rows, ON_TRIALS, "Single trials", step),
            Paragraph(SEE_METHODS),
        ],
        ON_TRIALS,
    )


def methods(results: Results) -> str:
    rows = judged_rows(results, ON_TRIALS)
    return (
        f"Each predictor was also tested on single trials ({measure_names(results, rows)}), over "
        f"its top step of the baseline and at the same lags. {model_in_words(rows, True)}"
    )


def model_in_words(rows: pd.DataFrame, has_readers: bool) -> str:
    is_binary = (rows["measure"] == REGRESSIONS).any()
    others = " and the other participants" if has_readers else ""
    return prose.sentences(
        "Each participant had an intercept, and each word a random intercept."
        if has_readers
        else "",
        "Regressions out had a logistic model." if is_binary else "",
        "Standard errors were clustered by sentence and by word form.",
        "They were clustered by participant too, which allows for differing slopes."
        if has_readers
        else "",
        "A term's slopes were tested together, with Holm's correction for all such tests in a "
        "corpus. Its gain was the rise in log density when each time was predicted with the slopes "
        f"from the other folds of sentences{others}, the "
        f"baseline staying as fitted. An effect counted as clear if p < {LEVEL} and the gain was "
        "positive.",
    )


def judged_rows(results: Results, table: str) -> pd.DataFrame:
    rows = results.tables[table]
    return rows.assign(is_clear=(rows["p"] < LEVEL) & (rows["delta_ll"] > 0))


def measure_name(measure: str) -> str:
    return _MEASURES.get(measure, f"{measure} time")


def _panels(results: Results, rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """For each measure of each corpus: its name, its unit and its rows."""
    for _, panel in rows.groupby(["corpus", "measure"], sort=False):
        corpus, measure = panel[["corpus", "measure"]].iloc[0]
        unit = "percentage points" if measure == REGRESSIONS else results.time_unit
        where = f" in {corpus}" if len(results.words) > 1 else ""
        yield f"{measure_name(measure)}{where}", unit, panel


def measure_names(results: Results, rows: pd.DataFrame) -> str:
    return prose.joined(name for name, _, _ in _panels(results, rows))


def verdict(results: Results, rows: pd.DataFrame, of_what: str = "") -> str:
    """The end of a sentence. Surprisal counts only if it is alone, since it nearly always helps."""
    if 0 < (is_surprisal := rows["predictor"] == "surprisal").sum() < len(rows):
        rows, of_what = (
            rows[~is_surprisal],
            prose.sentences(of_what or "of a predictor", "other than surprisal"),
        )
    if not (made := int(rows["p"].count())):
        return prose.sentences("the texts allow no test", of_what) + "."
    clear = rows[rows["is_clear"]]
    tests = prose.sentences(f"{len(clear) or 'none'} of {prose.counted(made, 'test')}", of_what)
    said = f"{tests} {'show' if len(clear) > 1 else 'shows'} a clear effect"
    if clear.empty:
        return f"{said}."
    ways = clear.apply(_direction, axis=1)
    found = list((clear["predictor"] + " in " + clear["corpus"] + " (" + ways + ")").unique())
    if len(results.words) == 1:
        changes = clear.apply(_change, axis=1).groupby(clear["predictor"], sort=False)
        found = [f"{name} ({prose.joined(phrases)})" for name, phrases in changes]
    if len(found) <= MOST_NAMED:
        return f"{said}, of {prose.joined(found)}."
    by_way = (f"{count} with {way}" for way, count in ways.value_counts().items())
    corpora = f", in {prose.joined(clear['corpus'].unique())}" if len(results.words) > 1 else ""
    return f"{said}{corpora}: {prose.joined(by_way)}."


def summary(
    results: Results, rows: pd.DataFrame, name: str, title: str, step: str
) -> Iterator[Block]:
    """A figure, and a table of the clear effects and of what the other tests rule out."""
    if rows["p"].isna().all():
        return
    yield _forest(results, rows, name, title, step)
    lines = []
    for label, unit, panel in _panels(results, rows):
        clear = [
            f"{row['predictor']} ({_direction(row)})"
            for _, row in panel.iterrows()
            if row["is_clear"]
        ]
        nulls = panel[~panel["is_clear"]].dropna(subset="p")
        found = ", ".join(clear) or ("none" if len(nulls) else "no test was possible")
        medians = map(prose.rough, nulls[["bound_total", "detectable"]].median())
        lines.append((f"{label} ({unit})", found, str(panel["p"].count()), *medians))
    labels, clear_effects, tests, bounds, detectable = zip(*lines, strict=True)
    yield Table(
        f"{title}: what is found, and what is ruled out",
        {"Measure": labels, "Clear effects": clear_effects},
        {"Tests": tests, "Median bound": bounds, "Median detectable": detectable},
        f"A bound is the largest effect of {step}, of either sign and in total over the word and "
        "its spillover, that the 95% interval allows. A detectable effect is one at the word "
        "itself that the corrected test would find about four times in five. Both are of the "
        "tests without a clear effect.",
        name=f"{name}-summary",
        layout="stacked",
    )


def _direction(row: "pd.Series[Any]") -> str:
    direction = Interval(row["mean"], row["lower"], row["upper"]).direction
    if direction == "unclear":
        return _NO_DIRECTION
    if row["measure"] == REGRESSIONS:
        return f"{'more' if direction == 'slower' else 'fewer'} regressions"
    return f"{direction} reading"


def _change(row: "pd.Series[Any]") -> str:
    """The direction, with the measure that has it."""
    direction = Interval(row["mean"], row["lower"], row["upper"]).direction
    name = measure_name(row["measure"])
    if direction == "unclear":
        return f"{name}, with {_NO_DIRECTION}"
    if row["measure"] == REGRESSIONS:
        return _direction(row)
    return f"{'longer' if direction == 'slower' else 'shorter'} {name}"


def tables(
    results: Results, rows: pd.DataFrame, table: str, title: str, step: str
) -> Iterator[Table]:
    def effects(panel: pd.DataFrame, suffix: str) -> list[str]:
        ends = panel[[end + suffix for end in Interval._fields]].to_numpy(float)
        return [prose.bracketed(mean, lower, upper) for mean, lower, upper in ends]

    for name, unit, panel in _panels(results, rows):
        first, is_untested = panel.iloc[0], panel["p"].isna()
        styles = np.where(panel["is_clear"], "clear", "")
        totals = [total or "not tested" for total in effects(panel, "")]
        yield Table(
            f"{title}: {name}",
            {"Predictor": list(panel["predictor"])},
            {
                "Effect in total": list(map(Span, totals, styles.tolist())),
                "At the word itself": effects(panel, "_at_word"),
                "Gain": prose.cells(1000 * panel["delta_ll"], prose.hundredths),
                "p": prose.cells(panel["p"], prose.probability),
            },
            prose.sentences(
                f"Effects are in {unit} for {step}, and the total includes the spillover. The 95% "
                "intervals are uncorrected, and p is corrected. The gain is in thousandths of a "
                f"nat an observation. There are {first['trials']:,} observations of "
                f"{first['words']:,} words.",
                "A term is not tested if the baseline determines it, if there are too few words "
                f"for the baseline, or if in effect it varies in fewer than {FEWEST_SENTENCES} "
                "sentences."
                if is_untested.any()
                else "",
            ),
            name=f"{table}-{first['corpus']}-{first['measure']}",
            file=f"{table}.csv",
            layout="folded",
        )


def _forest(results: Results, rows: pd.DataFrame, name: str, title: str, step: str) -> Drawing:
    best = rows.groupby("predictor")["p_uncorrected"].min().fillna(1).nsmallest(MOST_DRAWN).index
    shown = [one for one in rows["predictor"].unique() if one in best]
    panels = list(_panels(results, rows[rows["predictor"].isin(shown) & rows["p"].notna()]))
    with style.house_style():
        height = math.ceil(len(panels) / _ACROSS) * (1.2 + 0.2 * len(shown))
        figure = Figure(figsize=(8.4, height))
        every = style.wrapped_panels(figure, len(panels), _ACROSS, sharey=True)
        for axes, (label, unit, panel) in zip(every, panels, strict=True):
            places = panel["predictor"].map(shown.index)
            colours = np.where(panel["is_clear"], style.ORANGE, style.BLUE).tolist()
            faces = np.where(panel["is_clear"], style.ORANGE, "white").tolist()
            for row in range(0, len(shown), 2):
                axes.axhspan(row - 0.5, row + 0.5, color="#f1f3f6", zorder=0)
            axes.hlines(places, panel["lower"], panel["upper"], colours)
            axes.scatter(panel["mean"], places, 18, faces, edgecolors=colours, zorder=3)
            # A predictor that the baseline nearly holds has an interval that would dwarf the rest.
            ends = panel[["lower", "upper"]].abs().max(axis=1)
            seen = panel[panel["is_clear"] | (ends <= _WIDEST * ends.median())]
            low, high = min(0, seen["lower"].min()), max(0, seen["upper"].max())
            axes.set_xlim(low - (high - low) / 20, high + (high - low) / 20)
            style.against_zero(axes, unit)
            axes.locator_params(axis="x", nbins=4)
            axes.set_title(style.wrapped(label, 18 if len(panels) > 2 else 40), fontsize=10)
        style.label_rows(every[0], shown)
    caption = (
        f"Each point is the effect of {step}, summed over the word and its spillover, with its "
        "95% interval. To the right of zero, reading is slower or regressions are more frequent. "
        "A line spans the effects that the data allow, and the widest run off the panel. A filled "
        "orange point "
        "is clear after correction, and an empty row could not be tested."
    )
    return Drawing(name, title, caption, figure)
