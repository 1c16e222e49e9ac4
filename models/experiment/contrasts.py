"""Contrasts between an experiment's conditions: those of its design, and those a user plans."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, permutations, product

import numpy as np
from scipy import linalg

from cuebank.errors import InputError, listing, shortened
from cuebank.models.arrays import Floats

ALL_PAIRS_UP_TO = 4  # levels; past that, each is compared with the first only
LONGEST = 2000  # characters of a planned contrast
UNNAMED = "factor "  # and its number, for one that is known only from the conditions' names
_VAGUE_LEVELS = ("yes", "no", "true", "false", "high", "low", "hi", "lo")

# For each level, the first of which is the baseline, whether each condition has it.
Levels = Mapping[str, Floats]


@dataclass(frozen=True)
class Contrast:
    name: str  # as tables show it
    term: str  # the short name by which a prior is given
    weights: Floats  # of the conditions; they sum to 0
    sides: str = ""  # of a plain difference, what follows "slower": "in high than in low"


def design_contrasts(factors: Mapping[str, Levels]) -> list[Contrast]:
    """Main effects, then interactions, and with two factors each one's effect within the other.

    Every pair of a single factor's few levels is compared.
    """
    labels = _labels(factors)
    if len(factors) == 1:
        ((name, levels),) = factors.items()
        pairs = list(combinations(levels, 2))
        return [
            _difference(f"{high}-{low}", labels[name], levels, high, low)
            for low, high in (pairs if len(levels) <= ALL_PAIRS_UP_TO else pairs[: len(levels) - 1])
        ]
    steps = {name: _steps(name, labels[name], levels) for name, levels in factors.items()}
    found = [step for of_factor in steps.values() for step in of_factor]
    found += [
        Contrast(
            " x ".join(f"({step.name})" for step in chosen),
            ":".join(step.term for step in chosen),
            _scaled(reduce(np.multiply, [step.weights for step in chosen])) * 2 ** (size - 1),
        )
        for size in range(2, len(factors) + 1)
        for names in combinations(factors, size)
        for chosen in product(*(steps[name] for name in names))
    ]
    if len(factors) != 2:
        return found
    found += [
        Contrast(
            f"{step.name}, within {labels[other][level]}",
            f"{step.term}|{level}",
            _scaled(step.weights * has_level),
            f"{step.sides}, within {labels[other][level]}",
        )
        for name, other in permutations(factors)
        for step in steps[name]
        for level, has_level in factors[other].items()
    ]
    return found


def _labels(factors: Mapping[str, Levels]) -> dict[str, dict[str, str]]:
    """A level goes by its own name, unless crossed factors make that say too little."""
    every = [level.casefold() for levels in factors.values() for level in levels]

    def is_informative(name: str, level: str) -> bool:
        vague = () if name.startswith(UNNAMED) else _VAGUE_LEVELS
        is_word = sum(map(str.isalpha, level)) > 1 and level.casefold() not in vague
        return len(factors) == 1 or (is_word and every.count(level.casefold()) == 1)

    return {
        name: {
            one: one if all(is_informative(name, other) for other in levels) else f"{name}={one}"
            for one in levels
        }
        for name, levels in factors.items()
    }


def _steps(name: str, labels: Mapping[str, str], levels: Levels) -> list[Contrast]:
    first, *others = levels
    return [
        _difference(f"{name}[{level}]" if others[1:] else name, labels, levels, level, first)
        for level in others
    ]


def _difference(
    term: str, labels: Mapping[str, str], levels: Levels, high: str, low: str
) -> Contrast:
    weights, sides = _scaled(levels[high] - levels[low]), f"in {labels[high]} than in {labels[low]}"
    return Contrast(f"{labels[high]} - {labels[low]}", term, weights, sides)


def _scaled(signs: Floats) -> Floats:
    """The mean of the conditions with a plus, less the mean of those with a minus."""
    return (signs > 0) / (signs > 0).sum() - (signs < 0) / (signs < 0).sum()


def planned_contrast(name: str, text: str, known: Levels) -> Contrast:
    """The contrast that a user wrote as a weighted sum of conditions.

    `known` has the conditions, and any levels of factors, which stand for their mean.

    >>> known = dict(zip(["a", "b", "no-go"], np.eye(3)))
    >>> planned_contrast("cost", "(A + b)/2 - no-go", known).weights.tolist()
    [0.5, 0.5, -1.0]
    """
    from formulaic.errors import FormulaicError
    from formulaic.utils.constraints import LinearConstraints

    names = sorted(known, key=len, reverse=True)
    places = {level.casefold(): place for place, level in enumerate(names)}
    # After a slash or before a star, a number is a number even if a condition is called so.
    named = rf"(?<![\w./])({'|'.join(map(re.escape, places))})(?![\w.])(?!\s*\*\s*[^\s\d.])"
    typed = re.sub(r"/\s+", "/", text.casefold().replace("−", "-"))
    coded = re.sub(named, lambda found: f"V{places[found[0]]}", typed)
    refusal = InputError(
        f"Cannot read the contrast {name} = '{shortened(text)}'. Write a sum of conditions, as in "
        f"'({names[0]} - {names[1]}) / 2'. The names are {listing(known)}."
    )
    if len(text) > LONGEST or not re.fullmatch(r"[V\d\s.+\-*/()]+", coded):
        raise refusal
    try:
        parsed = LinearConstraints.from_spec(coded, [f"V{place}" for place in range(len(names))])
    except (FormulaicError, ArithmeticError, KeyError, RuntimeError, ValueError, SyntaxError):
        raise refusal from None
    means = np.array([known[level] / known[level].sum() for level in names])
    weights = np.asarray(parsed.constraint_matrix, float)[0] @ means
    if parsed.constraint_values.any() or not (np.isfinite(weights).all() and weights.any()):
        raise refusal
    if abs(weights.sum()) > 1e-9:
        raise InputError(
            f"The weights of the contrast {name} = '{shortened(text)}' sum to {weights.sum():g}. "
            "A contrast is a difference, so they must sum to 0."
        )
    return Contrast(name, name, weights)


def coding(contrasts: Sequence[Contrast]) -> tuple[list[Contrast], Floats]:
    """The contrasts that do not follow from earlier ones, and conditions x columns for a fit.

    Each of those contrasts is the coefficient of its column (Schad et al. 2020). Further columns
    take up whatever else the conditions differ in.
    """
    rows: list[Floats] = [np.ones(len(contrasts[0].weights))]
    independent = []
    for contrast in contrasts:
        if np.linalg.matrix_rank(np.array([*rows, contrast.weights])) > len(rows):
            rows.append(contrast.weights)
            independent.append(contrast)
    others = linalg.null_space(np.array(rows)).T
    # Rounded, so that a fit's data and its key are the same on every machine.
    return independent, np.linalg.inv(np.array([*rows, *others]))[:, 1:].round(10) + 0.0
