"""Finding rows to calibrate intervals on, which the model has not been fitted to."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from werm._fitting.estimators import layers
from werm._fitting.folds import (
    hides_forward_folds,
    is_forward_splitter,
    is_partition,
    split_sample,
)
from werm._fitting.unwrapping import unwrapped
from werm._inputs.sample import Sample, check_numbers
from werm._inputs.tables import take_rows
from werm._inputs.types import Array, Estimator, Fold
from werm.selective._answers import Answer, Ranking, ask, with_std


def error_sizes(answer: Answer) -> Array:
    if not np.isfinite(answer.size).all():
        raise ValueError(
            "The confidence must be positive, like one over a variance; got "
            f"{answer.confidence.min():g}. For a spread s, use 1 / s**2."
        )
    return answer.size


def scored(confidence: Ranking, model: Estimator, rows: Sample) -> Array:
    """Return two columns: the residual over the error's size, and the confidence."""
    answer = ask(model, rows.X, confidence)
    y = check_numbers(answer.scale.from_y(rows.y), "y, on the model's scale,")
    residuals = y - check_numbers(answer.centre, "the prediction")
    scores = residuals / error_sizes(answer)
    return np.column_stack([scores, answer.confidence])


def own_record(model: Estimator, sample: Sample) -> tuple[Array, Array] | None:
    """Return rows and those columns from a trainer's ``out_of_fold_``, if it is for y.

    A pipeline's earlier steps and a search's choice have seen the rows that the
    trainer inside held out, so its record would flatter them.
    """
    transformed = isinstance(model, TransformedTargetRegressor)
    trainer = model.regressor_ if transformed else model
    record = getattr(trainer, "out_of_fold_", None)
    if record is None or record.index.max() >= len(sample.y):
        return None
    rows = record.index.to_numpy()
    if not np.allclose(record["y"], unwrapped(model)[2].from_y(sample.y[rows]), atol=0):
        return None  # a subclass has changed y or the rows
    if not with_std(trainer, take_rows(sample.X, slice(1))):
        return None  # a subclass hides the std by which the record's rows are scored
    scores = (record["y"] - record["prediction"]) / record["std"]
    return rows, np.column_stack([scores, record["confidence"]])


def calibration_folds(
    cv: Any, model: Estimator, sample: Sample, seed: int
) -> tuple[Sample, list[Fold]]:
    """Take ``cv``, or else the model's own folds if they suit, or else five."""
    if cv is not None:
        return split_sample(cv, sample, seed, hold_out=True)
    thin = Pipeline | TransformedTargetRegressor
    inner = next((each for each in layers(model) if not isinstance(each, thin)), None)
    own = getattr(inner, "cv", 5)
    if is_forward_splitter(own, sample):
        sample, folds = split_sample(own, sample, seed, any_kind=True)
        # The model keeps to its own rolling window, so it is given all earlier rows.
        folds = [(np.arange(train.max() + 1), test) for train, test in folds]
        return replace(sample, window_start=0), folds
    # Leaving out one row at a time would cost a fit for each.
    suits = hasattr(own, "n_splits") and sample.time is None
    own = own if isinstance(own, Integral) or suits else 5
    sample, folds = split_sample(own, sample, seed, any_kind=True)
    if not (is_partition(folds) or sample.ordered):
        sample, folds = split_sample(5, sample, seed)
    if hides_forward_folds(model, sample):
        raise ValueError(
            "A model inside has forward folds, so the rows are ordered, but the one "
            "around it does not. Say how to calibrate: give ConformalRegressor a cv, "
            "such as TimeSeriesSplit(5), or pass time to its fit."
        )
    return sample, folds
