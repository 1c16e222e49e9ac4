"""Yue & Hale's grammar-bilinear model: a candidate's window of supertags against the cue's.

W is never multiplied by one-hot vectors. A score is the sum of the cells that the two windows pick
out, and only the cells that training met are kept.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

START = "<START>"  # pads windows before the sentence


class Arcs(NamedTuple):
    """A sentence's supertags, and the 0-based places of each cue and what it should retrieve."""

    tags: Sequence[str]
    arcs: Sequence[Sequence[int]]


@dataclass(frozen=True, eq=False)
class GrammarModel:
    categories: Sequence[str]
    window: int  # how many earlier tags stand beside a token's own
    relation: str
    cells: NDArray[np.int64]  # places in W, flattened, in rising order
    values: NDArray[np.float32]
    about: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def codes(self) -> dict[str, int]:
        return {category: code for code, category in enumerate([START, *self.categories])}

    def cells_of(self, tags: Sequence[str], cue: int) -> NDArray[np.int64]:
        """Each earlier token x its lags x the cue's lags. An unknown tag has cells of its own."""
        unknown, lags = len(self.codes), np.arange(self.window + 1)
        codes = [0] * self.window + [self.codes.get(tag, unknown) for tag in tags[: cue + 1]]
        places = np.arange(cue + 1)[:, None] + self.window - lags
        rows = np.array(codes)[places] + lags * (unknown + 1)
        return rows[:-1, :, None] * (len(lags) * (unknown + 1)) + rows[-1]

    def terms(self, tags: Sequence[str], cue: int) -> NDArray[np.float64]:
        """What each of `cells_of` adds to its token's score."""
        wanted = self.cells_of(tags, cue)
        found = self.cells.searchsorted(wanted).clip(max=len(self.cells) - 1)
        return np.where(self.cells[found] == wanted, self.values[found], 0).astype(np.float64)

    def scores(self, tags: Sequence[str], cue: int) -> NDArray[np.float64]:
        return self.terms(tags, cue).sum(axis=(1, 2))
