"""Going in through scikit-learn's wrappers, to the model that has the confidence."""

from dataclasses import dataclass

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from werm._fitting.estimators import core_of, layers, output
from werm._inputs.types import Array, Estimator, Table


@dataclass(frozen=True)
class TargetScale:
    """The scale that a model works on, such as log y."""

    #: The fitted transformers of y, outermost first.
    transformers: tuple[Estimator, ...] = ()

    def from_y(self, y: Array) -> Array:
        for each in self.transformers:
            y = np.asarray(each.transform(y.reshape(-1, 1).copy())).reshape(y.shape)
        return y

    def to_y(self, values: Array) -> Array:
        for each in reversed(self.transformers):
            with np.errstate(all="ignore"):
                column = each.inverse_transform(values.reshape(-1, 1).copy())
            values = np.asarray(column).reshape(values.shape)
        return values

    def limits_in_y(self, limits: Array, y_range: Array) -> Array:
        """Map limits back. ``y_range`` holds the least and the greatest y seen."""
        if not self.transformers:
            return limits
        ends = self.from_y(y_range)
        sign = 1 if ends[0] <= ends[1] else -1
        limits = limits[:, ::sign]
        mapped = self.to_y(limits)
        outwards = np.array([-1, 1])
        # No y has a negative square root, so such a limit rules none out.
        beyond = sign * outwards * (limits - ends) > 0
        impossible = beyond & ~(outwards * (mapped - y_range) >= 0)
        return np.where(impossible | np.isnan(mapped), [-np.inf, np.inf], mapped)


def unwrapped(
    model: Estimator, X: Table = None
) -> tuple[Estimator, Table, TargetScale]:
    """Return the fitted model inside, X as it sees it, and the scale of its target."""
    transformers = []
    core = core_of(model)
    for layer in layers(model):
        # A subclass of Pipeline may skip steps when it predicts.
        is_subclass = isinstance(layer, Pipeline) and type(layer) is not Pipeline
        if layer is core or is_subclass:
            break
        if isinstance(layer, TransformedTargetRegressor):
            transformers.append(layer.transformer_)
        elif isinstance(layer, Pipeline) and X is not None:
            for _, step in layer.steps[:-1]:
                X = X if step in (None, "passthrough") else output(step, X, "transform")
    return layer, X, TargetScale(tuple(transformers))
