"""Weight models: estimators whose ``predict(X)`` is a weight, finite and at least 0."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags

from werm._booster import boosted_classifier, boosted_regressor
from werm._losses import one_hot
from werm._sample_weight import fit_weighted
from werm._typing import Array, Estimator, Table
from werm._validation import (
    all_or_nothing,
    as_table,
    check_labels,
    check_numbers,
    drop_weightless,
    fit_table,
    predict_table,
)
from werm._wrappers import check_weights, inherit_input_tags

__all__ = ["InverseScale", "InverseVariance", "KnownWeight", "Margin"]

# As a share of the mean spread. It keeps gamma loss defined and weights finite.
_SPREAD_FLOOR = 1e-6


class _LearnedWeight(BaseEstimator):
    """A weight model that wraps a learner."""

    def __init__(self, estimator: Estimator = None) -> None:
        self.estimator = estimator

    def _default_estimator(self) -> Estimator:
        raise NotImplementedError

    def _learner(self) -> Estimator:
        return self._default_estimator() if self.estimator is None else self.estimator

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return inherit_input_tags(tags, self.estimator)


class _InverseSpread(_LearnedWeight):
    """One over the conditional mean of ``abs(residual) ** _power``."""

    _fitted_on = "residuals"
    _power: int

    def _default_estimator(self) -> Estimator:
        # Without the L2 term, gamma loss can drive a leaf's prediction to nothing.
        return boosted_regressor(
            loss="gamma", max_depth=3, max_iter=60, l2_regularization=10.0
        )

    @all_or_nothing
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn how the size of the residuals depends on X.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,)
            Signed residuals of a fitted model, not the original target.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the rows.

        Returns
        -------
        self
            The fitted weight model.
        """
        X, spread, weights = self._spreads(fit_table(self, X), y, sample_weight)
        self._unit = float(np.average(spread, weights=weights)) or 1.0
        target = spread / self._unit + _SPREAD_FLOOR
        self.estimator_ = fit_weighted(clone(self._learner()), X, target, weights)
        return self

    def predict(self, X: Table) -> Array:
        """Return the weight of each row."""
        return 1 / self._predict_spread(X)

    def _spreads(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Table, Array, Array | None]:
        X = as_table(X)
        residuals = check_numbers(y, "y", X.shape[0])
        X, residuals, weights = drop_weightless(X, residuals, sample_weight)
        return X, np.abs(residuals) ** self._power, weights

    def _predict_spread(self, X: Table) -> Array:
        X = predict_table(self, X)
        relative = check_numbers(self.estimator_.predict(X), "the predicted spread")
        if n_bad := np.count_nonzero(relative <= 0):
            warnings.warn(
                f"The learner in {type(self).__name__} predicted a spread of 0 or less "
                f"for {n_bad} of {len(relative)} rows, which get the largest weight. "
                "Use gamma loss, which stays positive: GammaRegressor, or "
                "loss='gamma' in boosting or TorchMLPRegressor.",
                stacklevel=3,
            )
        return self._unit * relative.clip(min=_SPREAD_FLOOR)


class InverseVariance(_InverseSpread):
    """The weight for squared loss: one over the variance of the noise at x.

    Parameters
    ----------
    estimator : regressor, default=None
        Fitted to the squared residuals, divided by their mean and raised by 1e-6.
        Prefer gamma loss, whose minimiser is that of the Gaussian likelihood.
        None means shallow histogram boosting with gamma loss.

    Attributes
    ----------
    estimator_ : regressor
        The fitted clone. It predicts the variance relative to its mean.

    Examples
    --------
    >>> from werm import InverseVariance
    >>> from werm.dgp import SineRegression
    >>> process = SineRegression()
    >>> X, y = process.sample(5000, random_state=0)
    >>> model = InverseVariance().fit(X, y - process.bayes(X))
    >>> quiet, noisy = model.predict([[1.0], [9.0]])
    >>> bool(quiet > 20 * noisy)
    True
    """

    _power = 2

    def predict_variance(self, X: Table) -> Array:
        """Return the variance at each row, in the squared units of the residuals."""
        return self._predict_spread(X)

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean Gaussian log-likelihood of the residuals ``y``."""
        X, squares, weights = self._spreads(X, y, sample_weight)
        variance = self._predict_spread(X)
        terms = -0.5 * (np.log(2 * np.pi * variance) + squares / variance)
        return float(np.average(terms, weights=weights))


class InverseScale(_InverseSpread):
    """The weight for absolute and pinball loss: one over the mean absolute residual.

    Parameters
    ----------
    estimator : regressor, default=None
        Fitted to the absolute residuals, divided by their mean and raised by 1e-6.
        None means shallow histogram boosting with gamma loss.

    Attributes
    ----------
    estimator_ : regressor
        The fitted clone. It predicts the scale relative to its mean.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from werm import InverseScale
    >>> model = InverseScale(DummyRegressor()).fit([[0], [1]], [-1.0, 3.0])
    >>> model.predict([[0]]).round(3)
    array([0.5])
    """

    _power = 1

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean Laplace log-likelihood of the residuals ``y``."""
        X, sizes, weights = self._spreads(X, y, sample_weight)
        scale = self._predict_spread(X)
        return float(np.average(-np.log(2 * scale) - sizes / scale, weights=weights))


