"""At each draw, the likelihood of one coefficient alone.

With a Gaussian outcome it is exactly normal, given the variances, once all else is integrated out.
For another family, a Gaussian working model gives a normal likelihood, and the line along which
all other effects follow the coefficient. The true density on that line then corrects the result,
so it is still unbiased (Chen 1994).
"""

from copy import copy
from dataclasses import replace

import numpy as np

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.priors.distributions import Prior
from cuebank.models.regression.priors.model import Draws, Model
from cuebank.models.regression.sampling.marginal import Conditional, MarginalModel
from cuebank.models.regression.sampling.tilting import Likelihood

_CELLS_AT_ONCE = 500_000  # draws x rows


class Profiles:
    """The draws may be of the model itself, or of the model without a coefficient."""

    def __init__(self, model: Model, draws: Draws, columns: list[int]) -> None:
        self._model, self._draws = model, draws
        self._family = FAMILIES[model.design.family]
        count, size = len(draws.coefficients), model.layout.size
        self._factors = np.ascontiguousarray(draws.factors) if size else np.ones((count, 1, 1))
        if self._family.is_normal:
            self._sigma, working = draws.family["sigma"], model
        else:
            self._sigma, working = np.ones(count), self._working_model()
        self._marginal = MarginalModel(working, columns)
        self._conditional = self._marginal.conditional(self._sigma, self._factors)

    def of_draws(self, chosen: np.ndarray) -> "Profiles":
        fewer, draws, given = copy(self), self._draws, self._conditional
        fewer._sigma, fewer._factors = self._sigma[chosen], self._factors[chosen]
        fewer._conditional = Conditional(
            given.log_likelihood[chosen], given.roots[chosen], given.shifts[chosen]
        )
        fewer._draws = replace(
            draws,
            coefficients=draws.coefficients[chosen],
            family={name: values[chosen] for name, values in draws.family.items()},
            effects=[of_group[chosen] for of_group in draws.effects],
        )
        return fewer

    def log_ratios(
        self, column: int, used: Prior, others: list[Prior], random: np.random.Generator
    ) -> Floats:
        """Others x draws: the log marginal likelihood under each prior, over that under `used`.

        `used` is the coefficient's prior in the model that the draws came from.
        """
        likelihood, direction = self._likelihood(column)
        found = [likelihood.against(prior, random) for prior in others]
        integrals, values = (np.array(part) for part in zip(*found, strict=True))
        ratios = integrals - likelihood.against(used, random)[0]
        if self._family.is_normal:
            return ratios
        drawn = self._draws.coefficients[:, column]
        expected = likelihood.log_at(values) - likelihood.log_at(drawn)
        return ratios + self._changes(column, direction, values - drawn) - expected

    def _likelihood(self, column: int) -> tuple[Likelihood, Floats]:
        """Also the noise that raises the coefficient by 1. Others without normal priors stay."""
        given, last, means = self._conditional, self._marginal.last, self._marginal.prior_means
        is_held = np.array([c in self._model.not_normal and c != column for c in last])
        at = int((~is_held[: last.index(column)]).sum())
        held = (self._draws.coefficients - means)[:, last] * is_held
        shifts = given.shifts - np.einsum("dji,dj->di", given.roots, held)
        roots = given.roots[:, ~is_held]
        picked = np.broadcast_to(np.eye(roots.shape[1])[:, [at]], (*roots.shape[:2], 1))
        covariances = np.linalg.solve(roots @ roots.mT, picked)[:, :, 0]
        mean = np.einsum("dj,dji,di->d", covariances, roots, shifts) + means[column]
        variance = covariances[:, at]
        likelihood = Likelihood.behind(mean, np.sqrt(variance), self._marginal.stand_ins[column])
        return likelihood, np.einsum("dji,dj->di", roots, covariances / variance[:, None])

    def _changes(self, column: int, direction: Floats, steps: Floats) -> Floats:
        """How the true log density, without the coefficient's own prior, changes with each step."""
        model, draws, changes = self._model, self._draws, np.empty_like(steps)
        is_free = [
            c != column and c not in model.not_normal for c in range(len(model.coefficients))
        ]
        means, scales = np.array([prior.arguments for prior in self._marginal.stand_ins]).T
        for part in self._parts():
            along, along_effects = self._line(part, direction[part])
            effects = [of_group[part] for of_group in draws.effects]
            start = model.offset + model.linear_predictor(draws.coefficients[part], effects)
            slope = model.linear_predictor(along, along_effects)
            here = self._whitened(
                part, ((draws.coefficients[part] - means) / scales)[:, is_free], effects
            )
            ahead = self._whitened(part, (along / scales)[:, is_free], along_effects)
            linear, square = (here * ahead).sum(axis=1), (ahead**2).sum(axis=1)
            before = self._log_density(start, part).sum(axis=1)
            for change, step in zip(changes, steps[:, part], strict=True):
                after = self._log_density(start + step[:, None] * slope, part).sum(axis=1)
                change[part] = after - before - step * (linear + step * square / 2)
        return changes

    def _line(self, part: slice, direction: Floats) -> tuple[Floats, list[Floats]]:
        """The effects are linear in their noise, so the line is the difference of two draws."""
        noise = np.zeros((2 * len(direction), self._marginal.effect_count))
        noise[1::2, -direction.shape[1] :] = direction
        sigma, factors = self._sigma[part].repeat(2), self._factors[part].repeat(2, axis=0)
        coefficients, effects = self._marginal.effects(sigma, factors, noise)
        return coefficients[1::2] - coefficients[::2], [each[1::2] - each[::2] for each in effects]

    def _whitened(self, part: slice, coefficients: Floats, effects: list[Floats]) -> Floats:
        """The standardised coefficients, and the group effects in units of their priors."""
        whitened = [
            np.linalg.solve(self._factors[part, span, span], of_group.mT).reshape(len(of_group), -1)
            for span, of_group in zip(self._model.layout.spans, effects, strict=True)
        ]
        return np.hstack([coefficients, *whitened])

    def _log_density(self, predictor: Floats, part: slice) -> Floats:
        parameters = {name: values[part] for name, values in self._draws.family.items()}
        return self._family.log_density(self._model.design, predictor, parameters)

    def _parts(self) -> list[slice]:
        count, size = len(self._sigma), max(1, _CELLS_AT_ONCE // len(self._model.offset))
        return [slice(start, start + size) for start in range(0, count, size)]

    def _working_model(self) -> Model:
        """The weighted Gaussian model whose likelihood curves alike at the posterior mean."""
        model, draws = self._model, self._draws
        design, effects = model.design, [each.mean(axis=0, keepdims=True) for each in draws.effects]
        centre = model.linear_predictor(draws.coefficients.mean(axis=0, keepdims=True), effects)
        parameters = {name: values.mean(keepdims=True) for name, values in draws.family.items()}
        _, slope, weight = self._family.derivatives(design, model.offset + centre, parameters)
        roots = np.sqrt(weight[0].clip(1e-4))
        weighted = replace(
            design,
            outcome=roots * centre[0] + slope[0] / roots,
            matrix=design.matrix * roots[:, None],
            groups=[replace(g, matrix=g.matrix * roots[:, None]) for g in design.groups],
        )
        return replace(model, design=weighted, offset=np.zeros_like(roots))
