"""Which route a fit takes and what it costs, apart from PyMC, which is slow to import."""

from dataclasses import replace

from cuebank.models.regression.designs.design import BYTES_A_CELL, Design
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.priors.model import Model
from cuebank.models.regression.sampling.settings import Sampling

_PROPOSAL_TUNE = 300  # warm-up steps, for chains that start at the mode
_MOST_PROPOSED = 200  # variance parameters
_MOST_NOT_NORMAL = 50  # coefficients. With more, their importance weights would seldom pass.


def routes(model: Model, sampling: Sampling) -> dict[str, float]:
    """The routes that suit the model, the fastest first, with roughly one core's seconds."""
    design, iterations = model.design, sampling.chains * (sampling.draws + sampling.tune)
    columns = len(design.terms) + sum(len(group.terms) for group in design.groups)
    step = 3e-3 + 50 * len(design.outcome) * columns * 3e-9
    seconds = {"row-wise": 5 + iterations * step}  # it is compiled each time
    if FAMILIES[design.family].is_normal and len(model.not_normal) <= _MOST_NOT_NORMAL:
        arithmetic = _evaluation_seconds(design)
        gradients = max(5, model.variance_count)
        seconds["marginal"] = 0.5 + iterations * gradients * (4e-5 + 3 * arithmetic)
        has_one_mode = design.groups and len(model.layout.starts()) == 1
        if has_one_mode and model.variance_count <= _MOST_PROPOSED:
            longer, step = proposal_run(model, sampling)
            evaluations = longer.chains * longer.draws / step
            proposed = longer.chains * (longer.draws + longer.tune)
            seconds["importance"] = 2 + proposed * gradients * 5e-5 + 2.5 * evaluations * arithmetic
    return dict(sorted(seconds.items(), key=lambda route: route[1]))


def proposal_run(model: Model, sampling: Sampling) -> tuple[Sampling, int]:
    """How the proposal is sampled, and the step between the draws that get an exact evaluation.

    Where evaluations are slow, they are fewer and further apart, so that each counts in full.
    With many parameters and few evaluations, one's R-hat would pass its threshold by chance.
    """
    is_slow = _evaluation_seconds(model.design) > 3e-4
    shared_by = 3 if is_slow and model.variance_count <= 12 else 2
    length = 3 if is_slow else 1
    run = replace(sampling, draws=length * sampling.draws, tune=min(sampling.tune, _PROPOSAL_TUNE))
    return run, length * max(1, min(shared_by, sampling.draws // 250))


def expected_seconds(model: Model, sampling: Sampling) -> float:
    return min(routes(model, sampling).values())


def expected_memory(model: Model, sampling: Sampling, *, tests: bool = False) -> float:
    """Roughly the bytes: the libraries, the design, and the few copies of the draws.

    A model that `tests` a term may also hold a null model's draws and cross-products.
    """
    design = model.design
    effects = len(design.terms) + sum(group.effect_count for group in design.groups)
    cells = len(design.outcome) * (len(design.terms) + model.layout.size)
    needed = 4 * (effects + model.layout.size**2) * sampling.chains * sampling.draws
    if tests or next(iter(routes(model, sampling))) != "row-wise":
        lead, rest = _sizes(design)
        needed += 5 * (lead + rest) * rest
    return 1e9 + BYTES_A_CELL * cells + (12 if tests else 8) * needed


def _evaluation_seconds(design: Design) -> float:
    lead, rest = _sizes(design)
    *others, widest = sorted([(0, 0), *((g.effect_count, len(g.terms)) for g in design.groups)])
    filled = len(design.outcome) * widest[1] * sum(terms for _, terms in others) / (lead * rest + 1)
    products = lead * rest**2 * min(1 / 3e10, (filled + len(design.terms) / rest) ** 2 / 1e9)
    return products + rest**3 / 6e10 + (lead + rest) * rest * 2e-9


def _sizes(design: Design) -> tuple[int, int]:
    """The number of the widest group's effects, and of all others with the coefficients."""
    *others, lead = sorted([0, *(group.effect_count for group in design.groups)])
    return lead, sum(others) + len(design.terms)
