"""The probability of a whole item's rows, under a model that was fitted without them.

That item's own effects are unknown, and are integrated out. So are those of the largest other
group, usually the readers, given their rows in the fit. Their draws would not do: an item has a
row from each of hundreds of readers, and no draw is near all of them at once.

Both integrals are Laplace's, which is exact if the outcome is Gaussian or log-normal.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from cuebank.models.arrays import Floats
from cuebank.models.regression.designs.design import Design, Group
from cuebank.models.regression.designs.families import FAMILIES
from cuebank.models.regression.designs.rows import Places, regrouped, take_rows
from cuebank.models.regression.results.model_draws import ModelDraws, group_predictor

MOST_STEPS, MOST_HALVINGS = 50, 20
TOLERANCE = 1e-4  # nats that a further step may still gain


@dataclass(frozen=True)
class Fold:
    """Some items that are held out, and the rest, to which the model is fitted."""

    design: Design
    items: list[Places]  # the rows of each that is held out
    kept: Places

    @classmethod
    def of(cls, design: Design, codes: Places, held_out: list[int]) -> "Fold":
        """`codes` numbers each row's item."""
        items = [np.flatnonzero(codes == item) for item in held_out]
        return cls(design, items, np.flatnonzero(~np.isin(codes, held_out)))

    def training(self) -> Design:
        kept = take_rows(self.design, self.kept)
        return regrouped(kept, [group.index for group in kept.groups])

    def is_known(self) -> list[np.ndarray]:
        """For each group, which levels have rows in the fit."""
        return [
            np.bincount(group.index[self.kept], minlength=len(group.levels)) > 0
            for group in self.design.groups
        ]

    def lead(self) -> int:
        """The group with the most effects that the held-out rows share with the fit."""
        rows, sizes = np.concatenate(self.items), []
        for group, is_known in zip(self.design.groups, self.is_known(), strict=True):
            levels, terms = np.unique(group.index[rows]), len(group.terms)
            sizes.append((terms * is_known[levels].sum(), terms * len(levels)))
        return sizes.index(max(sizes))

    def most_new_effects(self) -> int:
        """Of one item, in the other groups. They are integrated together, at a cubic cost."""
        if not self.design.groups:
            return 0
        lead, is_known = self.lead(), self.is_known()
        others = [(group, is_known[g]) for g, group in enumerate(self.design.groups) if g != lead]
        return max(
            sum(len(g.terms) * (~known[np.unique(g.index[rows])]).sum() for g, known in others)
            for rows in self.items
        )

    def log_densities(self, draws: ModelDraws) -> Floats:
        """Of each item's outcomes together, as draws x items. `draws` are of `training()`."""
        if not self.design.groups:
            parts = [take_rows(self.design, rows) for rows in self.items]
            return np.column_stack([_without_groups(part, draws) for part in parts])
        lead, is_known = self.lead(), self.is_known()
        training = take_rows(self.design, self.kept)
        items = [take_rows(self.design, rows) for rows in self.items]
        new_count = self.most_new_effects()
        terms = len(self.design.groups[lead].terms)
        cells = max(
            len(self.kept) * terms, max(map(len, self.items)) * terms * new_count, new_count**2
        )
        found = []
        for part in draws.in_parts(cells):
            part = _with_others_only(part, is_known, lead)
            levels = (len(part), len(is_known[lead]), terms)
            prior = _Normal(np.zeros(levels), np.broadcast_to(np.eye(terms), (*levels, terms)))
            _, given_fit = _Integral(training, part, lead, is_known, prior).solve()
            found.append([_of_item(item, part, lead, is_known, given_fit) for item in items])
        return np.concatenate(found, axis=1).T


def _of_item(
    item: Design, draws: ModelDraws, lead: int, is_known: list[np.ndarray], given: "_Normal"
) -> Floats:
    """Whatever the effects, a draw cannot produce a time that is shorter than its shift."""
    found = draws.log_density(item, draws.predictor(item)).sum(axis=1)
    if len(possible := np.flatnonzero(found > -np.inf)):
        given = _Normal(given.mean[possible], given.precision[possible])
        found[possible] = _Integral(item, draws.take(possible), lead, is_known, given).solve()[0]
    return found


def _without_groups(item: Design, draws: ModelDraws) -> Floats:
    parts = draws.in_parts(len(item.outcome))
    return np.concatenate([p.log_density(item, p.predictor(item)).sum(axis=1) for p in parts])


def _with_others_only(draws: ModelDraws, is_known: list[np.ndarray], lead: int) -> ModelDraws:
    """With effects for all levels, which are zero for those that are to be integrated out."""
    effects = []
    for g, (drawn, known) in enumerate(zip(draws.effects, is_known, strict=True)):
        effects.append(np.zeros((len(draws), len(known), drawn.shape[2])))
        if g != lead:
            effects[g][:, known] = drawn
    return replace(draws, effects=effects)


@dataclass(frozen=True)
class _Normal:
    """Of the lead's effects, in units in which their prior is standard normal."""

    mean: Floats  # draws x levels x terms
    precision: Floats  # draws x levels x terms x terms


