"""What the stack's trees and ridge regression share."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags

from werm._inputs.arguments import draw_seed
from werm._inputs.sample import counted_rows, sign_limits
from werm._inputs.tables import predict_table, record_columns
from werm._inputs.types import Array, ArrayLike, Seed, Table
from werm.learners._boosting import standardised
from werm.tables._reader import read_table


class TableRegressor(RegressorMixin, BaseEstimator):
    """Reads the table, and scales y by its usual distance from the median."""

    takes_read_table = True
    random_state: Seed

    def _prepare(
        self, X: Table, y: ArrayLike, weights: ArrayLike | None, ordered: bool = False
    ) -> tuple[Array, Array, Array]:
        """Return the codes of X, with y and weights whose units do not matter."""
        sample = counted_rows(X, y, weights, target="numbers")
        table, self._seed = read_table(sample.X), draw_seed(self.random_state)
        self._reader, self._is_category = table.reader, table.is_category
        self._centre, self._unit, y = standardised(sample.y, sample.weights)
        self._limits = sign_limits(sample.y, ordered)
        record_columns(self, sample.X)
        weights = (sample.weights / sample.weights.mean()).astype(np.float32)
        return table.codes, y, weights.astype(np.float64)

    def _codes(self, X: Table) -> Array:
        return read_table(predict_table(self, X), self._reader).codes

    def _in_units_of_y(self, standard: Array) -> Array:
        return (self._centre + self._unit * standard).clip(*self._limits)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.categorical = inputs.string = True
        return tags
