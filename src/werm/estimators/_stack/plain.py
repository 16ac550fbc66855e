"""The stack without weights, which is the baseline of the stack with them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from werm._fitting.cross_fit import OutOfFold
from werm._fitting.estimators import Wrapper, named_learners
from werm._fitting.first_step import check_sample
from werm._fitting.folds import split_sample
from werm._fitting.parallel import Steps
from werm._inputs.arguments import draw_seed
from werm._inputs.sample import Sample, sign_limits
from werm._inputs.tables import predict_table, record_columns
from werm._inputs.types import Array, Estimator, Fold, Seed, Table
from werm.estimators._mix import simplex_shares
from werm.estimators._stack.effects import WithEffects, takes_effects
from werm.estimators._stack.entities import find_entities
from werm.estimators._stack.learners import (
    checked_learners,
    cross_fit_learner,
    held_out_outputs,
    mean_over_folds,
    outputs_by_fold,
)
from werm.tables._reader import read_table


@dataclass(frozen=True)
class PlainFits:
    """How the training rows were predicted out of fold, without learned weights."""

    learners: dict[str, Estimator]
    #: Each learner's has two columns, as :func:`cross_fit_learner` says.
    by_learner: dict[str, OutOfFold]
    stacked: OutOfFold


class PlainStack(RegressorMixin, Wrapper):
    """The mean of each learner's fold models, mixed by least squares on the simplex.

    The parameters are those of :class:`~werm.StackedERMRegressor`. ``shares_`` holds
    each learner's share, and ``fold_models_`` its models. ``entity_columns_`` maps the
    position of each column that got an effect to its strength.
    """

    def __init__(
        self, estimators: Any, cv: Any, n_jobs: int | None, random_state: Seed
    ) -> None:
        self.estimators = estimators
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Table,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        time: Any = None,
    ) -> Self:
        """Cross-fit the learners, and choose their shares."""
        data = (X, y, sample_weight, groups, None, time)
        seed = draw_seed(self.random_state)
        learners = checked_learners(self, seed)
        sample = check_sample(*data, target="numbers", learners=[None])
        sample, folds = split_sample(self.cv, sample, seed)
        steps = Steps(self.n_jobs)
        plain = self.fit_folds(learners, sample, folds, steps)
        self.add_effects(plain, sample, folds, seed, steps)
        return self

    def fit_folds(
        self, learners: dict[str, Any], sample: Sample, folds: list[Fold], steps: Steps
    ) -> PlainFits:
        """Fit on the given folds, and return the predictions of their held-out rows."""
        fits = {
            name: cross_fit_learner(learner, sample, folds, steps.start(name))
            for name, learner in learners.items()
        }
        return self._stack(learners, fits, sample, folds)

    def add_effects(
        self,
        plain: PlainFits,
        sample: Sample,
        folds: list[Fold],
        seed: int,
        steps: Steps,
    ) -> PlainFits:
        """If the held-out errors go by entity, refit our own learners with effects."""
        learners = dict(plain.learners)
        names = [name for name in learners if takes_effects(learners[name])]
        self.entity_columns_ = (
            find_entities(sample, plain.stacked, folds) if names else {}
        )
        if not self.entity_columns_:
            return plain
        fits = dict(plain.by_learner)
        for name in names:
            learners[name] = WithEffects(learners[name], self.entity_columns_, seed)
            fits[name] = cross_fit_learner(learners[name], sample, folds, steps)
        return self._stack(learners, fits, sample, folds)

    def _stack(
        self,
        learners: dict[str, Estimator],
        fits: dict[str, OutOfFold],
        sample: Sample,
        folds: list[Fold],
    ) -> PlainFits:
        predictions = held_out_outputs(fits).predictions
        errors = predictions - sample.y[:, np.newaxis]
        held_out = next(iter(fits.values())).held_out  # it is the same for every fit
        self.shares_ = simplex_shares(errors[held_out], sample.weights[held_out])
        self.fold_models_ = {name: fit.models for name, fit in fits.items()}
        self._reader = sample.reader
        self._limits = sign_limits(sample.y, sample.ordered)
        record_columns(self, sample.X)

        mixed = predictions @ self.shares_
        if sample.ordered:  # in a series, only earlier rows may set a fold's shares
            mixed = predictions.mean(axis=1)
            for train, test in folds:
                if len(earlier := train[held_out[train]]):
                    shares = simplex_shares(errors[earlier], sample.weights[earlier])
                    mixed[test] = predictions[test] @ shares
            # The earliest rows have no prediction, but their weights need a mean.
            mixed[~held_out] = np.median(mixed[held_out])
        return PlainFits(learners, fits, OutOfFold(mixed, held_out))

    def predict(self, X: Table) -> Array:
        """Predict with the learners in their shares."""
        X = predict_table(self, X)
        by_fold = outputs_by_fold(self.fold_models_, X, read_table(X, self._reader))
        return (mean_over_folds(by_fold) @ self.shares_).clip(*self._limits)

    def _parts(self) -> list[Estimator]:
        return [None, *named_learners(self.estimators).values()]
