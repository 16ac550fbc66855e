"""What a column holds, and reading it so, whatever type it is stored as."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from werm._inputs.levels import Levels
from werm._inputs.types import Array
from werm._inputs.warning import warn
from werm.tables._numbers import (
    AMOUNT,
    DEFAULT_LOCALE,
    THOUSANDS_POINT,
    Locale,
    parse_numbers,
)
from werm.tables._times import ISO, parse_times

#: This many distinct values lose little by being categories.
FEW = 20
#: A column is of the kind of this share of its values, and the rest are slips.
NEARLY_ALL = 0.9

NUMBERS = "numbers"
DURATIONS = "durations"
NOTHING = "nothing"
#: By whether they have a zone.
DATES = {False: "dates", True: "dates with a time zone"}
#: Marks of a missing value, among them a spreadsheet's errors such as #DIV/0!.
GAP = r"(?i)^([-–—?.]*|#?n/?a( n/a)?|#[a-z/0]+[!?]|-?nan|nat|null|<na>)$"
_N_PEEKED = 1000
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


@dataclass(frozen=True)
class Words:
    """A column as text. A value that repeats often is read only once."""

    name: Any
    #: Each row's place among the distinct values, or -1 if it is missing.
    codes: Array
    distinct: Array

    @classmethod
    def of(cls, column: pd.Series, locale: Locale) -> Self:
        values = column.to_numpy(object)
        first = values[:_N_PEEKED].tolist()
        is_text = infer_dtype(values, skipna=False) == "string"
        if is_text and len(set(first)) == _N_PEEKED:
            codes = np.arange(len(values))  # too few repeats to be worth finding
        else:
            codes, values = factorize(column)
        words = values.tolist()
        if not is_text:
            words = [_as_text(each, locale) for each in words]
        stripped = np.fromiter(map(str.strip, words), object, len(words))
        return cls(column.name, codes, stripped)

    def n_rows(self, marked: Array) -> int:
        return int(np.count_nonzero(np.append(marked, False)[self.codes]))

    def by_row(self, values: Array) -> Array:
        return np.append(values, np.nan)[self.codes]

    def matching(self, pattern: str, among: Array) -> Array:
        """Mark the words that match, among those that are marked."""
        marked = among.copy()
        marked[among] = matches(pattern, self.distinct[among])
        return marked

    def warn_of_strays(self, strays: Array, kind: str) -> None:
        if strays.any():
            warn(
                f"Column {self.name!r} is read as {kind}, but {self.n_rows(strays)} of "
                f"its {len(self.codes)} values are text such as "
                f"{self.distinct[strays][0]!r}. They are treated as missing. Correct "
                "them, or make the column a category."
            )

    def refuse(self, lost: Array) -> None:
        """Raise if any word is marked, since its value would be lost."""
        if lost.any():
            raise ValueError(
                f"Column {self.name!r} holds numbers or dates, but values such as "
                f"{self.distinct[lost][0]!r} cannot be read as such. "
                "werm.tables.ColumnReader takes decimal=, thousands=, dayfirst= and "
                "formats=, and str.replace removes a sign or a unit. If the values are "
                "only names, use astype('category')."
            )


@dataclass(frozen=True)
class Ordered:
    """Numbers, or times that are read as seconds."""

    kind: str
    locale: Locale = DEFAULT_LOCALE
    time_format: str = ISO
    #: The words that were missing values in fit.
    gaps: frozenset[str] = frozenset()
    #: Whether fit saw only whole numbers as text, which left a point's meaning open.
    is_point_open: bool = False

    def read(self, column: pd.Series) -> Array:
        if self.kind == NOTHING:
            return np.zeros(len(column))
        typed = stored(column)
        # A date such as 20240131 may come as a number.
        if not typed or (typed[0] == NUMBERS and "%" in self.time_format):
            return self._from_text(Words.of(column, self.locale))
        kind, values = typed
        if kind != self.kind and not np.isnan(values).all():
            raise _changed(column.name, self.kind, kind)
        return values

    def decode(self, values: Array) -> Any:
        if self.kind in (NUMBERS, NOTHING):
            return values if self.kind == NUMBERS else values * np.nan
        dtype = "timedelta64[us]" if self.kind == DURATIONS else "datetime64[us]"
        times = pd.Index(np.round(1e6 * values).astype(dtype))
        return times.tz_localize("UTC") if self.kind == DATES[True] else times

    def parse(self, words: Array) -> Array:
        if self.kind == NUMBERS:
            return parse_numbers(words, self.locale)
        return parse_times(words, self.time_format, self.kind == DATES[True])

    def _from_text(self, words: Words) -> Array:
        values = self.parse(words.distinct)
        unread = np.isnan(values)
        if self.is_point_open:
            words.refuse(words.matching(THOUSANDS_POINT, values != values.round()))
        strays = unread & ~words.matching(GAP, unread)
        strays[strays] = [word not in self.gaps for word in words.distinct[strays]]
        # A word such as 136A may be a name, but these have a value that would be lost.
        valued = {NUMBERS: rf"{AMOUNT}|^[\d\W]*\d[\d\W]*$", DURATIONS: AMOUNT}
        words.refuse(words.matching(valued.get(self.kind, r"\d"), strays))
        if words.n_rows(strays) > max((1 - NEARLY_ALL) * len(words.codes), FEW):
            now = f"text such as {words.distinct[strays][0]!r}"
            raise _changed(words.name, self.kind, now)
        words.warn_of_strays(strays, self.kind)
        return words.by_row(values)


class Categories:
    def __init__(self, column: pd.Series) -> None:
        """Keep a ``category`` column's own levels and order, and sort any others."""
        own = getattr(column.dtype, "categories", ())
        self._levels = Levels(
            own if len(own) else sorted(factorize(column)[1], key=str)
        )
        is_own = len(own) == len(self._levels.values)
        self.dtype = (
            column.dtype if is_own else pd.CategoricalDtype(self._levels.values)
        )

    def read(self, column: pd.Series) -> Array:
        """Return each row's place among the levels. A new value is missing."""
        levels = self.dtype.categories
        if levels.equals(getattr(column.dtype, "categories", None)):
            codes = column.array.codes
            return np.where(codes < 0, np.nan, codes)
        codes, values = factorize(column)
        places = self._levels.places(values)
        if len(values) and np.isnan(places).all():
            self._check_type(column)
        return np.append(places, np.nan)[codes]

    def decode(self, values: Array) -> Any:
        places = np.fmax(values, -1).astype(np.intp)
        return pd.Categorical.from_codes(places, dtype=self.dtype, validate=False)

    def _check_type(self, column: pd.Series) -> None:
        """No value is known. That is fine for new names, but not for another type."""
        levels = self.dtype.categories
        typed = stored(column)
        if typed and not any(re.match(r"[-+.]?\d", str(each)) for each in levels):
            raise _changed(column.name, f"text such as {levels[0]!r}", typed[0])
        if not typed and levels.dtype.kind == "M":
            words = Words.of(column, DEFAULT_LOCALE)
            is_unread = np.isnan(
                parse_times(words.distinct, ISO, levels.tz is not None)
            )
            words.refuse(words.matching(r"\d", is_unread))


