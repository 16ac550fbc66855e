"""Piecewise-constant estimators of one feature."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin, RegressorMixin

from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count
from werm._inputs.bins import check_edges, check_inside
from werm._inputs.sample import check_sample_weight
from werm._inputs.types import Array, ArrayLike
from werm.learners._inputs import fit_arrays, predict_array


class _Histogram(BaseEstimator):
    def __init__(
        self, bins: int | ArrayLike = 10, *, bounds: tuple[float, float] = (0.0, 1.0)
    ) -> None:
        self.bins = bins
        self.bounds = bounds

    def _fit_bins(self, X: Array) -> Array:
        """Set ``edges_``, and return the bin of each row."""
        bins: Any = self.bins
        if np.ndim(bins) == 0:
            check_count(bins, "bins")
            low, high = check_edges(self.bounds)
            bins = np.append(low + (high - low) * np.arange(bins) / bins, high)
        self.edges_ = check_edges(bins)
        check_inside(X, self.edges_)
        return np.digitize(X[:, 0], self.edges_[1:-1])


class Regressogram(RegressorMixin, _Histogram):
    """The weighted mean of y in each bin of one feature.

    Parameters
    ----------
    bins : int or array-like, default=10
        A number of equal bins over ``bounds``, or the edges themselves.
    bounds : (float, float), default=(0.0, 1.0)
        The interval to cut. It is fixed in advance so that all folds share the bins.
        Training rows outside it are an error; new rows get the nearest bin.

    Attributes
    ----------
    edges_ : ndarray of shape (n_bins + 1,)
        The edges.
    means_ : ndarray of shape (n_bins,)
        The prediction in each bin. An empty bin gets the overall mean.

    See Also
    --------
    werm.learners.NadarayaWatson : A local mean under a kernel.

    Examples
    --------
    >>> from werm.learners import Regressogram
    >>> Regressogram(2).fit([[0.1], [0.2], [0.9]], [1, 3, 7]).means_
    array([2., 7.])
    """

    @all_or_nothing
    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Average y within each bin."""
        matrix, target, weights = fit_arrays(self, X, y, sample_weight, n_features=1)
        bins = self._fit_bins(matrix)
        n_bins = len(self.edges_) - 1
        mass = np.bincount(bins, weights, n_bins)
        self.means_ = np.full(n_bins, np.average(target, weights=weights))
        totals = np.bincount(bins, weights * target, n_bins)
        np.divide(totals, mass, out=self.means_, where=mass > 0)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the mean of each row's bin."""
        x = predict_array(self, X)[:, 0]
        return self.means_[np.digitize(x, self.edges_[1:-1])]


class HistogramDensity(DensityMixin, _Histogram):
    """The histogram estimate of a density, scored by least squares.

    Parameters
    ----------
    bins : int or array-like, default=10
        A number of equal bins over ``bounds``, or the edges themselves.
    bounds : (float, float), default=(0.0, 1.0)
        The interval to cut. Training rows outside it are an error.

    Attributes
    ----------
    edges_ : ndarray of shape (n_bins + 1,)
        The edges.
    heights_ : ndarray of shape (n_bins,)
        The density in each bin.

    See Also
    --------
    werm.model_selection.HistogramFamily : Scores many histograms at once.

    References
    ----------
    Arlot and Lerasle, "Choice of V for V-Fold Cross-Validation in Least-Squares Density
    Estimation", JMLR 17, 2016.

    Examples
    --------
    >>> from werm.learners import HistogramDensity
    >>> HistogramDensity(2).fit([[0.1], [0.2], [0.3], [0.9]]).heights_
    array([1.5, 0.5])
    """

    @all_or_nothing
    def fit(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Count the rows in each bin."""
        matrix, _, weights = fit_arrays(self, X, None, sample_weight, n_features=1)
        mass = np.bincount(self._fit_bins(matrix), weights, len(self.edges_) - 1)
        self.heights_ = mass / mass.sum() / np.diff(self.edges_)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the density at each row; 0 outside the bins."""
        x = predict_array(self, X)[:, 0]
        inside = (x >= self.edges_[0]) & (x <= self.edges_[-1])
        return self.heights_[np.digitize(x, self.edges_[1:-1])] * inside

    def score(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the least-squares loss: 2 mean(density) - integral(density²)."""
        density = self.predict(X)
        weights = check_sample_weight(sample_weight, len(density))
        squared_norm = self.heights_**2 @ np.diff(self.edges_)
        return float(2 * np.average(density, weights=weights) - squared_norm)
