"""Text and dates for LightGBM, XGBoost and CatBoost, which do not read them."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from werm._inputs.tables import column_names, predict_table, record_columns
from werm._inputs.types import Table
from werm.tables._reader import TableReader

# A level with fewer rows could teach nothing but its own y.
_FEWEST_ROWS = 3


class TextAsCategories(TransformerMixin, BaseEstimator):
    """Read a table into floats and numbered categories. Level 0 is for all others.

    Those are gaps, new levels and rare ones.
    """

    def fit(self, X: Table, y: Any = None) -> Self:
        self.reader_ = TableReader(X)
        codes = self.reader_.codes(X)
        self.levels_ = {}
        for j in np.flatnonzero(self.reader_.is_category).tolist():
            counts = pd.Series(codes[:, j]).value_counts().sort_index()
            self.levels_[j] = counts.index[counts >= _FEWEST_ROWS]
        record_columns(self, X)
        return self

    def transform(self, X: Table) -> pd.DataFrame:
        X = predict_table(self, X)
        columns = dict(enumerate(self.reader_.codes(X).T))
        for j, levels in self.levels_.items():
            places = levels.get_indexer(columns[j]) + 1
            columns[j] = pd.Categorical.from_codes(places, range(len(levels) + 1))
        table = pd.DataFrame(columns)
        table.columns = getattr(self, "feature_names_in_", table.columns)
        return table


def is_all_numbers(X: Table, or_categories: bool) -> bool:
    """Tell whether a booster can take the table as it is."""
    if column_names(X) is None:
        return not (isinstance(X, np.ndarray) and X.dtype.kind in "OU")
    if not isinstance(X, pd.DataFrame):
        return TableReader(X, False).all_numbers
    return all(
        or_categories if isinstance(kind, pd.CategoricalDtype) else kind.kind in "biuf"
        for kind in X.dtypes
    )
