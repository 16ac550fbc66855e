"""The weight for classification."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from werm._fitting.losses import one_hot
from werm._fitting.outputs import probabilities
from werm._fitting.rollback import all_or_nothing
from werm._fitting.sample import check_sample
from werm._fitting.statistics import top_margin
from werm._inputs.tables import fit_table, predict_table
from werm._inputs.types import Array, Estimator, Table
from werm.learners import BoostedClassifier
from werm.weights._base import LearnedWeight


class Margin(LearnedWeight):
    """The weight for classification: the top class probability minus the runner-up.

    With two classes this is ``abs(2 * eta - 1)``.

    Parameters
    ----------
    estimator : classifier, default=None
        Anything with ``predict_proba``. None means a
        :class:`~werm.learners.BoostedClassifier` of depth 3 with an L2 term of 10.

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

    def _default_estimator(self) -> Estimator:
        return BoostedClassifier(max_depth=3, l2_regularization=10.0, random_state=0)

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the class probabilities.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the rows.
        groups : array-like of shape (n_samples,), default=None
            For a learner that makes folds of its own, such as a search.

        Returns
        -------
        self
            The fitted weight model.
        """
        learner = self._learner()
        if not hasattr(learner, "predict_proba"):
            raise TypeError(
                f"Margin needs class probabilities, but {type(learner).__name__} has "
                "no predict_proba. Wrap it in CalibratedClassifierCV."
            )
        X = fit_table(self, X)
        sample = check_sample(X, y, sample_weight, groups, target="labels").counted()
        self.estimator_ = sample.fit(learner)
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
        check_is_fitted(self)
        sample = check_sample(X, y, sample_weight, target="labels").counted()
        truth = one_hot(sample.y, self.estimator_.classes_)
        errors = ((self._probabilities(sample.X) - truth) ** 2).sum(axis=1)
        return (
            -float(np.average(errors + ~truth.any(axis=1), weights=sample.weights)) / 2
        )

    def _probabilities(self, X: Table) -> Array:
        X = predict_table(self, X)
        return probabilities(self.estimator_, X, self.estimator_.classes_)
