"""What a column holds, whatever type it is stored as. It is read rightly or refused."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from werm._inputs.dates import best_formats, is_zoned, parse_dates, seconds
from werm._inputs.types import Array
from werm._inputs.warning import warn

NUMBERS, DURATIONS, NOTHING = "numbers", "durations", "nothing"
_DATES = {False: "dates", True: "dates with a time zone"}
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_GAP = r"(?i)[-–—?.]*|#?n/?a( n/a)?|-?nan|null|<na>"
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|EUR|USD|GBP|CHF|JPY|CNY|INR|[AC][UA]D|[DNS][EKO]K)"
_AMOUNT = rf"[-−+(<>~]?\s?{_CURRENCY}?\s?-?\d+(?:[,.'’\s]\d{{2,3}})*(?:[.,]\d+)?\)?"
_NUMBER = rf"(?:{_AMOUNT}\s?(?:{_CURRENCY}|[-%kKM])?|[^\W\d]+\.?\s\d[\d,.]*[.,]\d+)"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?\.?[- ][^\W\d]{3,9}\.?[- ]\d{4}|[^\W\d]{3,9} \d\d?(?:\w\w)?, \d{4}).*"
)
_TIME = r"\d\d?:\d\d.*|\d{4}\W?Q\d|\d+ days?\b.*"
# Fewer distinct values than this lose little by being categories.
_MANY = 20
_REMEDY = (
    "Convert it first: read_csv takes decimal=, thousands= and na_values=, to_datetime "
    "takes format= and dayfirst=, and str.replace removes a sign or a unit. If the "
    "values are only names, use astype('category')."
)


@dataclass(frozen=True)
class Ordered:
    """Numbers, or times that are read as seconds."""

    kind: str
    date_format: str = "ISO8601"

    def read(self, column: pd.Series) -> Array:
        if self.kind == NOTHING:
            return np.zeros(len(column))
        column = column.astype(object) if _is_category(column) else column
        kind, values = _stored(column) or self._from_text(column)
        if kind != self.kind and not np.isnan(values).all():
            raise _changed(column, self.kind, kind)
        return values

    def parse(self, words: pd.Series) -> tuple[str, Array]:
        if self.kind == NUMBERS:
            return NUMBERS, pd.to_numeric(words, errors="coerce").to_numpy(np.float64)
        if self.kind == DURATIONS:
            return DURATIONS, seconds(pd.to_timedelta(words, errors="coerce"))
        dates = parse_dates(words, self.date_format)
        return _DATES[any(map(is_zoned, words[dates.notna()][:1]))], seconds(dates)

    def _from_text(self, column: pd.Series) -> tuple[str, Array]:
        codes, words, counts = _words(column)
        kind, values = self.parse(words)
        stray = np.isnan(values) & ~words.str.fullmatch(_GAP).to_numpy(bool)
        # With a digit in it, such as "1,200", it has a value that must not be lost.
        if len(valued := words[stray & words.str.contains(r"\d").to_numpy(bool)]):
            raise _unreadable(column, valued.iloc[0])
        if (n_stray := counts[stray].sum()) > max(0.1 * len(column), _MANY):
            raise _changed(column, self.kind, _example(words[stray]))
        if n_stray:
            warn(
                f"Column {column.name!r} is read as {self.kind}, but {n_stray} of its "
                f"{len(column)} values are {_example(words[stray])}. They are treated "
                "as missing. Correct them, or make the column a category."
            )
        return kind, np.append(values, np.nan)[codes]


@dataclass(frozen=True, eq=False)
class Categories:
    dtype: pd.CategoricalDtype

    def read(self, column: pd.Series) -> Array:
        """Return each row's place among the levels. A new value is missing."""
        if _is_category(column) and self.dtype.categories.equals(
            column.dtype.categories
        ):
            codes = column.array.codes
            return np.where(codes < 0, np.nan, codes)
        codes, values = _factorize(column)
        levels = self.dtype.categories.astype(object)
        places = levels.get_indexer(values)
        if (new := places < 0).any():
            # Match 205 with "205": a file of new rows may hold only numeric codes.
            known = {_meaning(level): place for place, level in enumerate(levels)}
            sought = [(not text, says) for text, says in map(_meaning, values[new])]
            places[new] = [known.get(key, -1) for key in sought]
            all_words = all(text and isinstance(says, str) for text, says in known)
            if all_words and (places < 0).all() and (stored := _stored(column)):
                raise _changed(column, _example(levels), stored[0])
        return np.append(np.where(places < 0, np.nan, places), np.nan)[codes]


def learn_type(column: pd.Series, parse_text: bool) -> Ordered | Categories:
    if _is_category(column) and len(column.dtype.categories):
        return Categories(column.dtype)
    if pd.isna(column.array).all():
        return Ordered(NOTHING)
    if stored := _stored(column):
        return Ordered(stored[0])
    if parse_text and (ordered := _learn_from_text(column)):
        return ordered
    values = _factorize(column)[1]
    return Categories(pd.CategoricalDtype(list(values[np.argsort(values.map(str))])))


