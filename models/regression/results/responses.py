"""Effects in the outcome's own units, such as milliseconds, where the model has another scale."""

from collections.abc import Callable

import numpy as np

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design
from cuebank.models.regression.designs.families import FAMILIES, Parameters
from cuebank.models.regression.formulas.inverses import undone
from cuebank.models.regression.priors.scaling import Basis

_CELLS_AT_ONCE = 1_000_000  # draws x rows
_MOST_CELLS = 200_000_000  # past it, only some of the draws are used
_FEWEST_DRAWS = 500


def response_of(design: Design) -> Callable[[Floats, Parameters], Floats] | None:
    """From the linear predictor to the outcome's units. None if it is in them already."""
    family = FAMILIES[design.family]

    def response(predictor: Floats, parameters: Parameters) -> Floats:
        return undone(design.inverse, family.response(design, predictor, parameters))

    return response if family.link != "identity" or design.inverse else None


def effects_in_units(
    design: Design, terms: list[str], coefficients: Floats, parameters: Parameters
) -> Floats:
    """Draws x terms: the coefficients of the same design for the fitted medians or proportions.

    In a factorial design that is each contrast, taken between the cells in the outcome's units.
    For a covariate it is the average slope. The random effects are at zero.
    """
    response = response_of(design)
    assert response is not None
    columns, basis = [design.terms.index(term) for term in terms], Basis.of(design.centred)
    rows, first, counts = np.unique(design.matrix, True, return_counts=True, axis=0)
    to_effects = (basis.matrix[first] * counts[:, None] / counts.sum()) @ basis.to_given[columns].T
    wanted = max(_MOST_CELLS // len(rows), _FEWEST_DRAWS)
    used = np.arange(0, len(coefficients), max(1, len(coefficients) // wanted))
    effects = []
    for part in np.array_split(used, min(len(used), 1 + len(used) * len(rows) // _CELLS_AT_ONCE)):
        of_part = {name: values[part] for name, values in parameters.items()}
        with np.errstate(all="ignore"):  # a prior's draws may overflow
            effects.append(response(coefficients[part] @ rows[:, columns].T, of_part) @ to_effects)
    return np.concatenate(effects)
