"""Where each cue's weight went, word by word, read back from a run's store or its workings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cuebank.errors import InputError
from cuebank.models.arrays import Floats
from cuebank.models.regions import regions_of_words
from cuebank.models.retrieval.attention import Passage, Query, attention_spreads
from cuebank.models.retrieval.heads import select_heads
from cuebank.models.retrieval.spread import Spread
from cuebank.pipeline.stimuli import Sentence
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.storage.tables.table import Table

TRANSPARENT = ("grammar", "lexical", "agreement", "mixed")
ROWS_AT_ONCE = 256


def head_spreads(results: Results, rows: Sequence[int], layers: list[int]) -> Iterator[Spread]:
    """Of every head of these layers, layer by layer."""
    stored, convention = results.stored, results.convention
    assert stored is not None
    unwindowed = replace(convention, context_pieces=0)
    for first in range(0, len(rows), ROWS_AT_ONCE):
        run, passages = rows[first : first + ROWS_AT_ONCE], []
        for row in run:
            sentence = results.sentences[row]
            pieces = stored.pieces(row, sentence)
            query = Query(pieces.asker(sentence.roles["cue"], convention.cue_piece), -1, {})
            passages.append(Passage(pieces.ids, pieces.owners, [query]))
        positions = [passage.positions(with_previous=False) for passage in passages]
        places = np.concatenate(positions)
        firsts = np.array([stored.store.texts[row].start for row in run])
        by_lag = stored.store.attention(firsts + places, places, layers)
        by_head = by_lag.reshape(len(run), -1, by_lag.shape[-1])
        yield from attention_spreads(by_head, passages, positions, unwindowed)


def word_weights(results: Results, retriever: str) -> dict[int, Floats]:
    """For each scored row, the weight on each word before the cue; for heads, their mean."""
    rows = [row for row, sentence in results.sentences.items() if sentence.roles["cue"]]
    if (retriever := results.selection(retriever)) in TRANSPARENT:
        workings = results.used_workings([f"{retriever}_probability"])
        return {row: workings[row][:-1, 0] for row in rows}
    assert results.stored is not None
    info = results.stored.info
    selected = select_heads(retriever, info)
    layers = sorted({layer for layer, _ in selected})
    heads = [layers.index(layer) * info.heads + head for layer, head in selected]
    spreads = head_spreads(results, rows, layers)
    return {row: s.words[heads, :-1].mean(axis=0) for row, s in zip(rows, spreads, strict=True)}


def region_of_words(
    table: Table, columns: Sequence[str], sentences: dict[int, Sentence]
) -> dict[int, list[int]]:
    """The region of each word from the context to the cue. The cells must spell those words."""
    cells, regions = list(zip(*map(table.texts, columns), strict=True)), {}
    for row, sentence in sentences.items():
        words = sentence.words[sentence.start : sentence.roles["cue"]]
        if (found := regions_of_words(cells[row], words)) is None:
            raise InputError(
                f"{table.source}, row {table.frame.index[row]}: the regions "
                f"{', '.join(columns)} spell '{' '.join(filter(None, cells[row]))}', but the words "
                f"before the cue are '{' '.join(words)}'."
            )
        regions[row] = found
    return regions
