"""Learning what a column holds. Text is numbers or times if pandas can read it all."""

import calendar
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from werm._inputs.types import Array
from werm._inputs.warning import warn
from werm.tables._numbers import AMOUNT, THOUSANDS_POINT, Locale, parse_numbers
from werm.tables._times import ISO, SPAN, candidate_formats, has_zone, is_date
from werm.tables._types import (
    DATES,
    DURATIONS,
    FEW,
    GAP,
    NEARLY_ALL,
    NOTHING,
    NUMBERS,
    Categories,
    Ordered,
    Words,
    matches,
    stored,
)

#: The entry of ``formats`` that leaves a column's values as names.
CATEGORY = "category"
#: Beyond this, a float cannot tell whole numbers apart.
LARGEST_EXACT = 2**53
# Formats are guessed from a few words, and tried on more before they meet them all.
_N_GUESSED = 8
_N_EXAMPLES = 200
# With digits in under this share of its distinct values, a column is a set of names.
_MOST = 0.5
# A name such as "shop 12" starts with a word, unless that is a month, as in Jun-22.
_MONTHS = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:]])
_NAME = rf"(?i)^(?!({_MONTHS})(\b|\d))[^\W\d]"


@dataclass(frozen=True)
class Column:
    type: Ordered | Categories
    values: Array
    #: A value with digits, if many such became categories.
    unread: str | None = None
    #: A value such as 1.908, if all are like it and their points may part thousands.
    open_point: str | None = None


def learn_column(
    column: pd.Series, parse_text: bool, locale: Locale, time_format: str | None = None
) -> Column:
    is_category = len(getattr(column.dtype, "categories", ())) > 0
    if time_format == CATEGORY or (is_category and not time_format):
        return _as_categories(column)
    typed = stored(column)
    if typed and not (time_format and typed[0] == NUMBERS):
        kind, values = typed
        if np.isnan(values).all():
            return Column(Ordered(NOTHING), np.zeros(len(values)))
        is_long = kind == NUMBERS and np.fmax.reduce(np.abs(values)) > LARGEST_EXACT
        if is_long and pd.Series(values).nunique() < column.nunique():
            return _as_categories(column)  # long codes, which floats would merge
        return Column(Ordered(kind, locale, SPAN if kind == DURATIONS else ISO), values)
    if not parse_text:
        return _as_categories(column)

    words = Words.of(column, locale)
    examples = _spread(words.distinct, _N_EXAMPLES)
    examples = examples[~matches(GAP, examples)]
    has_digits = matches(r"\d", examples)
    if time_format:
        told = _times(time_format, examples[has_digits], locale)
        values = told.parse(words.distinct)
        words.refuse(words.matching(r"\d", _unread(words, values)))
        return _with_gaps(words, told, values)
    if not has_digits.any() or has_digits.mean() < _MOST:
        return _as_categories(column)
    if learned := _from_text(words, examples[has_digits], locale):
        return learned
    names = _as_categories(column)
    n_levels = np.nanmax(names.values) + 1
    repeat = n_levels <= len(column) / 2
    if n_levels <= FEW or (repeat and matches(_NAME, examples).mean() >= NEARLY_ALL):
        return names
    # Among numbers, the value to show is the one that kept them from being read.
    odd = words.matching(r"\d", np.isnan(parse_numbers(words.distinct, locale)))
    return replace(names, unread=words.distinct[odd.argmax()])


def _as_categories(column: pd.Series) -> Column:
    if pd.isna(column.array).all() and not len(getattr(column.dtype, "categories", ())):
        return Column(Ordered(NOTHING), np.zeros(len(column)))
    categories = Categories(column)
    return Column(categories, categories.read(column))


def _from_text(words: Words, examples: Array, locale: Locale) -> Column | None:
    """Read numbers or times. Amounts or dates that nearly fit are an error."""
    many = len(words.distinct) > FEW
    is_number = ~np.isnan(parse_numbers(examples, locale))
    if (is_number | matches(AMOUNT, examples)).mean() >= NEARLY_ALL:
        kind = Ordered(NUMBERS, locale)
        values = kind.parse(words.distinct)
    elif times := _best_times(words, examples, locale):
        kind, values = times
    else:
        return None
    unread = _unread(words, values)
    lost = words.matching(r"\d", unread)
    valued = ~np.isnan(values) | lost
    share = valued.sum() / (valued | unread).sum()
    share_of_rows = words.n_rows(valued) / words.n_rows(valued | unread)
    if max(share, share_of_rows) < NEARLY_ALL or (kind.kind == DURATIONS and not many):
        return None
    if kind.kind == NUMBERS and (many or locale.decimal == ","):
        words.refuse(words.matching(AMOUNT, lost))
    if many and kind.kind in DATES.values():
        words.refuse(lost)
    if lost.any() or (kind.kind == NUMBERS and _are_codes(words, values, locale)):
        return None
    learned = _with_gaps(words, kind, values)
    if kind.kind == NUMBERS and locale.is_unstated:
        return _with_points_checked(learned, words, values, examples)
    return learned


def _unread(words: Words, values: Array) -> Array:
    return np.isnan(values) & ~words.matching(GAP, np.isnan(values))


