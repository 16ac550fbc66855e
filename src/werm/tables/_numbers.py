"""Numbers as text. pandas reads them, once a country's marks are taken out."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from werm._inputs.types import Array

# Spreadsheets write a space as one that does not break, and an apostrophe curled.
_THOUSANDS = {None: "", ",": ",", ".": ".", " ": " \xa0\u202f", "'": "'’"}
_CURRENCY = (
    r"([A-Z]{0,2}[$€£¥₹₩₽]|EUR|USD|GBP|CHF|JPY|CNY|INR|[AC][UA]D|[DNS][EKO]K|PLN|BRL"
    r"|(Rs|Rp|[Kk]r|Fr|zł|Kč)\.?)"
)
#: A number of any country, with any sign or currency, such as -$1,200.50 or 12,5%.
AMOUNT = (
    rf"^[-−+(]?\s?{_CURRENCY}?\s?-?\d+((,\d\d)*[,.'’\s]\d{{3}})*([.,]\d+)?"
    rf"\s?({_CURRENCY}|[-%])?\)?$"
)
#: A number such as 1.908, whose point may part thousands.
THOUSANDS_POINT = r"^[-+]?[1-9]\d?\d?\.\d{3}$"
_OTHER_SPELLINGS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Locale:
    decimal: str = "."
    thousands: str | None = None
    dayfirst: bool | None = None

    def __post_init__(self) -> None:
        others = [mark for mark in _THOUSANDS if mark != self.decimal]
        allowed: list[list] = [[".", ","], others, [None, True, False]]
        for (name, value), choices in zip(vars(self).items(), allowed, strict=True):
            if value not in choices:
                raise ValueError(f"{name} must be one of {choices}; got {value!r}.")

    @property
    def is_unstated(self) -> bool:
        return self.decimal == "." and self.thousands is None


DEFAULT_LOCALE = Locale()


def parse_numbers(words: Array, locale: Locale) -> Array:
    """Return floats, with NaN for any word that is no number."""
    numbers = _to_floats(_without_marks(words, locale))
    # Rare spellings get a second pass, so that the usual ones pay nothing for them.
    unread = np.isnan(numbers)
    rare = [_OTHER_SPELLINGS.get(w.lower(), w.replace("−", "-")) for w in words[unread]]
    numbers[unread] = _to_floats(_without_marks(np.array(rare, object), locale))
    return numbers


def _without_marks(words: Array, locale: Locale) -> Array:
    """A thousands mark must part thousands, so 05.01.2023 becomes no number."""
    if locale.is_unstated:
        return words
    plain = words.tolist()
    marks = _THOUSANDS[locale.thousands]
    groups = rf"[1-9]\d?\d?([{marks}]\d\d)*([{marks}]\d{{3}})+"
    for mark in marks:
        is_grouped = re.compile(rf"[-+]?{groups}([{locale.decimal}]\d*)?").fullmatch
        plain = [
            each.replace(mark, "") if mark in each and is_grouped(word) else each
            for each, word in zip(plain, words.tolist(), strict=True)
        ]
    if locale.decimal == ",":
        plain = ["" if "." in each else each.replace(",", ".") for each in plain]
    return np.array(plain, object)


def _to_floats(words: Array) -> Array:
    return pd.to_numeric(words, errors="coerce").astype(np.float64)
