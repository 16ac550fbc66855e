"""What the stack's default learners share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags

from werm._fitting.capacity import for_rows
from werm._fitting.sample import Sample, check_sample
from werm._inputs.encoding import rounded, unit_weights
from werm._inputs.reader import TableReader, TakesTables
from werm._inputs.seeds import draw_seed
from werm._inputs.tables import CodedTable, fit_table, predict_table
from werm._inputs.types import Seed, Table


class TableRegressor(TakesTables, RegressorMixin, BaseEstimator):
    """Reads the table, and scales y by its usual distance from the median."""

    random_state: Seed

    def _prepare(self, X: Table, y: ArrayLike, weights: ArrayLike | None) -> Sample:
        X = fit_table(self, X)
        sample = check_sample(X, y, weights, target="numbers").counted()
        self._reader, self._seed = TableReader(sample.X), draw_seed(self.random_state)
        self._centre = np.quantile(sample.y, 0.5, method="lower")
        apart = np.abs(sample.y - self._centre)
        self._unit = np.median(apart[apart > 0]) if apart.any() else 0.0
        return self._standard(sample)

    def _standard(self, sample: Sample) -> Sample:
        y = rounded((sample.y - self._centre) / (self._unit or 1))
        return Sample(self._reader(sample.X), y, unit_weights(sample.weights, len(y)))

    def _settings(self, n_rows: int, rules: dict[str, Any]) -> dict[str, Any]:
        given = {k: v for k, v in self.get_params().items() if v is not None}
        given.pop("random_state", None)
        return for_rows(n_rows, **rules) | given

    def _read(self, X: Table) -> CodedTable:
        if isinstance(X, CodedTable):  # a stack has checked it, once for all its models
            return X
        X = predict_table(self, X)
        return self._reader(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
