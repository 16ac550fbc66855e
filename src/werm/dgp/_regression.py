"""Regression processes with noise that depends on x."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from werm._inputs.arguments import check_number
from werm._inputs.types import Array, ArrayLike, Seed
from werm.dgp._inputs import only_feature, sampler


@dataclass(frozen=True)
class SineRegression:
    """The regression experiment of Zhang et al. (2024), section 5.1.

    x is uniform on [0, 10], and y is ``x * sin(x)`` plus Gaussian noise of variance
    ``noise**2 * (1 + x**2)``.

    Parameters
    ----------
    noise : float, default=0.3
        Standard deviation of the noise at x = 0.

    See Also
    --------
    werm.dgp.BoundedRegression : Regression with bounded noise.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm.dgp import SineRegression
    >>> SineRegression().variance([[0.0], [3.0]])
    array([0.09, 0.9 ])
    """

    noise: float = 0.3

    def __post_init__(self) -> None:
        check_number(self.noise, "noise", 0)

    def sample(self, n: int, random_state: Seed = None) -> tuple[Array, Array]:
        """Draw X of shape (n, 1) and y of shape (n,)."""
        rng = sampler(n, random_state)
        X = rng.uniform(0, 10, (n, 1))
        return X, self.bayes(X) + np.sqrt(self.variance(X)) * rng.standard_normal(n)

    def bayes(self, X: ArrayLike) -> Array:
        """Return the mean of y given x."""
        x = only_feature(X)
        return x * np.sin(x)

    def variance(self, X: ArrayLike) -> Array:
        """Return the variance of y given x."""
        return self.noise**2 * (1 + only_feature(X) ** 2)

    def weight(self, X: ArrayLike) -> Array:
        """Return one over the variance."""
        return 1 / self.variance(X)


@dataclass(frozen=True)
class BoundedRegression:
    """A line with bounded noise, quiet on the left and loud on the right.

    x is uniform on [-1, 1] and y is ``x / 2`` plus uniform noise. This meets the
    assumptions of section 4.2 of Zhang et al. (2024).

    Parameters
    ----------
    gamma : float in (0, 1], default=0.1
        The smallest weight: the variance is ``1 / gamma`` where x > 0.
    min_variance : float in (0, 1], default=0.5
        The variance where x <= 0.

    See Also
    --------
    werm.dgp.SineRegression : The paper's regression experiment.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm.dgp import BoundedRegression
    >>> BoundedRegression(gamma=0.01).weight([[-0.5], [0.5]])
    array([2.  , 0.01])
    """

    gamma: float = 0.1
    min_variance: float = 0.5

    def __post_init__(self) -> None:
        check_number(self.gamma, "gamma", 0, 1, "(]")
        check_number(self.min_variance, "min_variance", 0, 1, "(]")

    def sample(self, n: int, random_state: Seed = None) -> tuple[Array, Array]:
        """Draw X of shape (n, 1) and y of shape (n,)."""
        rng = sampler(n, random_state)
        X = rng.uniform(-1, 1, (n, 1))
        return X, self.bayes(X) + np.sqrt(3 * self.variance(X)) * rng.uniform(-1, 1, n)

    def bayes(self, X: ArrayLike) -> Array:
        """Return the mean of y given x."""
        return only_feature(X) / 2

    def variance(self, X: ArrayLike) -> Array:
        """Return the variance of y given x."""
        return np.where(only_feature(X) > 0, 1 / self.gamma, self.min_variance)

    def weight(self, X: ArrayLike) -> Array:
        """Return one over the variance."""
        return 1 / self.variance(X)


@dataclass(frozen=True)
class LocationScale:
    """A process whose every quantile is a line, for absolute and pinball loss.

    x is uniform on [0, 1] and y is ``1 + 2 * x + scale(x) * noise``, with standard
    Gaussian noise and ``scale(x) = min_scale + slope * x``.

    Parameters
    ----------
    quantile : float in (0, 1), default=0.5
        The quantile that ``bayes`` returns.
    min_scale : float, default=0.1
        The scale at x = 0.
    slope : float, default=2.0
        How fast the scale grows; 0 gives constant noise.

    See Also
    --------
    werm.InverseScale : The weight for absolute and pinball loss.

    Examples
    --------
    >>> from werm.dgp import LocationScale
    >>> LocationScale(quantile=0.9).bayes([[0.0]]).round(3)
    array([1.128])
    """

    quantile: float = 0.5
    min_scale: float = 0.1
    slope: float = 2.0

    def __post_init__(self) -> None:
        check_number(self.quantile, "quantile", 0, 1)
        check_number(self.min_scale, "min_scale", 0)
        check_number(self.slope, "slope", 0, brackets="[)")

    def sample(self, n: int, random_state: Seed = None) -> tuple[Array, Array]:
        """Draw X of shape (n, 1) and y of shape (n,)."""
        rng = sampler(n, random_state)
        X = rng.uniform(0, 1, (n, 1))
        return X, self._at(X, rng.standard_normal(n))

    def bayes(self, X: ArrayLike) -> Array:
        """Return the chosen quantile of y given x."""
        return self._at(X, stats.norm.ppf(self.quantile))

    def scale(self, X: ArrayLike) -> Array:
        """Return the standard deviation of y given x."""
        return self.min_scale + self.slope * only_feature(X)

    def weight(self, X: ArrayLike) -> Array:
        """Return one over the scale."""
        return 1 / self.scale(X)

    def _at(self, X: ArrayLike, noise: Array | float) -> Array:
        return 1 + 2 * only_feature(X) + self.scale(X) * noise
