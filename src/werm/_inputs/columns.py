"""What a column holds, whatever type it is stored as."""

from dataclasses import dataclass, replace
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
_GAP = r"(?i)[?.]*|#?n/?a( n/a)?|-?nan|null|<na>"
_NUMBER = r"[-+(]?\s?[$€£¥₹]?\s?-?\d+(?:[,.'\s]\d{3})*(?:[.,]\d+)?\s?[$€£¥₹%)]?"
_DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d).*"
_TIME = r"\d\d?:\d\d.*|\d{4}\W?Q\d|\d+ days?\b.*"
# Fewer distinct values than this lose little by being categories.
_MANY = 20


@dataclass(frozen=True)
class Ordered:
    """Numbers, or times that are read as seconds."""

    kind: str
    date_format: str = "ISO8601"
    #: If it was text in fit, the words that stood for a missing value.
    gaps: frozenset[str] | None = None

    def read(self, column: pd.Series) -> Array:
        if self.kind == NOTHING:
            return np.zeros(len(column))
        column = column.astype(object) if column.dtype == "category" else column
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
        unread = np.isnan(values) & ~words.isin(self.gaps or ()).to_numpy()
        if unread.any():
            strays = unread & ~words.str.fullmatch(_GAP).to_numpy()
            if self.gaps is None and counts[strays].sum() > 0.1 * len(column):
                raise _changed(column, self.kind, _example(words[strays]))
            _warn_of_strays(column, self.kind, words[unread], counts[unread])
        return kind, np.append(values, np.nan)[codes]


@dataclass(frozen=True, eq=False)
class Categories:
    levels: pd.Index

    def read(self, column: pd.Series) -> Array:
        """Return each row's place among the levels. A new value is missing."""
        codes, values = _factorize(column)
        places = self.levels.get_indexer(values)
        if (new := places < 0).any():
            # Match 205 with "205": a file of new rows may hold only numeric codes.
            known = {_meaning(level): place for place, level in enumerate(self.levels)}
            sought = [(not text, says) for text, says in map(_meaning, values[new])]
            places[new] = [known.get(key, -1) for key in sought]
            all_words = all(text and isinstance(says, str) for text, says in known)
            if all_words and (places < 0).all() and (stored := _stored(column)):
                raise _changed(column, _example(self.levels), stored[0])
        return np.append(np.where(places < 0, np.nan, places), np.nan)[codes]


def learn_type(column: pd.Series) -> Ordered | Categories:
    if column.isna().all():
        return Ordered(NOTHING)
    if stored := _stored(column):
        return Ordered(stored[0])
    if column.dtype != "category" and (ordered := _learn_from_text(column)):
        return ordered
    values = _factorize(column)[1]
    return Categories(values[np.argsort(values.map(str))])


def _learn_from_text(column: pd.Series) -> Ordered | None:
    (_, words, counts), name = _words(column), f"Column {column.name!r}"
    real, digits = ~words.str.fullmatch(_GAP).to_numpy(), words.str.contains(r"\d")
    if digits.mean() < 0.5:
        return None

    def nearly_all(chosen: Any) -> bool:
        chosen = np.asarray(chosen)[real]
        return max(np.average(chosen, weights=counts[real]), chosen.mean()) >= 0.9

    numbers = Ordered(NUMBERS).parse(words)[1]
    formats = [] if nearly_all(~np.isnan(numbers)) else best_formats(words[digits])
    guess = Ordered(_DATES[False], formats[0]) if formats else Ordered(NUMBERS)
    kind, values = guess.parse(words)
    if not nearly_all(~np.isnan(values)):
        unit, many = words.str.extract(r"(\D*)$")[0].mode()[0], int(real.sum()) > _MANY
        pattern = f"{_NUMBER}|{_DATE}" + f"|{_TIME}" * many
        if nearly_all(words.str.removesuffix(unit * many).str.fullmatch(pattern)):
            warn(
                f"{name} looks like numbers or dates, but values such as "
                f"{(*words[digits & np.isnan(numbers)], *words)[0]!r} cannot be read "
                "as such, so it is treated as categories, with no order. Convert it: "
                "read_csv takes decimal=',' and thousands=, str.replace removes a sign "
                "or unit, and to_datetime takes format=. Or make it a category."
            )
        return None
    spellings = pd.Series(numbers, words)[~words.duplicated().to_numpy()].dropna()
    if len(twins := spellings[spellings.duplicated(keep=False)].sort_values().index):
        if len(spellings) <= _MANY:
            return None  # codes such as "1.1" and "1.10"
        warn(
            f"{name} is read as numbers, so {twins[0]!r} and {twins[1]!r} count as "
            "one value. If they are codes, make it a category."
        )
    if (strays := np.isnan(values) & real).any():
        _warn_of_strays(column, kind, words[strays], counts[strays])
    if len(formats) > 1:
        warn(
            f"{name} has dates such as {words[digits].iloc[0]!r} whose parts could be "
            f"either way round. They are read as {formats[0]}, not {formats[1]}. To be "
            "sure, convert them with to_datetime(format=...)."
        )
    return replace(guess, kind=kind, gaps=frozenset(words[np.isnan(values)]))


def _stored(column: pd.Series) -> tuple[str, Array] | None:
    """Return the kind and the floats of a column, unless it is text or categories."""
    if column.dtype.kind in "biuf":
        return NUMBERS, column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind in "mM":
        zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
        kind = DURATIONS if column.dtype.kind == "m" else _DATES[zoned]
        return kind, seconds(column)
    codes, values = _factorize(column)
    held = column.dtype != "category" and infer_dtype(values)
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
    codes, values = pd.factorize(column)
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


def _warn_of_strays(column: pd.Series, kind: str, words: Any, counts: Array) -> None:
    warn(
        f"Column {column.name!r} is read as {kind}, but {counts.sum()} of its "
        f"{len(column)} values, such as {words.iloc[0]!r}, are not. They are treated "
        "as missing. Correct them, or make the column a category."
    )
