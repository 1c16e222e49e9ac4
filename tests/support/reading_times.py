"""Model-written texts, and reading times simulated for them."""

from itertools import chain

import numpy as np
import pandas as pd
from items import yue_hale_items

from cuebank.models.roles import read_marks


def word_table(texts=8, sentences=10):
    """Each text is several of the bundled sentences."""
    pool = [read_marks(s)[0] for s in yue_hale_items()["sentence"][::4]]
    rows = [
        (text + 1, position, word)
        for text in range(texts)
        for position, word in enumerate(
            chain.from_iterable(pool[text * sentences :][:sentences]), 1
        )
    ]
    return pd.DataFrame(rows, columns=["text_id", "position", "word"])


def simulated_means(seed=0, **sizes):
    """`planted` adds 12 ms at its word and 6 at the next. The surprisal is made up too."""
    words, random = word_table(**sizes), np.random.default_rng(seed)
    for name in ("planted", "noise", "made_up", "frequency"):
        words[name] = random.normal(size=len(words))
    effect = (
        12 * words["planted"] + 6 * words["planted"].shift(fill_value=0) + 10 * words["made_up"]
    )
    return words.assign(
        rt=300 + 4 * words["word"].str.len() + effect + random.normal(0, 15, len(words))
    )


GIVEN = {"surprisal": "made_up"}


def kept_trials(corpus):
    return corpus.trials_of(corpus.record["measure"])
