"""One text's attention from a store, as a long table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing
from cuebank.models.conventions import Convention
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.spread import pool_pieces
from cuebank.pipeline.selections import read_selection
from cuebank.pipeline.stored import StoredStimuli

START = "<start>"
MAX_ROWS = 20_000_000
QUERIES_AT_ONCE = 512


def query_store(
    stored: StoredStimuli, text: int | str, selection: str, level: str, convention: Convention
) -> pd.DataFrame:
    store, name = stored.store, str(text).strip()
    row = _row(stored, name)
    heads = select_heads(read_selection(selection), stored.info)
    stored.check_heads(heads)
    tokens, pieces = store.texts[row], stored.pieces_of_one(row)
    # A word within its neighbour's token has no attention of its own, and so no rows.
    units, owners = np.unique(
        pieces.owners if level == "word" else range(len(pieces.ids)), return_inverse=True
    )
    numbering = np.append(0, units + 1)
    tokens_of = pieces.of if store.manifest["running_text"] else pieces.core
    end = 0 if convention.cue_piece == "first" else -1
    positions = np.array(
        [(tokens_of(word) or pieces.of(word))[end] for word in units] if level == "word" else owners
    )
    contexts = np.array(store.coordinate("context", tokens))[positions]
    firsts = positions - contexts.clip(max=store.manifest["max_lag"])
    count = len(heads) * int(
        (owners[positions] - owners[firsts] + 1 + convention.start_token).sum()
    )
    if count > MAX_ROWS:
        raise InputError(
            f"That would be {count:,} rows, and the limit is {MAX_ROWS:,}. "
            "Choose fewer heads, or open the store with xarray."
        )
    spellings = store.coordinate(level, tokens)
    names = np.array([START, *(spellings[at] for at in positions)], dtype=object)

    def rows_of(layer: int, numbers: list[int]) -> Iterator[tuple[NDArray[np.intp], np.ndarray]]:
        """For each query, its keys and their weights by head."""
        for start in range(0, len(positions), QUERIES_AT_ONCE):
            run = slice(start, start + QUERIES_AT_ONCE)
            by_lag = store.attention(tokens.start + positions[run], contexts[run], [layer])[
                :, 0, numbers
            ]
            for lags, at, first, context in zip(
                by_lag, positions[run], firsts[run], contexts[run], strict=True
            ):
                seen = owners[first : at + 1]
                in_order = lags[:, at - first :: -1].astype(np.float64)
                weights = pool_pieces(in_order, seen - seen[0], convention.piece_pooling)
                keys = np.arange(seen[0], seen[-1] + 1) + 1
                if first > at - context and owners[first - 1] == seen[0]:  # cut by the limit on lag
                    keys, weights = keys[1:], weights[:, 1:]
                if convention.start_token:
                    keys, weights = np.append(0, keys), np.hstack([lags[:, [context + 1]], weights])
                yield keys, weights

    frames = []
    for layer in sorted({layer for layer, _ in heads}):
        numbers = [head for its_layer, head in heads if its_layer == layer]
        by_query, weights = zip(*rows_of(layer, numbers), strict=True)
        queries = np.arange(1, len(positions) + 1).repeat(list(map(len, by_query)))
        keys = np.concatenate(by_query)
        frames += [
            pd.DataFrame(
                {
                    "text_id": name if store.manifest["running_text"] else row + 1,
                    "layer": layer,
                    "head": head,
                    "query": numbering[queries],
                    "key": numbering[keys],
                    "query_word": names[queries],
                    "key_word": names[keys],
                    "attention": attention,
                }
            )
            for head, attention in zip(numbers, np.hstack(weights), strict=True)
        ]
    return pd.concat(frames, ignore_index=True)


def _row(stored: StoredStimuli, name: str) -> int:
    names = stored.store.coordinate("text_name")
    if name not in names:
        is_counted = names == [str(number + 1) for number in range(len(names))]
        known = f"1 to {len(names)}" if is_counted else listing(names)
        raise InputError(
            f"The store {stored.store.root} has no text '{name}'. Its ids are {known}."
        )
    if (row := names.index(name)) in stored.skipped:
        raise InputError(f"Text {name} was left out of the store: {stored.skipped[row]}")
    return row
