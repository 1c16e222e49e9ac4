"""Estimates whose interval tests nothing, because a prior has already ruled out one sign."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from cuebank.errors import listing
from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.conditions import marginal_conditions
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.priors.distributions import Prior

_ROUNDING = 1e-9  # of a weight that is truly zero


class OneSided:
    """Each method that gives a list names the coefficients whose priors allow only one sign."""

    def __init__(self, design: Design, priors: Mapping[str, Prior]) -> None:
        self._design = design
        ends = [priors[t].support if t in priors else (-np.inf, np.inf) for t in design.terms]
        self._signs = np.array([int(least >= 0) - int(most <= 0) for least, most in ends])

    def of_term(self, term: str) -> list[str]:
        return self.of_weights(np.array([each == term for each in self._design.terms], float))

    def of_difference(
        self, factor: str, levels: Sequence[str], against: Sequence[str], within: str = ""
    ) -> list[str]:
        if not self._signs.any():
            return []
        sides = (self.weights(factor, side, within) for side in (levels, against))
        return self.of_weights(np.subtract(*sides))

    def of_weights(self, weights: Floats) -> list[str]:
        """Bounds that pull opposite ways, as on two conditions' means, leave either sign open."""
        pulls = self._signs * np.sign(weights) * (abs(weights) > _ROUNDING)
        if pulls.min() < 0 < pulls.max():
            return []
        return [term for term, pull in zip(self._design.terms, pulls, strict=True) if pull]

    def weights(self, factor: str, levels: Sequence[str], within: str = "") -> Floats:
        """Those of the coefficients in the levels' mean."""
        return np.mean([self._cells[factor, level, within] for level in levels], axis=0)

    def without_probabilities(self, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """A fit's tables, with `p_positive` empty wherever it would only repeat a prior."""
        if not self._signs.any():
            return tables
        means = tables["conditions"][["factor", "level", "within"]].to_numpy()
        pairs = tables["contrasts"][["factor", "level", "against", "within"]].to_numpy()
        bounded_terms = {
            "summary": list(map(self.of_term, tables["summary"]["term"])),
            "conditions": [self.of_weights(self._cells[tuple(cell)]) for cell in means],
            "contrasts": [self.of_difference(f, [a], [b], within) for f, a, b, within in pairs],
        }
        emptied = {name: tables[name].copy() for name in bounded_terms}
        for name, table in emptied.items():
            table["p_positive"] = np.where(
                list(map(bool, bounded_terms[name])), np.nan, table.p_positive
            )
        return tables | emptied

    @cached_property
    def _cells(self) -> dict[tuple[str, ...], Floats]:
        conditions = marginal_conditions(self._design)
        return dict(zip(map(tuple, conditions.table.to_numpy()), conditions.weights, strict=True))


def why_untested(terms: Sequence[str]) -> str:
    return (
        f"The prior for {listing(terms, 5)} allows only one sign, so the interval leans that way "
        "whatever the data, and tests nothing. The test of such a prior is its Bayes factor."
    )
