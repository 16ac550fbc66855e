"""Settings: checks that give each fault one message, and seeds."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone

from werm._inputs.types import Array, ArrayLike, Estimator, Seed


def check_number(
    value: Any,
    name: str,
    low: float = -math.inf,
    high: float = math.inf,
    brackets: str = "()",
) -> None:
    """Require a number in an interval, whose ends are given as in "(]"."""
    inside = (
        isinstance(value, Real)
        and not isinstance(value, bool)
        and (low <= float(value) if brackets[0] == "[" else low < float(value))
        and (float(value) <= high if brackets[1] == "]" else float(value) < high)
    )
    if not inside:
        interval = f"{brackets[0]}{low:g}, {high:g}{brackets[1]}"
        raise ValueError(f"{name} must be a number in {interval}; got {value!r}.")


def check_count(value: Any, name: str, least: int = 1, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be an integer of at least {least}; got {value!r}."
        )
    if int(value) > most:
        raise ValueError(f"{name}={value} is past the limit of {most:,}. Lower it.")


def check_coverage(coverage: ArrayLike) -> Array:
    levels = np.asarray(coverage, dtype=np.float64)
    if levels.size == 0 or not np.all((levels > 0) & (levels <= 1)):
        raise ValueError(f"coverage must lie in (0, 1]; got {coverage!r}.")
    return levels


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}; got {value!r}.")


def draw_seed(random_state: Seed) -> int:
    """Reduce any ``random_state`` to an integer that workers can share.

    NumPy's global generator is never touched.
    """
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if isinstance(random_state, Integral) and 0 <= random_state < 2**32:
        return int(random_state)
    raise ValueError(
        "random_state must be None, an integer in [0, 2**32), a Generator or a "
        f"RandomState; got {random_state!r}."
    )


def make_rng(random_state: Seed) -> np.random.Generator:
    return np.random.default_rng(draw_seed(random_state))


def seeded_clone(estimator: Estimator, seed: int) -> Estimator:
    """Clone, and seed every nested ``random_state`` that the user left unset."""
    copy = clone(estimator)
    unset = {
        name: seed
        for name, value in copy.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    }
    return copy.set_params(**unset) if unset else copy
