"""Checks of arguments and data, shared so that each fault has one message."""

import functools
import math
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from werm._typing import Array, Estimator, Table

Method = TypeVar("Method", bound=Callable[..., Any])


def all_or_nothing(fit: Method) -> Method:
    """Put the estimator back as it was if ``fit`` fails or is interrupted."""

    @functools.wraps(fit)
    def guarded(self: Estimator, *args: Any, **kwargs: Any) -> Any:
        before = vars(self).copy()
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


def check_number(
    value: Any,
    name: str,
    low: float = -math.inf,
    high: float = math.inf,
    brackets: str = "()",
) -> None:
    """Require a number in an interval, whose ends are given as in "(]"."""
    inside = (
        isinstance(value, Real)
        and not isinstance(value, bool)
        and (low <= float(value) if brackets[0] == "[" else low < float(value))
        and (float(value) <= high if brackets[1] == "]" else float(value) < high)
    )
    if not inside:
        interval = f"{brackets[0]}{low:g}, {high:g}{brackets[1]}"
        raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")


def check_count(value: Any, name: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be an integer of at least {least}; got {value!r}."
        )


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}; got {value!r}.")


def as_table(X: Table) -> Table:
    """Make X indexable by row, and leave its columns and types to the learner."""
    if sparse.issparse(X):
        return X.tocsr()
    table = X if hasattr(X, "columns") or hasattr(X, "iloc") else np.asarray(X)
    if not table.shape or table.shape[0] == 0:
        raise ValueError(f"X must have at least one row; got shape {table.shape}.")
    return table


def fit_table(estimator: Estimator, X: Table) -> Table:
    """Return X as a table, and record its width and names on a wrapper."""
    return validate_data(estimator, as_table(X), skip_check_array=True)


def predict_table(estimator: Estimator, X: Table) -> Table:
    """Return X as a table, if it has the columns that the wrapper was fitted on."""
    check_is_fitted(estimator)
    X = as_table(X)
    if len(X.shape) == 1 and hasattr(estimator, "n_features_in_"):
        raise ValueError(
            "X must have two dimensions, as in fit. Reshape your data with "
            "X.reshape(-1, 1) for one feature or X.reshape(1, -1) for one row."
        )
    return validate_data(estimator, X, reset=False, skip_check_array=True)


def take_rows(data: Table, rows: Array) -> Table:
    """Select rows by position. None, for absent weights or groups, stays None."""
    if data is None:
        return None
    return data.iloc[rows] if hasattr(data, "iloc") else data[rows]


def check_column(values: Any, name: str, n_rows: int | None = None) -> Array:
    """Return one value per row, none of them missing."""
    if values is None:
        raise ValueError(
            f"This call requires {name} to be passed, but the target {name} is None."
        )
    # NumPy would turn the NaN in a list of text labels into the label "nan".
    if isinstance(values, list) and any(v != v for v in values if isinstance(v, float)):
        values = np.array(values, dtype=object)
    values = np.asarray(values)
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise ValueError(f"{name} should be a 1d array; got shape {values.shape}.")
    if n_rows is not None and len(values) != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: {name} has {len(values)} "
            f"values for {n_rows} rows."
        )
    if n_missing := np.count_nonzero(pd.isna(values)):
        raise ValueError(
            f"{name} contains NaN in {n_missing} of {len(values)} rows. "
            "Drop or fill those rows."
        )
    return column_or_1d(values, warn=name == "y")


def check_numbers(values: Any, name: str, n_rows: int | None = None) -> Array:
    """Return one finite float per row."""
    values = check_column(values, name, n_rows)
    if values.dtype.kind in "OUS":
        text = next((v for v in values if isinstance(v, str | bytes)), None)
        if text is not None:
            raise ValueError(
                f"{name} must be numeric but holds text such as {str(text)!r}. Convert "
                "it; for decimal commas, read the file with read_csv(decimal=',')."
            )
    values = values.astype(np.float64, copy=False)
    if not np.isfinite(values).all():
        raise ValueError(f"{name} contains infinity. Drop or fill those rows.")
    return values


def check_labels(y: Any, n_rows: int) -> Array:
    """Return one class label per row."""
    y = check_column(y, "y", n_rows)
    if y.dtype.kind == "f":
        check_numbers(y, "y")
    check_classification_targets(y)
    return y


def check_groups(groups: ArrayLike | None, n_rows: int) -> Array | None:
    return None if groups is None else check_column(groups, "groups", n_rows)


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = check_numbers(sample_weight, "sample_weight", n_rows)
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; got {weights.min():g}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; one must be above zero.")
    return weights


def drop_weightless(
    X: Table, y: Any, sample_weight: ArrayLike | None
) -> tuple[Table, Any, Array | None]:
    """Check the weights and drop the rows of weight 0, so that they sway nothing."""
    weights = check_sample_weight(sample_weight, X.shape[0])
    if weights is None or weights.all():
        return X, y, weights
    rows = np.flatnonzero(weights)
    return take_rows(X, rows), take_rows(y, rows), weights[rows]
