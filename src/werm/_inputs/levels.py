"""The distinct values of a column of names or codes, however each is stored.

A file that is read in chunks can give 7 in one place and "7" in another. Those are one
value. Two texts, such as "7" and "007", stay two.
"""

import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from werm._inputs.types import Array

_TRUTHS = {"true": 1, "false": 0}


class Levels:
    def __init__(self, distinct: Iterable[Any]) -> None:
        """Keep the first of the values that mean the same, or a text among them."""
        distinct = list(distinct)
        typed = {_meaning(each): each for each in distinct[::-1] if not _is_text(each)}
        for text in filter(_is_text, distinct if typed else []):
            typed.pop(_meaning(text), None)
        kept = {id(each) for each in typed.values()}
        self.values = [each for each in distinct if _is_text(each) or id(each) in kept]
        self._places = {each: place for place, each in enumerate(self.values)}
        self._of_typed = {says: self._places[each] for says, each in typed.items()}

    def places(self, values: Iterable[Any]) -> Array:
        """Return each value's place among the levels, or NaN for a new one."""
        return np.array([self._place(each) for each in values], np.float64)

    def _place(self, value: Any) -> float:
        if value in self._places:
            return self._places[value]
        known = self._of_typed if _is_text(value) else self._of_all
        return known.get(_meaning(value), np.nan) if known else np.nan

    @cached_property
    def _of_all(self) -> dict[Any, int]:
        return {_meaning(each): place for each, place in reversed(self._places.items())}


def _is_text(value: Any) -> bool:
    """Spreadsheets write True as TRUE, so those words count as typed values."""
    return isinstance(value, str) and value.lower() not in _TRUTHS


def _meaning(value: Any) -> Any:
    """Return the exact number or the time that a value spells, or else its text."""
    text = str(value)
    if re.match(r"\d{4}-\d\d-\d\d", text):
        time = pd.to_datetime(text, format="ISO8601", errors="coerce")
        return text if time is pd.NaT else time
    try:
        number = Decimal(_TRUTHS.get(text.lower(), text))
    except InvalidOperation:
        return text
    return number if number.is_finite() else text
