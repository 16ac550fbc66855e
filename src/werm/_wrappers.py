"""What an estimator needs to know about the estimators that it wraps."""

from collections.abc import Callable

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from werm._typing import Array, Estimator
from werm._validation import check_numbers


def inherit_input_tags(tags: Tags, *inner: Estimator) -> Tags:
    """Accept the inputs that every inner estimator does. None is the booster."""
    estimators = [each for each in inner if isinstance(each, BaseEstimator)]
    known = [get_tags(each).input_tags for each in estimators]
    tags.input_tags.allow_nan = all(each.allow_nan for each in known)
    tags.input_tags.sparse = len(known) == len(inner) and all(
        each.sparse for each in known
    )
    return tags


def inner_has(method: str, fitted: str) -> Callable[[Estimator], bool]:
    """Build an ``available_if`` test, which asks the fitted learner once it exists."""

    def test(wrapper: Estimator) -> bool:
        inner = getattr(wrapper, fitted, None)
        return hasattr(wrapper._learner() if inner is None else inner, method)

    return test


def fitted_on(weight_model: Estimator) -> str | None:
    """Return "labels" or "residuals" for werm's weight models, even inside a search."""
    while weight_model is not None and not hasattr(weight_model, "_fitted_on"):
        if isinstance(weight_model, Pipeline):
            weight_model = weight_model[-1]
        else:
            weight_model = getattr(weight_model, "estimator", None)
    return getattr(weight_model, "_fitted_on", None)


def check_weights(weights: ArrayLike, n_rows: int) -> Array:
    """Hold a weight model's output to its contract."""
    checked = check_numbers(weights, "the weight model's output", n_rows)
    if checked.min() < 0:
        raise ValueError(
            f"The weight model gave a negative weight, {checked.min():g}. Its predict "
            "must return weights; wrap a regressor in InverseVariance."
        )
    return checked
