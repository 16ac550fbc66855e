"""Extra trees that take a table as it comes."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor

from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import draw_seed
from werm._inputs.sample import check_rows
from werm._inputs.types import ArrayLike, Seed, Table
from werm.learners._boosting import for_rows
from werm.learners._forest import Forest
from werm.learners._table_learner import TableLearner, TargetUnits, of_mean_one
from werm.tables._encoding import Encoder

_SETTINGS = {
    "n_estimators": (15, 14, 9, 9, 9),
    "max_features": (0.5, 0.5, 0.9, 0.9, 0.9),
}
# Beyond this many rows a tree's leaves grow, and its size does not.
_ROWS_FOR_FULL_DEPTH = 40_000


class ExtraTrees(RegressorMixin, TableLearner):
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
        sample, table = self._read(check_rows(X, y, sample_weight, target="numbers"))
        self._units = TargetUnits(sample)
        self._encoder = Encoder()
        y = self._units.from_y(sample.y)
        weights = of_mean_one(sample.weights)
        settings = for_rows(len(y), _SETTINGS)
        split = round(3 * len(y) / _ROWS_FOR_FULL_DEPTH) - 1
        settings["min_samples_split"] = max(2, split)
        settings |= {k: v for k, v in self.get_params().items() if v is not None}
        seed = draw_seed(self.random_state)
        settings["random_state"] = seed
        ranks = self._encoder.fit_transform(table, y, weights, seed)
        # Whole numbers stay whole, so that they break ties as repeated rows would.
        weights = (weights / weights.min()).astype(np.float32)
        self._forest = Forest(ExtraTreesRegressor(**settings).fit(ranks, y, weights))
        return self

    def predict(self, X: Table, return_std: bool = False) -> Any:
        """Return the mean of the trees, and if asked their standard deviation."""
        codes = self._codes(X)
        by_tree = self._forest.by_tree(self._encoder.transform(codes))
        mean = self._units.to_y(by_tree.mean(axis=0))
        return (mean, self._units.unit * by_tree.std(axis=0)) if return_std else mean
