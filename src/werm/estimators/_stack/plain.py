"""The stack without weights, which is the baseline of the stack with them."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags

from werm._fitting.cross_fit import OutOfFold
from werm._fitting.estimators import inherit_input_tags, named_learners
from werm._fitting.folds import split_sample
from werm._fitting.parallel import Steps
from werm._fitting.reading import check_sample
from werm._inputs.arguments import draw_seed
from werm._inputs.sample import Sample, sign_limits
from werm._inputs.tables import predict_table, record_columns
from werm._inputs.types import Array, ArrayLike, Fold, Seed, Table
from werm.estimators._mix import simplex_shares
from werm.estimators._stack.learners import (
    checked_learners,
    cross_fit_learner,
    held_out_outputs,
    mean_over_folds,
    outputs_by_fold,
)
from werm.tables._reader import read_table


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

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Cross-fit the learners, and choose their shares."""
        seed = draw_seed(self.random_state)
        learners = checked_learners(self.estimators, seed, self.get_params(deep=False))
        data = X, y, sample_weight, groups
        sample = check_sample(*data, target="numbers", parse_text=True)
        sample, folds = split_sample(self.cv, sample, seed)
        fits = {
            name: cross_fit_learner(learner, sample, folds, Steps(self.n_jobs))
            for name, learner in learners.items()
        }
        return self.set_fits(sample, fits)

    def set_fits(self, sample: Sample, fits: dict[str, OutOfFold]) -> Self:
        """Finish a fit, from learners that have already been cross-fitted."""
        errors = held_out_outputs(fits).predictions - sample.y[:, np.newaxis]
        rows = _held_out_rows(fits)
        self.shares_ = simplex_shares(errors[rows], sample.weights[rows])
        self.fold_models_ = {name: fit.models for name, fit in fits.items()}
        self._reader = sample.reader
        self._limits = sign_limits(sample.y, sample.ordered)
        record_columns(self, sample.X)
        return self

    def out_of_fold(
        self, sample: Sample, fits: dict[str, OutOfFold], folds: list[Fold]
    ) -> OutOfFold:
        """Predict the held-out rows. In a series, only earlier rows set the shares."""
        predictions, rows = held_out_outputs(fits).predictions, _held_out_rows(fits)
        if not sample.ordered:
            return OutOfFold(predictions @ self.shares_, rows, [self])
        mixed, errors = predictions.mean(axis=1), predictions - sample.y[:, np.newaxis]
        for train, test in folds:
            if len(earlier := train[rows[train]]):
                shares = simplex_shares(errors[earlier], sample.weights[earlier])
                mixed[test] = predictions[test] @ shares
        return OutOfFold(mixed, rows, [self])

    def predict(self, X: Table) -> Array:
        """Predict with the learners in their shares."""
        X = predict_table(self, X)
        by_fold = outputs_by_fold(self.fold_models_, X, read_table(X, self._reader))
        return (mean_over_folds(by_fold) @ self.shares_).clip(*self._limits)

    def __sklearn_tags__(self) -> Tags:
        learners = named_learners(self.estimators).values()
        return inherit_input_tags(super().__sklearn_tags__(), None, *learners)


def _held_out_rows(fits: dict[str, OutOfFold]) -> Array:
    """The fits share their folds, so any of them tells which rows were held out."""
    return next(iter(fits.values())).held_out
