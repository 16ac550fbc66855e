"""What a column holds, whatever type it is stored as. It is read rightly or refused."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from werm._inputs.types import Array
from werm._inputs.warning import warn
from werm.tables._text import (
    DEFAULT_LOCALE,
    SPAN,
    Locale,
    best_formats,
    contradicts,
    parse_numbers,
    parse_times,
)

# This many distinct values lose little by being categories.
_FEW = 20
# A column is of the kind of this share of its values, and the rest are slips.
_NEARLY_ALL = 0.9
# With digits in under this share of its distinct values, a column is a set of names.
_MOST = 0.5

NUMBERS = "numbers"
DURATIONS = "durations"
NOTHING = "nothing"
_DATES = {False: "dates", True: "dates with a time zone"}
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
# Marks of a missing value, among them a spreadsheet's errors such as #DIV/0!.
_GAP = r"(?i)^([-–—?.]*|#?n/?a( n/a)?|#[a-z/0]+[!?]|-?nan|null|<na>)$"
_ZONE = r":\d\d.*(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$"
_CURRENCY = (
    r"([A-Z]{0,2}[$€£¥₹₩₽]|EUR|USD|GBP|CHF|JPY|CNY|INR|[AC][UA]D|[DNS][EKO]K|PLN|BRL"
    r"|(Rs|Rp|[Kk]r|Fr|zł|Kč)\.?)"
)
# A number in any locale, with any sign, currency or common unit: -$1,200.50 or 12,5 kg.
_AMOUNT = (
    rf"^[-−+(<>~]?\s?{_CURRENCY}?\s?-?\d+((,\d\d)*[,.'’\s]\d{{3}})*([.,]\d+[kKM]?)?"
    rf"\s?({_CURRENCY}|[-+%]|[kcm][gml]|lbs?)?\)?$"
)
# One capital after a number, as in 136A, marks an id, unless it is the K of 15K.
_UNIT = r"\d(?![A-JLN-Z]$)(\s?(?:°|[^\W\d_])[^\d\s]*)$"
# What may stand among whole numbers, as 136A does, and among fractions, as 10.2.1 does.
_ID = r"^([\w./#-]+|[A-Z\d ./-]+|\d+ [a-z])$"
_VERSION = r"^([A-Za-z]|\d+\.\d+\.)\d"
# The start of a whole date: 31/12/24, 2024-12-31, 31.12.2024, 31 Dec 2024, Dec 31, 2024
_DATE = (
    r"^(\d\d?/\d\d?/\d\d|[12]\d{3}[-/.]\d\d?[-/.]\d\d?|(\d\d?[-/.]\d\d?[-/.]"
    r"|\d\d?\.?[- ][^\W\d]{3,9}\.?[- ]|[^\W\d]{3,9} \d\d?(\w\w)?, )(19|20)\d\d)(?!\d)"
)


@dataclass(frozen=True)
class Ordered:
    """Numbers, or times that are read as seconds."""

    kind: str
    locale: Locale = DEFAULT_LOCALE
    time_format: str = "ISO8601"
    #: The words that were missing values in fit.
    gaps: frozenset[str] = frozenset()

    def read(self, column: pd.Series) -> Array:
        if self.kind == NOTHING:
            return np.zeros(len(column))
        kind, values = _stored(column) or self._from_text(column)
        if kind != self.kind and not np.isnan(values).all():
            raise _changed(column, self.kind, kind)
        return values

    def decode(self, values: Array) -> Any:
        if self.kind in (NUMBERS, NOTHING):
            return values if self.kind == NUMBERS else values * np.nan
        dtype = "timedelta64[us]" if self.kind == DURATIONS else "datetime64[us]"
        times = pd.Index(np.round(1e6 * values).astype(dtype))
        return times.tz_localize("UTC") if self.kind == _DATES[True] else times

    def parse(self, words: Array) -> tuple[str, Array]:
        if self.kind == NUMBERS:
            return NUMBERS, parse_numbers(words, self.locale)
        times = parse_times(words, self.time_format)
        return _seconds(times, zoned=any(_has(_ZONE, words[~np.isnat(times)][:1])))

    def _from_text(self, column: pd.Series) -> tuple[str, Array]:
        codes, words, counts = _words(column, self.locale)
        kind, values = self.parse(words)
        stray = np.isnan(values)
        stray[stray] = [not (w in self.gaps or re.match(_GAP, w)) for w in words[stray]]
        # An amount or a date in another spelling has a value that must not be lost.
        valued = r"\d" if kind in _DATES.values() else f"{_AMOUNT}|{_UNIT}|{_DATE}"
        if len(lost := words[stray][_has(valued, words[stray])]):
            raise _unreadable(column, lost[0])
        if counts[stray].sum() > max((1 - _NEARLY_ALL) * len(column), _FEW):
            raise _changed(column, self.kind, f"text such as {words[stray][0]!r}")
        _warn_of_strays(column, self.kind, words[stray], counts[stray])
        return kind, np.append(values, np.nan)[codes]


class Categories:
    def __init__(self, dtype: pd.CategoricalDtype) -> None:
        self.dtype = dtype
        self._levels = pd.Index(dtype.categories, dtype=object)

    def read(self, column: pd.Series) -> Array:
        """Return each row's place among the levels. A new value is missing."""
        levels = self._levels
        if self.dtype.categories.equals(getattr(column.dtype, "categories", None)):
            codes = column.array.codes
            return np.where(codes < 0, np.nan, codes)
        codes, values = _factorize(column)
        # For one row, this is much faster than get_indexer.
        found = (levels.get_loc(each) if each in levels else np.nan for each in values)
        places = np.fromiter(found, np.float64, len(values))
        new = np.isnan(places)
        if new.any() and not infer_dtype(values) == levels.inferred_type == "string":
            # Match 205 with "205": a file of new rows may hold only numeric codes.
            known = {_meaning(level): place for place, level in enumerate(levels)}
            sought = [(not text, says) for text, says in map(_meaning, values[new])]
            places[new] = [known.get(key, np.nan) for key in sought]
            all_words = all(text and isinstance(says, str) for text, says in known)
            if all_words and np.isnan(places).all() and (stored := _stored(column)):
                raise _changed(column, f"text such as {levels[0]!r}", stored[0])
        return np.append(places, np.nan)[codes]

    def decode(self, values: Array) -> Any:
        places = np.fmax(values, -1).astype(np.intp)
        return pd.Categorical.from_codes(places, dtype=self.dtype, validate=False)


