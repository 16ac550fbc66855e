"""Asking a fitted model for its predictions and its confidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from werm._fitting.outputs import output, predict_takes, probabilities
from werm._fitting.statistics import error_size, top_margin
from werm._inputs.tables import as_table, is_ours
from werm._inputs.targets import check_numbers
from werm._inputs.types import Array, Estimator, Table
from werm.selective._opening import TargetScale, opened
from werm.weights._contract import error_power

Confidence: TypeAlias = str | Callable[[Table], ArrayLike] | None


@dataclass(frozen=True)
class Answer:
    #: The prediction, on ``scale``.
    centre: Array
    confidence: Array
    scale: TargetScale
    #: The confidence is one over the size of the error, to this power.
    power: int = 2

    @property
    def prediction(self) -> Array:
        return self.scale.to_y(self.centre)

    @property
    def size(self) -> Array:
        """The size of the error, on ``scale``."""
        return error_size(self.confidence, self.power)

    @property
    def relative(self) -> Array:
        """The size of the prediction over that of its error."""
        prediction, moved = self.prediction, self.centre + np.nan_to_num(self.size)
        with np.errstate(all="ignore"):
            error = self.scale.to_y(moved) - prediction
            return np.nan_to_num(np.abs(prediction / error))


def ask(model: Estimator, X: Table, confidence: Confidence = None) -> Answer:
    """Go through the model once. One with no confidence is as sure of every row."""
    if confidence is not None:
        return Answer(
            output(model, X), confidences(confidence, model, X), TargetScale()
        )
    core, X, scale = opened(model, X)
    # A subclass may have changed one of the two methods that the single pass replaces.
    if is_ours(core) and predict_takes(core, "return_confidence"):
        centre, sure = core.predict(X, return_confidence=True)
    else:
        centre, has_own = output(core, X), hasattr(core, "score_samples")
        sure = confidences(None, core, X) if has_own else np.ones(len(centre))
    return Answer(
        centre, sure, scale, error_power(getattr(core, "weight_model_", None))
    )


def confidences(confidence: Confidence, model: Estimator, X: Table) -> Array:
    values: ArrayLike
    if callable(confidence):
        values = confidence(X)
    elif confidence == "margin":
        values = top_margin(probabilities(model, X, model.classes_))
    else:
        values = output(*opened(model, X)[:2], "score_samples")
    return check_numbers(values, "confidence", as_table(X).shape[0])
