"""`cuebank lexical neighbours`."""

import pandas as pd

from cuebank.models.lexical.lookup import rank_neighbours
from cuebank.pipeline.commands.lexical.settings import NeighboursSettings
from cuebank.pipeline.plan import Answer
from cuebank.pipeline.weights.trained import find_trained


def prepare(settings: NeighboursSettings) -> Answer[pd.DataFrame]:
    model = find_trained("lexical", settings.weights).load().model
    return Answer(rank_neighbours(model, settings.word).head(settings.top))