class Margin(_LearnedWeight):
    """The weight for classification: the top class probability minus the runner-up.

    With two classes this is ``abs(2 * eta - 1)``.

    Parameters
    ----------
    estimator : classifier, default=None
        Anything with ``predict_proba``. None means shallow histogram boosting.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from werm import Margin
    >>> model = Margin(DummyClassifier()).fit([[0]] * 4, ["a", "a", "a", "b"])
    >>> model.predict([[0]])
    array([0.5])
    """

    _fitted_on = "labels"

    def _default_estimator(self) -> Estimator:
        return boosted_classifier(max_depth=3, l2_regularization=10.0)

    @all_or_nothing
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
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

        Returns
        -------
        self
            The fitted weight model.
        """
        learner = clone(self._learner())
        if not hasattr(learner, "predict_proba"):
            raise TypeError(
                f"Margin needs class probabilities, but {type(learner).__name__} has "
                "no predict_proba. Wrap it in CalibratedClassifierCV."
            )
        X = fit_table(self, X)
        X, y, weights = drop_weightless(X, check_labels(y, X.shape[0]), sample_weight)
        self.estimator_ = fit_weighted(learner, X, y, weights)
        return self

    def predict(self, X: Table) -> Array:
        """Return the margin of each row, in [0, 1]."""
        ranked = np.sort(self._probabilities(X), axis=1)
        return ranked[:, -1] - (ranked[:, -2] if ranked.shape[1] > 1 else 0)

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the Brier score: half the squared error over all classes.

        With two classes this is minus the mean of ``(eta - y) ** 2``.
        """
        X = as_table(X)
        X, y, weights = drop_weightless(X, check_labels(y, X.shape[0]), sample_weight)
        probabilities = self._probabilities(X)
        truth = one_hot(y, self.estimator_.classes_)
        errors = ((probabilities - truth) ** 2).sum(axis=1) + ~truth.any(axis=1)
        return -float(np.average(errors, weights=weights)) / 2

    def _probabilities(self, X: Table) -> Array:
        X = predict_table(self, X)
        # Boosting returns two columns even when it saw one class.
        return self.estimator_.predict_proba(X)[:, : len(self.estimator_.classes_)]


class KnownWeight(BaseEstimator):
    """A weight that is a known function of the features, as in a simulation.

    Errors that are known row by row, and not as a function of X, belong in the
    learner's own ``sample_weight``.

    Parameters
    ----------
    func : callable
        Maps X to one weight per row, finite and at least 0.

    Examples
    --------
    >>> from werm import KnownWeight
    >>> KnownWeight(lambda X: 1 / X[:, 0] ** 2).predict([[1.0], [2.0]])
    array([1.  , 0.25])
    """

    def __init__(self, func: Callable[[Table], ArrayLike]) -> None:
        self.func = func

    def fit(
        self, X: Table, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Record the columns of X. There is nothing to learn."""
        if not callable(self.func):
            raise TypeError(
                f"func must be a function of X; got {type(self.func).__name__}. "
                "Weights that are known row by row go in sample_weight."
            )
        fit_table(self, X)
        return self

    def predict(self, X: Table) -> Array:
        """Return ``func(X)``."""
        X = predict_table(self, X)
        return check_weights(self.func(X), X.shape[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.no_validation = True
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
