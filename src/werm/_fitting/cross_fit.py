"""The loop over folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from werm._fitting.outputs import output, probabilities
from werm._fitting.parallel import map_over_data
from werm._fitting.sample import Sample
from werm._inputs.targets import check_column
from werm._inputs.types import Array, Estimator, Fold

#: "predict", "predict_proba", or a function of a model and its held-out rows.
Method: TypeAlias = str | Callable[[Estimator, Sample], Array]


@dataclass(frozen=True)
class CrossFit:
    #: One entry a row, from the model that was fitted without it. Otherwise 0.
    predictions: Array
    #: Which rows were held out.
    held_out: Array
    #: Each fold's model, if they were asked for.
    models: list[Estimator]


def cross_fit(
    estimator: Estimator,
    sample: Sample,
    folds: list[Fold],
    method: Method = "predict",
    *,
    keep_models: bool = False,
    stop_early: bool = False,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> CrossFit:
    """Predict each fold's test rows with a clone fitted on its training rows.

    With ``stop_early``, a learner whose ``fit`` takes ``X_val`` gets the test rows.
    ``progress`` is the title of a progress bar.
    """
    step = partial(
        _predict_held_out, method=method, keep_model=keep_models, stop_early=stop_early
    )
    seen = sample.seen_by(estimator)
    (results,) = over_folds(step, [estimator], seen, folds, n_jobs, progress or False)
    rows = np.concatenate([test for _, test in folds])
    values = np.concatenate([values for values, _ in results])
    predictions = np.zeros((len(sample), *values.shape[1:]), dtype=values.dtype)
    held_out = np.zeros(len(sample), dtype=bool)
    predictions[rows], held_out[rows] = values, True
    models = [model for _, model in results] if keep_models else []
    return CrossFit(predictions, held_out, models)


def over_folds(
    step: Callable[[Sample, Estimator, Array, Any], Any],
    estimators: Sequence[Estimator],
    sample: Sample,
    folds: Sequence[tuple[Array, Any]],
    n_jobs: int | None,
    progress: bool | str = False,
) -> list[list[Any]]:
    """Return ``step(sample, estimator, train, test)``, by estimator and then fold."""
    tasks = [(estimator, *fold) for estimator in estimators for fold in folds]
    flat = map_over_data(step, sample, tasks, n_jobs, progress)
    return [flat[i : i + len(folds)] for i in range(0, len(flat), len(folds))]


def _predict_held_out(
    sample: Sample,
    estimator: Estimator,
    train: Array,
    test: Array,
    *,
    method: Method,
    keep_model: bool,
    stop_early: bool,
) -> tuple[Array, Estimator]:
    training, held = sample.take(train), sample.take(test)
    model = training.fit(estimator, held if stop_early else None)
    if callable(method):
        values = method(model, held)
    elif method == "predict_proba":
        assert sample.classes is not None
        values = probabilities(model, held.X, sample.classes)
    else:
        name = f"{type(estimator).__name__}'s output"
        values = check_column(output(model, held.X, method), name, len(held))
    return values, model if keep_model else None