def learn_type(
    column: pd.Series, parse_text: bool, locale: Locale
) -> Ordered | Categories:
    if len(getattr(column.dtype, "categories", ())):
        return Categories(column.dtype)
    if pd.isna(column.array).all():
        return Ordered(NOTHING)
    if stored := _stored(column):
        return Ordered(stored[0], locale, SPAN if stored[0] == DURATIONS else "ISO8601")
    if parse_text and (ordered := _learn_from_text(column, locale)):
        return ordered
    return Categories(pd.CategoricalDtype(sorted(_factorize(column)[1], key=str)))


def _learn_from_text(column: pd.Series, locale: Locale) -> Ordered | None:
    """Return how to read text as numbers or times, or None for categories."""
    _, words, counts = _words(column, locale)
    real = ~_has(_GAP, words)
    words = words[real]
    counts = counts[real]
    numbers = parse_numbers(words, locale)
    valued = ~np.isnan(numbers) | _has(r"\d", words)
    if not valued.any() or valued.mean() < _MOST:
        return None
    if max(valued.mean(), np.average(valued, weights=counts)) < _NEARLY_ALL:
        return None
    if not np.isnan(numbers[valued]).any():
        ordered = _learn_numbers(column, words[valued], numbers[valued], locale)
    elif not (ordered := _learn_times(column, words[valued], locale)):
        _refuse_amounts(column, words[valued], locale)
    if ordered is None:
        return None
    _warn_of_strays(column, ordered.kind, words[~valued], counts[~valued])
    return replace(ordered, gaps=frozenset(words[~valued]))


def _learn_numbers(
    column: pd.Series, words: Array, numbers: Array, locale: Locale
) -> Ordered | None:
    """Keep a few codes apart that are one number, such as "1.1" and "1.10"."""
    # 4 and 4.0 are no such pair, and nor are 0 and -0, whose bits differ.
    spellings = [word.removesuffix(f"{locale.decimal}0") for word in words]
    bits = pd.Series(numbers.view(np.int64), spellings)
    bits = bits[~bits.index.duplicated()]
    if len(twins := bits[bits.duplicated(keep=False)].sort_values().index):
        if len(bits) <= _FEW:
            return None
        warn(
            f"Column {column.name!r} is read as numbers, so {twins[0]!r} and "
            f"{twins[1]!r} count as one value. If they are codes, make it a category."
        )
    return Ordered(NUMBERS, locale)


