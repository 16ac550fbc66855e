"""Fitting an estimator to a sample: on all its rows, or without each fold in turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from werm._fitting.boosters import best_length
from werm._fitting.estimators import learns_from_read_table, output
from werm._fitting.fold_mean import fold_mean
from werm._fitting.folds import stopping_folds
from werm._fitting.parallel import Steps
from werm._fitting.single_fit import fit_once, last_step, needs_validation_rows
from werm._inputs.bins import weighted_quantile
from werm._inputs.sample import Sample, check_column, check_weights
from werm._inputs.types import Array, Estimator, Fold

#: Maps a fitted model and its held-out rows to one entry for each of them.
Method: TypeAlias = Callable[[Estimator, Sample], Array]


@dataclass(frozen=True)
class OutOfFold:
    #: A value, or a row of values, for each row, from the model fitted without it.
    predictions: Array
    #: Which rows were held out. Forward folds never hold out the earliest.
    held_out: Array
    #: The models for new rows, if the caller asked for any.
    models: Sequence[Estimator] = ()

    def residuals(self, y: Array) -> Array:
        residuals = y - self.predictions
        # Rounding error has a pattern too, and it must not turn into weights.
        no_noise = (np.abs(residuals) <= 1e-13 * np.abs(y)) | (np.ptp(y) == 0)
        return np.where(no_noise | ~self.held_out, 0.0, residuals)


def cross_fit(
    estimator: Estimator,
    sample: Sample,
    folds: list[Fold],
    method: Method | None = None,
    *,
    usable: Array | None = None,
    stop_early: bool = True,
    keep_models: bool = False,
    refit: bool = False,
    steps: Steps | None = None,
) -> OutOfFold:
    """Predict each fold's test rows with a clone that is fitted on its training rows.

    Only the ``usable`` rows are trained on. With ``stop_early``, a booster stops on the
    fold that it is to predict, if that is sound. ``keep_models`` returns each fold's
    model. ``refit`` returns one more, which the same workers fit on all usable rows
    in the window.
    """
    usable = np.ones(sample.n_rows, dtype=bool) if usable is None else usable
    folds = _with_usable_rows(folds, usable)
    stop_early = stop_early and bool(usable.all()) and can_stop_on(folds, sample)
    tasks = [(train, test, stop_early, keep_models) for train, test in folds]
    if refit:
        rows = np.flatnonzero(usable)
        rows = rows[rows >= sample.window_start]
        tasks.append((rows, rows[:0], False, True))
    step = partial(_fit_and_predict, estimator, method)
    results = (steps or Steps()).map(step, sample, tasks)

    tested = np.concatenate([test for _, test in folds])
    values = np.concatenate([values for values, _ in results[: len(folds)]])
    predictions = np.zeros((len(usable), *values.shape[1:]), dtype=values.dtype)
    predictions[tested] = values
    held_out = np.zeros(len(usable), dtype=bool)
    held_out[tested] = True
    models = [model for _, model in results if model is not None]
    return OutOfFold(predictions, held_out, models)


def can_stop_on(folds: list[Fold], sample: Sample) -> bool:
    """Tell whether a fold's model may stop early on that fold's test rows.

    A lone fold may have trained on them. In a series they are the model's future.
    """
    return len(folds) > 1 and not sample.ordered


def as_weights(fit: OutOfFold, sample: Sample) -> OutOfFold:
    """Check a weight model's cross-fit. A row never held out gets the median weight."""
    rows = fit.held_out
    learned = check_weights(fit.predictions[rows], int(rows.sum()))
    median = weighted_quantile(learned, 0.5, sample.weights[rows])
    return replace(fit, predictions=np.where(rows, fit.predictions, median))


def fit_clone(
    estimator: Estimator, sample: Sample, validation: Sample | None = None
) -> Estimator:
    """Fit a clone, and find it rows to stop on if it needs some and has none."""
    sample = sample.in_window()
    if validation is not None or not needs_validation_rows(estimator, sample):
        return fit_once(estimator, sample, validation)
    if not sample.ordered:
        return fold_mean(estimator).fit_or_keep(sample)
    # A series must be learned up to its latest row, so there the fit is repeated.
    earlier, latest = map(sample.take, stopping_folds(sample, 0)[0])
    stopped = last_step(fit_once(estimator, earlier, latest))
    return fit_once(estimator, sample, n_trees=best_length(stopped))


def _with_usable_rows(folds: list[Fold], usable: Array) -> list[Fold]:
    folds = [(train[usable[train]], test) for train, test in folds]
    folds = [(train, test) for train, test in folds if len(train)]
    if not folds:
        raise ValueError(
            "The first forward fold gives residuals, and only later ones can learn "
            "weights from them, so cv needs at least two. If it has a gap, make that "
            "shorter than the folds' tests."
        )
    return folds


def _fit_and_predict(
    estimator: Estimator,
    method: Method | None,
    sample: Sample,
    train: Array,
    test: Array,
    stop_early: bool,
    keep: bool,
) -> tuple[Array, Estimator]:
    # Copy the rows only in the form that the estimator takes. A method may need both.
    reads_table = sample.table is not None and learns_from_read_table(estimator)
    one_form = replace(sample, X=None) if reads_table else replace(sample, table=None)
    training = one_form.take(train) if len(train) < sample.n_rows else sample
    held = (one_form if method is None else sample).take(test)
    try:
        model = fit_clone(estimator, training, held if stop_early else None)
    except Exception as error:
        _blame_absent_class(estimator, training, error)
        raise
    if not len(test):
        values = np.empty(0)
    elif method is not None:
        values = method(model, held)
    else:
        name = f"{type(estimator).__name__}'s output"
        values = check_column(output(model, held.X, table=held.table), name, len(test))
    return values, model if keep else None


def _blame_absent_class(estimator: Estimator, part: Sample, error: Exception) -> None:
    """Name the cause, if a failed fit works once each absent class has a row."""
    if part.classes is None or not len(absent := np.setdiff1d(part.classes, part.y)):
        return
    rows = np.arange(len(part.y) + len(absent)) % len(part.y)
    try:
        fit_clone(estimator, replace(part.take(rows), y=np.append(part.y, absent)))
    except Exception:
        return
    raise ValueError(
        f"{estimator!r} failed on a fold that lacks the class {absent.tolist()}. Some "
        "learners, such as XGBoost, need every class in every fold. Merge or drop the "
        "rare class, or use another learner."
    ) from error
