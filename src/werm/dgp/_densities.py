"""The two densities on [0, 1] of Arlot and Lerasle's V-fold simulations."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import ndtr

from werm._inputs.types import Array, ArrayLike, Seed
from werm.dgp._inputs import sampler

_SPIKE_MEANS = np.array([0.1, 0.2, 0.3, 0.4])
_SPIKE_SD = 1 / 60


@dataclass(frozen=True)
class LinearDensity:
    """Setting "L": ``10 * x / 3`` up to 1/3, then ``1 + x / 3``.

    See Also
    --------
    werm.dgp.SpikyDensity : A density with spikes.

    References
    ----------
    Arlot and Lerasle, "Choice of V for V-Fold Cross-Validation in Least-Squares Density
    Estimation", JMLR 17, 2016.

    Examples
    --------
    >>> from werm.dgp import LinearDensity
    >>> LinearDensity().pdf([0.3, 0.6])
    array([1. , 1.2])
    """

    def sample(self, n: int, random_state: Seed = None) -> Array:
        """Draw n points, as an array of shape (n, 1)."""
        u = sampler(n, random_state).random((n, 1))
        return np.where(u < 5 / 27, np.sqrt(0.6 * u), np.sqrt(10 + 6 * u) - 3)

    def pdf(self, x: ArrayLike) -> Array:
        """Return the density at x."""
        x = np.asarray(x, dtype=float)
        return np.where(x < 1 / 3, 10 * x / 3, 1 + x / 3) * ((x >= 0) & (x <= 1))

    def cdf(self, x: ArrayLike) -> Array:
        """Return the probability of falling below x."""
        t = np.clip(np.asarray(x, dtype=float), 0, 1)
        return np.where(t < 1 / 3, 5 * t**2 / 3, t + (t**2 - 1) / 6)

    def squared_norm(self) -> float:
        """Return the integral of the squared density."""
        return 92 / 81


@dataclass(frozen=True)
class SpikyDensity:
    """Setting "S": a ramp on [1/2, 1] of mass 0.8, and four narrow Gaussian spikes.

    The spikes sit at 0.1, 0.2, 0.3 and 0.4, with standard deviation 1/60.

    See Also
    --------
    werm.dgp.LinearDensity : A smooth density.

    References
    ----------
    Arlot and Lerasle, "Choice of V for V-Fold Cross-Validation in Least-Squares Density
    Estimation", JMLR 17, 2016.

    Examples
    --------
    >>> from werm.dgp import SpikyDensity
    >>> SpikyDensity().cdf([0.5, 1.0]).round(6)
    array([0.2, 1. ])
    """

    def sample(self, n: int, random_state: Seed = None) -> Array:
        """Draw n points, as an array of shape (n, 1)."""
        rng = sampler(n, random_state)
        x = (1 + np.sqrt(rng.random(n))) / 2
        pending = np.flatnonzero(rng.random(n) < 0.2)
        means = rng.choice(_SPIKE_MEANS, n)
        while len(pending):
            x[pending] = rng.normal(means[pending], _SPIKE_SD)
            pending = pending[(x[pending] < 0) | (x[pending] > 1)]
        return x[:, np.newaxis]

    def pdf(self, x: ArrayLike) -> Array:
        """Return the density at x."""
        x = np.asarray(x, dtype=float)
        ramp = (8 * x - 4) * ((x >= 0.5) & (x <= 1))
        spikes = stats.norm.pdf(x[..., np.newaxis], _SPIKE_MEANS, _SPIKE_SD)
        spikes /= _below(1.0)
        return 0.8 * ramp + 0.05 * spikes.sum(axis=-1) * ((x >= 0) & (x <= 1))

    def cdf(self, x: ArrayLike) -> Array:
        """Return the probability of falling below x."""
        x = np.asarray(x, dtype=float)
        ramp = (2 * x.clip(0.5, 1) - 1) ** 2
        return 0.8 * ramp + 0.05 * (_below(x.clip(0, 1)) / _below(1.0)).sum(axis=-1)

    def squared_norm(self) -> float:
        """Return the integral of the squared density."""
        # Two Gaussians overlap by a Gaussian density at the distance between them. The
        # spikes' tails beyond [0, 1/2] change only the ninth digit.
        pairs = stats.norm.pdf(_SPIKE_MEANS, _SPIKE_MEANS[:, None], _SPIKE_SD * 2**0.5)
        return float(0.8**2 * 8 / 3 + 0.05**2 * pairs.sum())


def _below(x: Array | float) -> Array:
    """Return the mass that each untruncated spike puts on [0, x]."""
    z = np.subtract.outer(x, _SPIKE_MEANS) / _SPIKE_SD
    return ndtr(z) - ndtr(-_SPIKE_MEANS / _SPIKE_SD)
