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
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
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

from werm._fitting.boosters import check_booster, is_set_to_stop
from werm._fitting.estimators import (
    grid_values,
    is_search,
    layers,
    learners_in,
    tags_of,
)
from werm._fitting.scorers import requesting_weights
from werm._inputs.types import Estimator, Table

WEIGHTS = "sample_weight"
GROUPS = "groups"
SOURCES = "sources"
# Returned in place of a keyword when only metadata routing can reach the learner.
_BY_ROUTING = "<routing>"

# These resample by weight or fit nothing, so the learner inside need not take weights.
_BAGS = (AdaBoostRegressor, BaggingClassifier, BaggingRegressor)
_CLOSED = (*_BAGS, FrozenEstimator)
_ROUTING_ONLY = (
    FixedThresholdClassifier,
    OneVsOneClassifier,
    OneVsRestClassifier,
    OutputCodeClassifier,
    TunedThresholdClassifierCV,
)


def fit_routed(
    model: Estimator, X: Table, y: Any, values: dict[str, Any], **more: Any
) -> None:
    """Fit a fresh clone in place. The groups go only to what makes folds."""
    _check_no_hidden_stopping(model)
    keywords = {name: key for name in values if (key := _keyword(model, name))}
    splitting = [part for part in _route(model) if _makes_folds(part)]
    for part in splitting if GROUPS in keywords else []:
        _group_the_folds(part)
    routed = any(_BY_ROUTING in keyword for keyword in keywords.values())
    with config_context(enable_metadata_routing=routed):
        if routed:
            keywords = {name: name for name in keywords if _request(model, name)}
        for part in splitting if routed and GROUPS in values else []:
            _check_gets_groups(part)
        model.fit(X, y, **{key: values[name] for name, key in keywords.items()}, **more)


def check_takes_weights(estimator: Estimator) -> None:
    """Raise unless weights would reach every learner inside."""
    _keyword(estimator, WEIGHTS)


def takes_sources(estimator: Estimator) -> bool:
    return _keyword(estimator, SOURCES) is not None


def _check_no_hidden_stopping(wrapper: Estimator) -> None:
    route = list(_route(wrapper))
    tried = [setting for part in route for setting in grid_values(part)]
    bags = [part for part in route if isinstance(part, _BAGS)]
    for part in route + [each for bag in bags for each in layers(bag)]:
        if is_set_to_stop(part, tried):
            raise TypeError(
                f"{type(part).__name__} is set to stop early, but no held-out rows can "
                f"reach it through {type(wrapper).__name__}. Give it bare, at the end "
                "of a Pipeline or in a VFoldSearchCV, or put the wrapper around the "
                "trainer, or drop early_stopping_rounds and fix its number of trees."
            )


