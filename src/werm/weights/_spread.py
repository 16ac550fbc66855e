"""Weights for regression: one over the spread of the residuals."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from werm._fitting.outputs import output
from werm._fitting.rollback import all_or_nothing
from werm._fitting.sample import check_sample
from werm._fitting.statistics import capped_sizes
from werm._inputs.tables import fit_table, predict_table
from werm._inputs.targets import check_numbers
from werm._inputs.types import Array, Estimator, Table
from werm._inputs.warning import warn
from werm.learners import BoostedRegressor
from werm.weights._base import LearnedWeight

# As a share of the mean spread. It keeps gamma loss defined and weights finite.
_SPREAD_FLOOR = 1e-6
# A leaf's step grows with its rows, so on more than this the L2 term has to grow too.
_ROWS_FOR_FIXED_L2 = 50_000


class _InverseSpread(LearnedWeight):
    """One over the conditional mean of a spread, such as the squared residual."""

    def _spread(self, residuals: Array) -> Array:
        raise NotImplementedError

    def _default_estimator(self) -> Estimator:
        # Without the L2 term, gamma loss can drive a leaf's prediction to nothing.
        return BoostedRegressor(
            "gamma",
            learning_rate=0.1,
            max_iter=60,
            max_depth=3,
            min_samples_leaf=20,
            l2_regularization=10.0,
            random_state=0,
        )

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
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
        groups : array-like of shape (n_samples,), default=None
            For a learner that makes folds of its own, such as a search.

        Returns
        -------
        self
            The fitted weight model.
        """
        X = fit_table(self, X)
        sample = check_sample(X, y, sample_weight, groups, target="numbers").counted()
        sizes = capped_sizes(sample.y)
        if n_capped := np.count_nonzero(sizes < np.abs(sample.y)):
            warn(
                f"{n_capped} of {len(sizes)} residuals dwarf the rest: the largest is "
                f"{np.abs(sample.y).max():.3g}, and the others reach "
                f"{sizes.max():.3g}. {type(self).__name__} counts them as no larger "
                "than that. Check y for errors or placeholders such as 99999, which "
                "also sway the learner."
            )
        spread = self._spread(sizes)
        self._unit = float(np.average(spread, weights=sample.weights)) or 1.0
        relative = replace(sample, y=spread / self._unit + _SPREAD_FLOOR)
        learner = self._learner()
        if self.estimator is None:
            learner.l2_regularization += max(0, len(sample) - _ROWS_FOR_FIXED_L2) / 500
        self.estimator_ = relative.fit(learner)
        return self

    def predict(self, X: Table) -> Array:
        """Return the weight of each row."""
        return 1 / self._predict_spread(X)

    def _spreads(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Table, Array, Array | None]:
        sample = check_sample(X, y, sample_weight, target="numbers").counted()
        return sample.X, self._spread(sample.y), sample.weights

    def _predict_spread(self, X: Table) -> Array:
        X = predict_table(self, X)
        relative = check_numbers(output(self.estimator_, X), "the predicted spread")
        if n_bad := np.count_nonzero(relative <= 0):
            warn(
                f"The learner in {type(self).__name__} predicted a spread of 0 or less "
                f"for {n_bad} of {len(relative)} rows, which get the largest weight. "
                "Use gamma loss, which stays positive: GammaRegressor, or "
                "loss='gamma' in boosting or TorchMLPRegressor."
            )
        return self._unit * relative.clip(min=_SPREAD_FLOOR)


class InverseVariance(_InverseSpread):
    """The weight for squared loss: one over the variance of the noise at x.

    Parameters
    ----------
    estimator : regressor, default=None
        Fitted to the squared residuals, divided by their mean and raised by 1e-6.
        Prefer gamma loss, whose minimiser is that of the Gaussian likelihood.
        None means a :class:`~werm.learners.BoostedRegressor` with gamma loss, 60 trees
        of depth 3, a rate of 0.1, 20 rows a leaf and an L2 term of 10, or more
        above 50,000 rows.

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

    def _spread(self, residuals: Array) -> Array:
        return residuals**2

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

    def _spread(self, residuals: Array) -> Array:
        return np.abs(residuals)

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean Laplace log-likelihood of the residuals ``y``."""
        X, sizes, weights = self._spreads(X, y, sample_weight)
        scale = self._predict_spread(X)
        return float(np.average(-np.log(2 * scale) - sizes / scale, weights=weights))
