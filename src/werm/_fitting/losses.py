"""Named losses, with one value per row."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy.special import xlogy

from werm._fitting.estimators import output, probabilities
from werm._inputs.arguments import check_choice
from werm._inputs.sample import check_column, check_label_type, check_numbers
from werm._inputs.tables import as_table
from werm._inputs.types import Array, ArrayLike, Estimator, Table

Loss: TypeAlias = str | Callable[[Array, Array], ArrayLike]


def deviance(y: Array, mean: Array, power: float) -> Array:
    """Return each row's Tweedie deviance. Power 1 is Poisson's, and 2 is gamma's."""
    if power == 1:
        return 2 * (xlogy(y, y) - xlogy(y, mean) - y + mean)
    if power == 2:
        return 2 * (np.log(mean / y) + y / mean - 1)
    a = 1 - power
    b = 2 - power
    return 2 * (y**b / (a * b) - y * mean**a / a + mean**b / b)


_OF_PREDICTIONS: dict[str, Callable[[Array, Array], Array]] = {
    "squared_error": lambda y, prediction: (y - prediction) ** 2,
    "absolute_error": lambda y, prediction: np.abs(y - prediction),
    "zero_one": lambda y, prediction: y != prediction,
}


def check_loss(loss: Loss, *, probabilities: bool = True) -> None:
    if not callable(loss):
        names = [*_OF_PREDICTIONS, *(["log_loss"] if probabilities else [])]
        check_choice(loss, "loss, unless it is a function of (y, prediction),", names)


def prediction_losses(loss: Loss, y: Any, prediction: ArrayLike) -> Array:
    function = loss if callable(loss) else _OF_PREDICTIONS[loss]
    numeric = not callable(loss) and loss != "zero_one"
    prediction = check_column(prediction, "the prediction")
    y = (check_numbers if numeric else check_column)(y, "y", len(prediction))
    return check_numbers(function(y, prediction), "the result of loss", len(y))


def estimator_losses(loss: Loss, estimator: Estimator, X: Table, y: Any) -> Array:
    if loss in ("zero_one", "log_loss") and hasattr(estimator, "classes_"):
        y = check_column(y, "y", as_table(X).shape[0])
        check_label_type(y, estimator.classes_)
    if loss != "log_loss":
        return prediction_losses(loss, y, output(estimator, X))
    classes = estimator.classes_
    of_truth = (probabilities(estimator, X, classes) * one_hot(y, classes)).sum(axis=1)
    return -np.log(of_truth.clip(min=np.finfo(np.float64).eps))


def one_hot(y: Array, classes: Array) -> Array:
    """Mark each row's class. A class that the model never saw marks no column."""
    check_label_type(y, classes)
    return y[:, np.newaxis] == classes