def _learn_times(column: pd.Series, words: Array, locale: Locale) -> Ordered | None:
    """Return how to read dates or clock times. Dates that nearly fit are an error."""
    formats = best_formats(words, words[:: 1 + len(words) // _FEW], locale.dayfirst)
    kind = NOTHING
    unread = np.ones(len(words), dtype=bool)
    if formats:
        kind, times = Ordered(_DATES[False], locale, formats[0]).parse(words)
        unread = np.isnan(times)
    many = len(words) > _FEW
    if kind == DURATIONS:
        return Ordered(kind, locale, formats[0]) if many and not unread.any() else None
    if unread.any():
        if max(_has(_DATE, words).mean(), many * np.mean(~unread)) >= _NEARLY_ALL:
            raise _unreadable(column, words[unread][0])
        return None
    if len(formats) > 1 or contradicts(formats[0], locale.dayfirst):
        ways = " or, either way round, ".join(formats)
        raise ValueError(
            f"Column {column.name!r} has dates such as {words[0]!r} that read as "
            f"{ways}, but dayfirst is {locale.dayfirst}. Give the order to "
            "werm.tables.ColumnReader(dayfirst=...), or to to_datetime(format=...)."
        )
    return Ordered(kind, locale, formats[0])


def _refuse_amounts(column: pd.Series, words: Array, locale: Locale) -> None:
    """Raise if text is plainly amounts, and not ids such as 136A, or versions."""
    has_thousands = locale.decimal == "," and _has(r"\d\.\d{3}", words).any()
    if len(words) <= _FEW and not has_thousands:
        return
    unit = pd.Series(words, dtype=object).str.extract(_UNIT)[0].fillna("").mode()[0]
    amounts = _has(_AMOUNT, [word.removesuffix(unit) for word in words])
    if amounts.mean() < _NEARLY_ALL:
        return
    fractions = _has(r"[.,]\d", words).mean() >= _NEARLY_ALL
    is_name = _has(_VERSION if fractions else _ID, words) & ~amounts
    if len(lost := words[~is_name & np.isnan(parse_numbers(words, locale))]):
        raise _unreadable(column, lost[0])


def _stored(column: pd.Series) -> tuple[str, Array] | None:
    """Return the kind and the floats of a column, unless it is text."""
    if column.dtype.kind in "biuf":
        plain = isinstance(column.dtype, np.dtype)  # which needs no search for gaps
        gaps = {} if plain else {"na_value": np.nan}
        return NUMBERS, column.to_numpy(np.float64, **gaps)
    if column.dtype.kind in "mM":
        zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
        return _seconds(column.to_numpy(column.dtype.base), zoned)
    codes, values = _factorize(column)
    held = infer_dtype(values)
    if held in _NUMERIC:
        kind = NUMBERS
        floats = [float(each) for each in values]
    elif held in ("date", "datetime", "datetime64", "period"):
        dates = [pd.Timestamp(getattr(each, "start_time", each)) for each in values]
        kind = _DATES[bool(dates[0].tz)]
        floats = [each.timestamp() for each in dates]
    elif held in ("timedelta", "timedelta64", "time"):
        spans = pd.to_timedelta(list(map(str, values)) if held == "time" else values)
        kind = DURATIONS
        floats = spans.total_seconds()
    else:
        return None
    return kind, np.append(floats, np.nan)[codes]


def _seconds(times: Array, zoned: bool) -> tuple[str, Array]:
    kind = DURATIONS if times.dtype.kind == "m" else _DATES[zoned]
    return kind, (times - times.dtype.type(0, "s")) / np.timedelta64(1, "s")


def _factorize(column: pd.Series) -> tuple[Array, Array]:
    is_boxed = column.dtype == object  # its array is quicker to work on
    try:
        codes, values = pd.factorize(column.to_numpy() if is_boxed else column)
    except TypeError:  # lists and the like, which only a user's own learner can use
        codes, values = pd.factorize(column.map(str))
    return codes, np.asarray(values, dtype=object)


def _words(column: pd.Series, locale: Locale) -> tuple[Array, Array, Array]:
    """Return each row's code, the distinct values as text, and their counts."""
    codes, values = _factorize(column)
    mark = locale.decimal
    # A number that stands among text, as from a spreadsheet, gets the same mark.
    words = [
        each.strip() if isinstance(each, str) else str(each).replace(".", mark)
        for each in values
    ]
    return codes, np.array(words, object), np.bincount(codes + 1)[1:]


def _has(pattern: str, words: Any) -> Array:
    return np.fromiter(map(bool, map(re.compile(pattern).search, words)), bool)


def _meaning(value: Any) -> tuple[bool, Any]:
    """Return whether a value is text, and what it says."""
    try:
        return isinstance(value, str), float(str(value))
    except ValueError:
        return isinstance(value, str), str(value)


def _warn_of_strays(column: pd.Series, kind: str, words: Array, counts: Array) -> None:
    if len(words):
        warn(
            f"Column {column.name!r} is read as {kind}, but {counts.sum()} of its "
            f"{len(column)} values are text such as {words[0]!r}. They are treated as "
            "missing. Correct them, or make the column a category."
        )


def _changed(column: pd.Series, then: str, now: str) -> ValueError:
    return ValueError(
        f"Column {column.name!r} held {then} in fit, but now holds {now}. Convert it "
        "to the type that it had."
    )


def _unreadable(column: pd.Series, word: str) -> ValueError:
    return ValueError(
        f"Column {column.name!r} holds numbers or dates, but values such as {word!r} "
        "cannot be read as such. werm.tables.ColumnReader takes decimal=, thousands= "
        "and dayfirst=, to_datetime takes format=, and str.replace removes a sign or a "
        "unit. If the values are only names, use astype('category')."
    )
