"""The report of a scoreboard."""

import pandas as pd
from upath import UPath

from cuebank.pipeline.design.baselines import BASELINES
from cuebank.pipeline.report import prose
from cuebank.pipeline.report.rendering import write_page
from cuebank.pipeline.report.result import StudyResult
from cuebank.pipeline.studies.scoreboard.figures import draw_scoreboard
from cuebank.storage.files import Json
from cuebank.storage.scoreboard.folder import ScoreboardFolder, Tables

LEVEL = 0.05


def write_report(root: UPath) -> StudyResult:
    folder = ScoreboardFolder(root)
    job, tables, record = folder.load()
    figures = draw_scoreboard(tables)
    write_page(
        folder,
        "scoreboard.html",
        figures,
        title=job.report.title,
        job=job,
        record=record,
        tables={name: table.to_dict("records") for name, table in tables._asdict().items()},
        headline=_headline(tables.scoreboard),
        shared=shared_results(tables.people),
        findings=[
            *_on_baselines(tables.scoreboard),
            *_on_sizes(tables.scoreboard),
            *_on_items(tables),
            *on_designs(record),
        ],
    )
    warnings = [
        f"{name} is left out, with the effects that need it: there is no {path}."
        for name, path in record["absent"].items()
    ]
    board = tables.scoreboard
    summary = board.to_string(index=False, float_format="{:.3g}".format)
    board.attrs = {"cuebank": record, "report": str(folder.report), "summary": summary}
    return StudyResult(board, warnings + record["notes"])


def shared_results(people: pd.DataFrame) -> list[str]:
    """A sentence on each result of people's that the tally counts more than once."""
    counted = people[people["counted"] & (people["stimuli"] != "")]
    return [
        f"{prose.joined([f'“{title}”' for title in own['title']])} rest on the same data from "
        f"people, so that one result counts {'twice' if len(own) == 2 else f'{len(own)} times'}."
        for _, own in counted.groupby(counted.get("result", counted["effect"]), sort=False)
        if len(own) > 1
    ]


def on_designs(record: Json) -> list[str]:
    if not (designs := record.get("design")):
        return []
    uneven = [name for name, own in designs.items() if own["differs_in_length"]]
    where = f"in {prose.joined(uneven)}" if uneven else "in no set"
    return [f"The design check finds conditions of different length before the cue {where}."]


def _headline(board: pd.DataFrame) -> str:
    count, most = board["effects"].max(), board["agrees"].max()
    if not count:
        return "No effect here has a clear direction in people."
    best = prose.joined(board["predictor"][board["agrees"] == most].tolist())
    said = f"People show a clear direction in {prose.counted(int(count), 'effect')}."
    return f"{said} The most that a predictor matches is {most}{f': {best}' * bool(most)}."


def _on_baselines(board: pd.DataFrame) -> list[str]:
    is_baseline = board["predictor"].str.lower().str.endswith(tuple(f"@{n}" for n in BASELINES))
    if is_baseline.all() or not is_baseline.any():
        return []
    margins = board["agrees"] - board["opposite"]
    best = board[is_baseline].iloc[0]  # the rows are in the order of their margins
    ahead = (margins[~is_baseline] > margins[is_baseline].max()).sum()
    return [
        f"{best['predictor']}, which knows only where words stand, matches {best['agrees']} and "
        f"opposes {best['opposite']}. By matches less opposites, {ahead} of the "
        f"{(~is_baseline).sum()} predictors that are no baseline do better."
    ]


def _on_sizes(board: pd.DataFrame) -> list[str]:
    sized = board.dropna(subset="error_ms").sort_values("error_ms")
    if sized.empty:
        return []
    best, better = sized.iloc[0], (sized["error_ms"] < sized["error_of_zero_ms"] - 0.05).sum()
    return [
        f"In size, {better} of {len(sized)} predictors come closer to people than predicting no "
        f"effect at all. The closest is {best['predictor']}, which is off by "
        f"{best['error_ms']:.0f} ms against {best['error_of_zero_ms']:.0f} ms."
    ]


def _on_items(tables: Tables) -> list[str]:
    if (tested := tables.correlations.dropna(subset="r")).empty:
        return []
    clear = tested[tested["p_holm"] < LEVEL]
    said = [
        f"Item by item, {len(clear) or 'none'} of {len(tested)} correlations "
        f"{'are' if len(clear) > 1 else 'is'} clear after Holm's correction within each effect."
    ]
    titles, holds = tables.people.set_index("effect")["title"], clear["p_without_it"] < LEVEL
    for (effect, item), own in clear[~holds].groupby(["effect", "key_item"]):
        said.append(
            f"For “{titles[str(effect)]}”, leaving out item {item} alone removes that of "
            f"{prose.joined(own['predictor'].tolist())}."
        )
    for effect, own in clear[holds].groupby("effect", sort=False):
        sides = {"as its link predicts": own["r"] > 0, "against its link": own["r"] < 0}
        found = "; ".join(
            f"{side}, {prose.joined(_with_r(own[rows]))}"
            for side, rows in sides.items()
            if rows.any()
        )
        ceiling = own["ceiling"].iloc[0]
        said.append(f"For “{titles[str(effect)]}”, whose ceiling is {ceiling:.2f}: {found}.")
    return [" ".join(said)]


def _with_r(correlations: pd.DataFrame) -> list[str]:
    rows = correlations.to_dict("records")
    return [f"{row['predictor']} (r = {prose.number(row['r'])})" for row in rows]
