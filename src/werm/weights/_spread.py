"""Weights for regression: one over the spread of the residuals."""

from dataclasses import replace
from typing import Any

import numpy as np

from werm._fitting.cross_fit import fit_clone
from werm._fitting.estimators import output, tags_of
from werm._inputs.outliers import capped_sizes, warn_of_outliers
from werm._inputs.sample import (
    Sample,
    check_numbers,
    check_rows,
)
from werm._inputs.tables import predict_table
from werm._inputs.types import Array, ArrayLike, Estimator, Table
from werm.learners import BoostedRegressor
from werm.weights._learned import LearnedWeight

# As a share of the mean spread. It keeps gamma loss defined and weights finite.
_SPREAD_FLOOR = 1e-6
# Under gamma loss, a very quiet leaf steps down by its rows over the L2 term, and later
# trees climb back only slowly. So that term grows with the rows, which bounds the step.
_ROWS_PER_L2 = 70
# Squares are too noisy to stop on.
_BOOSTING: dict[str, Any] = {
    "learning_rate": 0.15,
    "max_iter": 40,
    "max_depth": 3,
    "max_leaf_nodes": 8,
    "min_samples_leaf": 20,
    "max_features": 1.0,
    "early_stopping": False,
}


class _InverseSpread(LearnedWeight):
    """One over the conditional mean of a spread, such as the squared residual."""

    fitted_on = "residuals"
    #: A weight is one over the size of the error, to this power.
    error_power: int

    def _fit(self, sample: Sample, validation: Sample | None) -> None:
        warn_of_outliers(sample.y, "residuals", replace(sample, positions=None))
        spread = capped_sizes(sample.y) ** self.error_power
        self._unit = float(np.average(spread, weights=sample.sample_weight)) or 1.0

        def relative(rows: Sample) -> Sample:
            capped = (np.abs(rows.y) ** self.error_power).clip(max=spread.max())
            return replace(rows, y=capped / self._unit + _SPREAD_FLOOR)

        learner = self.estimator
        sample = relative(sample)
        if learner is None:
            l2 = max(10, sample.n_rows / _ROWS_PER_L2)
            learner = BoostedRegressor("gamma", l2_regularization=l2, **_BOOSTING)
        validation = validation and relative(validation)
        self.estimator_ = fit_clone(learner, sample, validation)
        self._floor = _least_spread(self.estimator_, sample)

    def predict(self, X: Table) -> Array:
        """Return the weight of each row."""
        X = predict_table(self, X)
        relative = check_numbers(output(self.estimator_, X), "the predicted spread")
        # A spread of 0 or less says only that the learner has failed at that row.
        relative = np.where(relative > 0, relative.clip(min=self._floor), 1)
        return 1 / (self._unit * relative)

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean log-likelihood of the residuals ``y``.

        It is Gaussian for a variance, and Laplace for a scale.
        """
        sample = check_rows(X, y, sample_weight, target="numbers")
        weight = self.predict(sample.X)
        power = self.error_power
        constant = 2 * np.pi if power == 2 else 2
        terms = np.log(weight / constant) - weight * np.abs(sample.y) ** power
        return float(np.average(terms, weights=sample.sample_weight)) / power


def _least_spread(model: Estimator, relative: Sample) -> float:
    """Return the mean spread of the rows for which the model predicts 0 or less.

    A model that crosses 0 is not to be believed just above it either.
    """
    if tags_of(model).target_tags.positive_only:
        return _SPREAD_FLOOR
    predicted = check_numbers(output(model, relative.X), "the predicted spread")
    if predicted.min() > 0:
        return _SPREAD_FLOOR
    lowest = predicted <= max(0, np.quantile(predicted, 0.02))
    return float(np.average(relative.y[lowest], weights=relative.weights[lowest]))


class InverseVariance(_InverseSpread):
    """The weight for squared loss: one over the variance of the noise at x.

    With ``r`` the residual of a plain fit::

        w(x) = 1 / E[r**2 | x]

    The chapter :doc:`/book/regression` derives it. A residual that dwarfs the rest
    is drawn down to the largest other one, with a warning. A row whose variance is
    predicted to be 0 or less gets the mean variance.

    Parameters
    ----------
    estimator : regressor, default=None
        Fitted to the squared residuals, divided by their mean and raised by 1e-6.
        Prefer gamma loss, whose minimiser is that of the Gaussian likelihood.
        None means a :class:`~werm.learners.BoostedRegressor` with gamma loss, 40 trees
        of depth 3, a rate of 0.15, 20 rows a leaf and an L2 term of 1 for every 70
        rows, but at least 10.

    Attributes
    ----------
    estimator_ : regressor
        The fitted clone. It predicts the variance relative to its mean.

    See Also
    --------
    werm.InverseScale : The weight for absolute and pinball loss.
    werm.WeightedERMRegressor : Both steps, for a regressor.

    References
    ----------
    Aitken, "On least squares and linear combination of observations", 1935.

    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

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

    error_power = 2

    def predict_variance(self, X: Table) -> Array:
        """Return the variance at each row, in the squared units of the residuals."""
        return 1 / self.predict(X)


class InverseScale(_InverseSpread):
    """The weight for absolute and pinball loss: one over the mean absolute residual.

    With ``r`` the residual of a plain fit::

        w(x) = 1 / E[abs(r) | x]

    The chapter :doc:`/book/general-case` derives it.

    Parameters
    ----------
    estimator : regressor, default=None
        Fitted to the absolute residuals, divided by their mean and raised by 1e-6.
        None means the same boosting as in :class:`InverseVariance`.

    Attributes
    ----------
    estimator_ : regressor
        The fitted clone. It predicts the scale relative to its mean.

    See Also
    --------
    werm.InverseVariance : The weight for squared loss.
    werm.WeightedERMRegressor : Both steps, for a regressor.

    References
    ----------
    Koenker, "Quantile Regression", 2005.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from werm import InverseScale
    >>> model = InverseScale(DummyRegressor()).fit([[0], [1]], [-1.0, 3.0])
    >>> model.predict([[0]]).round(3)
    array([0.5])
    """

    error_power = 1
