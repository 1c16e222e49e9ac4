"""Mean scores by condition, beside published figures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.models.regression.design import match_level
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.storage.study.job import TableSection


@dataclass(frozen=True)
class Means:
    section: TableSection
    table: pd.DataFrame  # a row for each level; the predictors, then the published columns


def condition_means(results: Results, wanted: TableSection) -> Means:
    groups = results.groups(wanted.by)
    columns = {
        name: [float(np.nanmean(results.values(name)[rows])) for rows in groups.values()]
        for name in wanted.predictors
    }
    for name, values in wanted.published.items():
        levels = (match_level(level, list(values)) for level in groups)
        columns[name] = [np.nan if level is None else values[level] for level in levels]
    return Means(wanted, pd.DataFrame(columns, index=list(groups)))
