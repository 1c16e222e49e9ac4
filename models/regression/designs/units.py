"""A model's outcome in its column's own units, such as milliseconds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.designs.families import DISCRETE
from cuebank.models.regression.formulas.inverses import INVERSES, Step, undone
from cuebank.models.regression.formulas.variables import Variable


@dataclass(frozen=True)
class Units:
    label: str  # the column, or the whole outcome if its arithmetic cannot be undone
    observed: Floats
    steps: tuple[Step, ...] = ()

    @classmethod
    def of(cls, outcome: Variable, rows: pd.DataFrame, design: Design) -> "Units":
        if design.family in DISCRETE:
            return cls(outcome.label, design.outcome)
        first = (INVERSES["log"],) if design.family == "lognormal" else ()
        if not design.inverse:
            return cls(outcome.label, outcome.values(rows), first)
        return cls(outcome.column, rows[outcome.column].to_numpy(), (*first, *design.inverse))

    def restore(self, values: Floats) -> Floats:
        """`values` are on the scale of `Design.outcome`."""
        return undone(self.steps, values)

    def log_jacobian(self, outcome: Floats) -> Floats:
        """Added to the log density of `Design.outcome`, it gives that of the column itself.

        It is infinite where the transformation has no slope, as for `sqrt(x)` at 0.
        """
        total = np.zeros(len(outcome))
        with np.errstate(divide="ignore"):
            for step in self.steps:
                total -= np.log(np.abs(step.slope(outcome)))
                outcome = step.undo(outcome)
        return total
