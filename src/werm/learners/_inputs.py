"""Input checks for learners that need a dense numeric matrix."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_array

from werm._inputs.sample import Sample, check_rows
from werm._inputs.tables import as_table, predict_table, record_columns
from werm._inputs.types import Array, ArrayLike, Estimator, Table


def fit_arrays(
    learner: Estimator, X: Table, y: Any, weights: Any, n_features: int | None = None
) -> tuple[Array, Any, Array]:
    """Return X, y and weights as arrays, without the rows of weight 0."""
    sample = fit_sample(learner, X, y, weights, n_features=n_features)
    return sample.X, sample.y, sample.weights


def fit_sample(
    learner: Estimator,
    X: Table,
    y: Any,
    weights: Any,
    groups: Any = None,
    n_features: int | None = None,
) -> Sample:
    matrix = check_array(X, dtype=np.float64, order="C", input_name="X")
    record_columns(learner, as_table(X))
    if n_features not in (None, matrix.shape[1]):
        raise ValueError(
            f"{type(learner).__name__} needs exactly {n_features} feature(s); "
            f"got n_features={matrix.shape[1]}."
        )
    target = "numbers" if is_regressor(learner) else None
    target = "labels" if is_classifier(learner) else target
    return check_rows(matrix, y, weights, groups, target)


def predict_array(learner: Estimator, X: ArrayLike) -> Array:
    X = predict_table(learner, X)
    return check_array(X, dtype=np.float64, order="C", input_name="X")
