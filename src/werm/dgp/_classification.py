"""Binary classification processes, with labels 0 and 1."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from werm._inputs.arguments import check_count, check_number
from werm._inputs.types import Array, ArrayLike, Seed
from werm.dgp._inputs import features, only_feature, sampler

# The clusters 0', 0, 1 and 1' of the paper, in that order.
_SHARES = np.array([0.5, 0.25, 0.2, 0.05])
_CENTRES = np.array([[-10.0, 0.0], [-3.0, 0.0], [3.0, 0.0], [12.0, 0.0]])
_COVARIANCE = np.array([[2.0, 0.5], [0.5, 2.0]])


class _BinaryProcess(ABC):
    """Everything that follows from the law of x and from eta."""

    @abstractmethod
    def _draw_features(self, n: int, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def eta(self, X: ArrayLike) -> Array:
        """Return the probability that y is 1 given x."""

    def sample(self, n: int, random_state: Seed = None) -> tuple[Array, Array]:
        """Draw n rows X and their labels y, which are 0 or 1."""
        rng = sampler(n, random_state)
        X = self._draw_features(n, rng)
        return X, (rng.random(n) < self.eta(X)).astype(int)

    def bayes(self, X: ArrayLike) -> Array:
        """Return the likelier label; 1 on a tie."""
        return (self.eta(X) >= 0.5).astype(int)

    def weight(self, X: ArrayLike) -> Array:
        """Return the margin, ``abs(2 * eta - 1)``."""
        return np.abs(2 * self.eta(X) - 1)


@dataclass(frozen=True)
class NoisyMixture(_BinaryProcess):
    """The classification experiment of Zhang et al. (2024), section 5.2.

    Four Gaussian clusters lie along the first of two features. A point's clean label
    is 1 if it more likely came from the two on the right. Labels in the leftmost
    cluster, which holds half the data, are then flipped at random.

    Parameters
    ----------
    p_flip : float in [0, 0.5], default=0.49
        The chance of a flip.

    See Also
    --------
    werm.learners.HalfPlaneClassifier : The minimiser over half-planes.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm.dgp import NoisyMixture
    >>> NoisyMixture().weight([[-10.0, 0.0], [3.0, 0.0]]).round(2)
    array([0.02, 1.  ])
    """

    p_flip: float = 0.49

    def __post_init__(self) -> None:
        check_number(self.p_flip, "p_flip", 0, 0.5, "[]")

    def _draw_features(self, n: int, rng: np.random.Generator) -> Array:
        centres = rng.choice(_CENTRES, n, p=_SHARES)
        noise = rng.multivariate_normal([0, 0], _COVARIANCE, n, method="cholesky")
        return centres + noise

    def eta(self, X: ArrayLike) -> Array:
        """Return the probability that y is 1 given x, mixed over the hidden cluster."""
        directions = np.linalg.solve(_COVARIANCE, _CENTRES.T)
        offsets = np.log(_SHARES) - np.diag(_CENTRES @ directions) / 2
        cluster = softmax(features(X, 2) @ directions + offsets, axis=1)
        flip = self.p_flip * cluster[:, 0]
        return np.where(cluster[:, 2:].sum(axis=1) > 0.5, 1 - flip, flip)


@dataclass(frozen=True)
class ThresholdTrap(_BinaryProcess):
    """The process on which ERM provably fails: Zhang et al. (2024), appendix A.7.

    Each row lies on one axis, chosen at random. Its coordinate is -0.1, is +0.1 or
    lies in [-2, -1], each with probability ``gamma / 32`` and with a clean label
    that follows the sign. Otherwise it lies in [1, 2], where the margin is ``gamma``.

    Parameters
    ----------
    gamma : float in (0, 1], default=0.02
        The margin of the noisy rows.
    n_features : int, default=1
        The number of axes.

    See Also
    --------
    werm.learners.ThresholdClassifier : The exact minimiser over thresholds.
    werm.dgp.HiddenSigns : A hard case for every learner.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm.dgp import ThresholdTrap
    >>> ThresholdTrap().eta([[-0.1], [0.1], [1.5]])
    array([0.  , 1.  , 0.51])
    """

    gamma: float = 0.02
    n_features: int = 1

    def __post_init__(self) -> None:
        check_number(self.gamma, "gamma", 0, 1, "(]")
        check_count(self.n_features, "n_features")

    def _draw_features(self, n: int, rng: np.random.Generator) -> Array:
        part = (rng.random(n) / (self.gamma / 32)).clip(max=3).astype(int)
        far = rng.uniform(1, 2, n)
        X = np.zeros((n, self.n_features))
        axis = rng.integers(self.n_features, size=n)
        X[np.arange(n), axis] = np.choose(part, [-far, -0.1, 0.1, far])
        return X

    def eta(self, X: ArrayLike) -> Array:
        """Return the probability that y is 1 given x."""
        x = features(X, self.n_features).sum(axis=1)
        return np.select([x < 0, x < 1], [0.0, 1.0], (1 + self.gamma) / 2)


@dataclass(frozen=True)
class TsybakovTrap(_BinaryProcess):
    """A trap whose noisy rows are as scarce as Tsybakov's condition asks.

    The one feature takes three values. At 1 the margin is ``gamma``, and the mass is
    ``gamma ** exponent``. So the chance of a margin of u or less is at most
    ``u ** exponent``. At 0 the label is always 1. The other rows are at -1, with label
    0. The chapter :doc:`/book/open-questions` uses it.

    Parameters
    ----------
    gamma : float in (0, 1), default=0.1
        The margin of the noisy rows.
    clean_mass : float, default=0.01
        The probability of the clean point at 0.
    exponent : float, default=1.0
        The exponent of Tsybakov's condition.

    See Also
    --------
    werm.theory.tsybakov_bound : The plain risk that a weighted risk implies.

    Examples
    --------
    >>> from werm.dgp import TsybakovTrap
    >>> TsybakovTrap(gamma=0.2, exponent=2).masses
    array([0.95, 0.01, 0.04])
    """

    gamma: float = 0.1
    clean_mass: float = 0.01
    exponent: float = 1.0

    def __post_init__(self) -> None:
        check_number(self.gamma, "gamma", 0, 1)
        check_number(self.exponent, "exponent", 0)
        check_number(self.clean_mass, "clean_mass", 0, 1 - self.gamma**self.exponent)

    @property
    def masses(self) -> Array:
        """The probabilities of -1, 0 and 1."""
        noisy = self.gamma**self.exponent
        return np.array([1 - self.clean_mass - noisy, self.clean_mass, noisy])

    def _draw_features(self, n: int, rng: np.random.Generator) -> Array:
        return rng.choice([-1.0, 0.0, 1.0], (n, 1), p=self.masses)

    def eta(self, X: ArrayLike) -> Array:
        """Return the probability that y is 1 given x."""
        x = only_feature(X)
        return np.select([x < -0.5, x < 0.5], [0.0, 1.0], (1 + self.gamma) / 2)


@dataclass(frozen=True)
class HiddenSigns(_BinaryProcess):
    """A hard case for every learner, after Zhang et al. (2024), appendix A.6.

    The one feature is a cell number. Cell j has ``eta = (1 + signs[j] * margin) / 2``.
    One more cell, numbered ``len(signs)``, is pure noise. No cell says anything
    about another, which is what a minimax lower bound needs.

    Parameters
    ----------
    signs : tuple of -1 and 1, default=(1, -1)
        Which label is likelier in each informative cell.
    margin : float in (0, 1], default=0.2
        The margin in those cells.
    mass : float in (0, 1], default=0.5
        Their total probability, shared equally.

    See Also
    --------
    werm.dgp.ThresholdTrap : The process on which ERM fails.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm.dgp import HiddenSigns
    >>> HiddenSigns(signs=(1, -1), margin=0.2).eta([[0], [1], [2]])
    array([0.6, 0.4, 0.5])
    """

    signs: tuple[int, ...] = (1, -1)
    margin: float = 0.2
    mass: float = 0.5

    def __post_init__(self) -> None:
        if np.ndim(self.signs) != 1 or set(np.abs(self.signs)) != {1}:
            raise ValueError(f"signs must be a tuple of -1 and 1; got {self.signs!r}.")
        check_number(self.margin, "margin", 0, 1, "(]")
        check_number(self.mass, "mass", 0, 1, "(]")

    def _draw_features(self, n: int, rng: np.random.Generator) -> Array:
        n_cells = len(self.signs)
        return np.floor(rng.random((n, 1)) / self.mass * n_cells).clip(max=n_cells)

    def eta(self, X: ArrayLike) -> Array:
        """Return the probability that y is 1 given x."""
        cell = only_feature(X)
        if not np.isin(cell, np.arange(len(self.signs) + 1)).all():
            raise ValueError(f"X must hold cell numbers from 0 to {len(self.signs)}.")
        return (1 + self.margin * np.append(self.signs, 0)[cell.astype(int)]) / 2


@dataclass(frozen=True)
class PowerMargin(_BinaryProcess):
    """A threshold at 0 whose margin fades towards it: Tsybakov noise.

    x is uniform on [-1, 1] and the margin is ``abs(x) ** power``, so Tsybakov's
    condition holds with exponent ``1 / power``.

    Parameters
    ----------
    power : float, default=1.0
        0 gives clean labels, and 1 makes eta a line.

    See Also
    --------
    werm.learners.ThresholdClassifier : The exact minimiser over thresholds.

    References
    ----------
    Tsybakov, "Optimal aggregation of classifiers in statistical learning", 2004.

    Examples
    --------
    >>> from werm.dgp import PowerMargin
    >>> PowerMargin(power=2).weight([[-0.5], [0.1]]).round(2)
    array([0.25, 0.01])
    """

    power: float = 1.0

    def __post_init__(self) -> None:
        check_number(self.power, "power", 0, brackets="[)")

    def _draw_features(self, n: int, rng: np.random.Generator) -> Array:
        return rng.uniform(-1, 1, (n, 1))

    def eta(self, X: ArrayLike) -> Array:
        """Return the probability that y is 1 given x."""
        x = only_feature(X).clip(-1, 1)
        return (1 + np.sign(x) * np.abs(x) ** self.power) / 2
