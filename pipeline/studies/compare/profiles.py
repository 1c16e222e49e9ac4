"""Each condition's mean at each region, for people and for the predictors."""

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.experiment.sizes import Region
from cuebank.models.groups import group_means
from cuebank.pipeline.studies.compare.experiment import Experiment
from cuebank.pipeline.studies.compare.predictors import PEOPLE, Values

FARTHEST = 6  # regions from the cue's


def profile_table(experiment: Experiment, values: Values, names: list[str]) -> pd.DataFrame:
    """Regions count from the cue's. `words` are those of the first item."""
    trials, conditions = experiment.trials, experiment.design.conditions
    offsets = _offsets(experiment)
    tables = []

    def add(name: str, offset: int, means: Floats, errors: Floats) -> None:
        columns = {"predictor": name, "region": offset, "condition": conditions}
        tables.append(pd.DataFrame({**columns, "mean": means, "error": errors}))

    for offset, log_times in zip(offsets, experiment.log_times(offsets).T, strict=True):
        add(PEOPLE, offset, *Region.of(trials, log_times).condition_means())
    for name in names:
        by_offset = {0: values.at_cues[name]}
        if name in values.by_region:
            columns = experiment.at_offsets(values.by_region[name], offsets).T
            by_offset = dict(zip(offsets, columns, strict=True))
        for offset, column in by_offset.items():
            add(name, offset, *_means(experiment, column))
    table = pd.concat(tables, ignore_index=True).dropna(subset="mean")
    return table.merge(_example_words(experiment), "left", on=["region", "condition"])


def _offsets(experiment: Experiment) -> list[int]:
    """The tested regions, and those at which at least half as many trials have a time."""
    counts = experiment.times["offset"].value_counts()
    common = map(int, counts.index[counts >= counts.max() / 2])
    return sorted({*(at for at in common if abs(at) <= FARTHEST), *experiment.offsets})


def _means(experiment: Experiment, of_sentences: Floats) -> tuple[Floats, Floats]:
    """With their standard errors within items."""
    trials = experiment.trials
    means = group_means(of_sentences, trials.condition_of)
    rest = of_sentences - means[trials.condition_of]
    rest -= group_means(rest, trials.item_of)[trials.item_of]
    counts = np.bincount(trials.condition_of, ~np.isnan(rest))
    return means, np.sqrt(group_means(rest**2, trials.condition_of) / (counts - 1).clip(1))


def _example_words(experiment: Experiment) -> pd.DataFrame:
    regions = experiment.regions.reset_index().join(experiment.sentences, "row", "inner")
    first = regions[regions["item"] == experiment.items[0]]
    words = first[["offset", "condition", "text"]].astype({"offset": int})
    return words.rename(columns={"offset": "region", "text": "words"})
