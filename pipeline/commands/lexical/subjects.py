"""`cuebank lexical subjects`."""

import pandas as pd

from cuebank.models.lexical.lookup import rank_dependents
from cuebank.pipeline.commands.lexical.settings import SubjectsSettings
from cuebank.pipeline.plan import Answer
from cuebank.pipeline.weights.trained import find_trained


def prepare(settings: SubjectsSettings) -> Answer[pd.DataFrame]:
    vectors = find_trained("lexical", settings.weights).load()
    ranked = rank_dependents(vectors, settings.verb, settings.relation, settings.by)
    return Answer(ranked.head(settings.top))
