"""The weight for classification."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from werm._fitting.confidence import top_margin
from werm._fitting.cross_fit import fit_clone
from werm._fitting.estimators import (
    all_take_read_table,
    inherit_input_tags,
    probabilities,
)
from werm._fitting.losses import one_hot
from werm._fitting.rollback import all_or_nothing
from werm._inputs.sample import counted_rows
from werm._inputs.tables import predict_table, record_columns
from werm._inputs.types import Array, ArrayLike, Estimator, Table
from werm.learners import BoostedClassifier


class Margin(BaseEstimator):
    """The weight for classification: the top class probability minus the runner-up.

    With two classes, and ``eta(x)`` the chance of the second::

        w(x) = abs(2 * eta(x) - 1)

    The chapter :doc:`/book/classification` derives it.

    Parameters
    ----------
    estimator : classifier, default=None
        Anything with ``predict_proba``. None means
        :class:`~werm.learners.BoostedClassifier`.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone.

    See Also
    --------
    werm.WeightedERMClassifier : Both steps, for a classifier.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from werm import Margin
    >>> model = Margin(DummyClassifier()).fit([[0]] * 4, ["a", "a", "a", "b"])
    >>> model.predict([[0]])
    array([0.5])
    """

    #: What ``fit`` takes as y.
    fitted_on = "labels"

    def __init__(self, estimator: Estimator = None) -> None:
        self.estimator = estimator

    @property
    def takes_read_table(self) -> bool:
        """Whether a trainer may hand it the table that it has already read."""
        return all_take_read_table(self.estimator)

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        X_val: Table = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        ordered: bool = False,
    ) -> Self:
        """Learn the class probabilities from the labels ``y``.

        The other arguments are handed on to the learner, and are those of
        :meth:`werm.learners.BoostedRegressor.fit`.
        """
        learner = BoostedClassifier() if self.estimator is None else self.estimator
        if not hasattr(learner, "predict_proba"):
            raise TypeError(
                f"Margin needs class probabilities, but {type(learner).__name__} has "
                "no predict_proba. Wrap it in CalibratedClassifierCV."
            )
        sample = counted_rows(X, y, sample_weight, groups, target="labels")
        validation = None
        if X_val is not None:
            validation = counted_rows(X_val, y_val, sample_weight_val, target="labels")
        self.estimator_ = fit_clone(
            learner, replace(sample, ordered=ordered), validation
        )
        record_columns(self, sample.X)
        return self

    def predict(self, X: Table) -> Array:
        """Return the margin of each row, in [0, 1]."""
        return top_margin(self._probabilities(X))

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the Brier score: half the squared error over all classes.

        With two classes this is minus the mean of ``(eta - y) ** 2``.
        """
        sample = counted_rows(X, y, sample_weight, target="labels")
        chances = self._probabilities(sample.X)
        truth = one_hot(sample.y, self.estimator_.classes_)
        errors = ((chances - truth) ** 2).sum(axis=1)
        return (
            -float(
                np.average(errors + ~truth.any(axis=1), weights=sample.sample_weight)
            )
            / 2
        )

    def _probabilities(self, X: Table) -> Array:
        X = predict_table(self, X)
        return probabilities(self.estimator_, X, self.estimator_.classes_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return inherit_input_tags(tags, self.estimator)
