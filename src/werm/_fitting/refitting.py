"""Whether a model that has folds of its own can be refitted on other folds."""

from numbers import Integral
from typing import Any

from sklearn.model_selection import TimeSeriesSplit

from werm._fitting.folds import is_forward
from werm._inputs.types import Estimator, Fold


def check_refittable(estimator: Estimator) -> None:
    for cv in _inner_cvs(estimator):
        if not (isinstance(cv, Integral | float | str | None) or hasattr(cv, "split")):
            raise ValueError(
                "The model is refitted on parts of the rows, which a list of splits "
                "cannot follow. Give it a number of folds or a splitter as cv."
            )


def hides_forward_folds(estimator: Estimator, folds: list[Fold]) -> bool:
    """Tell whether these folds mix up rows that the estimator takes to be ordered."""
    forward = any(isinstance(cv, TimeSeriesSplit) for cv in _inner_cvs(estimator))
    return forward and not is_forward(folds)


def _inner_cvs(estimator: Estimator) -> list[Any]:
    params = estimator.get_params()
    return [params[name] for name in params if name.split("__")[-1] == "cv"]
