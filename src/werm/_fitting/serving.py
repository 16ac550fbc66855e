"""Three ways to follow a cross-fit with models for new rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from werm._fitting.cross_fit import Method, OutOfFold, can_stop_on, cross_fit
from werm._fitting.fold_mean import fold_mean
from werm._fitting.parallel import Steps
from werm._fitting.single_fit import stops_early
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator, Fold


def cross_fit_and_refit(
    estimator: Estimator,
    sample: Sample,
    folds: list[Fold],
    steps: Steps,
    usable: Array | None = None,
) -> OutOfFold:
    """Serve one model that is fitted on all the usable rows."""
    n_usable = sample.n_rows if usable is None else np.count_nonzero(usable)
    is_refit = len(folds) == 1 and len(folds[0][0]) >= n_usable
    options: Any = {"keep_models": True} if is_refit else {"refit": True}
    return cross_fit(estimator, sample, folds, usable=usable, steps=steps, **options)


def cross_fit_and_serve(
    learner: Estimator, sample: Sample, folds: list[Fold], steps: Steps
) -> OutOfFold:
    """Serve one model that is made as the folds' were.

    No refit could be made like models that stopped on their folds, so their mean is
    served. Any other learner is refitted.
    """
    if not (can_stop_on(folds, sample) and stops_early(learner, sample.n_rows)):
        return cross_fit_and_refit(learner, sample, folds, steps)
    fit = cross_fit(learner, sample, folds, keep_models=True, steps=steps)
    return with_fold_mean(fit, learner, sample)


def with_fold_mean(fit: OutOfFold, learner: Estimator, sample: Sample) -> OutOfFold:
    """Replace the fold models by one model, their mean."""
    return replace(fit, models=[fold_mean(learner).fit_or_keep(sample, fit.models)])


def cross_fit_and_keep(
    estimator: Estimator,
    sample: Sample,
    folds: list[Fold],
    steps: Steps,
    method: Method | None = None,
    usable: Array | None = None,
) -> OutOfFold:
    """Serve every fold's model. In a series they all miss the latest rows, so refit."""
    options: Any = {"refit": True} if sample.ordered else {"keep_models": True}
    return cross_fit(
        estimator, sample, folds, method, usable=usable, steps=steps, **options
    )
