"""One site's attention from a store of sites, as a long table."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cuebank.errors import InputError, listing
from cuebank.models.retrieval.heads import select_heads
from cuebank.pipeline.commands.query.weights import START
from cuebank.pipeline.stored_sites import StoredSites
from cuebank.storage.cues.reader import SiteStore


def query_site(stored: StoredSites, text: int | str, selection: str, level: str) -> pd.DataFrame:
    """The rows that a whole store would give for the cue."""
    if level != "word":
        raise InputError(
            f"The store {stored.store.root} keeps attention only to whole words. Leave out --level."
        )
    heads = select_heads(selection, stored.info)
    stored.check_heads(heads)
    row = _row(stored.store, str(text).strip())
    one = stored.within(range(row, row + 1))
    sentence = one.stimuli().sentences({"cue"})[0].get(0)
    if sentence is None or one.skipped:
        why = one.skipped.get(0, "it has no cue.")
        raise InputError(f"Text {text} was left out of the store: {why}")
    cue, layers = sentence.roles["cue"], sorted({layer for layer, _ in heads})
    [by_lag] = one.store.attention(np.array([row + cue]), np.array([cue]), layers)
    words = sentence.words[: cue + 1]
    if stored.made_with.start_token:
        words = [START, *words]
    frames = [
        pd.DataFrame(
            {
                "text_id": row + 1,
                "layer": layer,
                "head": head,
                "query": cue + 1,
                "key": np.arange(cue + 2 - len(words), cue + 2),
                "query_word": words[-1],
                "key_word": words,
                "attention": by_lag[layers.index(layer), head, ::-1].astype(np.float64),
            }
        )
        for layer, head in heads
    ]
    return pd.concat(frames, ignore_index=True)


def _row(store: SiteStore, name: str) -> int:
    """By its number, or by its id in the column `site`."""
    count, size = store.manifest["sites"], store.layout.run_sites
    if name.isdecimal() and len(name) < 20 and 1 <= int(name) <= count:
        return int(name) - 1
    has_ids = "site" in store.table(range(1)).column_names
    rows: list[int] = []
    for first in range(0, count if has_ids else 0, size):
        ids = store.table(range(first, min(first + size, count)), ["site"])["site"]
        is_named = pc.equal(ids.cast("string"), name).fill_null(False)
        rows += (first + np.flatnonzero(is_named.to_numpy())).tolist()
    if len(rows) > 1:
        numbers = listing([str(row + 1) for row in rows], 5)
        raise InputError(
            f"{len(rows):,} sites in {store.root} have the id '{name}', as happens when articles "
            f"share an id. Give the number of the one you want: {numbers}."
        )
    if rows:
        return rows[0]
    others = ", and those in its column site" if has_ids else ""
    raise InputError(
        f"The store {store.root} has no text '{name}'. Its ids are 1 to {count}{others}."
    )
