"""What the trainers share: checks, and the run from a sample to the two fits."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags

from werm._fitting.folds import (
    fold_count,
    honest_folds,
    is_count,
    is_forward,
    make_folds,
)
from werm._fitting.outputs import output
from werm._fitting.routing import check_takes_weights
from werm._fitting.sample import Sample, check_sample
from werm._fitting.statistics import effective_sample_size, error_size
from werm._fitting.wrappers import (
    check_clonable,
    inherit_input_tags,
    is_estimator,
    tags_of,
)
from werm._inputs.arguments import check_choice, check_clip, check_count
from werm._inputs.seeds import draw_seed, seeded_clone
from werm._inputs.tables import fit_table, predict_table
from werm._inputs.targets import check_weights
from werm._inputs.types import Array, Estimator, Seed, Table
from werm.estimators._two_step import Procedure, TwoSteps
from werm.learners import BoostedClassifier, BoostedRegressor
from werm.weights import InverseVariance, Margin
from werm.weights._contract import check_weight_model, error_power
from werm.weights._scaling import warn_if_degenerate


class Trainer(MetaEstimatorMixin, BaseEstimator):
    """A model with a confidence, and with its own plain fit to be judged against."""

    cv: Any
    n_jobs: int | None
    random_state: Seed

    def _check_sample(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> Sample:
        target = "labels" if is_classifier(self) else "numbers"
        return check_sample(fit_table(self, X), y, sample_weight, groups, target=target)

    def _error_size(self, confidence: Array) -> Array:
        return error_size(confidence)

    def _as_asked(
        self,
        prediction: Array,
        confidence: Array,
        return_std: bool,
        with_confidence: bool,
    ) -> Any:
        parts = [self._error_size(confidence)] if return_std else []
        parts += [confidence] * with_confidence
        return (prediction, *parts) if parts else prediction

    def _keep_record(
        self, given: Sample, held_out: Array, prediction: Array, confidence: Array
    ) -> None:
        """Record how the counted rows that were held out were predicted."""
        rows = pd.Index(np.flatnonzero(given.counts)[held_out], name="row")
        columns = {"y": given.y[rows], "prediction": prediction}
        columns |= {"std": self._error_size(confidence), "confidence": confidence}
        self.out_of_fold_ = pd.DataFrame(columns, rows)

    def _keep_weights(self, given: Sample, weights: Array) -> None:
        """Record the training weights of the counted rows, in the user's row order."""
        self.sample_weight_ = np.zeros(len(given))
        self.sample_weight_[given.counts > 0] = weights
        self.effective_sample_size_ = effective_sample_size(weights)
        labels = None if given.classes is None else given.y[given.counts > 0]
        warn_if_degenerate(weights, labels)


class TwoStepTrainer(Trainer):
    """Base of the trainers with one learner and one weight model."""

    estimator: Estimator
    weight_model: Estimator

    def score_samples(self, X: Table) -> Array:
        """Return the confidence in each row: its estimated weight, never clipped."""
        X = predict_table(self, X)
        return check_weights(output(self.weight_model_, X), X.shape[0])

    def _error_size(self, confidence: Array) -> Array:
        return error_size(confidence, error_power(self.weight_model_))

    def _learner(self) -> Estimator:
        if self.estimator is not None:
            return self.estimator
        kind = BoostedClassifier if is_classifier(self) else BoostedRegressor
        return kind(random_state=0)

    def _weight_model(self) -> Estimator:
        if self.weight_model is not None:
            return self.weight_model
        return Margin() if is_classifier(self) else InverseVariance()

    def _procedure(
        self, given: Sample, weight_fit: str, clip: float | None, n_iter: int = 1
    ) -> Procedure:
        """Check the settings, fill in the defaults, and make the folds."""
        check_choice(weight_fit, "weight_fit", ["cross", "split", "same"])
        check_clip(clip)
        check_count(n_iter, "n_iter")
        learner, weight_model = self._learner(), self._weight_model()
        check_learner(learner, "estimator", is_classifier(self))
        check_weight_model(weight_model, is_classifier(self))
        if given.weights is not None:
            check_takes_weights(weight_model)

        seed = draw_seed(self.random_state)
        # A splitter says how the rows depend on each other, even if it goes unused.
        if weight_fit == "cross" or not is_count(self.cv):
            folds = honest_folds(self.cv, given, seed)
            if weight_fit != "cross" and is_forward(folds):
                raise ValueError(
                    f"With weight_fit={weight_fit!r}, later rows would inform the "
                    "weights of earlier ones. Forward folds need weight_fit='cross'."
                )
        else:
            fold_count(self.cv)
        if weight_fit != "cross":
            folds = make_folds(2, given, seed) if weight_fit == "split" else []
        learner, weight_model = (seeded_clone(e, seed) for e in (learner, weight_model))
        return Procedure(
            learner, weight_model, weight_fit, folds, clip, n_iter, self.n_jobs
        )

    def _keep(self, given: Sample, steps: TwoSteps) -> None:
        self.erm_estimator_, self.estimator_ = steps.erm_fit, steps.weighted_fit
        self.weight_model_ = steps.learned.model
        self._keep_weights(given, steps.training_weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        return inherit_input_tags(tags, self.estimator, self.weight_model)


def check_learner(learner: Estimator, name: str, classify: bool) -> None:
    kind, wrong = (
        ("classifier", "regressor") if classify else ("regressor", "classifier")
    )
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
