"""The stack without weights, which is the baseline of the stack with them."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags

from werm._fitting.rollback import all_or_nothing
from werm._fitting.sample import check_sample
from werm._inputs.tables import fit_table, predict_table
from werm._inputs.types import Array, Seed, Table
from werm.estimators._stack.mix import simplex_shares
from werm.estimators._stack.plan import (
    Fits,
    Plan,
    make_plan,
    outputs_by_fold,
    stack_tags,
)


class PlainStack(RegressorMixin, BaseEstimator):
    """The mean of each learner's fold models, mixed by least squares on the simplex.

    The parameters are those of :class:`~werm.StackedERMRegressor`. ``shares_`` holds
    each learner's share, and ``fold_models_`` its models.
    """

    def __init__(
        self,
        estimators: Any = None,
        *,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Cross-fit the learners, and choose their shares."""
        given = check_sample(X, y, sample_weight, groups, target="numbers")
        plan = make_plan(given, **self.get_params(deep=False))
        return self.mix(plan, plan.cross_fit(plan.sample.weights))

    def mix(self, plan: Plan, fits: Fits) -> Self:
        """Finish a fit from learners that have been cross-fitted."""
        fit_table(self, plan.sample.X)
        rows, sample = fits.held_out, plan.sample
        errors = fits.predictions - sample.y[:, np.newaxis]
        self.shares_ = simplex_shares(errors[rows], sample.counts[rows])
        self.reader_, self.fold_models_ = plan.reader, fits.models
        return self

    def predict(self, X: Table) -> Array:
        """Predict with the mix."""
        X = predict_table(self, X)
        by_fold = outputs_by_fold(self.fold_models_, X, self.reader_(X))
        return by_fold[..., 0].mean(axis=0) @ self.shares_

    def __sklearn_tags__(self) -> Tags:
        return stack_tags(super().__sklearn_tags__(), self.estimators)
