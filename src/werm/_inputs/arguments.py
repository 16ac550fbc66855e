"""Checks of settings, shared so that each fault has one message."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from werm._inputs.types import Array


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


def check_count(value: Any, name: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be an integer of at least {least}; got {value!r}."
        )


def check_clip(clip: float | None) -> None:
    if clip is not None:
        check_number(clip, "clip", 1, math.inf, "[]")


def check_coverage(coverage: ArrayLike) -> Array:
    levels = np.asarray(coverage, dtype=np.float64)
    if levels.size == 0 or not np.all((levels > 0) & (levels <= 1)):
        raise ValueError(f"coverage must lie in (0, 1]; got {coverage!r}.")
    return levels


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}; got {value!r}.")
