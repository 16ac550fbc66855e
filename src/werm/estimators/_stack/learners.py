"""A stack's learners: checking them, cross-fitting them, and asking their models."""

import functools
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from werm._fitting.cross_fit import OutOfFold
from werm._fitting.estimators import named_learners, output
from werm._fitting.parallel import Steps
from werm._fitting.serving import cross_fit_and_keep
from werm._inputs.arguments import seeded_clone
from werm._inputs.sample import Sample, check_numbers
from werm._inputs.types import Array, Estimator, Fold, Table
from werm.estimators._parts import check_learner
from werm.learners import stack_learners

#: What the name of a learner's weighted fit starts with.
WEIGHTED = "weighted "


@dataclass(frozen=True)
class Outputs:
    """What several fits say of some rows. Each array has a column for each fit."""

    predictions: Array
    #: How far a fit's own parts, such as its trees, disagree. It is 0 if it cannot say.
    spreads: Array


def checked_learners(stack: Estimator, seed: int) -> dict[str, Estimator]:
    """Return seeded clones by name. No name may be one of the stack's parameters."""
    estimators = stack_learners() if stack.estimators is None else stack.estimators
    named = named_learners(estimators)
    paired = named and all(isinstance(each, list | tuple) for each in estimators)
    if not paired or not all(isinstance(name, str) for name in named):
        raise TypeError(
            "estimators must be None or a list of (name, learner) pairs, such as "
            f"[('ridge', Ridge())]; got {estimators!r}."
        )
    taken = {*stack.get_params(deep=False), *(WEIGHTED + name for name in named)}
    if len(named) < len(estimators) or any(n in taken or "__" in n for n in named):
        raise ValueError(
            "The names in estimators must differ from each other, from the stack's "
            "parameters and from its names for weighted fits, such as 'weighted "
            f"ridge', and hold no '__'; got {[name for name, *_ in estimators]}."
        )
    for name, learner in named.items():
        check_learner(learner, f"estimators[{name!r}]", classify=False)
    return {name: seeded_clone(learner, seed) for name, learner in named.items()}


def cross_fit_learner(
    learner: Estimator, sample: Sample, folds: list[Fold], steps: Steps
) -> OutOfFold:
    """Cross-fit it. ``predictions`` gets two columns: a prediction and its spread."""
    return cross_fit_and_keep(learner, sample, folds, steps, _of_held_out)


def held_out_outputs(fits: dict[str, OutOfFold]) -> Outputs:
    return _side_by_side([fit.predictions for fit in fits.values()])


def outputs_by_fold(
    models: dict[str, Sequence[Estimator]], X: Table, table: Table
) -> list[Outputs]:
    """Ask every fit's first fold model about new rows, then every second, and so on."""
    return [
        _side_by_side([with_spread(model, X, table) for model in of_one_fold])
        for of_one_fold in zip(*models.values(), strict=True)
    ]


def mean_over_folds(by_fold: list[Outputs]) -> Array:
    return np.mean([outputs.predictions for outputs in by_fold], axis=0)


def _side_by_side(pairs: list[Array]) -> Outputs:
    predictions, spreads = np.transpose(pairs)  # (fits, rows, 2) to (2, rows, fits)
    return Outputs(predictions, spreads)


def _of_held_out(model: Estimator, rows: Sample) -> Array:
    return with_spread(model, rows.X, rows.table)


def with_spread(model: Estimator, X: Table, table: Table) -> Array:
    """Return two columns: the prediction, and the model's own spread or 0."""
    result = np.zeros((X.shape[0], 2))
    name = f"{type(model).__name__}'s output"
    if _gives_spread(type(model).predict):
        prediction, spread = output(model, X, table=table, return_std=True)
        result[:, 1] = np.where(np.isfinite(spread), spread, 0)
    else:
        prediction = output(model, X, table=table)
    result[:, 0] = check_numbers(prediction, name, len(result))
    return result


@functools.lru_cache
def _gives_spread(predict: Any) -> bool:
    return "return_std" in inspect.signature(predict).parameters
