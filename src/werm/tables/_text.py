"""How numbers, dates and times are spelled as text."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from werm._inputs.types import Array

# Spreadsheets write a space as one that does not break, and an apostrophe curled.
_THOUSANDS = {None: "", ",": ",", ".": ".", " ": " \xa0\u202f", "'": "'’"}
#: The format of durations such as 25:10:00, which pandas has no directives for.
SPAN = r"(-?\d+ days?,? \+?)?\d+:\d\d:\d\d(\.\d+)?"
_MONTH = r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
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


DEFAULT_LOCALE = Locale()


def parse_numbers(words: Array, locale: Locale) -> Array:
    """Read numbers. A thousands mark must part thousands, so 05.01.2023 is NaN."""
    marks = _THOUSANDS[locale.thousands]
    point = f"[{locale.decimal}]"
    grouped = rf"[1-9]\d?\d?([{marks}]\d\d)*([{marks}]\d{{3}})+|" if marks else ""
    digits = rf"(?={point}?\d)({grouped}\d*)({point}\d*)?(e[-+]?\d+)?"
    is_number = re.compile(rf"(?i)[-−+]?({digits}|inf|infinity)").fullmatch
    plain = str.maketrans(f"{locale.decimal}−", ".-", marks)
    numbers = (float(w.translate(plain)) if is_number(w) else np.nan for w in words)
    return np.fromiter(numbers, np.float64, len(words))


def parse_times(words: Array, time_format: str) -> Array:
    """Read NumPy dates, in UTC, or durations if the format has no year."""
    if time_format == SPAN:
        spans = [word if re.fullmatch(SPAN, word) else None for word in words]
        return pd.to_timedelta(spans, errors="coerce").to_numpy()
    # pandas would read "today" and "now" off the clock.
    tidy = [None if word.isalpha() else _tidy(word) for word in words]
    in_utc = pd.to_datetime(tidy, format=time_format, errors="coerce", utc=True)
    times = in_utc.tz_convert(None).to_numpy()
    has_year = re.search("%[Yy]|ISO", time_format)
    return times if has_year else times - np.datetime64("1900-01-01")


def _tidy(word: str) -> str:
    if not re.search("[A-Za-z]{3}|Q", word):
        return word
    word = re.sub(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", word)
    word = re.sub(_MONTH, r"\1", word)
    word = re.sub(r"Q([1-4])(?!\d)", lambda q: f"Q{3 * int(q[1]) - 2}", word)  # month
    word = re.sub(r" (UTC|GMT)$", "Z", word)
    # Other zones' short names are ambiguous, so they are read as the clock shows.
    return re.sub(r"(:\d\d( ?[AP]M)?) [A-Z][\w/]{2,}$", r"\1", word)


def best_formats(words: Array, examples: Array, dayfirst: bool | None) -> list[str]:
    """Return those formats of the examples that read most words, if they differ.

    Ties go to the order that was asked for, and then to the fewest distinct years,
    which tells a day from a year of two digits.
    """
    guesses = dict.fromkeys(form for word in examples for form in _formats(_tidy(word)))
    read = {form: parse_times(words, form) for form in guesses}
    misfit = {
        form: (
            np.isnat(times).sum(),
            contradicts(form, dayfirst),
            len(np.unique(times.astype("datetime64[Y]"))),
        )
        for form, times in read.items()
    }
    best = [form for form in read if misfit[form] == min(misfit.values())]
    differ = [f for f in best if not np.array_equal(read[f], read[best[0]], True)]
    return best[:1] + differ


def contradicts(time_format: str, dayfirst: bool | None) -> bool:
    other_order = "%m.+%d" if dayfirst else "%d.+%m"
    return dayfirst is not None and bool(re.match(f"%y|{other_order}", time_format))


def _formats(word: str) -> list[str]:
    """Return the ways to read a word as a date or a time. pandas' guess misses many."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ T][-+\d:. Z]+)?", word):
        return ["ISO8601"]  # which may mix dates with and without a time
    if re.fullmatch(SPAN, word):
        return [SPAN]
    if re.search(r"[%{}]|^(\d\.\d+|\d+\.\d)\.\d\d?$", word):
        return []  # such as the version 1.2.10
    for pattern, directive in _DIRECTIVES.items():
        word = re.sub(pattern, directive, word, count=1)
    if re.fullmatch(r"%[HI]( ?[:.]?%[MSfp])+", word):
        return [word]  # a clock time
    orders = ["md"] if word.startswith("%Y") else ["mdy", "dmy", "ymd"]
    known = "y" * ("%Y" in word) + "m" * ("%b" in word)
    slots = re.sub(r"\d+", "%{}", word)
    formats = []
    for order in orders:
        parts = [part for part in order if part not in known]
        if "y" in known and slots.count("{}") == len(parts) - 1:
            parts.remove("d")
        if slots.count("{}") == len(parts):
            formats.append(slots.format(*parts))
    return formats