class _Integral:
    """The likelihood of some rows, over the lead's effects and those of levels that are new.

    Each of the lead's levels has a small block of the Hessian to itself, and is eliminated first.
    """

    def __init__(
        self, rows: Design, draws: ModelDraws, lead: int, is_known: list[np.ndarray], prior: _Normal
    ) -> None:
        self._rows, self._draws, self._offset = rows, draws, draws.predictor(rows)
        group = rows.groups[lead]
        self._levels, index = np.unique(group.index, return_inverse=True)
        self._lead, self._factors = replace(group, index=index), draws.factors(group)
        self._members = sparse.csr_array((np.ones(len(index)), (index, np.arange(len(index)))))
        self._whole = prior
        self._prior = _Normal(prior.mean[:, self._levels], prior.precision[:, self._levels])
        new_columns = [
            _columns_of_new_levels(other, is_known[g], draws)
            for g, other in enumerate(rows.groups)
            if g != lead
        ]
        self._new_columns = np.concatenate(
            [np.zeros((*self._offset.shape, 0)), *new_columns], axis=2
        )

    def solve(self) -> tuple[Floats, _Normal]:
        """Its logarithm for each draw, and what the rows leave known of the lead's effects."""
        lead, new = self._prior.mean, np.zeros(self._new_columns.shape[::2])
        value = self._log_joint(lead, new)
        for _ in range(MOST_STEPS):
            lead_step, new_step, blocks, rest = self._newton(lead, new)
            size = np.ones(len(value))
            for _ in range(MOST_HALVINGS):
                moved = lead + size[:, None, None] * lead_step, new + size[:, None] * new_step
                gain = self._log_joint(*moved) - value
                if (is_better := gain > -TOLERANCE).all():
                    break
                size[~is_better] /= 2
            (lead, new), value = moved, value + gain
            if FAMILIES[self._rows.family].is_normal or np.abs(gain).max() < TOLERANCE:
                break
        narrowing = _log_determinant(blocks) - _log_determinant(self._prior.precision)
        mean, precision = self._whole.mean.copy(), self._whole.precision.copy()
        mean[:, self._levels], precision[:, self._levels] = lead, blocks
        log_integral = value - (narrowing.sum(axis=1) + _log_determinant(rest)) / 2
        return log_integral, _Normal(mean, precision)

    def _predictor(self, lead: Floats, new: Floats) -> Floats:
        of_lead = group_predictor(self._lead, lead @ self._factors.transpose(0, 2, 1))
        return self._offset + of_lead + _times(self._new_columns, new)

    def _log_joint(self, lead: Floats, new: Floats) -> Floats:
        away = lead - self._prior.mean
        penalty = (away * _times(self._prior.precision, away)).sum(axis=(1, 2)) + (new**2).sum(1)
        density = self._draws.log_density(self._rows, self._predictor(lead, new))
        return density.sum(axis=1) - penalty / 2

    def _newton(self, lead: Floats, new: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The step for both kinds of effect, the lead's blocks, and the Hessian that is left."""
        family, predictor = FAMILIES[self._rows.family], self._predictor(lead, new)
        _, slope, weight = family.derivatives(self._rows, predictor, self._draws.parameters)
        whiten, matrix = self._factors.transpose(0, 2, 1)[:, None], self._lead.matrix
        weighted = weight[:, :, None] * self._new_columns
        gram = self._by_level(weight[:, :, None] * matrix)
        blocks = self._prior.precision + whiten @ gram @ self._factors[:, None]
        cross = whiten @ self._by_level(weighted)
        gradient = (whiten @ self._by_level(slope[:, :, None]))[..., 0]
        gradient -= _times(self._prior.precision, lead - self._prior.mean)
        solved = np.linalg.solve(blocks, np.concatenate([gradient[..., None], cross], axis=3))
        shared = np.einsum("dltq,dltp->dqp", cross, solved, optimize=True)
        across = self._new_columns.transpose(0, 2, 1)
        rest = np.eye(new.shape[1]) + across @ weighted - shared[:, :, 1:]
        new_gradient = _times(across, slope) - new - shared[:, :, 0]
        new_step = np.linalg.solve(rest, new_gradient[..., None])[..., 0]
        return solved[..., 0] - _times(solved[..., 1:], new_step[:, None]), new_step, blocks, rest

    def _by_level(self, values: Floats) -> Floats:
        """Each of the lead's columns times each of `values`, summed over the rows of each level."""
        draws, rows, width = values.shape
        flat = values.transpose(1, 0, 2).reshape(rows, draws * width)
        sums = np.stack([self._members.multiply(column) @ flat for column in self._lead.matrix.T])
        return sums.reshape(len(sums), len(self._levels), draws, width).transpose(2, 1, 0, 3)


def _columns_of_new_levels(group: Group, is_known: np.ndarray, draws: ModelDraws) -> Floats:
    """As draws x rows x effects, for effects that are standard normal."""
    new = np.unique(group.index[~is_known[group.index]])
    if not len(new):
        return np.zeros((len(draws), len(group.index), 0))
    columns = (group.matrix @ draws.factors(group))[:, :, None, :]
    return (columns * (group.index[:, None] == new)[:, :, None]).reshape(*columns.shape[:2], -1)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def _log_determinant(matrices: Floats) -> Floats:
    return np.linalg.slogdet(matrices)[1]
