"""Fitting and scoring one candidate on one fold."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from werm._fitting.cross_fit import fit_clone
from werm._fitting.estimators import tags_of
from werm._fitting.scorers import weighted_score
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator

_ADDITIVE = (
    "accuracy",
    "neg_brier_score",
    "neg_log_loss",
    "neg_mean_absolute_error",
    "neg_mean_absolute_percentage_error",
    "neg_mean_gamma_deviance",
    "neg_mean_poisson_deviance",
    "neg_mean_squared_error",
    "neg_mean_squared_log_error",
    "top_k_accuracy",
)


class _NotAdditiveError(ValueError):
    def __str__(self) -> str:
        return (
            "criterion='penalty' needs a score that is a mean of per-row terms, and "
            f"scoring={self.args[0]} is not additive. R², AUC and selective risk are "
            "not. Use criterion='cv', or a score such as 'neg_mean_squared_error'."
        )


def make_scorer(estimator: Estimator, scoring: Any, *, additive: bool) -> Any:
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise ValueError(
            f"scoring must be one name, a callable or None; got {scoring!r}."
        )
    is_regressor = tags_of(estimator).estimator_type == "regressor"
    if additive and scoring is None and is_regressor:
        scoring = "neg_mean_squared_error"
    scorer = check_scoring(estimator, scoring)
    if additive and isinstance(scoring, str) and scoring not in _ADDITIVE:
        raise _NotAdditiveError(repr(scoring))
    return scorer


@dataclass
class Outcome:
    test_score: float = np.nan
    train_score: float = np.nan
    fit_time: float = 0.0
    score_time: float = 0.0
    error: str | None = None
    model: Estimator = None


@dataclass(frozen=True)
class Evaluation:
    """One step of the loop over folds."""

    scorer: Callable[..., float]
    score_train: bool
    #: Try on the fold that holds out this row whether the score is additive.
    trial_row: int | None

    def __call__(
        self, sample: Sample, candidate: Estimator, train: Array, test: Array | None
    ) -> Outcome:
        """Score a fit on ``train``. With no ``test`` rows, keep the model as well."""
        outcome = Outcome()
        start = time.perf_counter()
        if tags_of(candidate).input_tags.pairwise:
            sample = replace(sample, X=sample.X[:, train])
        try:
            training = sample.take(train)
            model = fit_clone(candidate, training)
            outcome.fit_time = time.perf_counter() - start
            if test is None:
                outcome.model = model
            else:
                outcome.test_score = self._score(model, sample.take(test))
                outcome.score_time = time.perf_counter() - start - outcome.fit_time
            if self.score_train:
                outcome.train_score = self._score(model, training)
            if test is not None and test[0] == self.trial_row:
                self._check_additive(model, sample, train, test, outcome)
        except _NotAdditiveError:
            raise
        except Exception as error:
            return Outcome(error=f"{type(error).__name__}: {error}")
        return outcome

    def _check_additive(
        self, model: Estimator, sample: Sample, train: Array, test: Array, of: Outcome
    ) -> None:
        """A callable can only be tried: the score of the whole must pool its parts."""
        parts = np.array([of.train_score, of.test_score])
        if not np.isfinite(parts).all():
            return
        sizes = [sample.weights[rows].sum() for rows in (train, test)]
        whole = self._score(model, sample.take(np.append(train, test)))
        gap = abs(whole - np.average(parts, weights=sizes))
        if gap > 1e-6 * np.abs(parts).max() + 1e-20:
            raise _NotAdditiveError(repr(self.scorer))

    def _score(self, model: Estimator, rows: Sample) -> float:
        return weighted_score(self.scorer, model, rows.X, rows.y, rows.sample_weight)
