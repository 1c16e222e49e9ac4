"""The tuned path of parsing: a spaCy pipeline's own encoder and parser, run from their weights.

spaCy embeds every token afresh, makes a dozen passes over memory for each layer, and takes the
interpreter's lock several times for each move. Here a block of passages stays in the cache from
its embeddings to its arcs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cuebank.models.parsing.network_kernel import Floats, Places, add_layer, attach

BLOCK_TOKENS = 400


class Layer(NamedTuple):
    weights: Floats  # a window of three vectors x (pieces x width)
    bias: Floats  # pieces x width
    gain: Floats
    shift: Floats


class Parse(NamedTuple):
    vectors: Floats
    heads: Places
    actions: Places


@dataclass(frozen=True)
class Network:
    layers: Sequence[Layer]
    narrowing: tuple[Floats, Floats]  # weights and bias, from the encoder's width to the parser's
    slot_weights: Floats
    absent: Floats  # what an empty slot adds to the hidden layer
    hidden_bias: Floats
    upper: Floats
    moves: Places  # of each action

    def parse(self, embeddings: Floats, passages: Sequence[Places]) -> Iterator[Parse]:
        """Each passage is its tokens' rows in `embeddings`."""
        block: list[Places] = []
        filled = 0
        for number, passage in enumerate(passages, 1):
            block.append(passage)
            filled += len(passage)
            if filled >= BLOCK_TOKENS or number == len(passages):
                yield from self._parse_block(embeddings, block)
                block, filled = [], 0

    def _parse_block(self, embeddings: Floats, passages: list[Places]) -> Iterator[Parse]:
        # A layer sees one row to each side, so this many empty rows keep passages apart.
        gap, width = len(self.layers), embeddings.shape[1]
        ends = np.cumsum([gap + len(passage) for passage in passages]).tolist()
        spans = [slice(end - len(p), end) for end, p in zip(ends, passages, strict=True)]
        padded = np.zeros((ends[-1] + gap + 2, width), np.float32)
        for span, passage in zip(spans, passages, strict=True):
            padded[1:][span] = embeddings[passage]
        windows = np.hstack([padded[:-2], padded[1:-1], padded[2:]])
        for layer in self.layers:
            add_layer(windows, windows @ layer.weights, layer.bias, layer.gain, layer.shift)

        vectors, (weights, bias) = windows[:, width : 2 * width], self.narrowing
        slots = ((vectors @ weights + bias) @ self.slot_weights).reshape(-1, *self.absent.shape)
        for span in spans:
            arcs = attach(slots[span], self.absent, self.hidden_bias, self.upper, self.moves)
            yield Parse(vectors[span], *arcs)
