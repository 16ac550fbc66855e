"""Checking what a trainer is given: its learners, its weight model and its data."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator

from werm._fitting.estimators import check_clonable, is_estimator, tags_of
from werm._fitting.first_step import check_sample
from werm._fitting.routing import check_takes_weights
from werm._inputs.arguments import seeded_clone
from werm._inputs.outliers import warn_of_outliers
from werm._inputs.sample import Sample
from werm._inputs.types import Estimator
from werm.learners import BoostedClassifier, BoostedRegressor
from werm.weights import InverseVariance, Margin
from werm.weights._contract import check_weight_model

#: The arguments of ``fit``: X, y, sample_weight, groups, sources and time.
Data = tuple[Any, Any, Any, Any, Any, Any]


def checked_sample(data: Data, target: str, learners: list[Estimator]) -> Sample:
    sample = check_sample(*data, target=target, learners=learners)
    if target == "numbers":
        warn_of_outliers(sample.y - np.median(sample.y), "values of y", sample)
    return sample


def checked_parts(trainer: Estimator, data: Data, seed: int) -> tuple[Any, Any]:
    """Return the learner and the weight model of a trainer that has one of each."""
    classify = is_classifier(trainer)
    learner = trainer.estimator
    if learner is None:
        learner = BoostedClassifier() if classify else BoostedRegressor()
    check_learner(learner, "estimator", classify)
    return seeded_clone(learner, seed), checked_weight_model(trainer, data, seed)


def checked_weight_model(trainer: Estimator, data: Data, seed: int) -> Estimator:
    classify = is_classifier(trainer)
    weight_model = trainer.weight_model
    if weight_model is None:
        weight_model = Margin() if classify else InverseVariance()
    check_weight_model(weight_model, classify)
    _, _, sample_weight, *_ = data
    if sample_weight is not None:
        check_takes_weights(weight_model)
    return seeded_clone(weight_model, seed)


def check_learner(learner: Estimator, name: str, classify: bool) -> None:
    kind = "classifier" if classify else "regressor"
    wrong = "regressor" if classify else "classifier"
    if not is_estimator(learner) or tags_of(learner).estimator_type == wrong:
        raise TypeError(f"{name} must be a scikit-learn {kind}; got {learner!r}.")
    if isinstance(learner, FrozenEstimator):
        raise TypeError(
            f"{name} must be refitted with weights; a FrozenEstimator cannot be."
        )
    if tags_of(learner).input_tags.pairwise:
        raise TypeError(
            f"{type(learner).__name__} expects a precomputed kernel, but the weight "
            "model needs features. Give it features and a kernel function."
        )
    check_takes_weights(learner)
    check_clonable(learner, name)
