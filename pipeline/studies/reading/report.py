"""The report on reading times."""

import numpy as np
import pandas as pd
from upath import UPath

from cuebank.pipeline.reading.gain import OVER_SURPRISAL
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.figures import style
from cuebank.pipeline.report.figures.drawing import Drawing
from cuebank.pipeline.report.rendering import write_page
from cuebank.pipeline.report.result import StudyResult
from cuebank.pipeline.studies.reading.figures import draw_correlations, draw_gains, draw_lags
from cuebank.storage.reading.folder import TABLES, ReadingFolder

LEVEL = 0.05
MOST_SHOWN = 16  # predictors in figures and passages; the tables have all
PASSAGE_WORDS = 90


def write_report(root: UPath) -> StudyResult:
    folder = ReadingFolder(root)
    job, record = folder.load()
    gains, effects, mixed = map(folder.read, TABLES)
    words = {name: folder.words(name) for name in record["corpora"]}
    shown, figures = _shown(gains), draw_reading(gains, effects, words)
    write_page(
        folder,
        "reading.html",
        figures,
        title=job.report.title,
        job=job,
        record=record,
        gains=gains,
        mixed=mixed,
        headline=_headline(gains),
        findings={name: _finding(gains, effects, name) for name in shown},
        hidden=gains["predictor"].nunique() - len(shown),
        passages={name: _passage(own, shown) for name, own in words.items()},
    )
    warnings = [
        f"{name}: {note}" if len(words) > 1 else note
        for name, corpus in record["corpora"].items()
        for note in corpus["notes"]
    ]
    warnings += [f"The corpus {name} was not found, and is left out." for name in record["absent"]]
    columns = [
        "corpus",
        "predictor",
        "delta_ll",
        "p",
        "delta_ll_over_surprisal",
        "p_over_surprisal",
    ]
    summary = gains[columns].to_string(index=False, na_rep="", float_format="{:.4f}".format)
    gains.attrs = {"cuebank": record, "report": str(folder.report), "summary": summary}
    return StudyResult(gains, warnings)


def draw_reading(
    gains: pd.DataFrame, effects: pd.DataFrame, words: dict[str, pd.DataFrame]
) -> list[Drawing]:
    shown = _shown(gains)
    with style.house_style():
        return [
            draw_gains(gains, shown),
            draw_lags(effects, shown),
            draw_correlations(words, shown),
        ]


def _shown(gains: pd.DataFrame) -> list[str]:
    best = set(gains.groupby("predictor")["delta_ll"].mean().nlargest(MOST_SHOWN).index)
    return [name for name in gains["predictor"].unique() if name in best]


def _headline(gains: pd.DataFrame) -> str:
    if (others := gains[gains["predictor"] != "surprisal"]).empty:
        return ""
    count, corpora = others["predictor"].nunique(), others["corpus"].nunique()
    helps = (others[f"p{OVER_SURPRISAL}"] < LEVEL).groupby(others["predictor"]).sum()
    helping = (helps > 0).sum()
    share = f"{helping} of {prose.counted(count, 'predictor')}"
    said = f"Over and above surprisal, {share} clearly {'helps' if helping == 1 else 'help'}"
    if corpora == 1:
        return f"{said}."
    return f"{said} in some corpus, and {(helps == corpora).sum() or 'none'} in all {corpora}."


def _finding(gains: pd.DataFrame, effects: pd.DataFrame, name: str) -> str:
    own = gains[gains["predictor"] == name].set_index("corpus")
    totals = effects[effects["predictor"] == name].groupby("corpus")["mean"].sum()

    def where(column: str, baseline: str, with_sign: bool) -> str:
        places = [
            corpus + f" (higher is {'slower' if totals[corpus] > 0 else 'faster'})" * with_sign
            for corpus in own.index[own[column] < LEVEL]
        ]
        found = f"helps in {prose.joined(places)}" if places else "gives no clear gain"
        return f"Over {baseline} it {found}."

    plain = where("p", "length and frequency", name == "surprisal")
    if name == "surprisal":
        return plain
    return f"{plain} {where(f'p{OVER_SURPRISAL}', 'surprisal as well', True)}"


def _passage(words: pd.DataFrame, shown: list[str]) -> dict[str, list[tuple[str, float, int]]]:
    """For the time and each predictor, the first words, their values, and which fifth that is."""
    first = words.head(PASSAGE_WORDS)
    return {
        name: list(
            zip(
                first["word"],
                first[name].to_numpy(float, na_value=np.nan).tolist(),
                np.ceil(5 * words[name].rank(pct=True).head(PASSAGE_WORDS).fillna(0)).astype(int),
                strict=True,
            )
        )
        for name in ("rt", *shown)
    }