def _with_gaps(words: Words, kind: Ordered, values: Array) -> Column:
    strays = _unread(words, values)
    words.warn_of_strays(strays, kind.kind)
    kind = replace(kind, gaps=frozenset(words.distinct[strays]))
    return Column(kind, words.by_row(values))


def _are_codes(words: Words, numbers: Array, locale: Locale) -> bool:
    """Tell whether to keep apart codes that are one number, like "1.1" and "1.10"."""
    # 4 and 4.0 are no such pair, and nor are 0 and -0, whose bits differ.
    bits = pd.Series(numbers.view(np.int64), words.distinct)[~np.isnan(numbers)]
    bits = bits[bits.duplicated(keep=False)]
    bits = bits.rename(lambda word: word.removesuffix(f"{locale.decimal}0"))
    bits = bits[~bits.index.duplicated()]
    twins = bits[bits.duplicated(keep=False)].sort_values().index
    if not len(twins):
        return False
    if len(numbers) <= FEW or np.fmax.reduce(np.abs(numbers)) > LARGEST_EXACT:
        return True
    warn(
        f"Column {words.name!r} is read as numbers, so {twins[0]!r} and {twins[1]!r} "
        "count as one value. If they are codes, make it a category."
    )
    return False


def _with_points_checked(
    learned: Column, words: Words, numbers: Array, examples: Array
) -> Column:
    """In much of the world, 1.908 is a whole number."""
    whole_or_open = rf"^[-+]?\d+$|{THOUSANDS_POINT}"
    read = words.distinct[~np.isnan(numbers)]
    if (
        not matches(whole_or_open, examples).all()
        or not matches(whole_or_open, read).all()
    ):
        return learned
    has_point = matches(r"\.", read)
    if not has_point.any():
        assert isinstance(learned.type, Ordered)
        return replace(learned, type=replace(learned.type, is_point_open=True))
    if has_point.all():  # a wrong guess would change only the column's units
        return replace(learned, open_point=read[0])
    raise ValueError(
        f"Column {words.name!r} has {read[~has_point][0]!r} beside "
        f"{read[has_point][0]!r}, and three digits after every point. If the points "
        "part thousands, give werm.tables.ColumnReader decimal=',' and thousands='.'. "
        "If they are decimal points, give it thousands=','."
    )


def _best_times(
    words: Words, examples: Array, locale: Locale
) -> tuple[Ordered, Array] | None:
    """Return the format that reads the most words. A tie is an error, not a guess."""
    formats = candidate_formats(_spread(examples, _N_GUESSED))
    kinds = [_times(each, examples, locale) for each in formats]
    fits = [~np.isnan(kind.parse(examples)) for kind in kinds]
    # Years of two digits prove little, so those formats must read the examples alone.
    proven = [
        f for f, each in zip(fits, formats, strict=True) if re.search("%Y|ISO", each)
    ]
    shares = [each.mean() for each in fits]
    if max([0, *shares, np.any(proven, axis=0).mean()]) < NEARLY_ALL:
        return None
    kinds = [
        kind for kind, share in zip(kinds, shares, strict=True) if share == max(shares)
    ]
    usual = [kind for kind in kinds if not kind.time_format.startswith("%y")]
    if 0 < len(usual) < len(kinds) and not _may_be_year_first(usual[0], examples):
        kinds = usual
    allowed = [each for each in kinds if not _contradicts(each.time_format, locale)]
    read = [(kind, kind.parse(words.distinct)) for kind in allowed or kinds[:1]]
    fewest = min(np.isnan(values).sum() for _, values in read)
    best, *others = (each for each in read if np.isnan(each[1]).sum() == fewest)
    rivals = [k for k, values in others if not np.array_equal(values, best[1], True)]
    if rivals or not allowed:
        ways = " or as ".join(each.time_format for each in [best[0], *rivals])
        raise ValueError(
            f"Column {words.name!r} has dates such as {examples[0]!r} that read as "
            f"{ways}, and dayfirst is {locale.dayfirst}. Give werm.tables.ColumnReader "
            "the order as dayfirst=, or the column's format in formats=."
        )
    return best


def _may_be_year_first(year_last: Ordered, examples: Array) -> bool:
    """Nearly any 13/01/20 could start with its year, but that is rare without dashes.

    So it is a rival only if the usual order looks odd: it gives more years than days of
    the month, or only 2001, as monthly dates such as 13/05/01 would. Dates at the start
    or the end of each month are not odd.
    """
    if re.match("%.-%[dm]", year_last.time_format):
        return True
    dates = year_last.decode(year_last.parse(examples)).dropna()
    is_odd = dates.year.nunique() > dates.day.nunique() or set(dates.year) == {2001}
    return is_odd and not (dates.is_month_end.all() or dates.is_month_start.all())


def _contradicts(time_format: str, locale: Locale) -> bool:
    other_order = "%m.+%d" if locale.dayfirst else "%d.+%m"
    return locale.dayfirst is not None and bool(
        re.match(f"%y|{other_order}", time_format)
    )


def _times(time_format: str, examples: Array, locale: Locale) -> Ordered:
    zoned = 2 * has_zone(examples, time_format).sum() > len(examples)
    kind = DATES[bool(zoned)] if is_date(time_format) else DURATIONS
    return Ordered(kind, locale, time_format)


def _spread(words: Array, most: int) -> Array:
    return words[:: 1 + len(words) // most]
