"""What an estimator needs to know about the estimators that it wraps."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from werm._inputs.reader import TakesTables
from werm._inputs.tables import is_ours
from werm._inputs.types import Estimator


def is_estimator(candidate: Any) -> bool:
    """Go by behaviour, since CatBoost and others have no scikit-learn base class."""
    methods = ["fit", "predict", "get_params"]
    return not isinstance(candidate, type) and all(
        hasattr(candidate, method) for method in methods
    )


def is_search(estimator: Estimator) -> bool:
    return hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")


def layers(estimator: Estimator) -> list[Estimator]:
    """Go in through pipelines, searches and freezing, to what makes the predictions."""
    if isinstance(estimator, Pipeline):
        inner = estimator.steps[-1][1]
    elif isinstance(estimator, FrozenEstimator):
        inner = estimator.estimator
    elif is_search(estimator):
        inner = getattr(estimator, "best_estimator_", estimator.estimator)
    else:
        return [estimator]
    return [estimator, *layers(inner)]


def takes_coded(estimator: Estimator) -> bool:
    """Tell whether X goes only to learners of ours that read it. None is a default."""
    if estimator is None:
        return True
    if not is_ours(estimator) or is_search(estimator):
        return False
    if isinstance(estimator, TakesTables):
        return True
    params = estimator.get_params(deep=False)
    inner = [params[name] for name in ("estimator", "weight_model") if name in params]
    inner += named_learners(params.get("estimators")).values()
    wraps = bool(inner) and not params.get("confidence")
    return wraps and all(map(takes_coded, inner))


def named_learners(estimators: Any) -> dict[str, Estimator]:
    """Return (name, learner) pairs, or none if the argument is not a list of them."""
    try:
        return dict(estimators)
    except (TypeError, ValueError):
        return {}


def tags_of(estimator: Estimator) -> Tags:
    """Return the estimator's tags, or the default ones if it has none."""
    try:
        return get_tags(estimator)
    except (AttributeError, TypeError):
        tags = get_tags(BaseEstimator())
        tags.estimator_type = getattr(estimator, "_estimator_type", None)
        return tags


def check_clonable(estimator: Estimator, name: str) -> None:
    try:
        clone(estimator)
    except RuntimeError as error:
        raise TypeError(
            f"{name} is fitted many times, but scikit-learn cannot clone it: {error}. "
            "Give that parameter as a tuple, as CatBoost needs for cat_features, or "
            "use a constructor that stores it unchanged."
        ) from error


def inherit_input_tags(tags: Tags, *inner: Estimator) -> Tags:
    """Accept the inputs that every inner estimator does. None is the booster."""
    known = [tags_of(each).input_tags for each in inner if each is not None]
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
