"""The weight for classification."""

import numpy as np

from werm._fitting.cross_fit import fit_clone
from werm._fitting.estimators import margins, probabilities
from werm._fitting.losses import one_hot
from werm._inputs.sample import Sample, check_column, check_rows
from werm._inputs.tables import predict_table
from werm._inputs.types import Array, ArrayLike, Table
from werm.learners import BoostedClassifier
from werm.weights._learned import LearnedWeight


class Margin(LearnedWeight):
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

    fitted_on = "labels"

    def _fit(self, sample: Sample, validation: Sample | None) -> None:
        learner = BoostedClassifier() if self.estimator is None else self.estimator
        if not hasattr(learner, "predict_proba"):
            raise TypeError(
                f"Margin needs class probabilities, but {type(learner).__name__} has "
                "no predict_proba. Wrap it in CalibratedClassifierCV."
            )
        self.estimator_ = fit_clone(learner, sample, validation)

    def predict(self, X: Table) -> Array:
        """Return the margin of each row, in [0, 1]."""
        X = predict_table(self, X)
        return margins(self.estimator_, X)

    def favours(self, X: Table, labels: ArrayLike) -> Array:
        """Tell for each row whether this label is its likeliest class."""
        X = predict_table(self, X)
        classes = self.estimator_.classes_
        chances = probabilities(self.estimator_, X, classes)
        own = one_hot(check_column(labels, "labels", len(chances)), classes)
        return own[np.arange(len(own)), chances.argmax(axis=1)]

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the Brier score: half the squared error over all classes.

        With two classes this is minus the mean of ``(eta - y) ** 2``.
        """
        sample = check_rows(X, y, sample_weight, target="labels")
        X = predict_table(self, sample.X)
        classes = self.estimator_.classes_
        truth = one_hot(sample.y, classes)
        errors = ((probabilities(self.estimator_, X, classes) - truth) ** 2).sum(axis=1)
        errors += ~truth.any(axis=1)  # a class that it never saw had probability 0
        return -float(np.average(errors, weights=sample.sample_weight)) / 2
