"""Which rows teach the weights: the folds that each ``weight_fit`` stands for."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from werm._fitting.folds import split_sample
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
    #: With weight_fit="split", the half of the rows that is left for the weighted fit.
    other_half: Array | None = None

    def weighted(self, sample: Sample, learned: Array, clip: float | None) -> Sample:
        """Return the rows of the weighted fit, with their training weights."""
        if (rows := self.other_half) is None:
            return sample.reweighted(learned, clip)
        kept = np.isin(np.arange(len(sample.kept)), np.flatnonzero(sample.kept)[rows])
        half = sample.take(rows).reweighted(learned[rows], clip)
        # The total stays that of all rows, so a learner regularises as strongly.
        weights = half.weights * (sample.weights.sum() / half.weights.sum())
        return replace(half, sample_weight=weights, kept=kept)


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
            "ones. Forward folds need weight_fit='cross'."
        )
    rows = np.arange(sample.n_rows)
    in_sample = [(rows, rows)]
    if mode == "split":
        first, second = split_sample(2, sample, seed)[1][0]
        of_learner = [(first, first)] if is_learned(weight_model) else in_sample
        return sample, FoldPlan(folds, of_learner, [(first, rows)], second)
    own = folds if mode == "cross" and is_learned(weight_model) else in_sample
    return sample, FoldPlan(folds, own, own)
