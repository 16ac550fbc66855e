"""Selective risks over folds, and intervals for their ratio."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit
from sklearn.utils import gen_batches

from werm._inputs.bins import rank
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Fold

_N_RESAMPLES = 1000
_CELLS_AT_ONCE = 200_000
_FEWEST_RUNS = 3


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
            order, _, ends = rank(confidence[test])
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


@dataclass(frozen=True)
class Resampler:
    """Draws runs of units, such as groups or periods. A run wraps round at the end."""

    #: The held-out rows, and each one's unit, numbered from 0.
    rows: Array
    units: Array
    length: int
    n_rows: int

    @property
    def n_runs(self) -> float:
        return (self.units.max() + 1) / self.length

    def __call__(self, rng: np.random.Generator) -> Array:
        """Return how many times each row is in one resample."""
        n = self.units.max() + 1
        starts = rng.integers(n, size=-(-n // self.length))
        drawn = (starts[:, np.newaxis] + np.arange(self.length)).ravel()[:n]
        counts = np.bincount(drawn % n, minlength=n)
        return np.bincount(self.rows, counts[self.units], self.n_rows)


def resampler(sample: Sample, folds: list[Fold], block: int | None) -> Resampler:
    """Resample what is independent: runs of periods, or else groups, copies or rows."""
    rows = np.sort(np.concatenate([test for _, test in folds]))
    groups = sample.groups if sample.time is None else None
    if groups is not None and block is not None:
        raise ValueError("Rows are resampled by groups or by block, not by both.")
    # Runs of ordered rows already hold a row's copies together.
    in_runs = groups is None and bool(block or sample.ordered)
    of_rows = sample.periods if in_runs or sample.units is None else sample.units
    units = pd.factorize(of_rows[rows])[0]
    if sample.ordered and np.any(np.diff(units) < 0):
        raise ValueError(
            "Under forward folds these groups run side by side, and may share each "
            "period's shock. Say which rows are of one period, with time=."
        )
    n_units = units.max() + 1
    if sample.time is not None and n_units < _FEWEST_RUNS:
        raise ValueError(
            f"An interval needs {_FEWEST_RUNS} held-out periods of time; got {n_units}."
        )
    longest = max(1, n_units // _FEWEST_RUNS)
    if block is None:
        block = min(round(n_units**0.5), longest) if in_runs else 1
    if block > longest:
        raise ValueError(
            f"block={block} is too long to resample {n_units} held-out "
            f"{'rows' if sample.time is None else 'periods'}. It can be a third of "
            "them at most, and should be a tenth or less."
        )
    return Resampler(rows, units, block, sample.n_rows)


def ratio_interval(
    risks: FoldRisks, weights: Array, resample: Resampler, widening: Array, seed: int
) -> Array:
    """Return 95% percentile limits, moved out by each level's ``widening``."""
    rng = np.random.default_rng(seed)
    batches = gen_batches(_N_RESAMPLES, max(1, _CELLS_AT_ONCE // len(weights)))
    draws = ([resample(rng) for _ in range(b.start, b.stop)] for b in batches)
    ratios = np.vstack([ratio(risks(weights * np.array(each))) for each in draws])
    # A few runs understate their own variance, and give a noisy estimate of it.
    n_free = max(resample.n_runs - 1, 1)
    tails = ndtr(stdtrit(n_free, 0.025) * np.sqrt(1 + 1 / n_free) * widening)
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
