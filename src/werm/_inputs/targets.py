"""Checks of what comes one value a row: targets, weights and groups."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from werm._inputs.tables import take_rows
from werm._inputs.types import Array, Table


def check_column(values: Any, name: str, n_rows: int | None = None) -> Array:
    """Return one value per row, none of them missing."""
    if values is None:
        raise ValueError(
            f"This call requires {name} to be passed, but the target {name} is None."
        )
    # NumPy would turn a NaN or a number in a list of text into text.
    if (
        isinstance(values, list | tuple)
        and len({isinstance(v, str) for v in values}) > 1
    ):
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
    # Every fold comes through here, and the full check takes longer than a small fit.
    if values.ndim == 1 and values.dtype.kind != "c":
        return np.ascontiguousarray(values)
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
    y = _of_one_type(check_column(y, "y", n_rows), "y")
    if y.dtype.kind == "f":
        check_numbers(y, "y")
    # It sorts the labels several times, and two integers are always valid classes.
    if y.dtype.kind not in "biu" or int(y.max()) - int(y.min()) > 1:
        check_classification_targets(y)
    return y


def check_groups(groups: ArrayLike | None, n_rows: int) -> Array | None:
    return (
        None
        if groups is None
        else _of_one_type(check_column(groups, "groups", n_rows), "groups")
    )


def check_label_type(y: Array, classes: ArrayLike) -> None:
    """Refuse labels that could never equal the classes, such as "1" and 1."""
    label, known = _of_one_type(y, "y")[:1].item(), np.asarray(classes)[:1].item()
    if isinstance(label, str) != isinstance(known, str):
        raise ValueError(
            f"y holds labels such as {label!r}, but the model was fitted on labels "
            f"such as {known!r}. Convert y to the type that it had in fit."
        )


def _of_one_type(values: Array, name: str) -> Array:
    """Unbox numbers and booleans that are held as objects, and refuse a mixture."""
    if values.dtype != object or infer_dtype(values) == "string":
        return values
    try:
        sorted(set(values))
    except TypeError:
        examples = {type(each).__name__: each for each in values}
        raise ValueError(
            f"{name} mixes values of several types, such as {examples}. Give them one "
            "type, for example with astype(str)."
        ) from None
    numeric = ("boolean", "integer", "floating", "mixed-integer-float")
    return np.array(values.tolist()) if infer_dtype(values) in numeric else values


def check_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = check_numbers(sample_weight, "sample_weight", n_rows)
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; got {weights.min():g}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; one must be above zero.")
    return weights


def check_weights(weights: ArrayLike, n_rows: int) -> Array:
    """Hold a weight model's output to its contract."""
    checked = check_numbers(weights, "the weight model's output", n_rows)
    if checked.min() < 0:
        raise ValueError(
            f"The weight model gave a negative weight, {checked.min():g}. Its predict "
            "must return weights; wrap a regressor in InverseVariance."
        )
    return checked


def drop_weightless(
    X: Table, y: Any, sample_weight: ArrayLike | None
) -> tuple[Table, Any, Array | None]:
    """Check the weights and drop the rows of weight 0, so that they sway nothing."""
    weights = check_sample_weight(sample_weight, X.shape[0])
    if weights is None or weights.all():
        return X, y, weights
    rows = np.flatnonzero(weights)
    return take_rows(X, rows), take_rows(y, rows), weights[rows]
