"""The learner in the stack's default weight model."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import GammaRegressor
from sklearn.utils import Tags

from werm._inputs.sample import check_sample_weight
from werm._inputs.tables import ReadTable, take_rows
from werm._inputs.types import Array, Table
from werm.learners import BoostedRegressor
from werm.learners._boosting import for_rows
from werm.learners._forest import Forest
from werm.learners._table_learner import of_mean_one
from werm.tables._encoding import Encoder
from werm.tables._reader import read_table

# The columns that follow the table's: the prediction, and two of disagreement.
_N_OWN = 3
# This share of the mean size is added to every size, as gamma loss is undefined at 0.
_FLOOR = 1e-3
# The prediction is line**a * booster**b * trees**c, and these are the usual a, b and c.
# The penalty that holds the learned ones near them weighs as much as _PULL rows.
_USUAL_EXPONENTS = np.array([0.25, 0.5, 0.25])
_PULL = 100
# Each tuple gives a setting at the numbers of rows in learners._boosting.SIZES.
_BOOSTING = {
    "learning_rate": (0.16, 0.16, 0.2, 0.25, 0.25),
    "max_iter": (40, 40, 150, 150, 150),
    "max_leaf_nodes": (6, 6, 63, 63, 63),
    "min_samples_leaf": (20, 20, 20, 20, 200),
    "max_features": (0.5, 0.5, 0.7, 0.7, 0.7),
    "l2_regularization": (10.0,) * 5,
    "n_iter_no_change": (5,) * 5,
}
# Small leaves remember the errors of rows that are nearly the same.
_TREES = {
    "n_estimators": (12, 12, 8, 6, 6),
    "min_samples_leaf": (10, 10, 4, 5, 150),
    "max_features": (0.33, 0.33, 0.9, 0.9, 0.9),
}
# The settings of the rough model, which is good enough for training weights.
_ROUGH_ROWS = 10_000
_ROUGH_BOOSTING = {"learning_rate": 0.3, "max_iter": 20, "max_leaf_nodes": 16}
_ROUGH_TREES = {"n_estimators": 3, "min_samples_leaf": 10, "max_features": 0.5}


class ErrorSize(RegressorMixin, BaseEstimator):
    """The mean of a positive y, such as the absolute residual, from three unlike fits.

    A line, boosting that starts from that line, and extra trees each estimate it from
    the ranks of the columns. The result is their product, with exponents that are
    learned from the held-out rows, if there are any. A ``rough`` one has fewer and
    smaller trees, and learns from a sample of the rows.
    """

    _takes_read_table = True

    def __init__(self, random_state: int, rough: bool = False) -> None:
        self.random_state = random_state
        self.rough = rough

    def fit(
        self,
        X: Table,
        y: Array,
        sample_weight: Array | None = None,
        *,
        X_val: Table = None,
        y_val: Array | None = None,
        sample_weight_val: Array | None = None,
        ordered: bool = False,
    ) -> Self:
        weights = check_sample_weight(sample_weight, len(y))
        seed = self.random_state
        boosting = for_rows(len(y), _BOOSTING)
        trees = for_rows(len(y), _TREES)
        if self.rough:
            order = np.random.default_rng(seed).permutation(len(y))
            rows = np.sort(order[:_ROUGH_ROWS]) if ordered else order[:_ROUGH_ROWS]
            X = take_rows(X, rows)
            y = y[rows]
            weights = weights[rows]
            boosting = for_rows(len(y), _BOOSTING) | _ROUGH_BOOSTING
            trees = _ROUGH_TREES
        sizes = y.round(5) + _FLOOR
        weights = of_mean_one(weights)
        table = read_table(X)
        self._encoder = Encoder()
        codes = table.codes
        self._origin = np.median(codes[:, -_N_OWN:], axis=0)
        self._unit = np.abs(codes[:, -_N_OWN:] - self._origin).mean(axis=0)
        table = ReadTable(self._unitless(codes), table.is_category)
        ranks = self._encoder.fit_transform(table, sizes, weights, seed)

        self._mean = ranks.mean(axis=0, dtype=np.float64)
        self._scale = ranks.std(axis=0, dtype=np.float64).clip(min=0.01)
        self._scale[-_N_OWN:] /= 3  # the penalty then holds these back less
        # Newton's method finds no step to take when it starts at the answer.
        solver = "newton-cholesky" if np.ptp(sizes) else "lbfgs"
        self._line = GammaRegressor(alpha=100 / len(y), solver=solver)
        self._line.fit((ranks - self._mean) / self._scale, sizes, weights)
        forest = ExtraTreesRegressor(random_state=seed, **trees)
        self._forest = Forest(forest.fit(ranks, sizes, weights))

        # The booster fits the ratio of the size to the line. If it started from a
        # constant, it would stop before it had learned the smallest errors.
        held_out = {"sample_weight_val": sample_weight_val}
        if y_val is not None:
            new = self._ranks(X_val)
            new_sizes = y_val.round(5) + _FLOOR
            held_out |= {"X_val": new, "y_val": new_sizes / self._by_line(new)}
        self._booster = BoostedRegressor("poisson", random_state=seed, **boosting)
        ratios = sizes / self._by_line(ranks)
        self._booster.fit(ranks, ratios, weights, ordered=ordered, **held_out)

        self._exponents = _USUAL_EXPONENTS
        if y_val is not None:
            self._exponents = _exponents(self._logs(new), new_sizes, sample_weight_val)
        return self

    def predict(self, X: Table) -> Array:
        return np.exp(self._logs(self._ranks(X)) @ self._exponents)

    def _logs(self, ranks: Array) -> Array:
        by_line = self._by_line(ranks)
        # As a read table, the ranks skip checks that cost more than a row's trees.
        table = ReadTable(ranks, np.zeros(ranks.shape[1], dtype=bool))
        by_boosting = by_line * self._booster.predict(table)
        by_trees = np.mean(self._forest.by_tree(ranks), axis=0)
        return np.log([by_line, by_boosting, by_trees]).T

    def _by_line(self, ranks: Array) -> Array:
        standard = (ranks - self._mean) / self._scale
        return np.exp(standard @ self._line.coef_ + self._line.intercept_)

    def _ranks(self, X: Table) -> Array:
        codes = self._unitless(read_table(X).codes)
        return np.ascontiguousarray(self._encoder.transform(codes))

    def _unitless(self, codes: Array) -> Array:
        """Standardise and round the added columns, so that units cannot move ranks."""
        own = (codes[:, -_N_OWN:] - self._origin) / np.where(self._unit, self._unit, 1)
        return np.hstack([codes[:, :-_N_OWN], own.round(4)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


def _exponents(logs: Array, sizes: Array, weights: Array | None) -> Array:
    """Correct the usual exponents by a gamma regression of what they miss."""
    left = sizes / np.exp(logs @ _USUAL_EXPONENTS)
    correction = GammaRegressor(alpha=_PULL / len(sizes)).fit(logs, left, weights)
    return (_USUAL_EXPONENTS + correction.coef_).clip(min=0)
