"""A job's 2 x 2 design: paired t-tests and the repeated-measures ANOVA, beside the posterior."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuebank.errors import InputError, listing
from cuebank.models.factorial import FIRST, INTERACTION, SECOND, paired_test
from cuebank.models.regression.formulas.levels import match_level
from cuebank.pipeline.commands.check.baselines import BASELINES
from cuebank.pipeline.stimuli import Stimuli
from cuebank.pipeline.studies.stimuli.counterparts import predictor_baselines
from cuebank.pipeline.studies.stimuli.results import Results
from cuebank.pipeline.studies.stimuli.settings import FactorialSection
from cuebank.storage.tables.table import spelling


@dataclass(frozen=True)
class Layout:
    factors: dict[str, list[str]]
    rows: NDArray[np.intp]  # items x the four cells
    items: int  # in the table, whole or not

    @classmethod
    def of(
        cls,
        stimuli: Stimuli,
        design: FactorialSection,
        scored: Sequence[int],
        fillers: Collection[int],
    ) -> "Layout":
        """Only items with a scored row in every cell are kept."""
        table, codes = stimuli.without(fillers), []
        numbers = [row for row in range(len(stimuli.table.frame)) if row not in fillers]
        for factor, levels in design.factors.items():
            cells = table.texts(factor)
            matched = {cell: match_level(cell, levels) for cell in set(cells)}
            if others := sorted(cell for cell, level in matched.items() if level is None):
                raise InputError(
                    f"{table.source}: the design's factor '{factor}' has the levels "
                    f"{' and '.join(levels)}, but it also holds {listing(map(repr, others))}."
                )
            codes.append(np.array([matched[cell] == levels[1] for cell in cells], int))
        item, names = pd.factorize(np.array([c.casefold() for c in table.texts(design.item)]))
        places = pd.Series(4 * item + 2 * codes[0] + codes[1])
        if (repeated := places.duplicated()).any():
            row = int(repeated.argmax())
            raise InputError(
                f"{table.source}, row {table.frame.index[row]}: {design.item} '{names[item[row]]}' "
                f"already has a row with this {' and '.join(design.factors)}."
            )
        rows = np.full(4 * len(names), -1)
        rows[places.set_axis(numbers)[list(scored)].to_numpy()] = scored
        complete = (by_item := rows.reshape(-1, 4))[(by_item >= 0).all(axis=1)]
        if len(complete) < 2:
            raise InputError(
                f"{table.source}: the design needs two items with all four conditions."
            )
        return cls(design.factors, complete, len(names))

    @property
    def cells(self) -> list[str]:
        return ["/".join(levels) for levels in product(*self.factors.values())]

    @property
    def main_effects(self) -> dict[str, NDArray[np.float64]]:
        return dict(zip(self.factors, np.array([FIRST, SECOND]), strict=True))


def factorial_tests(results: Results, layout: Layout, predictors: Sequence[str]) -> pd.DataFrame:
    """A row for each predictor's three effects, and for each pair of its conditions."""
    effects = {**layout.main_effects, " × ".join(layout.factors): np.array(INTERACTION)}
    pairs = {
        f"{layout.cells[b]} − {layout.cells[a]}": np.eye(4)[b] - np.eye(4)[a]
        for a, b in combinations(range(4), 2)
    }
    rows = []
    for predictor in predictors:
        cells = results.values(predictor)[layout.rows]
        is_complete = ~np.isnan(cells).any(axis=1)
        scores = predictor_baselines(results, results.stimuli.table.column(predictor))
        cells, baselines = cells[is_complete], scores.to_numpy()[layout.rows[is_complete]]
        if len(cells) < 2:
            continue
        for name, weights in (effects | pairs).items():
            test = paired_test(cells @ weights)
            row = {"predictor": predictor, "contrast": name, "is_effect": name in effects}
            row |= test._asdict()
            row |= zip(BASELINES, (weights @ baselines).mean(axis=0).round(12), strict=True)
            if name in effects:
                row |= {"f": test.f, "partial_eta_squared": test.partial_eta_squared}
                row |= _posterior(results, predictor, name, layout)
            rows.append(row)
    fields = ["predictor", "contrast", "is_effect", "mean", "lower", "upper", "t", "df", "p", "f"]
    posterior = ["fit", "posterior_mean", "posterior_lower", "posterior_upper"]
    return pd.DataFrame(rows, columns=[*fields, "partial_eta_squared", *posterior, *BASELINES])


def _posterior(results: Results, predictor: str, effect: str, layout: Layout) -> dict[str, object]:
    """The same effect in the job's first fit that has it on the predictor's own scale."""
    for fit in results.fits.values():
        if spelling(fit.quantity) != spelling(predictor):
            continue
        if (found := fit.effect({f: layout.factors[f] for f in effect.split(" × ")})) is not None:
            return {
                "fit": fit.name,
                **{f"posterior_{n}": getattr(found, n) for n in ("mean", "lower", "upper")},
            }
    return {}
