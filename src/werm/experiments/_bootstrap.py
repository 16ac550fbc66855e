"""Selective risks over folds, and intervals for their ratio."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri
from sklearn.utils import gen_batches

from werm._inputs.bins import rank
from werm._inputs.types import Array

_N_RESAMPLES = 1000
_CELLS_AT_ONCE = 200_000

#: Draws how many times each row is in a resample.
Resampler = Callable[[np.random.Generator], Array]


class FoldRisks:
    """The selective risks of two fits, as a function of how much each row counts.

    Each fold keeps its own surest rows. Confidences from different folds are on
    different scales, and a fold that happens to hold large errors was ranked by a
    model that never saw them, so pooling would put its rows first.
    """

    def __init__(
        self, confidence: Array, losses: Array, tests: list[Array], levels: Array
    ) -> None:
        # A resample only changes how often each row counts, so one sort serves all.
        self.levels = levels
        self.folds = []
        for test in tests:
            order, ends = rank(confidence[test])
            self.folds.append((test[order], losses[:, test[order]], ends))

    def __call__(self, counts: Array) -> Array:
        """Map counts of shape (resamples, rows) to risks (2, resamples, levels)."""
        sums = np.zeros((2, len(counts), len(self.levels)))
        total = 0.0
        for rows, losses, ends in self.folds:
            mass = counts[:, rows]
            covered = mass.cumsum(axis=1)[:, ends]
            accumulated = (losses[:, np.newaxis] * mass).cumsum(axis=2)[..., ends]
            kept = covered[:, -1:] * self.levels
            sums += _interpolate(kept, covered, accumulated)
            total += kept
        return sums / total


def _interpolate(x: Array, knots: Array, values: Array) -> Array:
    """Do ``np.interp`` for each resample, on curves that start at the origin."""
    which = np.arange(len(x))[:, np.newaxis]
    after = np.array([np.searchsorted(*pair) for pair in zip(knots, x, strict=True)])
    start = np.where(after > 0, knots[which, after - 1], 0)
    base = np.where(after > 0, values[:, which, after - 1], 0)
    width = knots[which, after] - start
    share = np.divide(x - start, width, out=np.zeros_like(x), where=width > 0)
    return base + share * (values[:, which, after] - base)


def by_unit(rows: Array, units: Array, n_rows: int) -> Resampler:
    """Resample whole units, which number the held-out ``rows`` from 0."""
    n = units.max() + 1

    def resample(rng: np.random.Generator) -> Array:
        counts = np.bincount(rng.integers(n, size=n), minlength=n)
        return np.bincount(rows, counts[units], n_rows)

    return resample


def by_block(rows: Array, length: int, n_rows: int) -> Resampler:
    """Resample runs of the held-out ``rows``. A run wraps round at the end."""
    n = len(rows)

    def resample(rng: np.random.Generator) -> Array:
        starts = rng.integers(n, size=-(-n // length))
        drawn = (starts[:, np.newaxis] + np.arange(length)).ravel()[:n]
        return np.bincount(rows.take(drawn, mode="wrap"), minlength=n_rows)

    return resample


def ratio_interval(
    risks: FoldRisks, weights: Array, resample: Resampler, widening: Array, seed: int
) -> Array:
    """Return 95% percentile limits, moved out by each level's ``widening``."""
    rng = np.random.default_rng(seed)
    batches = gen_batches(_N_RESAMPLES, max(1, _CELLS_AT_ONCE // len(weights)))
    draws = ([resample(rng) for _ in range(b.start, b.stop)] for b in batches)
    ratios = np.vstack([ratio(risks(weights * np.array(each))) for each in draws])
    tails = ndtr(ndtri(0.025) * widening)
    # Taking actual resamples keeps an infinite ratio from turning into NaN.
    limits = [
        np.quantile(column, [tail, 1 - tail], method="nearest")
        for column, tail in zip(ratios.T, tails, strict=True)
    ]
    return np.transpose(limits)


def ratio(risks: Array) -> Array:
    erm, weighted = risks
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(weighted == erm, 1.0, weighted / erm)
