"""Classifiers that minimise the weighted 0-1 loss itself, with no surrogate."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, gen_batches

from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count
from werm._inputs.types import Array, ArrayLike
from werm.learners._inputs import fit_arrays, predict_array

_CELLS_PER_CHUNK = 2**19
_EXACT_LIMIT = 1000
_N_REFINEMENTS = 3


class _ZeroOneClassifier(ClassifierMixin, BaseEstimator):
    def _signed_weights(self, y: Array, weights: Array) -> Array:
        """Set ``classes_``, and return the weights, negated for the first class."""
        self.classes_ = np.unique(y)
        if len(self.classes_) > 2:
            raise ValueError(
                "Only binary classification is supported. "
                f"y has {len(self.classes_)} classes."
            )
        return np.where(y == self.classes_[-1], weights, -weights)

    def _labels(self, positive: Array) -> Array:
        return self.classes_[np.where(positive, -1, 0)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        return tags


class ThresholdClassifier(_ZeroOneClassifier):
    """The exact weighted 0-1 minimiser over one threshold per feature.

    A row is judged on its feature of largest magnitude, and gets ``classes_[1]`` if
    that lies above the feature's threshold. This suits one feature, or rows that
    lie on the axes as in :class:`~werm.dgp.ThresholdTrap`. It takes O(n log n) time.

    Attributes
    ----------
    thresholds_ : ndarray of shape (n_features,)
        Midway between two training values, or infinite beyond them. Of equally good
        thresholds the lowest is taken. A feature that judged no row gets 0.

    See Also
    --------
    werm.learners.HalfPlaneClassifier : The minimiser over half-planes.
    werm.dgp.ThresholdTrap : The process on which ERM fails.

    Examples
    --------
    >>> from werm.learners import ThresholdClassifier
    >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
    >>> ThresholdClassifier().fit(X, y, sample_weight=[1, 1, 5, 1]).thresholds_
    array([3.5])
    """

    @all_or_nothing
    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the thresholds with the least weight on mistakes."""
        matrix, labels, weights = fit_arrays(self, X, y, sample_weight)
        signed = self._signed_weights(labels, weights)
        axis, value = _largest_feature(matrix)
        self.thresholds_ = np.zeros(matrix.shape[1])
        for feature in np.flatnonzero(np.bincount(axis)):
            rows = axis == feature
            _, cuts = _best_cuts(value[np.newaxis, rows], signed[rows])
            self.thresholds_[feature] = cuts[0]
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the label on each row's side of its threshold."""
        axis, value = _largest_feature(predict_array(self, X))
        return self._labels(value > self.thresholds_[axis])


class HalfPlaneClassifier(_ZeroOneClassifier):
    """The weighted 0-1 minimiser over half-planes, for two features.

    Up to ``max_exact`` rows it tries every direction that orders the rows
    differently, which is exact and takes O(n³ log n) time. On more rows it
    **searches angles**, on a grid that it then refines, and may miss the minimum.
    The offset is exact for each direction tried.

    Parameters
    ----------
    max_exact : int, default=200
        The most rows to solve exactly; at most 1,000.
    n_angles : int, default=180
        Directions in the search's first grid.

    Attributes
    ----------
    coef_ : ndarray of shape (2,)
        Rows with ``X @ coef_ + intercept_ > 0`` get ``classes_[1]``.
    intercept_ : float
        The offset; infinite if one label everywhere is best.
    exact_ : bool
        Whether the minimum is guaranteed.

    See Also
    --------
    werm.learners.ThresholdClassifier : The exact minimiser over thresholds.
    werm.dgp.NoisyMixture : The paper's classification experiment.

    Examples
    --------
    >>> from werm.learners import HalfPlaneClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> model = HalfPlaneClassifier().fit(X, y)
    >>> model.exact_, model.score(X, y)
    (True, 0.75)
    """

    def __init__(self, *, max_exact: int = 200, n_angles: int = 180) -> None:
        self.max_exact = max_exact
        self.n_angles = n_angles

    @all_or_nothing
    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the half-plane with the least weight on mistakes."""
        check_count(self.max_exact, "max_exact", 0)
        check_count(self.n_angles, "n_angles", 4)
        matrix, labels, weights = fit_arrays(self, X, y, sample_weight, n_features=2)
        self.exact_ = len(matrix) <= self.max_exact
        if self.exact_ and len(matrix) > _EXACT_LIMIT:
            raise ValueError(
                f"The exact search grows as n³ and is limited to {_EXACT_LIMIT} rows; "
                f"got {len(matrix)}. Lower max_exact to search angles instead."
            )
        signed = self._signed_weights(labels, weights)
        centre = matrix.mean(axis=0)
        scale = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1.0)
        points = (matrix - centre) / scale

        if self.exact_:
            angle, cut = _best_direction(points, signed, _distinct_angles(points))
        else:
            grid = np.arange(self.n_angles)
            step = 2 * np.pi / self.n_angles
            angle, cut = _best_direction(points, signed, step * grid)
            for _ in range(_N_REFINEMENTS):
                step /= 10
                around = angle + step * np.arange(-10, 11)
                angle, cut = _best_direction(points, signed, around)

        self.coef_ = np.array([np.cos(angle), np.sin(angle)]) / scale
        self.intercept_ = float(-cut - centre @ self.coef_)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the label on each row's side of the line."""
        return self._labels(predict_array(self, X) @ self.coef_ + self.intercept_ > 0)


def _largest_feature(X: Array) -> tuple[Array, Array]:
    axis = np.abs(X).argmax(axis=1)
    return axis, X[np.arange(len(X)), axis]


def _best_cuts(values: Array, signed: Array) -> tuple[Array, Array]:
    """For each row of values, return the cost and cut of the best ``value > cut``.

    The cost is the weight of the mistakes, less the weight of the first class.
    """
    order = np.argsort(values, axis=1)
    ends = np.full((len(values), 1), np.inf)
    ranked = np.hstack([-ends, np.take_along_axis(values, order, axis=1), ends])
    costs = np.hstack([np.zeros_like(ends), signed[order].cumsum(axis=1)])
    costs[ranked[:, :-1] == ranked[:, 1:]] = np.inf
    rows = np.arange(len(values))
    best = costs.argmin(axis=1)
    low = ranked[rows, best]
    high = ranked[rows, best + 1]
    middle = low / 2 + high / 2
    # Between neighbouring floats the middle can round up to the higher one.
    return costs[rows, best], np.where((middle < high) | np.isinf(high), middle, low)


def _distinct_angles(points: Array) -> Array:
    """Return one direction from each arc on which the points keep their order."""
    first, second = np.triu_indices(len(points), k=1)
    dx, dy = (points[first] - points[second]).T
    swaps = np.unique(np.append((np.arctan2(dy, dx) + np.pi / 2) % np.pi, [0, np.pi]))
    # Collinear points give the same angle up to rounding; that is no arc.
    middles = (swaps[:-1] + swaps[1:])[np.diff(swaps) > 1e-10] / 2
    return np.append(middles, middles + np.pi)


def _best_direction(points: Array, signed: Array, angles: Array) -> tuple[float, float]:
    costs, cuts = np.empty((2, len(angles)))
    for chunk in gen_batches(len(angles), max(1, _CELLS_PER_CHUNK // len(points))):
        angle = angles[chunk, np.newaxis]
        projections = np.cos(angle) * points[:, 0] + np.sin(angle) * points[:, 1]
        costs[chunk], cuts[chunk] = _best_cuts(projections, signed)
    best = costs.argmin()
    return angles[best], cuts[best]