def _learn_from_text(column: pd.Series) -> Ordered | None:
    _, words, counts = _words(column)
    real = ~words.str.fullmatch(_GAP).to_numpy(bool)
    words, counts = words[real], counts[real]
    digits = words.str.contains(r"\d").to_numpy(bool)
    if not digits.any() or digits.mean() < 0.5:
        return None

    def nearly_all(chosen: Any) -> bool:
        return max(np.average(chosen, weights=counts), np.mean(chosen)) >= 0.9

    numbers = Ordered(NUMBERS).parse(words)[1]
    if nearly_all(~np.isnan(numbers)):
        return _numbers_or_codes(column, pd.Series(numbers, words))
    if formats := best_formats(words[digits]):
        kind, times = Ordered(_DATES[False], formats[0]).parse(words)
        if nearly_all(~np.isnan(times)):
            if len(formats) == 1:
                return Ordered(kind, formats[0])
            raise ValueError(
                f"Column {column.name!r} has dates such as {words[digits].iloc[0]!r} "
                f"whose parts could be either way round: {' or '.join(formats)}. Say "
                "which, with to_datetime(format=...) or to_datetime(dayfirst=...)."
            )
    unit = words.str.extract(r"(\D*)$")[0].mode()[0]
    amounts = words.str.removesuffix(unit).str.fullmatch(f"{_NUMBER}|{_TIME}")
    ordered = words.str.fullmatch(_DATE) | (amounts & (len(words) > _MANY))
    if nearly_all(ordered.to_numpy(bool)):
        raise _unreadable(column, (*words[digits & np.isnan(numbers)], *words)[0])
    return None


def _numbers_or_codes(column: pd.Series, by_spelling: pd.Series) -> Ordered | None:
    """Keep a few codes apart, such as "1.1" and "1.10", or "101" and "A1"."""
    spelled = by_spelling[~by_spelling.index.duplicated()]
    twins = spelled[spelled.duplicated(keep=False)].dropna().sort_values().index
    lettered = spelled.index[spelled.isna()].str.contains(r"\d").any()
    if len(spelled) <= _MANY and (len(twins) or lettered):
        return None
    if len(twins):
        warn(
            f"Column {column.name!r} is read as numbers, so {twins[0]!r} and "
            f"{twins[1]!r} count as one value. If they are codes, make it a category."
        )
    return Ordered(NUMBERS)


def _is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _stored(column: pd.Series) -> tuple[str, Array] | None:
    """Return the kind and the floats of a column, unless it is text or categories."""
    if column.dtype.kind in "biuf":
        return NUMBERS, column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind in "mM":
        zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
        kind = DURATIONS if column.dtype.kind == "m" else _DATES[zoned]
        return kind, seconds(column)
    codes, values = _factorize(column)
    held = not _is_category(column) and infer_dtype(values)
    if held in _NUMERIC:
        kind, floats = NUMBERS, [float(each) for each in values]
    elif held in ("date", "datetime", "datetime64", "period"):
        dates = [pd.Timestamp(getattr(each, "start_time", each)) for each in values]
        kind, floats = _DATES[bool(dates[0].tz)], [each.timestamp() for each in dates]
    elif held in ("timedelta", "timedelta64", "time"):
        spans = pd.to_timedelta(values.map(str) if held == "time" else values)
        kind, floats = DURATIONS, spans.total_seconds()
    else:
        return None
    return kind, np.append(floats, np.nan)[codes]


def _factorize(column: pd.Series) -> tuple[Array, pd.Index]:
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists and the like, which only a user's own learner can use
        codes, values = pd.factorize(column.map(str))
    return codes, pd.Index(np.asarray(values, dtype=object), dtype=object)


def _words(column: pd.Series) -> tuple[Array, pd.Series, Array]:
    """Return each row's code, the distinct values as text, and their counts."""
    codes, values = _factorize(column)
    words = pd.Series([str(each).strip() for each in values], dtype=object)
    return codes, words, np.bincount(codes[codes >= 0], minlength=len(words))


def _meaning(value: Any) -> tuple[bool, Any]:
    """Return whether a value is text, and what it says."""
    try:
        return isinstance(value, str), float(str(value))
    except ValueError:
        return isinstance(value, str), str(value)


def _example(words: Any) -> str:
    return f"text such as {next(iter(words))!r}"


def _changed(column: pd.Series, then: str, now: str) -> ValueError:
    return ValueError(
        f"Column {column.name!r} held {then} in fit, but now holds {now}. Convert it "
        "to the type that it had."
    )


def _unreadable(column: pd.Series, word: str) -> ValueError:
    return ValueError(
        f"Column {column.name!r} holds numbers or dates, but values such as {word!r} "
        f"cannot be read as such. {_REMEDY}"
    )
