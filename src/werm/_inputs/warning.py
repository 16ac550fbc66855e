"""The package's warnings."""

import inspect
import warnings
from types import FrameType

# A warning is about the call that came from outside these.
_PASSED_THROUGH = {"werm", "sklearn", "joblib", "tqdm"}


class WermWarning(UserWarning):
    """The category of every warning that werm gives.

    A warning points at the line of your code that led to it.

    See Also
    --------
    werm.WeightedERMRegressor : Warns of weights that collapse onto a few rows.

    Examples
    --------
    Stop at any doubt about the data:

    >>> import warnings
    >>> from werm import WermWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", WermWarning)
    """

    __module__ = "werm"


def warn(message: str, category: type[WermWarning] = WermWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and _package(frame) in _PASSED_THROUGH:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _package(frame: FrameType) -> str:
    return frame.f_globals.get("__name__", "").partition(".")[0]
