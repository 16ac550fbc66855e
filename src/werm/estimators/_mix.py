"""The mix of the blend and the stack: shares of several fits, by confidence."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls

from werm._fitting.estimators import grid_values, layers
from werm._inputs.bins import band_edges, weighted_quantile
from werm._inputs.types import Array, Estimator

MOST_BANDS = 100
# The penalty that pulls a band's shares to the prior weighs as much as this many rows.
_PULL = 4.0
_MOST_CONFIDENCE_RATIO = 100
# A row's confidence is turned into a quantile by interpolating between this many.
_N_QUANTILES = 41


@dataclass(frozen=True)
class Mix:
    #: The confidences between the bands or, if ``smooth``, at fine quantiles.
    edges: Array
    #: Whether the shares are joined by straight lines, or step from band to band.
    smooth: bool
    #: A row for each band, from least to most confident, and a column for each fit.
    shares: Array

    def __call__(self, fits: Array, confidence: Array) -> Array:
        return (fits * (self.membership(confidence) @ self.shares)).sum(axis=1)

    def membership(self, confidence: Array) -> Array:
        """Return how much each row belongs to each band. Each row's sum is 1."""
        peaks = np.eye(len(self.shares))
        if not self.smooth:
            return peaks[self.edges.searchsorted(confidence)]
        # Tied edges share the mean of their quantile levels.
        values, which = np.unique(self.edges, return_inverse=True)
        places = np.bincount(which, np.linspace(0, 1, len(which))) / np.bincount(which)
        level = np.interp(confidence, values, places)
        knots = band_levels(len(peaks))
        return np.column_stack([np.interp(level, knots, peak) for peak in peaks])


def band_levels(n_bands: int) -> Array:
    return np.linspace(0, 1, n_bands) if n_bands > 1 else np.array([0.5])


def stepped_mix(
    errors: Array, confidence: Array, weights: Array, n_bands: int, constant: bool
) -> Mix:
    """Choose each band's shares, from out-of-fold errors with a column for each fit.

    If ``constant``, all bands get the same shares.
    """
    edges = band_edges(confidence, n_bands, weights)
    in_band = edges.searchsorted(confidence) == np.arange(n_bands)[:, np.newaxis]
    shares = [simplex_shares(errors, weights * (rows | constant)) for rows in in_band]
    return Mix(edges, smooth=False, shares=np.array(shares))


def smooth_mix(
    errors: Array,
    confidence: Array,
    weights: Array,
    n_bands: int,
    prior: Array,
    constant: bool = False,
) -> Mix:
    """Choose shares at ``n_bands`` quantiles of confidence, drawn towards ``prior``.

    Each is least squares on the rows under a tent that peaks at its quantile. If
    ``constant``, all get the same shares.
    """
    weights = weights / weights.mean()
    edges = weighted_quantile(confidence, np.linspace(0, 1, _N_QUANTILES), weights)
    mix = Mix(edges, smooth=True, shares=np.empty((n_bands, errors.shape[1])))
    # A band's least sure rows have the largest errors, and would set its shares. So its
    # rows count by the root of their confidence, within limits.
    relative = confidence / (np.median(confidence) or 1.0)
    lean = np.sqrt(relative.clip(1 / _MOST_CONFIDENCE_RATIO, _MOST_CONFIDENCE_RATIO))
    shares = []
    for tent in mix.membership(confidence).T:
        inside = weights if constant else weights * tent
        leaning = inside * lean * inside.sum() / (inside @ lean or 1)
        shares.append(simplex_shares(errors, leaning, prior))
    return replace(mix, shares=np.array(shares))


def simplex_shares(errors: Array, weights: Array, prior: Array | None = None) -> Array:
    """Return the shares, summing to 1, whose mix has the least squared error.

    ``errors`` has a column for each fit, and ``weights`` should average about 1, since
    the ``prior`` counts as a few rows. With nothing to go by, the result is the prior,
    or else the first fit.
    """
    n_fits = errors.shape[1]
    design = errors * np.sqrt(weights / (weights.sum() or 1))[:, np.newaxis]
    sizes = np.linalg.norm(design, axis=0)
    if not sizes.any():
        return np.eye(n_fits)[0] if prior is None else prior
    design = design / sizes[sizes > 0].min()
    if prior is not None:
        pull = np.sqrt(_PULL / weights.sum()) * (np.eye(n_fits) - prior[:, np.newaxis])
        design = np.vstack([design, pull])
    # The loss is homogeneous in the shares, so any penalty on their sum gives the
    # constrained minimiser up to a factor.
    target = np.append(np.zeros(len(design)), 1)
    shares = nnls(np.vstack([design, np.ones(n_fits)]), target)[0]
    return shares / shares.sum()


def check_all_or_none_monotone(learners: dict[str, Estimator]) -> bool:
    """Tell whether all are monotone. Their mix is so only with constant shares."""
    kinds = {name: _constraints(learner) for name, learner in learners.items()}
    free = [name for name in kinds if not kinds[name]]
    bound = [name for name in kinds if kinds[name] - {"positive"}]
    if free and bound:
        raise ValueError(
            f"In estimators, {bound[0]!r} has a monotone constraint and {free[0]!r} "
            "has none, so their mix would not be monotone. Constrain all, or none."
        )
    return not free


def _constraints(learner: Estimator) -> set[str]:
    """Name the parameters that constrain it, as they are or as a search tries them."""
    names = set()
    for layer in layers(learner):
        own = layer.get_params(deep=False) if hasattr(layer, "get_params") else {}
        for name, value in [*own.items(), *grid_values(layer)]:
            if re.fullmatch("monoton(ic|e)_c(st|onstraints?)|mc|positive", name):
                # The libraries take lists, dicts by column, and text such as "(1,0)".
                signs = list(value.values()) if isinstance(value, dict) else value
                if "1" in signs if isinstance(signs, str) else np.any(signs):
                    names.add(name)
            elif name == "increasing":
                names.add(name)
            elif name not in own and hasattr(value, "fit"):  # a learner in the grid
                names |= _constraints(value)
    return names
