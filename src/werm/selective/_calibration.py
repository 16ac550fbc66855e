"""Finding rows to calibrate intervals on, which the model has not been fitted to."""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from werm._fitting.cross_fit import cross_fit
from werm._fitting.folds import (
    check_refittable,
    hides_forward_folds,
    honest_folds,
    is_count,
    is_forward,
    is_partition,
    make_folds,
)
from werm._fitting.sample import Sample
from werm._inputs.targets import check_numbers
from werm._inputs.types import Array, Estimator, Fold
from werm.selective._answers import Answer, Confidence, ask
from werm.selective._opening import opened


def error_sizes(answer: Answer) -> Array:
    if answer.confidence.min() <= 0:
        raise ValueError(
            "The confidence must be positive, like one over a variance; got "
            f"{answer.confidence.min():g}. For a spread s, use 1 / s**2."
        )
    return answer.size


def scored(confidence: Confidence, model: Estimator, rows: Sample) -> Array:
    """Return the columns: residual over error size, confidence, and row's weight."""
    answer = ask(model, rows.X, confidence)
    y = check_numbers(answer.scale.from_y(rows.y), "y, on the model's scale,")
    residuals = y - check_numbers(answer.centre, "the prediction")
    scores = residuals / error_sizes(answer)
    return np.column_stack([scores, answer.confidence, rows.counts])


def own_record(model: Estimator, given: Sample) -> Array | None:
    """Return the same columns from a trainer's ``out_of_fold_``, if it is for this y.

    A pipeline's earlier steps and a search's choice have seen the rows that the
    trainer inside held out, so its record would flatter them.
    """
    transformed = isinstance(model, TransformedTargetRegressor)
    record = getattr(model.regressor_ if transformed else model, "out_of_fold_", None)
    if record is None or record.index.max() >= len(given):
        return None
    rows = record.index.to_numpy()
    if not np.allclose(record["y"], opened(model)[2].from_y(given.y[rows]), atol=0):
        return None  # a subclass has changed y or the rows
    if not record["confidence"].min() > 0:
        return None
    scores = (record["y"] - record["prediction"]) / record["std"]
    return np.column_stack([scores, record["confidence"], given.counts[rows]])


def cross_fitted(
    model: Estimator,
    given: Sample,
    folds: list[Fold],
    confidence: Confidence,
    n_jobs: int | None,
) -> Array:
    check_refittable(model)
    score = partial(scored, confidence)
    fit = cross_fit(model, given.counted(), folds, score, n_jobs=n_jobs)
    return fit.predictions[fit.held_out]


def calibration_folds(
    cv: Any, model: Estimator, given: Sample, seed: int
) -> list[Fold]:
    """Take ``cv``, or else the model's own folds if they suit, or else five."""
    if cv is not None:
        return honest_folds(cv, given, seed)
    own = _own_cv(model)
    if not is_count(own):
        folds = make_folds(own, given, seed)
        own = own if is_partition(folds) or is_forward(folds) else None
    folds = honest_folds(own, given, seed)
    if hides_forward_folds(model, folds):
        raise ValueError(
            "A model inside has forward folds, so the rows are ordered, but the one "
            "around it does not. Say how to calibrate: give ConformalRegressor a cv, "
            "such as TimeSeriesSplit(5)."
        )
    return folds


def _own_cv(model: Estimator) -> Any:
    if isinstance(model, Pipeline):
        return _own_cv(model[-1])
    if isinstance(model, TransformedTargetRegressor):
        return _own_cv(model.regressor)
    cv = getattr(model, "cv", None)
    # Leaving out one row at a time would cost a fit for each.
    return cv if isinstance(cv, Integral) or hasattr(cv, "n_splits") else None
