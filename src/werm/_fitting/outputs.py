"""Asking any fitted model for its output, in one shape."""

import inspect

import numpy as np

from werm._inputs.tables import copy_for
from werm._inputs.types import Array, Estimator, Table


def output(model: Estimator, X: Table, method: str = "predict") -> Array:
    """Call a method without letting it change X. A single prediction is made flat."""
    values = getattr(model, method)(copy_for(model, X))
    if method == "predict" and np.shape(values)[1:] == (1,):
        return np.asarray(values)[:, 0]
    return values


def predict_takes(model: Estimator, argument: str) -> bool:
    return argument in inspect.signature(model.predict).parameters


def probabilities(model: Estimator, X: Table, classes: Array) -> Array:
    """Return a column for each of ``classes``, which is 0 if the model never saw it."""
    seen = np.asarray(model.classes_)
    # Boosting returns two columns even when it saw one class.
    own = np.asarray(output(model, X, "predict_proba"))[:, : len(seen)]
    return own @ (seen[:, np.newaxis] == classes)