def stored(column: pd.Series) -> tuple[str, Array] | None:
    """Return the kind and the floats of a column, unless it is text."""
    if column.dtype.kind in "biuf":
        plain = isinstance(column.dtype, np.dtype)  # which needs no search for gaps
        gaps = {} if plain else {"na_value": np.nan}
        return NUMBERS, column.to_numpy(np.float64, **gaps)
    if column.dtype.kind in "mM":
        zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
        times = column.to_numpy(column.dtype.base)
        seconds = (times - times.dtype.type(0, "s")) / np.timedelta64(1, "s")
        return DURATIONS if times.dtype.kind == "m" else DATES[zoned], seconds
    if isinstance(column.array[0], str):
        return None  # which saves a pass over a column of text
    codes, values = factorize(column)
    held = infer_dtype(values)
    if held in _NUMERIC:
        kind = NUMBERS
        floats = [float(each) for each in values]
    elif held in ("date", "datetime", "datetime64", "period"):
        dates = [pd.Timestamp(getattr(each, "start_time", each)) for each in values]
        kind = DATES[bool(dates[0].tz)]
        floats = [each.timestamp() for each in dates]
    elif held in ("timedelta", "timedelta64", "time"):
        spans = pd.to_timedelta(list(map(str, values)) if held == "time" else values)
        kind = DURATIONS
        floats = spans.total_seconds()
    else:
        return None
    return kind, np.append(floats, np.nan)[codes]


def factorize(column: pd.Series) -> tuple[Array, Array]:
    is_boxed = column.dtype == object  # its array is quicker to work on
    try:
        codes, values = pd.factorize(column.to_numpy() if is_boxed else column)
    except TypeError:  # lists and the like, which only a user's own learner can use
        codes, values = pd.factorize(column.map(str))
    return codes, np.asarray(values, dtype=object)


def matches(pattern: str, words: Any) -> Array:
    return np.fromiter(map(bool, map(re.compile(pattern).search, words)), bool)


def _as_text(value: Any, locale: Locale) -> str:
    """A number that stands among text, as from a spreadsheet, gets the same mark."""
    if isinstance(value, str):
        return value
    return str(value).removesuffix(".0").replace(".", locale.decimal)


def _changed(name: Any, then: str, now: str) -> ValueError:
    return ValueError(
        f"Column {name!r} held {then} in fit, but now holds {now}. Convert it to the "
        "type that it had."
    )
