"""One text's attention from a store, as a long table."""

import numpy as np
import pandas as pd

from cuebank.errors import InputError
from cuebank.models.conventions import Convention
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.spread import spread_from_lags
from cuebank.pipeline.stored import StoredStimuli

START = "<start>"
MAX_ROWS = 20_000_000


def query_store(
    stored: StoredStimuli, text: int | str, selection: str, level: str, convention: Convention
) -> pd.DataFrame:
    store, count = stored.store, len(stored.store.texts)
    if level not in ("word", "piece"):
        raise InputError(f"There is no level '{level}'. Choose word or piece.")
    if not str(text).strip().isdecimal() or not 1 <= int(text) <= count:
        raise InputError(f"The store {store.root} has no text '{text}'. Its ids are 1 to {count}.")
    row = int(text) - 1
    if row in stored.skipped:
        raise InputError(f"Text {text} was left out of the store: {stored.skipped[row]}")
    heads = select_heads(selection.strip().lower(), stored.info)
    tokens, pieces = store.texts[row], stored.pieces_of_one(row)
    owners = pieces.owners if level == "word" else list(range(len(pieces.ids)))
    askers = np.array(
        [pieces.asker(word, convention.cue_piece) for word in range(owners[-1] + 1)]
        if level == "word"
        else owners
    )
    spellings = store.coordinate(level, tokens)
    names = np.array([START, *(spellings[at] for at in askers)], dtype=object)
    queries, keys = np.tril_indices(len(askers), 1, len(askers) + 1)
    first_key = 0 if convention.start_token else 1
    queries, keys = queries[keys >= first_key], keys[keys >= first_key]
    if len(queries) * len(heads) > MAX_ROWS:
        raise InputError(
            f"That would be {len(queries) * len(heads):,} rows, and the limit is {MAX_ROWS:,}. "
            "Choose fewer heads, or open the store with xarray."
        )

    frames = []
    for layer in sorted({layer for layer, _ in heads}):
        numbers = [head for own, head in heads if own == layer]
        by_lag = store.attention(tokens.start + askers, askers, [layer])[:, 0, numbers]
        matrix = np.zeros((len(numbers), len(askers), len(askers) + 1))
        for query, at in enumerate(askers):
            spread = spread_from_lags(by_lag[query], owners[: at + 1], {}, convention)
            matrix[:, query, first_key : query + 2] = np.hstack([spread.start, spread.words])
        frames += [
            pd.DataFrame(
                {
                    "text_id": row + 1,
                    "layer": layer,
                    "head": head,
                    "query": queries + 1,
                    "key": keys,
                    "query_word": names[queries + 1],
                    "key_word": names[keys],
                    "attention": weights[queries, keys],
                }
            )
            for head, weights in zip(numbers, matrix, strict=True)
        ]
    return pd.concat(frames, ignore_index=True)
