"""The package's warnings."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# A warning is about the call that came from outside these.
_PASSED_THROUGH = r"(werm|sklearn|joblib|contextlib)\b"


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


def _show(message: str, category: type[WermWarning]) -> None:
    frame = inspect.currentframe()
    level = 1
    while frame and re.match(_PASSED_THROUGH, frame.f_globals.get("__name__", "")):
        frame = frame.f_back
        level = level + 1
    warnings.warn(message, category, stacklevel=level)


_receiver: ContextVar[Callable[..., None]] = ContextVar("receiver", default=_show)


def warn(message: str, category: type[WermWarning] = WermWarning) -> None:
    _receiver.get()(message, category)


@contextmanager
def warnings_sent_to(receiver: Callable[..., None]) -> Iterator[None]:
    token = _receiver.set(receiver)
    try:
        yield
    finally:
        _receiver.reset(token)


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Drop a warning that repeats an earlier one but for its numbers, as folds do."""
    seen = set()
    pass_on = _receiver.get()

    def receive(message: str, category: type[WermWarning]) -> None:
        # A number that names a column, or is part of a word, tells warnings apart.
        words = re.sub(r"(?<![\w'])(?<!Column )\d[\d.,e+-]*", "", message)
        if words not in seen:
            seen.add(words)
            pass_on(message, category)

    with warnings_sent_to(receive):
        yield