def _keyword(estimator: Estimator, name: str) -> str | None:
    """Name the argument of ``fit`` that carries ``name``; None if it is not wanted."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = _keyword(last, name) if hasattr(last, "fit") else None
        if inner and (odd := [s for s in estimator if hasattr(s, "fit_resample")]):
            raise TypeError(
                f"{type(odd[0]).__name__} resamples the rows, so {name} would not "
                "match them. Drop that step, and use class_weight or sample_weight."
            )
        return inner and f"{step}__{inner}"
    if isinstance(estimator, FrozenEstimator):
        return name if name == WEIGHTS else None
    if name == WEIGHTS:
        return _weight_keyword(estimator)
    if has_fit_parameter(estimator, name):
        return name
    if name == GROUPS:
        return _group_keyword(estimator)
    # Our own arguments, sources and ordered, pass only through these two wrappers.
    hands_on = is_search(estimator) or isinstance(estimator, TransformedTargetRegressor)
    return _keyword(learners_in(estimator)[0], name) if hands_on else None


def _weight_keyword(estimator: Estimator) -> str:
    check_booster(estimator, weighted=True)
    is_ensemble = hasattr(estimator, "estimators")
    routing_on = get_config()["enable_metadata_routing"]
    if is_ensemble and routing_on and _consumes(estimator, WEIGHTS):
        return _BY_ROUTING  # the user has chosen which of its learners get weights
    parameters = inspect.signature(estimator.fit).parameters
    explicit = WEIGHTS in parameters
    if not explicit and all(p.kind != p.VAR_KEYWORD for p in parameters.values()):
        raise TypeError(
            f"{type(estimator).__name__} does not accept sample_weight, so it cannot "
            "make a weighted fit. Use a learner that does, such as a linear model, a "
            "tree ensemble or an MLP from werm.learners."
        )

    inner = [_keyword(learner, WEIGHTS) or WEIGHTS for learner in _learners(estimator)]
    if explicit and GROUPS in parameters:
        return WEIGHTS  # it hands both on by itself
    # These know the weights by one name, and a search scores without any other.
    by_one_name = isinstance(estimator, CalibratedClassifierCV) or is_search(estimator)
    renamed = (is_ensemble or by_one_name) and {*inner} - {WEIGHTS}
    if isinstance(estimator, _ROUTING_ONLY) or renamed:
        _check_routable(estimator)
        return _BY_ROUTING
    return inner[0] if inner and not explicit else WEIGHTS


def _group_keyword(estimator: Estimator) -> str | None:
    inner = [key for each in _learners(estimator) if (key := _keyword(each, GROUPS))]
    if inner and isinstance(estimator, TransformedTargetRegressor):
        return inner[0]
    if is_search(estimator) and not inner:
        return GROUPS
    return _BY_ROUTING if inner or _makes_folds(estimator) else None


def _makes_folds(estimator: Estimator) -> bool:
    """Tell whether it has folds of its own, and no argument for their groups."""
    cv = getattr(estimator, "__dict__", {}).get("cv", "prefit")
    return not (isinstance(cv, str) or has_fit_parameter(estimator, GROUPS))


def _group_the_folds(part: Estimator) -> None:
    """Let a number of folds, or plain K-fold, mean grouped folds."""
    is_plain = isinstance(part.cv, KFold | StratifiedKFold)
    n_folds = part.cv.n_splits if is_plain else part.cv
    if n_folds is None or isinstance(n_folds, Integral):
        classify = tags_of(part).estimator_type == "classifier"
        part.cv = (StratifiedGroupKFold if classify else GroupKFold)(n_folds or 5)


def _check_gets_groups(part: Estimator) -> None:
    grouped = isinstance(part.cv, GroupKFold | StratifiedGroupKFold)
    if grouped and not _consumes(part, GROUPS):
        raise TypeError(
            f"{type(part).__name__} makes folds of its own, which groups cannot reach, "
            "so rows of one group would sit on both sides. Use a plain learner "
            "inside a search, or for a stack StackedERMRegressor."
        )


def _consumes(estimator: Estimator, name: str) -> bool:
    router = get_routing_for_object(estimator)
    return isinstance(router, MetadataRouter) and bool(router.consumes("fit", [name]))


def _learners(estimator: Estimator) -> list[Estimator]:
    return [] if isinstance(estimator, _CLOSED) else learners_in(estimator)


def _route(estimator: Estimator) -> Iterator[Estimator]:
    """Go down to the learners, or to one that takes groups and so does the rest."""
    yield estimator
    if not has_fit_parameter(estimator, GROUPS):
        tried = [each for each in _candidates(estimator) if hasattr(each, "predict")]
        for learner in _learners(estimator) + tried:
            yield from _route(learner)


def _candidates(estimator: Estimator) -> list[Estimator]:
    """Return the estimators that a search has among the values in its grid."""
    return [value for _, value in grid_values(estimator) if hasattr(value, "fit")]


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
        tunes = is_search(part) or getattr(part, "scoring", None) is not None
        if name == WEIGHTS and tunes and not has_fit_parameter(part, GROUPS):
            part.scoring = requesting_weights(part.scoring)
    for part in route:
        steps = [step for _, step in getattr(part, "steps", [])[:-1]]
        for step in steps + _candidates(part):
            nested = step.get_params().values() if hasattr(step, "fit") else []
            for other in (step, *nested):
                if not any(other is each for each in route):
                    _set_request(other, name, False)
    return has_fit_parameter(estimator, name) or _consumes(estimator, name)


def _set_request(part: Any, name: str, wanted: bool) -> None:
    if hasattr(part, "set_fit_request") and has_fit_parameter(part, name):
        own = get_routing_for_object(part)
        # What the user has requested stands.
        if isinstance(own, MetadataRouter) or own.fit.requests.get(name) is None:
            part.set_fit_request(**{name: wanted})
