"""Choosing a head, or a mix of heads, on some folds, and predicting the times of another.

The words are read once for each set of times, to sum its products with the columns in each fold.
All else is worked out from those sums and the folds' Gram matrices, for many sets of times at once.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from cuebank.models.arrays import Codes, Floats
from cuebank.models.groups import sum_by
from cuebank.models.reading.clustered import Clusters
from cuebank.models.reading.columns import basis_of
from cuebank.models.reading.gain import FOLDS, assign_folds
from cuebank.models.reading.held_out import LEAST_SHARE

# Ridge penalties, for each training word, on columns that are in standard deviations.
PENALTIES = np.array([100, 30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01])
NO_VARIANCE = 1e-9  # a column with less is only the rounding of a constant or of the baseline


@dataclass(frozen=True)
class Sample:
    """The words of a corpus, whose `units` are held out whole, and flipped whole."""

    basis: Floats  # of the baseline, orthonormal
    clusters: Clusters
    folds: list[Codes]  # the words of each

    @classmethod
    def of(cls, baseline: Floats, clusters: Clusters, seed: int) -> "Sample":
        folds = assign_folds(clusters.units, seed)
        words = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
        return cls(basis_of(baseline), clusters, words)

    @property
    def units(self) -> Codes:
        return self.clusters.units

    @property
    def count(self) -> int:
        """Of the units."""
        return int(self.units.max()) + 1

    def beyond_baseline(self, columns: Floats) -> Floats:
        fitted = self.basis @ (self.basis.T @ columns)
        return np.subtract(columns, fitted, out=fitted)

    def totals(self, by_word: Floats) -> Floats:
        """Units x rows, from rows x words."""
        return sum_by(self.units, by_word.T)


class Sums(NamedTuple):
    """For each fold, and each set of times."""

    products: Floats  # folds x columns x sets
    squares: Floats  # folds x sets


class Choice(NamedTuple):
    """What the training folds gave. The last axis has the sets of times."""

    slopes: Floats  # heads x lags x sets, of each head on its own
    head: Codes  # the best
    mix: Floats  # the weights, (heads * lags) x sets
    penalty: Floats


class Gains(NamedTuple):
    """In nats. The last axis has the sets of times, or else the words."""

    each: Floats  # of every head
    head: Floats  # of the one that was chosen
    mix: Floats


class HeadSearch:
    """The cross-validated choice among the heads of one measure.

    `heads` is words x heads x lags. Give it the baseline's residuals for times.
    """

    def __init__(self, sample: Sample, heads: Floats) -> None:
        self.sample, self.shape = sample, heads.shape[1:]
        columns, basis = heads.reshape(len(heads), -1), sample.basis
        overlap = basis.T @ columns
        self.parts = [
            np.hstack([basis[words], columns[words] - basis[words] @ overlap])
            for words in sample.folds
        ]
        self.grams = np.stack([part.T @ part for part in self.parts])
        self.splits = [_Split(self, held) for held in range(FOLDS)]

    def sums(self, times: Floats) -> Sums:
        """`times` is words x sets."""
        products, squares = [], []
        for part, words in zip(self.parts, self.sample.folds, strict=True):
            products.append(part.T @ (some := times[words]))
            squares.append(np.einsum("ws,ws->s", some, some))
        return Sums(np.stack(products), np.stack(squares))

    def gains(self, times: Floats) -> Gains:
        """The mean held-out gain a word, when the whole search is done on each set of times."""
        sums = self.sums(times)
        by_fold = [split.gains(sums) for split in self.splits]
        return Gains(*(np.sum(kind, axis=0) / len(times) for kind in zip(*by_fold, strict=True)))

    def word_gains(self, times: Floats) -> Gains:
        """Each word's, for one set of times."""
        sums, folds = self.sums(times[:, None]), zip(self.splits, self.sample.folds, strict=True)
        by_fold = [split.word_gains(sums, times[words]) for split, words in folds]
        order = np.argsort(np.concatenate(self.sample.folds))
        return Gains(*(np.concatenate(kind, -1)[..., order] for kind in zip(*by_fold, strict=True)))

    def choices(self, times: Floats) -> list[Choice]:
        """For one set of times: the choice without each fold, and then that of all the folds."""
        sums = self.sums(times[:, None])
        return [split.choose(split.beyond_baseline(sums)) for split in (*self.splits, self._whole)]

    @cached_property
    def _whole(self) -> "_Split":
        return _Split(self, None)


