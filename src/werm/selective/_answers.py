"""Asking a fitted model for its predictions and its confidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from werm._fitting.estimators import margins, output
from werm._fitting.unwrapping import TargetScale, unwrapped
from werm._inputs.sample import check_numbers
from werm._inputs.tables import as_table
from werm._inputs.types import Array, ArrayLike, Estimator, Table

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
        if stated := with_std(model, X):
            centre, std, sure = stated
            return Answer(centre, std, sure, scale)
    centre = output(model, X)
    has_any = confidence is not None or hasattr(model, "score_samples")
    sure = confidences(confidence, model, X) if has_any else np.ones(len(centre))
    with np.errstate(divide="ignore", invalid="ignore"):
        return Answer(centre, sure**-0.5, sure, scale)


def with_std(model: Estimator, X: Table) -> tuple[Array, ...] | None:
    """Return the prediction, the std and the confidence, if the model gives all three.

    A trainer does. A subclass or a wrapper of one does if it hands ``return_std`` on.
    """
    if not hasattr(model, "score_samples"):
        return None
    if parts := _predict_with(model, X, "return_std", "return_confidence"):
        return parts
    if parts := _predict_with(model, X, "return_std"):
        return *parts, confidences(None, model, X)
    return None


def _predict_with(
    model: Estimator, X: Table, *options: str
) -> tuple[Array, ...] | None:
    """Return None if ``predict`` refuses these options, or ignores them."""
    try:
        parts = output(model, X, "predict", None, **dict.fromkeys(options, True))
    except TypeError:
        return None  # an error with another cause comes again in the plain call
    return parts if isinstance(parts, tuple) and len(parts) > len(options) else None


def confidences(confidence: Ranking, model: Estimator, X: Table) -> Array:
    values: ArrayLike
    if callable(confidence):
        values = confidence(X)
    elif confidence == "margin":
        values = margins(model, X)
    else:
        values = output(*unwrapped(model, X)[:2], "score_samples")
    return check_numbers(values, "confidence", as_table(X).shape[0])
