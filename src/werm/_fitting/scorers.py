"""Scorers that get sample weights, with metadata routing on or off."""

import inspect
from collections.abc import Callable
from typing import Any, Self

from sklearn import config_context
from sklearn.metrics import get_scorer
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

    def _accept_sample_weight(self) -> bool:
        # scikit-learn asks this of each of several scorers, with no fallback.
        return True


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
    if scorer is not None:
        check_scores_weights(scorer, scoring)
    if not hasattr(scorer, "set_score_request"):
        scorer = _Unrouted(scorer)
    return scorer.set_score_request(sample_weight=True)


def weighted_score(
    scorer: Callable[..., float], model: Estimator, X: Table, y: Any, weights: Any
) -> float:
    if weights is None:
        return float(scorer(model, X, y))
    # scikit-learn's metric scorers are to take weights only as routed metadata.
    is_metric = isinstance(scorer, type(get_scorer("r2")))
    with config_context(enable_metadata_routing=is_metric):
        return float(scorer(model, X, y, sample_weight=weights))


def check_scores_weights(scorer: Callable[..., float], scoring: Any) -> None:
    try:
        inspect.signature(scorer).bind(None, None, None, sample_weight=None)
    except TypeError:
        raise TypeError(
            f"scoring={scoring!r} does not accept sample_weight, so it would score "
            "weighted rows equally. Give it that argument."
        ) from None
