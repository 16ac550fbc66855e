"""Trainers: fit, learn where the data is trustworthy, and refit with those weights."""

from werm.estimators._blended import BlendedERMRegressor
from werm.estimators._classifier import WeightedERMClassifier
from werm.estimators._guard import Guard
from werm.estimators._stack import StackedERMRegressor
from werm.estimators._weighted import WeightedERMRegressor

__all__ = [
    "BlendedERMRegressor",
    "Guard",
    "StackedERMRegressor",
    "WeightedERMClassifier",
    "WeightedERMRegressor",
]
