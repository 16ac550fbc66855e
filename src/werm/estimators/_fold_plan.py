"""Which rows teach the weights: the folds that each ``weight_fit`` stands for."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from werm._fitting.folds import split_sample, stopping_folds
from werm._inputs.arguments import check_choice, check_count
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator, Fold
from werm.weights._contract import is_known


@dataclass(frozen=True)
class FoldPlan:
    #: The folds that ``cv`` asks for.
    of_cv: list[Fold]
    #: Those that give residuals. A single fold may train and test on the same rows.
    of_learner: list[Fold]
    of_weights: list[Fold]
    #: Those on which the weight model learns the served fit's errors. There are none
    #: if it cannot learn, or if no error is held out.
    of_errors: list[Fold]
    #: With weight_fit="split", it marks the half that is left for the weighted fit.
    other_half: Array | None = None

    def weighted(self, sample: Sample, learned: Array, clip: float | None) -> Sample:
        """Return the rows of the weighted fit, with their training weights."""
        if self.other_half is None:
            return sample.reweighted(learned, clip)
        rows = np.flatnonzero(self.other_half)
        half = sample.select(rows).reweighted(learned[rows], clip)
        # The total stays that of all rows, so a learner regularises as strongly.
        weights = half.weights * (sample.weights.sum() / half.weights.sum())
        return replace(half, sample_weight=weights)


def is_learned(weight_model: Estimator) -> bool:
    """Tell whether the weights depend on the rows that the model is given."""
    return not (is_known(weight_model) or isinstance(weight_model, FrozenEstimator))


def plan_folds(
    mode: str, cv: Any, weight_model: Estimator, sample: Sample, seed: int
) -> tuple[Sample, FoldPlan]:
    """Return the sample, which now knows its copies and its order, and the plan."""
    check_choice(mode, "weight_fit", ["cross", "split", "same"])
    if mode != "cross" and sample.sources is None and isinstance(cv, Real):
        check_count(cv, "cv", 2)
        cv = 2  # the folds go unused, so few rows must not be refused for their sake
    sample, folds = split_sample(cv, sample, seed)
    if mode != "cross" and sample.ordered:
        raise ValueError(
            f"With weight_fit={mode!r}, later rows would inform the weights of earlier "
            "ones. Forward folds need weight_fit='cross', and so does time."
        )
    rows = np.arange(sample.n_rows)
    in_sample = [(rows, rows)]
    if mode == "same":
        return sample, FoldPlan(folds, in_sample, in_sample, [])
    if mode == "cross":
        if not is_learned(weight_model):
            return sample, FoldPlan(folds, folds, in_sample, [])
        return sample, FoldPlan(folds, folds, folds, folds)
    first, second = split_sample(2, sample, seed)[1][0]
    other_half = np.isin(rows, second)
    if not is_learned(weight_model):
        return sample, FoldPlan(folds, in_sample, in_sample, [], other_half)
    fifths = stopping_folds(sample.take(first), seed)
    of_errors = [(first[train], first[test]) for train, test in fifths]
    plan = FoldPlan(folds, [(first, first)], [(first, rows)], of_errors, other_half)
    return sample, plan
