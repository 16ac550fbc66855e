"""The read table, in the form that LightGBM, XGBoost and CatBoost take."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from werm._inputs.tables import predict_table, record_columns
from werm._inputs.types import Table
from werm.tables._reader import read_table

# A level with fewer rows could teach nothing but its own y.
_FEWEST_ROWS = 3


class BoosterInput(TransformerMixin, BaseEstimator):
    """Turn a table into floats and numbered categories. Level 0 is for all others.

    Those are gaps, new levels and rare ones. ``named`` holds the positions of further
    columns that are categories. With ``rank_times``, a time becomes its rank among the
    training times, since a 32-bit float rounds the seconds since 1970 to minutes.
    """

    _takes_read_table = True

    def __init__(self, named: tuple[int, ...] = (), rank_times: bool = False) -> None:
        self.named = named
        self.rank_times = rank_times

    def fit(self, X: Table, y: Any = None) -> Self:
        table = read_table(X)
        self._reader = table.reader
        self.levels_ = {}
        self._times = {}
        for j, column in enumerate(table.codes.T):
            if table.is_category[j] or j in self.named:
                counts = pd.Series(column).value_counts().sort_index()
                self.levels_[j] = counts.index[counts >= _FEWEST_ROWS]
            elif self.rank_times and self._reader.is_time[j] and pd.notna(column).any():
                self._times[j] = np.unique(column[~np.isnan(column)])
        record_columns(self, X)
        return self

    def transform(self, X: Table) -> pd.DataFrame:
        codes = read_table(predict_table(self, X), self._reader).codes
        columns = dict(enumerate(codes.T))
        for j, levels in self.levels_.items():
            places = levels.get_indexer(columns[j]) + 1
            columns[j] = pd.Categorical.from_codes(places, range(len(levels) + 1))
        for j, times in self._times.items():
            ranks = np.interp(columns[j], times, np.arange(len(times)))
            columns[j] = np.where(np.isnan(columns[j]), np.nan, ranks)
        table = pd.DataFrame(columns)
        table.columns = getattr(self, "feature_names_in_", table.columns)
        return table
