"""The stack's default weight model: the size of its errors, from three unlike fits."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor

from werm._fitting.capacity import for_rows
from werm._fitting.forest import Forest
from werm._fitting.statistics import capped_sizes
from werm._fitting.threads import one_thread_if_small
from werm._inputs.encoding import Ranks, rounded, unit_weights
from werm._inputs.reader import TakesTables
from werm._inputs.tables import CodedTable
from werm._inputs.types import Array

#: The columns that follow the table's: the prediction, and two of disagreement.
N_OWN = 3
# As a share of the mean absolute residual. It keeps gamma loss defined.
_FLOOR = 1e-3
_BOOSTING = {
    "learning_rate": (0.16, 0.16, 0.15, 0.15, 0.15),
    "max_iter": (25, 25, 50, 50, 50),
    "max_leaf_nodes": (6, 6, 24, 31, 63),
    "min_samples_leaf": (20, 20, 40, 50, 200),
}
_TREES = {
    "n_estimators": (12, 12, 12, 12, 8),
    "min_samples_leaf": (10, 10, 20, 25, 200),
    "max_features": (0.33, 0.33, 0.6, 0.6, 0.6),
}


class ErrorModel(TakesTables, BaseEstimator):
    """One over the square of the expected absolute residual.

    Absolute residuals have lighter tails than squared ones, so their mean is easier
    to learn. Boosting, extra trees and a line estimate it, and their geometric mean is
    used.
    """

    def __init__(self, random_state: int) -> None:
        self.random_state = random_state

    def fit(self, X: CodedTable, y: Array, sample_weight: Array | None = None) -> Self:
        weights, sizes = unit_weights(sample_weight, len(y)), capped_sizes(y)
        self._unit = float(np.average(sizes, weights=weights)) or 1.0
        sizes = rounded(sizes / self._unit) + _FLOOR
        self._origin = np.median(X.values[:, -N_OWN:], axis=0)
        self._ranks = Ranks(self.random_state, smoothing=30.0)
        codes = self._ranks.fit_transform(self._unitless(X), sizes, weights)

        self._booster = HistGradientBoostingRegressor(
            "gamma",
            l2_regularization=10.0,
            max_features=0.5,
            early_stopping=False,
            random_state=self.random_state,
            **for_rows(len(sizes), **_BOOSTING),
        )
        with one_thread_if_small(codes):
            self._booster.fit(codes, sizes, None if sample_weight is None else weights)
        settings = for_rows(len(sizes), **_TREES)
        self._forest = Forest(codes, sizes, weights, seed=self.random_state, **settings)
        self._forest.forget_details()
        self._mean = codes.mean(axis=0, dtype=np.float64)
        self._scale = codes.std(axis=0, dtype=np.float64).clip(min=0.01)
        self._scale[-N_OWN:] /= 3  # the penalty then holds these back less
        self._line = GammaRegressor(alpha=100 / len(sizes), solver="newton-cholesky")
        self._line.fit((codes - self._mean) / self._scale, sizes, weights)
        return self

    def predict(self, X: CodedTable) -> Array:
        codes = self._ranks.transform(self._unitless(X))
        with one_thread_if_small(codes):
            boosted = self._booster.predict(codes)
        by_forest = self._forest.by_tree(codes)[..., 0].mean(axis=0)
        standard = (codes - self._mean) / self._scale
        by_line = np.exp(standard @ self._line.coef_ + self._line.intercept_)
        return (self._unit * np.cbrt(boosted * by_forest * by_line)) ** -2.0

    def _unitless(self, X: CodedTable) -> CodedTable:
        values = X.values.copy(order="F")
        values[:, -N_OWN:] = ((values[:, -N_OWN:] - self._origin) / self._unit).round(3)
        return CodedTable(values, X.is_category)
