"""Getting weights to the learner inside any pipeline or wrapper.

They go to the last step of a pipeline, and on to the learners of a wrapper, as do
groups for a learner that takes them. A plain keyword carries them if it can. If not,
scikit-learn's metadata routing is switched on for the one fit, with its requests set on
our own clone.
"""

import inspect
from collections.abc import Iterator
from typing import Any

from sklearn import config_context, get_config
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, BaggingClassifier, BaggingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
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
    candidates_of,
    grid_values,
    is_search,
    layers,
    learners_and_candidates,
    learners_in,
)
from werm._fitting.inner_folds import unreachable
from werm._fitting.scorers import check_scoring_takes_weights, requesting_weights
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
    model: Estimator,
    X: Table,
    y: Any,
    values: dict[str, Any],
    nested: list[Estimator],
    **more: Any,
) -> None:
    """Fit a fresh clone in place. The splitters of ``nested`` parts need the groups."""
    _check_no_hidden_stopping(model)
    keywords = {name: key for name in values if (key := _keyword(model, name))}
    keywords |= {GROUPS: _BY_ROUTING} if nested else {}
    routed = any(_BY_ROUTING in keyword for keyword in keywords.values())
    with config_context(enable_metadata_routing=routed):
        if routed:
            keywords = {name: name for name in keywords if _request(model, name)}
        for part in nested:
            if GROUPS not in keywords or not _consumes(part, GROUPS):
                raise unreachable(part)
        for part in _route(model) if routed and GROUPS in keywords else []:
            # scikit-learn's stacks would pass the groups to their final estimator too.
            if hasattr(part, "final_estimator") and _consumes(part, GROUPS):
                raise unreachable(part)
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
        of_last = _keyword(last, name) if hasattr(last, "fit") else None
        if of_last and (odd := [s for s in estimator if hasattr(s, "fit_resample")]):
            raise TypeError(
                f"{type(odd[0]).__name__} resamples the rows, so {name} would not "
                "match them. Drop that step, and use class_weight or sample_weight."
            )
        return of_last and f"{step}__{of_last}"
    if isinstance(estimator, FrozenEstimator):
        return name if name == WEIGHTS else None
    if name == WEIGHTS:
        return _weight_keyword(estimator)
    if has_fit_parameter(estimator, name):
        return name
    inner = [key for each in _learners(estimator) if (key := _keyword(each, name))]
    if inner and isinstance(estimator, TransformedTargetRegressor):
        return inner[0]
    if inner and name == GROUPS:
        return _BY_ROUTING  # a search would keep a plain keyword for its own folds
    # Our own arguments, such as sources and time, pass through no other wrapper.
    return inner[0] if inner and is_search(estimator) else None


def _weight_keyword(estimator: Estimator) -> str:
    check_booster(estimator, weighted=True)
    scoring = getattr(estimator, "scoring", None) if is_search(estimator) else None
    check_scoring_takes_weights(scoring)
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
    # Without routing, a search fails on a dict of scorers that holds a function.
    if isinstance(estimator, _ROUTING_ONLY) or renamed or isinstance(scoring, dict):
        _check_routable(estimator)
        return _BY_ROUTING
    return inner[0] if inner and not explicit else WEIGHTS


def _consumes(estimator: Estimator, name: str) -> bool:
    router = get_routing_for_object(estimator)
    return isinstance(router, MetadataRouter) and bool(router.consumes("fit", [name]))


def _learners(estimator: Estimator) -> list[Estimator]:
    return [] if isinstance(estimator, _CLOSED) else learners_in(estimator)


def _route(estimator: Estimator) -> Iterator[Estimator]:
    """Go down to the learners, or to one that takes groups and so does the rest."""
    yield estimator
    if not (has_fit_parameter(estimator, GROUPS) or isinstance(estimator, _CLOSED)):
        for learner in learners_and_candidates(estimator):
            yield from _route(learner)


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
        head = part.steps[:-1] if isinstance(part, Pipeline) else []
        steps = [step for _, step in head]
        for step in steps + candidates_of(part):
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
