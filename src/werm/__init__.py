"""Weighted empirical risk minimisation for scikit-learn."""

from werm._inputs.warning import WermWarning
from werm.estimators import (
    BlendedERMRegressor,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.weights import InverseScale, InverseVariance, KnownWeight, Margin

__version__ = "0.4.0"

__all__ = [
    "BlendedERMRegressor",
    "InverseScale",
    "InverseVariance",
    "KnownWeight",
    "Margin",
    "StackedERMRegressor",
    "WeightedERMClassifier",
    "WeightedERMRegressor",
    "WermWarning",
]
