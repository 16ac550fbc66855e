"""Base learners: boosters, MLPs, exact 0-1 minimisers, and local averages."""

from werm.learners._boosting import BoostedClassifier, BoostedRegressor
from werm.learners._histograms import HistogramDensity, Regressogram
from werm.learners._kernel import NadarayaWatson
from werm.learners._mlp import GaussianMLP, TorchMLPClassifier, TorchMLPRegressor
from werm.learners._stack_learners import stack_learners
from werm.learners._zero_one import HalfPlaneClassifier, ThresholdClassifier

__all__ = [
    "BoostedClassifier",
    "BoostedRegressor",
    "GaussianMLP",
    "HalfPlaneClassifier",
    "HistogramDensity",
    "NadarayaWatson",
    "Regressogram",
    "ThresholdClassifier",
    "TorchMLPClassifier",
    "TorchMLPRegressor",
    "stack_learners",
]
