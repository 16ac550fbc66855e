"""The loss that a learner's settings name, above all Poisson, gamma or Tweedie."""

import re
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import (
    GammaRegressor,
    HuberRegressor,
    PoissonRegressor,
    QuantileRegressor,
    TweedieRegressor,
)
from sklearn.model_selection import ParameterGrid

from werm._fitting.estimators import (
    grid_values,
    grids_of,
    is_search,
    layers,
    learners_in,
    tags_of,
)
from werm._inputs.types import Estimator

# The settings that name a loss, with LightGBM's and CatBoost's aliases.
_LOSS_NAMES = (
    "objective",
    "objective_type",
    "app",
    "application",
    "loss",
    "loss_function",
    "criterion",
)
_POWER_NAMES = "power", "tweedie_variance_power"
# As in "poisson", "count:poisson", "reg:gamma" or "Tweedie:variance_power=1.2".
_LOSS = r"(?:\w+:)?(poisson|gamma|tweedie)(?::variance_power=([\d.]+).*)?"
_ROBUST_LOSS = r"absolute|quantile|huber|insensitive|\bmap?e\b|l1$"


def variance_power(estimator: Estimator) -> float:
    """Return p, if its loss takes the variance of y to grow as the mean to the power p.

    It is 1 for Poisson loss, 2 for gamma loss, and 0 for any loss but those and
    Tweedie's. A wrapper has the power that all its learners share.
    """
    powers = sorted(variance_powers(estimator))
    if len(powers) > 1:
        raise ValueError(
            f"The search in {type(estimator).__name__} tries losses that need "
            "different weights, as they divide by the mean to the powers "
            f"{np.round(powers, 2).tolist()}. Fix the loss and its power, or put the "
            "search around the trainer."
        )
    return powers[0]


def variance_powers(estimator: Estimator) -> set[float]:
    """Return each power that it may have, of which a search can try several."""
    if isinstance(estimator, TransformedTargetRegressor):
        return {0}  # its loss is not on the scale of y
    if is_search(estimator):
        return set().union(*map(variance_powers, _candidates(estimator)))
    if power := _declared_power(estimator):
        return {power}
    inner = [variance_powers(learner) for learner in learners_in(estimator)]
    return inner[0] if inner and inner.count(inner[0]) == len(inner) else {0}


def has_other_loss(estimator: Estimator) -> bool:
    """Tell whether any learner inside is known to minimise other than squared error."""
    for layer in layers(estimator):
        own = layer.get_params(deep=False) if hasattr(layer, "get_params") else {}
        settings = [*own.items(), *grid_values(layer)]
        named = [str(value) for name, value in settings if name in _LOSS_NAMES]
        is_robust = isinstance(layer, HuberRegressor | QuantileRegressor)
        if (
            is_robust
            or tags_of(layer).estimator_type == "classifier"
            or variance_powers(layer) != {0}
        ):
            return True
        if any(re.search(_ROBUST_LOSS, each.lower()) for each in named):
            return True
    return False


def _candidates(search: Estimator) -> list[Estimator]:
    """Return a candidate for each way in which the search sets a loss or a learner."""
    candidates = []
    for grid in grids_of(search):
        tried = {name: _values(name, values) for name, values in grid.items()}
        for params in ParameterGrid({k: v for k, v in tried.items() if v}):
            own = clone(params, safe=False)
            candidates.append(clone(search.estimator).set_params(**own))
    return candidates


def _values(name: str, values: Any) -> list[Any]:
    """Return the values of one setting if they bear on the loss, and otherwise none."""
    name = name.split("__")[-1]
    if not isinstance(values, list | tuple | np.ndarray):
        # A distribution cannot be listed, but any two powers show that it varies.
        return [1.2, 1.8] if name in _POWER_NAMES else []
    is_learner = any(hasattr(value, "predict") for value in values)
    return list(values) if is_learner or name in _LOSS_NAMES + _POWER_NAMES else []


def _declared_power(learner: Estimator) -> float:
    if isinstance(learner, TweedieRegressor):
        return max(learner.power, 0)
    if isinstance(learner, PoissonRegressor | GammaRegressor):
        return 1 if isinstance(learner, PoissonRegressor) else 2
    params = learner.get_params()
    for name in _LOSS_NAMES:
        if found := re.fullmatch(_LOSS, str(params.get(name)).lower()):
            tweedie = float(found[2] or params.get("tweedie_variance_power") or 1.5)
            return {"poisson": 1, "gamma": 2}.get(found[1], tweedie)
    return 0
