"""Which predictor explains the times: the gains, their differences, and two references."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.experiment.baseline import Baseline, within_items
from cuebank.models.experiment.gain import Model, Record, Slopes, ceiling, difference, gain
from cuebank.models.reading.gain import Gain, holm
from cuebank.pipeline.studies.compare.experiment import Experiment
from cuebank.pipeline.studies.compare.predictors import Values

OVER_SURPRISAL = "_over_surprisal"
CONDITIONS, CEILING = "the conditions", "the noise ceiling"
MOST_COMPARED = 25  # predictors with most gain, that are each compared with every other
_NO_TEST = Gain(*[np.nan] * len(Gain._fields))


@dataclass(frozen=True)
class Ranking:
    tables: dict[str, pd.DataFrame]  # ranking, differences and references
    slopes: dict[str, Slopes]  # for a unit of `within_items`


def rank(experiment: Experiment, values: Values) -> Ranking:
    baseline = Baseline.of(trials := experiment.trials, *experiment.covariates())

    def columns(of_sentences: Floats) -> Floats:
        return baseline.columns(within_items(of_sentences, trials.item_of)[0][:, None])

    plain = Model.of(baseline)
    with_surprisal = {
        name: plain.extended(columns(values.at_cues[name]))
        for name in set(values.surprisal_of.values())
    }
    rows, records, slopes = [], {}, {}
    for name, surprisal in values.surprisal_of.items():
        added, beyond = columns(at_cues := values.at_cues[name]), with_surprisal[surprisal]
        model, slopes[name] = plain.extended(added), Slopes.of(baseline, added)
        records[name] = Record(model.held_out_loss, model.leverage)
        more = _NO_TEST if name == surprisal else gain(beyond.extended(added), beyond)
        varies = within_items(at_cues, trials.item_of)[1] > 0
        direction = _direction(slopes[name]) if model.newest else ""
        shares = slopes[name].unshared, np.mean(~np.isnan(at_cues))
        rows.append((name, *gain(model, plain), *more, direction, varies, *shares, surprisal))
    gains = [*Gain._fields, *(field + OVER_SURPRISAL for field in Gain._fields)]
    ranking = pd.DataFrame(
        rows,
        columns=["predictor", *gains, "direction", "varies", "unshared", "defined", "surprisal"],
    )
    for column in ("p", f"p{OVER_SURPRISAL}"):
        is_tested = ranking["varies"]
        ranking.loc[is_tested, column] = holm(ranking.loc[is_tested, column].to_numpy())
    # Rounded, so that predictors which are the same stay in the order in which they were typed.
    order = np.argsort(-ranking["delta_ll"].round(9).to_numpy(), kind="stable")
    ranking = ranking.iloc[order].reset_index(drop=True)
    tables = {
        "ranking": ranking,
        "differences": _differences(baseline, {n: records[n] for n in ranking["predictor"]}),
        "references": _references(baseline, plain),
    }
    return Ranking(tables, slopes)


def _direction(slopes: Slopes) -> str:
    """What a higher value goes with, at the region where its slope is clearest."""
    clearness = slopes.overall / np.array([error.size for error in slopes.errors]).clip(1e-9)
    return "slower" if clearness[abs(clearness).argmax()] > 0 else "faster"


def _differences(baseline: Baseline, records: dict[str, Record]) -> pd.DataFrame:
    """Each predictor's p is corrected for the number of others that it is set against."""
    rows = [
        (name, other, *difference(baseline, records[name], records[other]))
        for name in list(records)[:MOST_COMPARED]
        for other in records
        if other != name
    ]
    table = pd.DataFrame(rows, columns=["predictor", "against", *Gain._fields])
    for _, p_values in table.groupby("predictor")["p"]:
        table.loc[p_values.index, "p"] = holm(p_values.to_numpy())
    return table


def _references(baseline: Baseline, plain: Model) -> pd.DataFrame:
    trials = baseline.trials
    markers = np.eye(trials.condition_count)[trials.condition_of, 1:]
    conditions = gain(plain.extended(baseline.columns(markers)), plain)
    rows = [(CONDITIONS, *conditions), (CEILING, *ceiling(baseline), np.nan)]
    return pd.DataFrame(rows, columns=["reference", *Gain._fields])
