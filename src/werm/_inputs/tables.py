"""Checking a table of features, and taking its rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted, validate_data

from werm._inputs.types import Array, Estimator, Table


@dataclass(frozen=True, eq=False)
class CodedTable:
    """A table that has been read, so that no fold has to read it again."""

    #: Numbers, or codes from 0 for categories. A gap or a new category is NaN.
    values: Array
    is_category: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __getitem__(self, rows: Array | slice) -> "CodedTable":
        return CodedTable(self.values[rows], self.is_category)


def as_table(X: Table) -> Table:
    """Make X indexable by row, and leave its columns and types to the learner."""
    if sparse.issparse(X):
        return X.tocsr()
    kept = isinstance(X, CodedTable) or hasattr(X, "columns") or hasattr(X, "iloc")
    table = X if kept else np.asarray(X)
    if not table.shape or table.shape[0] == 0:
        raise ValueError(f"X must have at least one row; got shape {table.shape}.")
    return table


def fit_table(estimator: Estimator, X: Table) -> Table:
    """Return X as a table, and record its width and names on a wrapper."""
    X = as_table(X)
    validate_data(estimator, _header(X), skip_check_array=True)
    record_labels(estimator, X)
    return X


def predict_table(estimator: Estimator, X: Table) -> Table:
    """Return X as a table, if it has the columns that the wrapper was fitted on."""
    check_is_fitted(estimator)
    X = as_table(X)
    if len(X.shape) == 1 and hasattr(estimator, "n_features_in_"):
        raise ValueError(
            "X must have two dimensions, as in fit. Reshape your data with "
            "X.reshape(-1, 1) for one feature or X.reshape(1, -1) for one row."
        )
    validate_data(estimator, _header(X), reset=False, skip_check_array=True)
    check_label_order(estimator, X)
    return X


def column_names(X: Table) -> Any:
    """Return the names of a table's columns, or None for an array."""
    return getattr(X, "column_names" if is_arrow(X) else "columns", None)


def _header(X: Table) -> Table:
    """Show the names in pandas, since older scikit-learn misses those of polars."""
    if isinstance(X, CodedTable):
        return X.values
    if isinstance(X, pd.DataFrame) or (names := column_names(X)) is None:
        return X
    return pd.DataFrame(index=[0], columns=list(names))


def record_labels(estimator: Estimator, X: Table) -> None:
    """Keep column names that are not text, which scikit-learn does not check."""
    unchecked = isinstance(X, pd.DataFrame) and X.columns.inferred_type != "string"
    estimator._column_labels = list(X.columns) if unchecked else []


def check_label_order(estimator: Estimator, X: Table) -> None:
    known = getattr(estimator, "_column_labels", [])
    if known and isinstance(X, pd.DataFrame):
        for then, now in zip(known, X.columns, strict=True):
            if now != then and now in known:
                raise ValueError(
                    f"Column {now!r} stands where column {then!r} did in fit. Put the "
                    "columns in the order that they had then."
                )


def take_rows(data: Table, rows: Array | slice) -> Table:
    """Select rows by position. None, for absent weights or groups, stays None."""
    if data is None:
        return None
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    by_take = is_arrow(data) and not isinstance(rows, slice)
    return data.take(rows) if by_take else data[rows]


def is_ours(estimator: Estimator) -> bool:
    """Tell whether this is one of werm's own classes. A user's subclass is not."""
    return type(estimator).__module__.startswith("werm.")


def copy_for(estimator: Estimator, data: Table) -> Table:
    """Copy the data for any estimator that might work in place, as ours never do."""
    if is_ours(estimator) or not hasattr(data, "copy"):
        return data
    return data.copy(order="K") if isinstance(data, np.ndarray) else data.copy()


def table_bytes(X: Table) -> int:
    """Return roughly how much memory X takes."""
    if sparse.issparse(X):
        return X.data.nbytes + X.indices.nbytes
    return 8 * int(np.prod(X.shape))


def is_arrow(data: Table) -> bool:
    return hasattr(data, "num_rows")
