"""Learning what each column of a table holds, and reading later tables alike."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from werm._inputs.tables import (
    ReadTable,
    as_table,
    column_names,
    columns_of,
    predict_table,
    record_columns,
)
from werm._inputs.types import Array, Table
from werm.tables._columns import NUMBERS, Categories, Ordered, learn_type
from werm.tables._text import DEFAULT_LOCALE, Locale

# Columns are read one at a time, so a wider table would seem to hang.
MOST_COLUMNS = 10_000


class ColumnReader(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Read a table, text or not, into a DataFrame of numbers, dates and categories.

    ``fit`` learns what each column holds, and ``transform`` reads every table in that
    way. Numbers become floats, clock times durations, and dates with a zone are in UTC.
    A new category is missing. Amounts or dates that cannot be read are an error.

    Parameters
    ----------
    decimal : {".", ","}, default="."
        The decimal mark.
    thousands : {",", ".", " ", "'"}, default=None
        The mark between groups of digits, if there is one.
    dayfirst : bool, default=None
        Whether 01/02/2024 is in February. With None, the dates must settle the order.

    See Also
    --------
    werm.learners.BoostedRegressor : Reads its table as this does by default.

    Examples
    --------
    >>> import pandas as pd
    >>> from werm.tables import ColumnReader
    >>> text = pd.DataFrame({"day": ["05.01.2023", "?"], "rent": ["1.460,5", "558"]})
    >>> ColumnReader(decimal=",", thousands=".", dayfirst=True).fit_transform(text)
             day    rent
    0 2023-01-05  1460.5
    1        NaT   558.0
    """

    def __init__(
        self,
        decimal: str = ".",
        thousands: str | None = None,
        dayfirst: bool | None = None,
    ) -> None:
        self.decimal = decimal
        self.thousands = thousands
        self.dayfirst = dayfirst

    def fit(self, X: Table, y: Any = None) -> Self:
        """Learn what each column holds. ``y`` is ignored."""
        X = as_table(X)
        locale = Locale(self.decimal, self.thousands, self.dayfirst)
        reader = TableReader(X, locale=locale)
        record_columns(self, X)
        self._reader = reader
        return self

    def transform(self, X: Table) -> pd.DataFrame:
        """Read a table that has the columns of ``fit``. Its index is kept."""
        X = predict_table(self, X)
        codes = self._reader.codes(X)
        types = self._reader.types
        columns = {j: kind.decode(codes[:, j]) for j, kind in enumerate(types)}
        table = pd.DataFrame(columns, X.index if hasattr(X, "iloc") else None)
        table.columns = self.get_feature_names_out()
        return table

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags


class TableReader:
    """Learn what each column holds, and read tables into floats, by position."""

    def __init__(
        self, X: Table, parse_text: bool = True, locale: Locale = DEFAULT_LOCALE
    ) -> None:
        if X.shape[1:2] > (MOST_COLUMNS,):
            raise ValueError(
                f"X has {X.shape[1]:,} columns, past the limit of {MOST_COLUMNS:,} for "
                "ColumnReader and the default learners. Select columns first, or use a "
                "linear model as the learner and in the weight model."
            )
        self.types: list[Ordered | Categories]
        if _is_numeric_array(X):
            self.types = [Ordered(NUMBERS, locale)] * X.shape[1]
        else:
            self.types = [learn_type(c, parse_text, locale) for c in columns_of(X)]
        self.is_category = np.array([isinstance(t, Categories) for t in self.types])
        self.all_numbers = all(t == Ordered(NUMBERS) for t in self.types)

    def codes(self, X: Table) -> Array:
        """Return floats, with codes for categories. A gap or a new level is NaN."""
        if self.all_numbers and _is_numeric_array(X):
            values = X.astype(np.float64, copy=False).view()
            values.flags.writeable = False  # it may be the user's own array
            return values
        values = np.empty((X.shape[0], len(self.types)), order="F")
        for j, (kind, column) in enumerate(zip(self.types, columns_of(X), strict=True)):
            values[:, j] = kind.read(column)
        return values


def read_table(X: Table, reader: TableReader | None = None) -> ReadTable:
    """Read X as ``reader`` does, or else afresh. A read table stays as it is."""
    if isinstance(X, ReadTable):
        return X
    reader = reader or TableReader(X)
    return ReadTable(reader.codes(X), reader.is_category, reader, column_names(X))


def _is_numeric_array(X: Table) -> bool:
    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2 and X.size > 0
    return is_matrix and X.dtype.kind in "biuf"
