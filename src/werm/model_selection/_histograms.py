"""Model-selection criteria for histogram densities, in closed form from bin counts."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse

from werm._inputs.arguments import check_count
from werm._inputs.bins import check_edges, check_inside
from werm._inputs.sample import check_numbers
from werm._inputs.types import Array, ArrayLike


class HistogramFamily:
    """Many histogram density estimators, scored all at once without fitting any.

    Every criterion is a sum over bins of a function of the counts, and models share
    bins, so each distinct bin is counted once. Methods return one value per model,
    for the least-squares loss. X has shape (n,) or (n, 1). Folds are consecutive
    blocks of rows, as in ``KFold``, and V must divide n; V = n is leave-one-out.

    Parameters
    ----------
    models : iterable of array-like
        The bin edges of each model. All must cover the same interval.

    Attributes
    ----------
    models : list of ndarray
        The edges.
    n_bins : ndarray of shape (n_models,)
        The number of bins of each model.

    See Also
    --------
    werm.learners.HistogramDensity : One histogram, as an estimator.
    werm.model_selection.criterion_variance : The variance of a histogram's criterion.

    References
    ----------
    Arlot and Lerasle, "Choice of V for V-Fold Cross-Validation in Least-Squares Density
    Estimation", JMLR 17, 2016.

    Examples
    --------
    >>> from werm.dgp import LinearDensity
    >>> from werm.model_selection import HistogramFamily
    >>> family = HistogramFamily.dyadic(500)
    >>> len(family)
    2268
    >>> X = LinearDensity().sample(500, random_state=0)
    >>> criterion = family.empirical_risk(X) + family.vfold_penalty(X, 5)
    >>> criterion.shape
    (2268,)
    """

    def __init__(self, models: Iterable[ArrayLike]) -> None:
        self.models = [check_edges(edges) for edges in models]
        if len({(edges[0], edges[-1]) for edges in self.models}) != 1:
            raise ValueError(
                "models must hold one or more sets of edges on one interval."
            )
        self.n_bins = np.array([len(edges) - 1 for edges in self.models])

        self._grid = np.unique(np.concatenate(self.models))
        places = [np.searchsorted(self._grid, edges) for edges in self.models]
        spans = np.hstack([[each[:-1], each[1:]] for each in places])
        (self._low, self._high), bins = np.unique(spans, axis=1, return_inverse=True)
        bins = bins.ravel()  # NumPy 2.0.0 gives it two axes
        widths = self._grid[self._high] - self._grid[self._low]
        owners = np.repeat(np.arange(len(self)), self.n_bins)
        # Multiplying by this sums value / width over each model's bins.
        self._per_width = sparse.csr_array((1 / widths[bins], (owners, bins)))

    @classmethod
    def regular(cls, max_bins: int) -> Self:
        """Return the family "Regu": 1 to ``max_bins`` equal bins on [0, 1]."""
        check_count(max_bins, "max_bins")
        return cls(np.arange(m + 1) / m for m in range(1, max_bins + 1))

    @classmethod
    def dyadic(cls, n: int) -> Self:
        """Return the family "Dya2" on [0, 1] for a sample of size n.

        With m the integer part of n / log(n), each model cuts at some k / m, then
        makes 2**i <= k equal bins on the left and 2**j <= m - k on the right.
        """
        check_count(n, "n", 2)
        m = int(n / math.log(n))

        def halvings(start: int, length: int) -> list[Array]:
            counts = 2 ** np.arange(length.bit_length())
            return [(start + length * np.arange(c + 1) / c) / m for c in counts]

        return cls(
            np.append(left, right[1:])
            for k in range(1, m)
            for left in halvings(0, k)
            for right in halvings(k, m - k)
        )

    def __len__(self) -> int:
        return len(self.models)

    def empirical_risk(self, X: ArrayLike) -> Array:
        """Return the training loss, which is minus the histogram's squared norm."""
        return -(self._per_width @ self._frequencies(X)[0] ** 2)

    def vfold_penalty(self, X: ArrayLike, n_folds: int) -> Array:
        """Return the V-fold penalty."""
        check_equal_folds(len(np.asarray(X)), n_folds)
        if n_folds == len(np.asarray(X)):
            shares = self._frequencies(X)[0]
            spread = shares * (1 - shares)
        else:
            spread = self._frequencies(X, n_folds).var(axis=0)
        return 2 / (n_folds - 1) * (self._per_width @ spread)

    def vfold(self, X: ArrayLike, n_folds: int) -> Array:
        """Return the plain V-fold criterion."""
        penalty = self.vfold_penalty(X, n_folds)
        return self.empirical_risk(X) + (n_folds - 0.5) / (n_folds - 1) * penalty

    def cp_penalty(self, n: int) -> Array:
        """Return Mallows' C_p penalty on [0, 1], ``2 * n_bins / n``."""
        check_count(n, "n")
        return 2 * self.n_bins / (n * (self._grid[-1] - self._grid[0]))

    def expected_ideal_penalty(self, density: Any, n: int) -> Array:
        """Return the mean gap between risk and training loss under a density."""
        check_count(n, "n")
        mass = self._masses(density)
        return 2 / n * (self._per_width @ (mass * (1 - mass)))

    def excess_risk(self, X: ArrayLike, density: Any) -> Array:
        """Return the squared L2 distance from each fitted histogram to the density.

        The density needs ``cdf`` and ``squared_norm``, as in ``werm.dgp``.
        """
        shares = self._frequencies(X)[0]
        mass = self._masses(density)
        return density.squared_norm() + self._per_width @ (shares * (shares - 2 * mass))

    def expected_excess_risk(self, density: Any, n: int) -> Array:
        """Return the mean of :meth:`excess_risk` over samples of size n."""
        bias = density.squared_norm() - self._per_width @ self._masses(density) ** 2
        return bias + self.expected_ideal_penalty(density, n) / 2

    def _frequencies(self, X: ArrayLike, n_folds: int = 1) -> Array:
        """Return the share of each fold's rows in each distinct bin."""
        x = check_numbers(X, "X")
        check_inside(x, self._grid)
        size = len(x) // n_folds
        width = len(self._grid)
        cells = np.arange(len(x)) // size * width + np.digitize(x, self._grid[1:-1]) + 1
        counts = np.bincount(cells, minlength=n_folds * width).reshape(n_folds, width)
        below = counts.cumsum(axis=1) / size
        return below.take(self._high, axis=1) - below.take(self._low, axis=1)

    def _masses(self, density: Any) -> Array:
        below = density.cdf(self._grid)
        return below[self._high] - below[self._low]


def check_equal_folds(n: int, n_folds: int) -> None:
    check_count(n_folds, "n_folds", 2)
    if n_folds > n or n % n_folds:
        raise ValueError(
            f"The closed form needs equal folds, but n_folds={n_folds} does not divide "
            f"n={n}. VFoldSearchCV with HistogramDensity takes unequal folds."
        )
