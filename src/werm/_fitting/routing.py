"""Getting weights and groups to the learner inside any pipeline or wrapper.

Both go to the last step of a pipeline, and on to the learners of a wrapper. A plain
keyword carries them if it can. If not, scikit-learn's metadata routing is switched on
for the one fit, with its requests set on our own clone.
"""

import inspect
from collections.abc import Iterator
from numbers import Integral
from typing import Any

from sklearn import config_context, get_config
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, BaggingClassifier, BaggingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GroupKFold,
    StratifiedGroupKFold,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import (
    OneVsOneClassifier,
    OneVsRestClassifier,
    OutputCodeClassifier,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from werm._fitting.scorers import requesting_weights
from werm._fitting.wrappers import is_search, tags_of
from werm._inputs.tables import copy_for
from werm._inputs.types import Array, Estimator, Table

WEIGHTS, GROUPS = "sample_weight", "groups"
# Stands in a keyword where no plain one would arrive.
_BY_ROUTING = "<routing>"

# These resample by weight, so the learner inside need not take weights.
_RESAMPLERS = (AdaBoostRegressor, BaggingClassifier, BaggingRegressor)
_ROUTING_ONLY = (
    FixedThresholdClassifier,
    OneVsOneClassifier,
    OneVsRestClassifier,
    OutputCodeClassifier,
    TunedThresholdClassifierCV,
)


def fit_weighted(
    estimator: Estimator,
    X: Table,
    y: Any,
    sample_weight: Array | None,
    groups: Array | None = None,
    **more: Any,
) -> Estimator:
    """Fit a fresh clone in place. The groups go only to what makes folds."""
    X, y, sample_weight = (copy_for(estimator, part) for part in (X, y, sample_weight))
    values = {WEIGHTS: sample_weight, GROUPS: groups}
    keywords = {
        name: keyword
        for name, value in values.items()
        if value is not None and (keyword := _keyword(estimator, name))
    }
    if not keywords:
        estimator.fit(X, y, **more)
        return estimator

    if GROUPS in keywords:
        _group_the_folds(estimator)
    routed = any(_BY_ROUTING in keyword for keyword in keywords.values())
    with config_context(enable_metadata_routing=routed):
        if routed:
            keywords = {name: name for name in keywords if _request(estimator, name)}
        more |= {key: values[name] for name, key in keywords.items()}
        estimator.fit(X, y, **more)
    return estimator


def check_takes_weights(estimator: Estimator) -> None:
    """Raise unless weights would reach every learner inside."""
    _keyword(estimator, WEIGHTS)


def _keyword(estimator: Estimator, name: str) -> str | None:
    """Name the argument of ``fit`` that carries ``name``; None if it is not wanted."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = _keyword(last, name) if hasattr(last, "fit") else None
        return inner and f"{step}__{inner}"
    if isinstance(estimator, FrozenEstimator):
        return name if name == WEIGHTS else None
    return _weight_keyword(estimator) if name == WEIGHTS else _group_keyword(estimator)


def _weight_keyword(estimator: Estimator) -> str:
    if _is_routed_by_user(estimator):
        return _BY_ROUTING
    parameters = inspect.signature(estimator.fit).parameters
    explicit = WEIGHTS in parameters
    if not explicit and all(p.kind != p.VAR_KEYWORD for p in parameters.values()):
        raise TypeError(
            f"{type(estimator).__name__} does not accept sample_weight, so it cannot "
            "make a weighted fit. Use a learner that does, such as a linear model, a "
            "tree ensemble or an MLP from werm.learners."
        )

    inner = [_keyword(learner, WEIGHTS) or WEIGHTS for learner in _learners(estimator)]
    # These know the weights by one name, and a search scores without any other.
    by_one_name = (
        hasattr(estimator, "estimators")
        or isinstance(estimator, CalibratedClassifierCV)
        or _is_sklearn_search(estimator)
    )
    if isinstance(estimator, _ROUTING_ONLY) or (by_one_name and {*inner} - {WEIGHTS}):
        _check_routable(estimator)
        return _BY_ROUTING
    return inner[0] if inner and not explicit else WEIGHTS


def _group_keyword(estimator: Estimator) -> str | None:
    if has_fit_parameter(estimator, GROUPS):
        return GROUPS
    inner = [key for each in _learners(estimator) if (key := _keyword(each, GROUPS))]
    if inner and isinstance(estimator, TransformedTargetRegressor):
        return inner[0]
    if inner or isinstance(estimator, TunedThresholdClassifierCV):
        return _BY_ROUTING
    return GROUPS if _is_sklearn_search(estimator) else None


def _is_sklearn_search(estimator: Estimator) -> bool:
    """Tell whether this is one of scikit-learn's searches, which take ``**params``."""
    return is_search(estimator) and not has_fit_parameter(estimator, GROUPS)


def _is_routed_by_user(estimator: Estimator) -> bool:
    """Tell whether the user has chosen which of an ensemble's learners get weights."""
    return (
        get_config()["enable_metadata_routing"]
        and hasattr(estimator, "estimators")
        and _consumes(estimator, WEIGHTS)
    )


def _consumes(estimator: Estimator, name: str) -> bool:
    router = get_routing_for_object(estimator)
    return isinstance(router, MetadataRouter) and bool(router.consumes("fit", [name]))


def _learners(estimator: Estimator) -> list[Estimator]:
    """Return the learners one level inside a pipeline or wrapper."""
    if isinstance(estimator, Pipeline):
        learners = [estimator.steps[-1][1]]
    elif isinstance(estimator, (*_RESAMPLERS, FrozenEstimator)):
        learners = []
    else:
        params = estimator.get_params(deep=False)
        learners = [params.get("estimator"), params.get("regressor")]
        learners += [learner for _, learner in params.get("estimators") or []]
    return [learner for learner in learners if hasattr(learner, "fit")]


def _route(estimator: Estimator) -> Iterator[Estimator]:
    """Walk down to the learners, or to an estimator of ours, which does the rest."""
    yield estimator
    if not has_fit_parameter(estimator, GROUPS):
        candidates = [
            each for each in _candidates(estimator) if hasattr(each, "predict")
        ]
        for learner in _learners(estimator) + candidates:
            yield from _route(learner)


def _candidates(estimator: Estimator) -> list[Estimator]:
    """Return the estimators that a search has among the values in its grid."""
    grid = getattr(
        estimator, "param_grid", getattr(estimator, "param_distributions", [])
    )
    return [
        value
        for part in ([grid] if isinstance(grid, dict) else grid)
        for values in part.values()
        if isinstance(values, list | tuple)
        for value in values
        if hasattr(value, "fit")
    ]


def _group_the_folds(estimator: Estimator) -> None:
    """Let a number of folds mean grouped folds in scikit-learn's searches too."""
    for part in _route(estimator):
        tunes = _is_sklearn_search(part) or isinstance(part, TunedThresholdClassifierCV)
        if tunes and (part.cv is None or isinstance(part.cv, Integral)):
            classify = tags_of(part).estimator_type == "classifier"
            part.cv = (StratifiedGroupKFold if classify else GroupKFold)(part.cv or 5)


def _check_routable(wrapper: Estimator) -> None:
    for part in _route(wrapper):
        unable = type(part).__name__.startswith("AdaBoost")
        if unable or not hasattr(part, "get_metadata_routing"):
            raise TypeError(
                f"{type(wrapper).__name__} needs metadata routing to pass "
                f"sample_weight on, and {type(part).__name__} does not support it. "
                f"Move any Pipeline outside {type(wrapper).__name__}, or for a search "
                "use VFoldSearchCV."
            )


def _request(estimator: Estimator, name: str) -> bool:
    """Ask for ``name`` along the route only, and tell whether anything takes it."""
    route = list(_route(estimator))
    for part in route:
        _set_request(part, name, True)
        tunes = _is_sklearn_search(part) or getattr(part, "scoring", None) is not None
        if name == WEIGHTS and tunes and not has_fit_parameter(part, GROUPS):
            part.scoring = requesting_weights(part.scoring)
    for part in route:
        steps = [step for _, step in getattr(part, "steps", [])[:-1]]
        for step in steps + _candidates(part):
            nested = step.get_params().values() if hasattr(step, "fit") else []
            for other in (step, *nested):
                if not any(other is each for each in route):
                    _set_request(other, name, False)
    return _consumes(estimator, name)


def _set_request(part: Any, name: str, wanted: bool) -> None:
    if hasattr(part, "set_fit_request") and has_fit_parameter(part, name):
        own = get_routing_for_object(part)
        # What the user has requested stands.
        if isinstance(own, MetadataRouter) or own.fit.requests.get(name) is None:
            part.set_fit_request(**{name: wanted})
