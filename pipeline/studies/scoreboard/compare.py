"""Each predictor's effects beside people's: in direction, in size, and item by item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.errors import InputError, listing
from cuebank.models.reading.gain import holm
from cuebank.models.scoreboard import (
    correlation,
    held_out_scales,
    mean_of_items,
    weakest_correlation,
)
from cuebank.pipeline.studies.scoreboard.folder import Tables
from cuebank.pipeline.studies.scoreboard.people import PREDICTED, Human
from cuebank.pipeline.studies.scoreboard.sets import check_condition
from cuebank.pipeline.studies.scoreboard.settings import EffectSection, ScoreboardJob
from cuebank.storage.tables.table import Table

AGREES, OPPOSITE, NO_EFFECT, OPEN = "agrees", "opposite", "no clear effect", "people unclear"
NOT_MODELLED = "not modelled"
LEVEL = 0.05
_CORRELATIONS = ("effect", "predictor", "items", "r", "lower", "upper", "p", "ceiling")
_WITHOUT = ("key_item", "r_without_it", "p_without_it")


@dataclass(frozen=True)
class Comparison:
    effect: EffectSection
    human: Human
    source: str  # whom people's side is credited to


def item_effects(effect: EffectSection, scores: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The contrast within each item. One that lacks a value in any of its cells has none."""
    cues = effect.at or scores["at"].unique().tolist()
    rows = scores[scores["at"].isin(cues) & scores["condition"].isin(list(effect.contrast))]
    weighted = rows[columns].mul(rows["condition"].map(effect.contrast), axis=0)
    cells = len(set(cues)) * len(effect.contrast)
    # Rounding keeps a contrast of equal values from passing for a tiny, certain effect.
    return weighted.groupby(rows["item"], sort=False).sum(min_count=cells).round(10) + 0.0


def check_contrast(effect: EffectSection, table: Table) -> list[str]:
    """Returns a note on any items that the effect must do without."""
    for condition in effect.contrast:
        check_condition(condition, sorted(set(table.frame["condition"])), table.source)
    complete = item_effects(effect, table.frame.assign(value=0.0), ["value"]).dropna().index
    if len(complete) < 2:
        raise InputError(
            f"{table.source} needs two items or more with every condition of '{effect.name}'."
        )
    lacking = [item for item in table.frame["item"].unique() if item not in complete]
    note = f"'{effect.name}' leaves out item {listing(lacking)}, which lacks a condition of it."
    return [f"{table.source}: {note}"] if lacking else []


def compare(
    job: ScoreboardJob,
    comparisons: Sequence[Comparison],
    scores: Mapping[str, pd.DataFrame],
    columns: Mapping[str, Mapping[str, str]],
    gains: Mapping[str, pd.DataFrame],
) -> Tables:
    """`scores` and `columns` are by set; the latter names each predictor's column there.

    `gains` are those of the effects that have trials.
    """
    effects, correlations, items, links = [], [], [], job.links
    for comparison in comparisons:
        effect, human, name = comparison.effect, comparison.human, comparison.effect.stimuli or ""
        if name not in scores:
            continue
        values = item_effects(effect, scores[name], list(dict.fromkeys(columns[name].values())))
        complete = item_effects(effect, scores[name].assign(value=0.0), ["value"])["value"].count()
        for predictor, column in columns[name].items():
            slowdown = values[column].dropna() * (1 if links[predictor].higher == "slower" else -1)
            # A few items that slip past a retriever's checks must not stand for the set.
            if not (is_modelled := 2 * len(slowdown) > complete):
                slowdown = slowdown[:0]
            found, key = mean_of_items(slowdown.to_numpy()), (effect.name, predictor)
            verdict = _verdict(found.direction, human.direction) if is_modelled else NOT_MODELLED
            effects.append((*key, column, len(slowdown), *found, found.direction, verdict))
            items += [(*key, i, v, human.by_item.get(str(i), np.nan)) for i, v in slowdown.items()]
            if human.by_item:
                correlations.append((*key, *_over_items(slowdown, human)))
    names = ["effect", "predictor", "scored_as", "items", "slowdown", "lower", "upper"]
    table = _sized(
        pd.DataFrame(effects, columns=[*names, "direction", "verdict"]), job, comparisons
    )
    table, people = _with_gains(table, gains, job), _people(comparisons, scores)
    return Tables(
        _tally(table, people, job.predictors),
        people,
        table,
        _corrected(pd.DataFrame(correlations, columns=[*_CORRELATIONS, *_WITHOUT])),
        pd.DataFrame(items, columns=["effect", "predictor", "item", "slowdown", "people_ms"]),
    )


