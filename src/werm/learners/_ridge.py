"""Ridge regression whose penalty is chosen by leaving out each row."""

import numpy as np

from werm._inputs.types import Array


def tuned_ridge(
    design: Array, y: Array, weights: Array, penalties: Array
) -> tuple[Array, float]:
    """Return ``RidgeCV``'s slopes and intercept, without its checks and copies."""
    root, total = np.sqrt(weights), weights.sum()
    x_mean, y_mean = weights @ design / total, weights @ y / total
    design, y = (design - x_mean) * root[:, np.newaxis], (y - y_mean) * root
    if design.shape[1] > len(y):
        scores, singular, vectors = np.linalg.svd(design, full_matrices=False)
        values, vectors, scores = singular**2, vectors.T, scores * singular
    else:
        values, vectors = np.linalg.eigh(design.T @ design)
        scores = design @ vectors
    shrink = 1 / (values.clip(min=0)[:, np.newaxis] + penalties)
    slopes = shrink * (y @ scores)[:, np.newaxis]
    leverage = scores**2 @ shrink + (weights / total)[:, np.newaxis]
    left_out = (y[:, np.newaxis] - scores @ slopes) / (1 - leverage).clip(min=1e-12)
    best = vectors @ slopes[:, np.square(left_out).sum(axis=0).argmin()]
    return best, y_mean - x_mean @ best
