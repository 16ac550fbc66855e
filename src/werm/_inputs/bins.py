"""Cutting a line of numbers: into bins, at quantiles, and by rank."""

import numpy as np

from werm._inputs.types import Array, ArrayLike


def check_edges(bins: ArrayLike) -> Array:
    edges = np.asarray(bins, dtype=np.float64)
    increasing = edges.ndim == 1 and len(edges) > 1 and np.all(np.diff(edges) > 0)
    if not increasing or not np.isfinite(edges).all():
        raise ValueError(
            f"Bin edges must be two or more increasing numbers; got {bins!r}."
        )
    return edges


def check_inside(x: Array, edges: Array) -> None:
    if x.min() < edges[0] or x.max() > edges[-1]:
        raise ValueError(
            f"X runs from {x.min():g} to {x.max():g}, outside the bins, which cover "
            f"[{edges[0]:g}, {edges[-1]:g}]. Widen the bins or rescale X."
        )


def weighted_quantile(values: Array, q: ArrayLike, weights: Array | None) -> Array:
    """Return the quantiles that integer weights and repeated rows agree on."""
    return np.quantile(values, np.asarray(q), weights=weights, method="inverted_cdf")


def rank(confidence: Array) -> tuple[Array, Array, Array | slice]:
    """Return the rows from the surest down, their confidences, and where ties end."""
    order = np.argsort(confidence)[::-1]
    ranked = confidence[order]
    is_last = np.append(ranked[1:] != ranked[:-1], True)
    return order, ranked, slice(None) if is_last.all() else np.flatnonzero(is_last)


def band_edges(confidence: Array, n_bands: int, weights: Array | None) -> Array:
    """Cut into bands of equal size. ``edges.searchsorted`` numbers a row's band."""
    return weighted_quantile(confidence, np.arange(1, n_bands) / n_bands, weights)
