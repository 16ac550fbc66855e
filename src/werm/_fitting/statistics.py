"""Summaries of residuals, weights and confidences that several parts share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from werm._inputs.targets import check_numbers
from werm._inputs.types import Array

# A size this many times the 99th percentile would set a variance by itself.
_DWARFING = 20


def weighted_quantile(values: Array, q: float | Array, weights: Array | None) -> Array:
    """Return the quantiles that integer weights and repeated rows agree on."""
    return np.quantile(values, q, weights=weights, method="inverted_cdf")


def effective_sample_size(weights: Array) -> float:
    """Return Kish's count of equally weighted rows that would be as informative."""
    shares = weights / weights.sum()
    return float(1 / np.square(shares).sum())


def residuals_of(y: Array, prediction: ArrayLike) -> Array:
    residuals = y - check_numbers(prediction, "the learner's prediction")
    # Rounding error has a pattern too, and it must not turn into weights.
    no_noise = np.abs(residuals) <= 1e-13 * np.abs(y)
    return np.where(no_noise | (np.ptp(y) == 0), 0.0, residuals)


def dwarfing(sizes: Array) -> Array:
    """Mark the few sizes, if any, that dwarf all the others."""
    usual = np.sort(sizes)[-max(1, len(sizes) // 100) - 1 :][0]
    return (sizes > _DWARFING * usual) & (usual > 0 and len(sizes) >= 10)


def capped_sizes(residuals: Array) -> Array:
    """Return the absolute residuals, with any that dwarf the rest cut down."""
    sizes = np.abs(residuals)
    return sizes.clip(max=sizes[~dwarfing(sizes)].max())


def error_size(confidence: Array, power: int = 2) -> Array:
    """Turn a confidence into the units of y. A confidence of 0 gives infinity."""
    with np.errstate(divide="ignore"):
        return confidence ** (-1 / power)


def top_margin(probabilities: Array) -> Array:
    ranked = np.sort(probabilities, axis=1)
    return ranked[:, -1] - (ranked[:, -2] if ranked.shape[1] > 1 else 0)


def rank(confidence: Array) -> tuple[Array, Array | slice]:
    """Return the rows from surest to least sure, and where each run of ties ends."""
    order = np.argsort(confidence)[::-1]
    ranked = confidence[order]
    is_last = np.append(ranked[1:] != ranked[:-1], True)
    return order, slice(None) if is_last.all() else np.flatnonzero(is_last)


@dataclass(frozen=True)
class Bands:
    """Bands of confidence, from the least sure up. An edge is in the lower band."""

    edges: Array

    @classmethod
    def at(cls, confidence: Array, cuts: ArrayLike, counts: Array | None) -> Self:
        """Cut at these quantiles."""
        return cls(weighted_quantile(confidence, np.asarray(cuts), counts))

    @classmethod
    def even(cls, confidence: Array, n_bands: int, counts: Array | None) -> Self:
        return cls.at(confidence, np.arange(1, n_bands) / n_bands, counts)

    def __call__(self, confidence: Array) -> Array:
        """Number each row's band."""
        return np.searchsorted(self.edges, confidence)

    def position(self, confidence: Array) -> Array:
        """Run from 0 at the first edge to 1 at the last, without jumps."""
        values, which = np.unique(self.edges, return_inverse=True)
        places = np.bincount(which, np.linspace(0, 1, len(which))) / np.bincount(which)
        return np.interp(confidence, values, places)
