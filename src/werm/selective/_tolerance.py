"""Counting a regression's large errors as mistakes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from werm._inputs.arguments import check_number
from werm._inputs.sample import check_numbers
from werm._inputs.types import Array, ArrayLike


def tolerance_loss(
    *, absolute: float | None = None, relative: float | None = None
) -> Callable[[ArrayLike, ArrayLike], Array]:
    """Make a 0-1 loss: 1 where a prediction is further off than a tolerance.

    Unlike a lambda, it can be saved with a model, and :class:`Abstainer` knows to
    give it exact binomial tests.

    Parameters
    ----------
    absolute : float, default=None
        The tolerance in the units of y.
    relative : float, default=None
        The tolerance as a share of ``abs(y)``. If both are given, an error within
        either is tolerated.

    Returns
    -------
    callable
        ``loss(y, prediction)``, for any ``loss`` argument.

    See Also
    --------
    Abstainer : Bounds the share of mistakes among accepted rows.

    Examples
    --------
    >>> from werm.selective import tolerance_loss
    >>> tolerance_loss(relative=0.1)([100, 100], [95, 120])
    array([0., 1.])
    """
    if absolute is None and relative is None:
        raise ValueError("Give tolerance_loss an absolute or a relative tolerance.")
    for name, value in [("absolute", absolute), ("relative", relative)]:
        if value is not None:
            check_number(value, name, 0, brackets="[)")
    return ToleranceLoss(absolute or 0.0, relative or 0.0)


@dataclass(frozen=True)
class ToleranceLoss:
    absolute: float
    relative: float

    def __call__(self, y: ArrayLike, prediction: ArrayLike) -> Array:
        y = check_numbers(y, "y")
        errors = np.abs(y - check_numbers(prediction, "the prediction", len(y)))
        allowed = np.maximum(self.absolute, self.relative * np.abs(y))
        # In floats, 1.1 - 1.0 is a little over 0.1.
        return (errors > allowed * (1 + 1e-9)) * 1.0
