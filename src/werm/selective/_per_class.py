"""A limit for each class: how far a row may resemble a class, and get another answer.

A row's *suspicion* of a class is the model's probability of that class. If rows are
ranked by another confidence, it is minus that confidence. A row is accepted if its
suspicion of each class is below the class's ceiling. A wrong answer about a row of one
class must get under that class's ceiling, so each ceiling bounds its own class's risk.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from werm._fitting.estimators import output, probabilities
from werm._fitting.losses import Loss, prediction_losses
from werm._inputs.arguments import check_number
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator, Table
from werm.selective._certifying import RiskTarget


@dataclass(frozen=True)
class Suspicion:
    labels: Array
    #: Whether a right answer has no loss. A ceiling then spares its class's answers.
    right_is_free: bool
    by_probability: bool

    @classmethod
    def of(cls, labels: Array, loss: Loss, by_margin: bool) -> Self:
        free = loss != "log_loss" and not prediction_losses(loss, labels, labels).any()
        return cls(labels, free, free and by_margin)

    def __call__(self, model: Estimator, X: Table, confidence: Array) -> Array:
        """Return a column for each class."""
        if self.by_probability:
            suspicion = probabilities(model, X, self.labels)
        else:
            suspicion = np.repeat(-confidence[:, np.newaxis], len(self.labels), axis=1)
        is_answer = output(model, X)[:, np.newaxis] == self.labels
        return np.where(is_answer & self.right_is_free, -np.inf, suspicion)


def checked_limits(max_risk: Any, labels: Array, bound: float) -> dict[Any, float]:
    """Return each class's limit. One that equals the bound on the loss is no limit."""
    names = labels.tolist()
    if not isinstance(max_risk, Mapping):
        check_number(max_risk, "max_risk", 0, bound)
        return dict.fromkeys(names, max_risk)
    if set(max_risk) != set(names):
        raise ValueError(
            f"max_risk needs a limit for each of the classes {names}; got "
            f"{list(max_risk)}. For a class that needs none, give {bound:g}."
        )
    for name in names:
        check_number(max_risk[name], f"max_risk[{name!r}]", 0, bound, "(]")
    return {name: max_risk[name] for name in names}


def certified_ceilings(
    targets: dict[Any, RiskTarget], sample: Sample, losses: Array, suspicion: Array
) -> pd.Series:
    """Return each class's ceiling. The classes that have a limit share ``delta``."""
    limited = [label for label, each in targets.items() if each.max_risk < each.bound]
    ceilings = np.full(len(targets), np.inf)
    for k, (label, target) in enumerate(targets.items()):
        if label in limited:
            share = replace(target, delta=target.delta / len(limited))
            ceilings[k] = share.for_one_class(sample, label, losses, suspicion[:, k])
    return pd.Series(ceilings, pd.Index(list(targets), name="class"), name="threshold")