def _with_gains(
    effects: pd.DataFrame, gains: Mapping[str, pd.DataFrame], job: ScoreboardJob
) -> pd.DataFrame:
    """A predictor explains an effect if it predicts the direction, and also the times of new items
    better than the baseline does, with a slope of the sign that its link states.
    """
    if not gains:
        return effects
    effects = effects.join(pd.concat(gains), on=["effect", "predictor"])
    linked = effects["predictor"].map({name: link.higher for name, link in job.links.items()})
    has_gain = (effects["gain"] > 0) & (effects["gain_p"] < LEVEL)
    explains = has_gain & (effects["verdict"] == AGREES) & (effects["gain_direction"] == linked)
    answers = explains.map({True: "yes", False: "no"})
    return effects.assign(explains=answers.where(effects["effect"].isin(list(gains)), ""))


def _over_items(slowdown: pd.Series, human: Human) -> tuple[object, ...]:
    both = pd.concat([slowdown, pd.Series(human.by_item)], axis=1).dropna()
    r, p = correlation(*both.to_numpy().T)
    without: tuple[object, ...] = ("", np.nan, np.nan)
    if not np.isnan(p):
        *rest, at = weakest_correlation(*both.to_numpy().T)
        without = (both.index[at], *rest)
    return len(both), *r, p, human.reliability**0.5, *without


def _verdict(model: str, people: str) -> str:
    if people == "unclear":
        return OPEN
    if model == "unclear":
        return NO_EFFECT
    return AGREES if model == people else OPPOSITE


def _results(comparisons: Sequence[Comparison]) -> dict[str, str]:
    """For each effect, the first that rests on the same rows of people's data."""
    first: dict[object, str] = {}
    return {
        c.effect.name: first.setdefault(c.human.data or c.effect.name, c.effect.name)
        for c in comparisons
    }


def _people(comparisons: Sequence[Comparison], scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    results = _results(comparisons)
    return pd.DataFrame(
        {
            "effect": comparison.effect.name,
            "title": comparison.effect.title,
            "stimuli": comparison.effect.stimuli if comparison.effect.stimuli in scores else "",
            "basis": comparison.human.basis,
            "source": comparison.source,
            "n": comparison.human.count,
            **dict(zip(("ms", "lower", "upper"), comparison.human.ms, strict=True)),
            "direction": comparison.human.direction,
            "reliability": comparison.human.reliability,
            "ceiling": comparison.human.reliability**0.5,
            "counted": comparison.effect.counted,
            "result": results[comparison.effect.name],
            "estimates": comparison.human.estimates,
        }
        for comparison in comparisons
    )


def _sized(
    effects: pd.DataFrame, job: ScoreboardJob, comparisons: Sequence[Comparison]
) -> pd.DataFrame:
    """Effects that share people's rows are held out together, so none is fitted to its answer."""
    sized = {c.effect.name: c for c in comparisons if c.human.data and c.effect.counted}
    scales, results = pd.Series(np.nan, effects.index), _results(comparisons)
    for predictor, rows in effects[effects["effect"].isin(sized)].groupby("predictor"):
        known = [sized[name] for name in rows["effect"]]
        groups = pd.factorize(rows["effect"].map(results))[0]
        people = np.array([c.human.ms.mean for c in known])
        given = job.links[str(predictor)].ms_per_unit
        scales[rows.index] = given or held_out_scales(rows["slowdown"].to_numpy(), people, groups)
    return effects.assign(
        ms_per_unit=scales,
        ms=scales * effects["slowdown"],
        people_ms=effects["effect"].map({name: c.human.ms.mean for name, c in sized.items()}),
    )


def _corrected(correlations: pd.DataFrame) -> pd.DataFrame:
    by_effect = correlations.dropna(subset="p").groupby("effect")["p"]
    return correlations.assign(p_holm=by_effect.transform(lambda p: holm(p.to_numpy(float))))


def _tally(effects: pd.DataFrame, people: pd.DataFrame, predictors: list[str]) -> pd.DataFrame:
    joined = effects.join(people.set_index("effect")[["basis", "counted"]], on="effect")
    rows = []
    for predictor in predictors:
        counted = joined[(joined["predictor"] == predictor) & joined["counted"]]
        judged = counted[counted["verdict"].isin((AGREES, OPPOSITE, NO_EFFECT))]
        read, suites = (
            judged["verdict"][(judged["basis"] == PREDICTED) == s] for s in (False, True)
        )
        sized = counted.dropna(subset="ms")
        rows.append(
            {
                "predictor": predictor,
                "agrees": (read == AGREES).sum(),
                "opposite": (read == OPPOSITE).sum(),
                "no_clear_effect": (read == NO_EFFECT).sum(),
                "effects": len(read),
                "error_ms": ((sized["ms"] - sized["people_ms"]) ** 2).mean() ** 0.5,
                "error_of_zero_ms": (sized["people_ms"] ** 2).mean() ** 0.5,
                "suites_passed": (suites == AGREES).sum(),
                "suites": len(suites),
            }
        )
    board = pd.DataFrame(rows)
    order = (board["opposite"] - board["agrees"]).sort_values(kind="stable").index
    return board.loc[order].reset_index(drop=True)
