"""Finding the format of dates that are written as text."""

import re

import numpy as np
import pandas as pd

from werm._inputs.types import Array

_MONTH = r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Zones' short names are ambiguous, so all but UTC are read as the clock shows.
_TIDY = {
    r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ": "",
    _MONTH: r"\1",
    r" (UTC|GMT)$": "Z",
    r"(:\d\d( ?[AP]M)?) [A-Z][\w/]{2,}$": r"\1",
}
_DIRECTIVES = {
    r"\d\d?:\d\d(?=.*[AaPp][Mm])": "%I:%M",
    r"(?<![+\d-])\d\d?:\d\d": "%H:%M",
    r"(?<=%M):\d\d": ":%S",
    r"(?<=%S)\.\d+": ".%f",
    r"(?<=%[MSf])( ?)[AaPp][Mm]": r"\1%p",
    r"(?<=%[MSfp])( ?)(Z|[+-]\d\d:?\d\d)$": r"\1%z",
    r"(?<!\d)[12]\d{3}(?!\d)": "%Y",
    _MONTH: "%b",
}


def parse_dates(words: pd.Series, date_format: str) -> pd.Series:
    # pandas would read "today" and "now" off the clock.
    tidy = words.replace(_TIDY, regex=True).where(words.str.contains(r"\d"))
    return pd.to_datetime(tidy, format=date_format, errors="coerce", utc=True)


def is_zoned(word: str) -> bool:
    return bool(re.search(r":\d\d.*(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$", word))


def seconds(column: pd.Series) -> Array:
    """Convert dates or durations, in any unit."""
    zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
    times = (column.dt.tz_convert(None) if zoned else column).to_numpy()
    origin = times.dtype.type(0, "s")
    return (times - origin) / np.timedelta64(1, "s")


def best_formats(words: pd.Series) -> list[str]:
    """Return the formats that read most words, into fewest years, if they differ."""
    examples = words.iloc[:: 1 + len(words) // 8].replace(_TIDY, regex=True)
    guesses = dict.fromkeys(form for word in examples for form in _formats(word))
    read = {form: parse_dates(words, form) for form in guesses}
    misfit = {f: (d.isna().sum(), d.dt.year.nunique()) for f, d in read.items()}
    best = [form for form in read if misfit[form] == min(misfit.values())]
    return best[:1] + [form for form in best if not read[form].equals(read[best[0]])]


def _formats(word: str) -> list[str]:
    """Return the ways to read a word as a date. pandas' guess misses many."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ T][-+\d:. Z]+)?", word):
        return ["ISO8601"]  # which may mix dates with and without a time
    if re.search(r"[%{}]|^(\d\.\d+|\d+\.\d)\.\d\d?$", word):
        return []  # such as the version 1.2.10
    for pattern, directive in _DIRECTIVES.items():
        word = re.sub(pattern, directive, word, count=1)
    orders = ["md"] if word.startswith("%Y") else ["mdy", "dmy", "ymd"]
    known = "y" * ("%Y" in word) + "m" * ("%b" in word)
    slots, formats = re.sub(r"\d+", "%{}", word), []
    for order in orders:
        parts = [part for part in order if part not in known]
        if "y" in known and slots.count("{}") == len(parts) - 1:
            parts.remove("d")
        if slots.count("{}") == len(parts):
            formats.append(slots.format(*parts))
    return formats