class _Split:
    """The baseline is fitted on the training folds, and taken out of the heads and the times."""

    def __init__(self, whole: HeadSearch, held: int | None) -> None:
        self.held, self.shape, self.grams = held or 0, whole.shape, whole.grams
        self.training = [fold for fold in range(FOLDS) if fold != held]
        sizes = np.array([len(part) for part in whole.parts])
        self.words, self.held_words = sizes[self.training].sum(), sizes[self.held]
        self.part = whole.parts[self.held]

        self.terms = terms = whole.sample.basis.shape[1]
        gram, other = self.grams[self.training].sum(axis=0), self.grams[self.held]
        self.inverse = linalg.pinvh(gram[:terms, :terms], atol=LEAST_SHARE)
        self.overlap = self.inverse @ gram[:terms, terms:]
        self.gram = self._without_baseline(self._without_baseline(gram).T)
        self.held_gram = self._without_baseline(self._without_baseline(other).T)
        self.variances, self.directions = np.linalg.eigh(self.gram)

        # As in the baseline, a term that varies almost only in the held-out fold is left out.
        blocks, self.held_blocks = self._blocks(self.gram), self._blocks(self.held_gram)
        of_all = blocks if held is None else blocks + self.held_blocks
        to_shares = _whitening(of_all, NO_VARIANCE * self.words)
        self.whitening = _whitening(to_shares @ blocks @ to_shares.mT, LEAST_SHARE) @ to_shares

    def beyond_baseline(self, sums: Sums) -> Sums:
        """The sums for the errors of the baseline, and the heads' columns alone."""
        slopes = self._baseline_slopes(sums)
        left = sums.products - self.grams[:, :, : self.terms] @ slopes
        explained = (slopes * (sums.products[:, : self.terms] + left[:, : self.terms])).sum(axis=1)
        return Sums(self._without_baseline(left), sums.squares - explained)

    def choose(self, left: Sums) -> Choice:
        """By the squared error that a fit is expected to save on further texts.

        That is what it saves on the training words, less twice the covariance of its predictions
        with the times (Mallows' Cp). The covariance comes from how far the training folds differ,
        so it allows for noise that the words of a text share.
        """
        products = left.products[self.training]
        total, noise = _total_and_variance(
            self.whitening @ products.reshape(len(products), *self.shape, -1)
        )
        head = (total**2 - 2 * noise).sum(axis=1).argmax(axis=0)
        slopes = self.whitening.mT @ total

        total, noise = _total_and_variance(self.directions.T @ products)
        scales = 1 / (self.variances + self.words * PENALTIES[:, None])
        saved = (2 * scales - self.variances * scales**2) @ total**2 - 2 * scales @ noise
        best = saved.argmax(axis=0)
        return Choice(slopes, head, self.directions @ (scales[best].T * total), PENALTIES[best])

    def gains(self, sums: Sums) -> Gains:
        left = self.beyond_baseline(sums)
        choice = self.choose(left)
        before = left.squares[self.training].sum(axis=0), left.squares[self.held]
        products = left.products[self.held]
        by_head = products.reshape(choice.slopes.shape)
        each_saves = (choice.slopes * (2 * by_head - self.held_blocks @ choice.slopes)).sum(axis=1)
        mix_saves = (choice.mix * (2 * products - self.held_gram @ choice.mix)).sum(axis=0)

        def density(training: Floats, held: Floats) -> Floats:
            variance = training / self.words
            return -0.5 * (self.held_words * np.log(variance) + held / variance)

        each_left, mix_left = self._training_squares(left, choice)
        each = density(each_left, before[1] - each_saves) - density(*before)
        mix = density(mix_left, before[1] - mix_saves) - density(*before)
        return Gains(each, np.take_along_axis(each, choice.head[None], axis=0)[0], mix)

    def word_gains(self, sums: Sums, times: Floats) -> Gains:
        """For the held-out words, whose `times` are part of the one set that `sums` has."""
        left = self.beyond_baseline(sums)
        choice = self.choose(left)
        errors = times - self.part[:, : self.terms] @ self._baseline_slopes(sums)[:, 0]
        columns = self._without_baseline(self.part.T)
        by_head = (columns.reshape(*self.shape, -1) * choice.slopes).sum(axis=1)

        def density(predicted: Floats | float, squares: Floats) -> Floats:
            return stats.norm.logpdf(errors, predicted, np.sqrt(squares / self.words))

        before = density(0.0, left.squares[self.training].sum(axis=0))
        each_left, mix_left = self._training_squares(left, choice)
        each = density(by_head, each_left) - before
        return Gains(
            each, each[choice.head[0]], density(choice.mix[:, 0] @ columns, mix_left) - before
        )

    def _training_squares(self, left: Sums, choice: Choice) -> tuple[Floats, Floats]:
        """The squared error that each head leaves on the training words, and that the mix does."""
        products, squares = (one[self.training].sum(axis=0) for one in left)
        each_saves = (choice.slopes * products.reshape(choice.slopes.shape)).sum(axis=1)
        # The ridge's equations give w'Aw = w'b - penalty * w'w.
        mix_saves = (choice.mix * (products + self.words * choice.penalty * choice.mix)).sum(axis=0)
        return squares - each_saves, squares - mix_saves

    def _baseline_slopes(self, sums: Sums) -> Floats:
        return self.inverse @ sums.products[self.training, : self.terms].sum(axis=0)

    def _without_baseline(self, products: Floats) -> Floats:
        """From products with all columns, those with what the baseline leaves of the heads."""
        return products[..., self.terms :, :] - self.overlap.T @ products[..., : self.terms, :]

    def _blocks(self, gram: Floats) -> Floats:
        """Heads x lags x lags."""
        return np.einsum("hahb->hab", gram.reshape(*self.shape, *self.shape)).copy()


def _whitening(grams: Floats, least: float) -> Floats:
    """Each makes columns orthonormal, and drops directions that vary less than `least`."""
    values, vectors = np.linalg.eigh(grams)
    return (vectors / np.sqrt(np.where(values > least, values, np.inf))[:, None]).mT


def _total_and_variance(by_fold: Floats) -> tuple[Floats, Floats]:
    """The sum over the folds, and an estimate of that sum's variance."""
    total, count = by_fold.sum(axis=0), len(by_fold)
    squares = np.einsum("f...,f...->...", by_fold, by_fold)
    return total, (count * squares - total**2) / (count - 1)
