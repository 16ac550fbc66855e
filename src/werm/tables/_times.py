"""Dates and times as text. pandas reads them, in formats that are tried in turn."""

import re
import warnings
from datetime import datetime
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from werm._inputs.types import Array

ISO = "ISO8601"
#: Stands for durations such as 25:10:00, for which there are no directives.
SPAN = "span"
# The formats that pandas does not guess. %q is a quarter.
_DAYS = [
    *("%d/%m/%y", "%d.%m.%y", "%d-%m-%y", "%y/%m/%d", "%y.%m.%d", "%y-%m-%d"),
    *("%d-%b-%y", "%d %b %y", "%d%b%y", "%b %d, %y", "%y-%b-%d"),
    *("%b %Y", "%b-%Y", "%Y %b", "%m/%Y", "%m-%Y", "%Y/%m"),
    *("%YQ%q", "%Y Q%q", "%Y-Q%q", "Q%q %Y", "Q%q/%Y"),
]
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f"]
_CLOCKS += ["%I:%M %p", "%I:%M%p", "%I:%M:%S %p", "%I:%M:%S%p"]
# Stands for the name of a zone such as CST. Those are ambiguous, so it is dropped.
_NAMED_ZONE = " <zone>"
# pandas 2 holds no date this far from 1970, so pandas 3 is not allowed to either.
_FARTHEST_SECONDS = 9.2e9


def parse_times(words: Array, time_format: str, zoned: bool = False) -> Array:
    """Return seconds: since 1970 in UTC for dates. A word that does not fit is NaN."""
    if time_format == SPAN:  # without its colons, pandas would take 5 for 5 ns
        spans = [word if re.search(r":\d\d:[\d.]+$", word) else None for word in words]
        return (
            pd.to_timedelta(spans, errors="coerce").total_seconds().to_numpy(copy=True)
        )
    if time_format.endswith(_NAMED_ZONE):
        words = np.array([word.rpartition(" ")[0] for word in words], object)
    directives = time_format.replace("%q", "%m").removesuffix(_NAMED_ZONE)
    parsed = pd.to_datetime(
        words, format=directives, errors="coerce", utc=True, cache=False
    )
    times = parsed.tz_convert(None).to_numpy()
    if "%q" in time_format:
        n_before = (times.astype("M8[M]") - times.astype("M8[Y]")).astype(int)
        months = times.astype("M8[Y]") + 3 * n_before.astype("m8[M]")
        times = np.where(n_before < 4, months, np.datetime64("NaT", "M"))
    origin = np.datetime64("1970" if is_date(time_format) else "1900", "s")
    seconds = (times - origin) / np.timedelta64(1, "s")
    # pandas would read "now" and "today" off the clock.
    unread = (words == "now") | (words == "today")
    unread |= ~(np.abs(seconds) < _FARTHEST_SECONDS)
    if time_format == ISO:
        unread[~unread] = has_zone(words[~unread], ISO) != zoned
    return np.where(unread, np.nan, seconds)


def is_date(time_format: str) -> bool:
    """A format without a year gives durations."""
    return bool(re.search("%[YyG]|ISO", time_format))


def has_zone(words: Array, time_format: str) -> Array:
    """Mark the words with a zone. Only ISO dates can differ in that."""
    if time_format != ISO:
        return np.full(len(words), "%z" in time_format.lower())
    joined = "".join(words.tolist())
    if "Z" not in joined and "+" not in joined and joined.count("-") == 2 * len(words):
        return np.zeros(len(words), bool)  # the usual case, without a loop
    is_zoned = ("Z" in w or "+" in w or w.count("-") > 2 for w in words.tolist())
    return np.fromiter(is_zoned, bool, len(words))


def candidate_formats(examples: Array) -> list[str]:
    """Return formats that may read these words, in both orders of day and month."""
    formats = []
    for word in examples:
        if re.fullmatch(r"\d{4}-\d\d(-\d\d([ T][-+\d:. Z]+)?)?", word):
            formats.append(ISO)  # which may mix dates with and without a time
            continue
        found = re.search(r"\b\d\d?:[\d:.]+( ?[AaPp][Mm])?", word)
        clock = found[0] if found else None
        day = word[: found.start()].strip() if found else word
        clocks = [each for each in _CLOCKS if clock and _reads(each, clock)]
        days = _formats_of_day(day)
        zones = ["", "%z", " %z"]
        if name := re.search(r" (?![AP]M$)([A-Z][\w/]{2,})$", word):
            zones = [" %Z" if name[1] in ("UTC", "GMT") else _NAMED_ZONE]
        if not clock:
            formats += days
        elif not name:
            formats += _guessed(word)
        formats += [f"{a} {b}{zone}" for a, b, zone in product(days, clocks, zones)]
        if clock and not days:
            formats += [SPAN, *([] if day else clocks)]
    return list(dict.fromkeys(formats))


def _formats_of_day(word: str) -> list[str]:
    if re.fullmatch(r"(\d\.\d+|\d+\.\d)\.\d\d", word):
        return []  # such as the version 1.2.10
    listed = [form for each in _DAYS for form in _variants(each) if _reads(form, word)]
    return listed + _guessed(word)


def _guessed(word: str) -> list[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it remarks on the order, but we try both
        guess = guess_datetime_format(word) or guess_datetime_format(word.title())
    return _variants(guess) if guess and "%Y" in guess and "%d" in guess else []


def _variants(time_format: str) -> list[str]:
    """Add the other order of day and month, or the other length of a month's name."""
    pair = {"%b": "%B", "%B": "%b"}
    if re.match("%[dm].+%[dm]", time_format):
        pair = {"%d": "%m", "%m": "%d"}
    other = re.sub("%.", lambda found: pair.get(found[0], found[0]), time_format)
    return list(dict.fromkeys([time_format, other]))


def _reads(time_format: str, word: str) -> bool:
    try:
        datetime.strptime(word, time_format.replace("%q", "%m"))
    except ValueError:
        return False
    return True
