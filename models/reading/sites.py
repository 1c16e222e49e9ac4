"""The rows and columns of a regression that is confined to retrieval sites."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cuebank.models.arrays import Codes, Floats
from cuebank.models.reading.columns import lagged

WORDS_AFTER = 2
FARTHEST = 25  # words from the subject; sites beyond are too few to compare at equal distance


@dataclass(frozen=True)
class SiteRegions:
    """Each site's cue and the two words after it. A word may be in the regions of several sites."""

    distances: Floats  # of each word: how far back its subject is, or NaN if it is no cue
    places: Codes  # of each word in its text, from 0

    @cached_property
    def is_cue(self) -> np.ndarray:
        return self.distances <= FARTHEST

    @cached_property
    def is_inside(self) -> np.ndarray:
        return np.asarray(self._spread(self.is_cue).any(axis=1))

    def distance_columns(self, rows: Codes) -> Floats:
        """A marker for each distance at each word of the region, so that no curve is assumed."""
        distances = self._spread(np.minimum(self.distances, FARTHEST + 1))[rows]
        markers = distances[:, :, None] == np.unique(distances[distances > 0])
        return np.hstack(list(markers.swapaxes(0, 1))).astype(float)

    def cues_of(self, rows: Codes) -> Codes:
        """The cues that have any of these words in their regions."""
        earlier = lagged(np.arange(len(self.places), dtype=float), self.places, WORDS_AFTER)[rows]
        return np.intersect1d(np.flatnonzero(self.is_cue), earlier).astype(np.intp)

    def at_cues(self, values: Floats) -> Floats:
        """Words x offsets: the value that the cue had, so many words earlier."""
        return self._spread(np.where(self.is_cue, values, 0))

    def beside(self, values: Floats) -> Floats:
        """What must be held constant when `values` at the cues are tested.

        Those are the values of the other words, which would else pass for the cue's spillover,
        and markers of the values that are missing.
        """
        is_missing = np.isnan(values)
        others = [np.where(self.is_cue, 0, values), is_missing & ~self.is_cue]
        return np.hstack([*map(self._spread, others), self.at_cues(is_missing.astype(float))])

    def _spread(self, values: np.ndarray) -> Floats:
        return np.nan_to_num(lagged(values.astype(float), self.places, WORDS_AFTER))
