"""Weight models: estimators whose ``predict(X)`` is a weight, finite and at least 0."""

from werm.weights._known import KnownWeight
from werm.weights._learning import learn_weights
from werm.weights._margin import Margin
from werm.weights._sources import describe_sources, weights_by_source
from werm.weights._spread import InverseScale, InverseVariance

__all__ = [
    "InverseScale",
    "InverseVariance",
    "KnownWeight",
    "Margin",
    "describe_sources",
    "learn_weights",
    "weights_by_source",
]
