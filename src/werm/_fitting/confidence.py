"""Ranking rows by confidence, and cutting them into bands."""

import numpy as np

from werm._inputs.types import Array, ArrayLike


def weighted_quantile(values: Array, q: ArrayLike, weights: Array | None) -> Array:
    """Return the quantiles that integer weights and repeated rows agree on."""
    return np.quantile(values, np.asarray(q), weights=weights, method="inverted_cdf")


def top_margin(probabilities: Array) -> Array:
    ranked = np.sort(probabilities, axis=1)
    return ranked[:, -1] - (ranked[:, -2] if ranked.shape[1] > 1 else 0)


def rank(confidence: Array) -> tuple[Array, Array | slice]:
    """Return the rows from surest to least sure, and where each run of ties ends."""
    order = np.argsort(confidence)[::-1]
    ranked = confidence[order]
    is_last = np.append(ranked[1:] != ranked[:-1], True)
    return order, slice(None) if is_last.all() else np.flatnonzero(is_last)


def band_edges(confidence: Array, n_bands: int, weights: Array | None) -> Array:
    """Cut into bands of equal size. ``edges.searchsorted`` numbers a row's band."""
    return weighted_quantile(confidence, np.arange(1, n_bands) / n_bands, weights)
