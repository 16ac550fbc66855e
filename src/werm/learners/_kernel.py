"""Kernel regression."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import gen_batches

from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_number
from werm._inputs.types import Array, ArrayLike
from werm.learners._inputs import fit_arrays, predict_array

_CELLS_PER_CHUNK = 2**20


class NadarayaWatson(RegressorMixin, BaseEstimator):
    """The mean of y, weighted by a Gaussian kernel around the query.

    Prediction takes time in proportion to training rows times queries. It works in
    chunks, so memory does not grow with that product.

    Parameters
    ----------
    bandwidth : float, default=1.0
        The kernel's standard deviation, in the units of X.

    See Also
    --------
    werm.learners.Regressogram : A local mean in bins.

    Examples
    --------
    >>> from werm.learners import NadarayaWatson
    >>> NadarayaWatson(0.5).fit([[0.0], [1.0]], [0.0, 4.0]).predict([[0.5], [99.0]])
    array([2., 4.])
    """

    def __init__(self, bandwidth: float = 1.0) -> None:
        self.bandwidth = bandwidth

    @all_or_nothing
    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Store a copy of the rows."""
        check_number(self.bandwidth, "bandwidth", 0)
        matrix, target, weights = fit_arrays(self, X, y, sample_weight)
        self._X = matrix.copy()
        self._y = target.copy()
        self._log_weights = np.log(weights)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the local mean at each row."""
        queries = predict_array(self, X)
        means = np.empty(len(queries))
        for rows in gen_batches(len(queries), max(1, _CELLS_PER_CHUNK // len(self._y))):
            squares = cdist(queries[rows], self._X, "sqeuclidean")
            exponents = squares / (2 * self.bandwidth**2)
            # Softmax stays defined where every kernel value would underflow to 0.
            means[rows] = softmax(self._log_weights - exponents, axis=1) @ self._y
        return means
