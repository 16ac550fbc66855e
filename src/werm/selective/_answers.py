"""Asking a fitted model for its predictions and its confidence."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from werm._fitting.estimators import margins, output
from werm._inputs.sample import check_numbers
from werm._inputs.tables import as_table
from werm._inputs.types import Array, ArrayLike, Estimator, Table
from werm.selective._unwrapping import TargetScale, unwrapped

Ranking: TypeAlias = str | Callable[[Table], ArrayLike] | None


@dataclass(frozen=True)
class Answer:
    #: The prediction, on ``scale``.
    centre: Array
    #: The size of its error, on ``scale``.
    size: Array
    confidence: Array
    scale: TargetScale

    @property
    def prediction(self) -> Array:
        return self.scale.to_y(self.centre)

    @property
    def relative(self) -> Array:
        """The size of the prediction over that of its error."""
        prediction = self.prediction
        moved = self.centre + np.nan_to_num(self.size)
        with np.errstate(all="ignore"):
            error = self.scale.to_y(moved) - prediction
            return np.nan_to_num(np.abs(prediction / error))


def ask(model: Estimator, X: Table, confidence: Ranking = None) -> Answer:
    """Go through the model once. One with no confidence is as sure of every row."""
    scale = TargetScale()
    if confidence is None:
        model, X, scale = unwrapped(model, X)
        if _answers_in_one_pass(model):
            centre, size, sure = output(
                model, X, return_std=True, return_confidence=True
            )
            return Answer(centre, size, sure, scale)
    centre = output(model, X)
    has_any = confidence is not None or hasattr(model, "score_samples")
    sure = confidences(confidence, model, X) if has_any else np.ones(len(centre))
    with np.errstate(divide="ignore", invalid="ignore"):
        return Answer(centre, sure**-0.5, sure, scale)


def _answers_in_one_pass(model: Estimator) -> bool:
    """A subclass may have changed one of the two methods that the one pass replaces."""
    methods = (getattr(model, name, None) for name in ("predict", "score_samples"))
    owners = {getattr(each, "__qualname__", "").rpartition(".")[0] for each in methods}
    parameters = inspect.signature(model.predict).parameters
    return "return_confidence" in parameters and len(owners) == 1


def confidences(confidence: Ranking, model: Estimator, X: Table) -> Array:
    values: ArrayLike
    if callable(confidence):
        values = confidence(X)
    elif confidence == "margin":
        values = margins(model, X)
    else:
        values = output(*unwrapped(model, X)[:2], "score_samples")
    return check_numbers(values, "confidence", as_table(X).shape[0])
