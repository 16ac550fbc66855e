"""Scorers that get sample weights, with metadata routing on or off."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.metrics import get_scorer
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.metadata_routing import MetadataRequest

from werm._inputs.types import Estimator, Table


class WeightedScorer:
    """Base of scorers whose call takes ``sample_weight``, and that say so."""

    _request: bool | str | None = None

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether metadata routing is to pass ``sample_weight``."""
        # A subclass may be a frozen dataclass.
        object.__setattr__(self, "_request", sample_weight)
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Return what this scorer asks of metadata routing."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self._request)
        return request


class _Unrouted(WeightedScorer):
    """Hand the weights straight to a plain function, or to the model's own score."""

    def __init__(self, scorer: Callable[..., float] | None) -> None:
        self.scorer = scorer

    def __call__(self, model: Estimator, X: Table, y: Any, **weights: Any) -> float:
        with config_context(enable_metadata_routing=False):
            if self.scorer is None:
                return model.score(X, y, **weights)
            return self.scorer(model, X, y, **weights)


def requesting_weights(scoring: Any) -> Any:
    """Turn any ``scoring`` argument into one to which routing passes the weights."""
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: requesting_weights(each) for name, each in scoring.items()}
    scorer = get_scorer(scoring)
    check_scoring_takes_weights(scoring)
    if not hasattr(scorer, "set_score_request"):
        scorer = _Unrouted(scorer)
    return scorer.set_score_request(sample_weight=True)


def weighted_score(
    scorer: Callable[..., float], model: Estimator, X: Table, y: Any, weights: Any
) -> float:
    if weights is None:
        return float(scorer(model, X, y))
    # scikit-learn's metric scorers are to take weights only as routed metadata.
    with config_context(enable_metadata_routing=_is_metric(scorer)):
        return float(scorer(model, X, y, sample_weight=weights))


def check_scoring_takes_weights(scoring: Any) -> None:
    if isinstance(scoring, list | tuple | set | dict):
        for each in scoring.values() if isinstance(scoring, dict) else scoring:
            check_scoring_takes_weights(each)
    elif scoring is not None:
        check_scores_weights(get_scorer(scoring), scoring)


def check_scores_weights(scorer: Callable[..., float], scoring: Any) -> None:
    try:
        inspect.signature(scorer).bind(None, None, None, sample_weight=None)
        if _is_metric(scorer):
            # Its signature hides that of the metric inside, so it scores two toy rows.
            X = [[1], [2]]
            toy = DecisionTreeClassifier(random_state=0).fit(X, [1, 2])
            with contextlib.suppress(ValueError, AttributeError):
                weighted_score(scorer, toy, X, np.array([1, 2]), np.ones(2))
    except TypeError as error:
        if "sample_weight" in str(error):
            raise TypeError(
                f"scoring={scoring!r} does not accept sample_weight, so it would score "
                "weighted rows equally. Use a metric that has that argument."
            ) from None


def _is_metric(scorer: Any) -> bool:
    """Tell whether ``make_scorer`` made it."""
    return isinstance(scorer, type(get_scorer("r2")))
