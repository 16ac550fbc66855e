"""Shares of a mix, by least squares on the simplex."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from werm._fitting.statistics import Bands
from werm._inputs.types import Array

# A band's shares are drawn towards the plain stack's as hard as by this many rows.
_PULL = 4.0
_MOST_LEAN = 100


def simplex_shares(errors: Array, counts: Array, prior: Array | None = None) -> Array:
    """Return the shares, summing to 1, whose mix has the least squared error.

    ``errors`` has a column for each fit, and a typical row counts 1.
    """
    n_fits = errors.shape[1]
    if prior is not None and not counts.any():
        return prior
    design = errors * np.sqrt(counts / counts.sum())[:, np.newaxis]
    sizes = np.linalg.norm(design, axis=0)
    if not sizes.any():
        return np.full(n_fits, 1 / n_fits) if prior is None else prior
    design = design / sizes[sizes > 0].min()
    if prior is not None:
        pull = np.sqrt(_PULL / counts.sum()) * (np.eye(n_fits) - prior[:, np.newaxis])
        design = np.vstack([design, pull])
    # The loss is homogeneous in the shares, so any penalty on their sum gives the
    # constrained minimiser up to a factor.
    target = np.append(np.zeros(len(design)), 1)
    shares = nnls(np.vstack([design, np.ones(n_fits)]), target)[0]
    return shares / shares.sum()


@dataclass(frozen=True)
class ConfidenceMix:
    """Shares at a few quantiles of the confidence, joined by straight lines."""

    #: Fine bands from the least confidence to the greatest, to place a row among them.
    scale: Bands
    #: A row for each band, from least to most confident, and a column for each fit.
    shares: Array

    def __call__(self, predictions: Array, confidence: Array) -> Array:
        tents = _tents(self.scale.position(confidence), len(self.shares))
        return (predictions * (tents @ self.shares)).sum(axis=1)


def band_levels(n_bands: int) -> Array:
    return np.linspace(0, 1, n_bands) if n_bands > 1 else np.array([0.5])


def mix_by_confidence(
    errors: Array, confidence: Array, counts: Array, prior: Array, n_bands: int
) -> ConfidenceMix:
    scale = Bands.at(confidence, np.linspace(0, 1, 41), counts)
    tents = _tents(scale.position(confidence), n_bands)
    # A band's least sure rows have the largest errors, and would set its shares.
    median = np.median(confidence) or 1.0
    lean = np.sqrt((confidence / median).clip(1 / _MOST_LEAN, _MOST_LEAN))
    shares = []
    for inside in tents.T * counts:
        leaning = inside * lean * inside.sum() / (inside @ lean or 1)
        shares.append(simplex_shares(errors, leaning, prior))
    return ConfidenceMix(scale, np.array(shares))


def _tents(level: Array, n_bands: int) -> Array:
    """Return how much each row belongs to each band. Each row's sum is 1."""
    knots = band_levels(n_bands)
    return np.column_stack([np.interp(level, knots, peak) for peak in np.eye(n_bands)])
