"""Extra trees that take a table as it comes."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from werm._fitting.rollback import all_or_nothing
from werm._inputs.types import ArrayLike, Seed, Table
from werm.learners._boosting import for_rows
from werm.learners._forest import Forest
from werm.learners._table_regressor import TableRegressor
from werm.tables._encoding import Encoder

_SETTINGS = {
    "n_estimators": (15, 14, 9, 9, 9),
    "max_features": (0.5, 0.5, 0.9, 0.9, 0.9),
}
# Beyond this many rows a tree's leaves grow, and its size does not.
_ROWS_FOR_FULL_DEPTH = 40_000


class ExtraTrees(TableRegressor):
    """Extra trees, whose spread also tells the confidence how unusual a row is."""

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        min_samples_split: int | None = None,
        max_features: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_split = min_samples_split
        self.max_features = max_features
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Read the columns, and grow the trees."""
        codes, y, weights = self._prepare(X, y, sample_weight)
        settings = for_rows(len(y), _SETTINGS)
        split = round(3 * len(y) / _ROWS_FOR_FULL_DEPTH) - 1
        settings["min_samples_split"] = max(2, split)
        settings |= {k: v for k, v in self.get_params().items() if v is not None}
        self._encoder = Encoder()
        ranks = self._encoder.fit_transform(
            codes, self._is_category, y, weights, self._seed
        )
        forest = ExtraTreesRegressor(**settings | {"random_state": self._seed})
        # Whole numbers stay whole, so that they break ties as repeated rows would.
        weights = (weights / weights.min()).astype(np.float32)
        self._forest = Forest(forest.fit(ranks, y, weights))
        return self

    def predict(self, X: Table, return_std: bool = False) -> Any:
        """Return the mean of the trees, and if asked their standard deviation."""
        codes = self._codes(X)
        by_tree = self._forest.by_tree(self._encoder.transform(codes))
        mean = self._in_units_of_y(np.mean(by_tree, axis=0))
        return (mean, self._unit * np.std(by_tree, axis=0)) if return_std else mean
