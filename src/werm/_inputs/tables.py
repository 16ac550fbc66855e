"""The header, rows and columns of a table, from NumPy, pandas, polars or pyarrow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from werm._inputs.types import Array, Estimator, Table


@dataclass(frozen=True, eq=False)
class ReadTable:
    """A table that has been read, so that no fold or learner has to read it again."""

    #: A float for each cell. A category is its code, and a gap or a new level is NaN.
    all_codes: Array
    is_category: Array
    #: What read it, and reads later tables in the same way.
    reader: Any = None
    #: The names that the user's table had, if any.
    columns: list[Any] | None = None
    #: The table as the user gave it, if it came from one.
    source: Table = None
    #: The rows of a part, such as a fold. They are copied only while ``codes`` is used.
    rows: Array | None = None

    @property
    def codes(self) -> Array:
        return self.all_codes if self.rows is None else self.all_codes[self.rows]

    @property
    def as_given(self) -> Table:
        """These rows, for a learner that does not take a read table."""
        if self.source is None:
            return self.codes
        return self.source if self.rows is None else take_rows(self.source, self.rows)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), len(self.is_category)

    def __len__(self) -> int:
        return len(self.all_codes if self.rows is None else self.rows)

    def __getitem__(self, rows: Array | slice) -> Self:
        positions = np.arange(len(self)) if self.rows is None else self.rows
        return replace(self, rows=positions[rows])


def columns_of(X: Table) -> Iterator[pd.Series]:
    """Yield the columns, in pandas' own types."""
    if not isinstance(X, pd.DataFrame) or not X.shape[1]:
        X = _as_frame(X)
    for name, column in X.items():
        if isinstance(column.dtype, pd.ArrowDtype):
            column = column.array.__arrow_array__().to_pandas().rename(name)
        if isinstance(column.name, np.integer):  # or messages would say np.int64(0)
            column = column.rename(int(name))
        yield column


def _as_frame(X: Table) -> pd.DataFrame:
    if hasattr(type(X), "to_pandas"):
        by_lists = hasattr(X, "to_dict") and not find_spec("pyarrow")  # for polars
        return pd.DataFrame(X.to_dict(as_series=False)) if by_lists else X.to_pandas()
    boxed = isinstance(X, np.ndarray | pd.Series) and X.dtype.kind in "OU"
    if boxed and any(isinstance(value, str) for value in np.ravel(X)):
        return pd.DataFrame(X)
    return pd.DataFrame(check_array(X, ensure_all_finite=False, input_name="X"))


def as_table(X: Table) -> Table:
    """Make X indexable by row, and leave its columns and types to the learner."""
    if sparse.issparse(X):
        return X.tocsr()
    if hasattr(type(X), "collect"):
        raise TypeError(f"X is a lazy {type(X).__name__}. Pass X.collect() instead.")
    table = X if hasattr(X, "columns") or hasattr(X, "iloc") else np.asarray(X)
    if not table.shape or table.shape[0] == 0:
        raise ValueError(f"X must have at least one row; got shape {table.shape}.")
    return table


def record_columns(estimator: Estimator, X: Table) -> None:
    """Set the width and the names that :func:`predict_table` holds new rows to."""
    validate_data(estimator, _header(X), skip_check_array=True)
    estimator._column_names = column_names(X)


def predict_table(estimator: Estimator, X: Table) -> Table:
    """Return X as a table, if it has the columns that the estimator was fitted on."""
    X = as_table(X)
    names = column_names(X)
    known = getattr(estimator, "_column_names", None)
    if isinstance(X, ReadTable) or (names is not None and names == known):
        return X
    check_is_fitted(estimator)
    if len(X.shape) == 1 and hasattr(estimator, "n_features_in_"):
        raise ValueError(
            "X must have two dimensions, as in fit. Reshape your data with "
            "X.reshape(-1, 1) for one feature or X.reshape(1, -1) for one row."
        )
    validate_data(estimator, _header(X), reset=False, skip_check_array=True)
    # scikit-learn checks only names that are text.
    for then, now in zip(known or [], names or [], strict=False):
        if now != then and now in (known or []):
            raise ValueError(
                f"Column {now!r} stands where column {then!r} did in fit. Put the "
                "columns in the order that they had then."
            )
    return X


class Header(BaseEstimator):
    """The columns of a training table, for an object that is no estimator itself."""

    def fit(self, X: Table) -> Self:
        record_columns(self, X)
        return self


def _header(X: Table) -> Table:
    """Older scikit-learn misses the names of polars, so show them in pandas."""
    names = column_names(X)
    return X if names is None else pd.DataFrame(np.empty((1, len(names))), None, names)


def column_names(X: Table) -> list[Any] | None:
    """Return the names of a table's columns, or None for an array."""
    names = X.column_names if _is_arrow(X) else getattr(X, "columns", None)
    return None if names is None else list(names)


def _is_arrow(X: Table) -> bool:
    # Ask the type, since a DataFrame shows its columns as attributes.
    return hasattr(type(X), "num_rows")


def take_rows(data: Table, rows: Array | slice) -> Table:
    """Select rows by position. None, for absent weights or groups, stays None."""
    if data is None:
        return None
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if isinstance(rows, slice):
        return data[rows]
    if type(data) is np.ndarray and data.flags.c_contiguous:
        return data.take(rows, axis=0)  # which is over twice as fast as indexing
    return data.take(rows) if _is_arrow(data) else data[rows]


def copy_of(data: Table) -> Table:
    """Copy the data, for an estimator that might work in place."""
    if isinstance(data, np.ndarray):
        return data.copy(order="K")
    return data.copy() if hasattr(data, "copy") else data
