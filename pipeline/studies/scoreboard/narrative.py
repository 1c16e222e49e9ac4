"""The findings of a scoreboard, in sentences."""

import pandas as pd

from cuebank.models.conventions import Convention
from cuebank.pipeline.commands.check.baselines import BASELINES
from cuebank.pipeline.commands.check.properties import WORDS
from cuebank.pipeline.glossary import Named
from cuebank.pipeline.report import prose
from cuebank.pipeline.studies.scoreboard.compare import AGREES, LEVEL, OPPOSITE
from cuebank.pipeline.studies.scoreboard.folder import Tables
from cuebank.pipeline.studies.scoreboard.people import TRIALS
from cuebank.storage.files import Json

MOST_NAMED = 3


def answer(board: pd.DataFrame) -> list[str]:
    count, most = board["effects"].max(), board["agrees"].max()
    if not count:
        return ["No effect here has a clear direction in people."]
    said = f"People show a clear direction in {prose.counted(int(count), 'effect')}"
    if not most:
        return [f"{said}, and no predictor matches any."]
    best = board.loc[board["agrees"] == most, "predictor"].tolist()
    if len(best) <= MOST_NAMED:
        best = [Named.of(name).labelled() for name in best]
    return [
        f"{said}, and the most that a predictor matches is {most}.",
        f"That is reached by {prose.joined(best)}.",
    ]


def findings(tables: Tables) -> list[str]:
    said = [_on_baselines(tables.scoreboard), _on_sizes(tables.scoreboard), _on_items(tables)]
    return list(filter(None, said))


def on_trials(tables: Tables) -> list[str]:
    """For each counted effect that is clear in readers' own trials, how the predictors fare."""
    people, effects, said = tables.people, tables.effects, []
    is_judged = (people["basis"] == TRIALS) & people["counted"] & (people["direction"] != "unclear")
    for effect, title, ms in people.loc[is_judged, ["effect", "title", "ms"]].to_numpy():
        rows = effects[effects["effect"] == effect].sort_values("gain", ascending=False)
        explains = rows["explains"] == "yes"
        best = prose.joined(rows.loc[explains, "predictor"])
        others = prose.joined(rows.loc[(rows["verdict"] == AGREES) & ~explains, "predictor"])
        opposed = int((rows["verdict"] == OPPOSITE).sum())
        said.append(
            prose.sentences(
                f"“{title}”: people read {abs(ms):.0f} ms {'slower' if ms > 0 else 'faster'}.",
                f"That is explained by {best}." if best else "No predictor is shown to explain it.",
                f"The direction is right, with no clear gain, for {others}." if others else "",
                f"It is opposite for {prose.counted(opposed, 'predictor')}." if opposed else "",
            )
        )
    return said


def cautions(people: pd.DataFrame, record: Json) -> list[str]:
    """On each result of people's that the tally counts more than once, and on length."""
    counted = people[people["counted"] & (people["stimuli"] != "")]
    said = [
        f"{prose.joined(f'“{title}”' for title in same['title'])} rest on the same data from "
        f"people, so that one result counts {'twice' if len(same) == 2 else f'{len(same)} times'}."
        for _, same in counted.groupby(counted.get("result", counted["effect"]), sort=False)
        if len(same) > 1
    ]
    uneven = [
        name
        for name, design in record.get("design", {}).items()
        if design["differs_in_length"] and length_matters(record["sets"][name])
    ]
    if uneven:
        said.append(
            f"The conditions are of different length before the cue in {prose.joined(uneven)}, "
            "which alone can move a predictor that depends on length."
        )
    return said


def length_matters(manifest: Json) -> bool:
    """Whether length can move any predictor that was scored on a set of stimuli."""
    convention = Convention.from_record(manifest["convention"])
    return any(Named.of(name).is_moved_by(WORDS, convention) for name in manifest["predictors"])


def _on_baselines(board: pd.DataFrame) -> str:
    is_baseline = board["predictor"].map(lambda name: Named.of(name).retriever in BASELINES)
    if is_baseline.all() or not is_baseline.any():
        return ""
    margins = board["agrees"] - board["opposite"]
    best = board[is_baseline].iloc[0]  # the rows are in the order of their margins
    ahead = (margins[~is_baseline] > margins[is_baseline].max()).sum()
    return (
        f"The best baseline, {best['predictor']}, knows only where words stand. It matches "
        f"{best['agrees']} and opposes {best['opposite']}. By matches less opposites, {ahead} of "
        f"the {(~is_baseline).sum()} other predictors do better."
    )


def _on_sizes(board: pd.DataFrame) -> str:
    sized = board.dropna(subset="error_ms").sort_values("error_ms")
    if sized.empty:
        return ""
    best, better = sized.iloc[0], (sized["error_ms"] < sized["error_of_zero_ms"] - 0.05).sum()
    return (
        f"In size, {better} of {len(sized)} predictors come closer to people than predicting no "
        f"effect at all. The closest is {best['predictor']}, which is off by "
        f"{best['error_ms']:.0f} ms against {best['error_of_zero_ms']:.0f} ms."
    )


def _on_items(tables: Tables) -> str:
    if (tested := tables.correlations.dropna(subset="r")).empty:
        return ""
    clear = tested[tested["p_holm"] < LEVEL]
    said = [
        f"Item by item, {len(clear) or 'none'} of {len(tested)} correlations with people "
        f"{'are' if len(clear) > 1 else 'is'} clear after Holm's correction within each effect."
    ]
    titles, holds = tables.people.set_index("effect")["title"], clear["p_without_it"] < LEVEL
    for (effect, item), rows in clear[~holds].groupby(["effect", "key_item"]):
        said.append(
            f"For “{titles[str(effect)]}”, leaving out item {item} alone removes that of "
            f"{prose.joined(rows['predictor'])}."
        )
    for effect, rows in clear[holds].groupby("effect", sort=False):
        named = rows["predictor"] + " (r = " + rows["r"].map(prose.number) + ")"
        sides = {
            "as its link predicts": named[rows["r"] > 0],
            "against its link": named[rows["r"] < 0],
        }
        found = "; ".join(
            f"{side}, {prose.joined(names)}" for side, names in sides.items() if len(names)
        )
        ceiling = prose.hundredths(rows["ceiling"].iloc[0])
        limit = f", whose ceiling is {ceiling}" if ceiling else ""
        said.append(f"For “{titles[str(effect)]}”{limit}: {found}.")
    return " ".join(said)
