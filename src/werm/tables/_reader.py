"""Learning what each column of a table holds, and reading later tables alike."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from werm._inputs.tables import (
    ReadTable,
    as_table,
    column_names,
    columns_of,
    predict_table,
    record_columns,
)
from werm._inputs.types import Array, Table
from werm._inputs.warning import warn
from werm.tables._columns import CATEGORY, LARGEST_EXACT, Column, learn_column
from werm.tables._numbers import DEFAULT_LOCALE, Locale
from werm.tables._times import ISO
from werm.tables._types import NOTHING, NUMBERS, Categories, Ordered

# Columns are read one at a time, so a wider table would seem to hang.
MOST_COLUMNS = 10_000


class ColumnReader(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Read a table, text or not, into a DataFrame of numbers, dates and categories.

    ``fit`` learns what each column holds, and ``transform`` reads every table in that
    way. Numbers become floats, clock times durations, and dates with a zone are in UTC.
    A new category is missing. Amounts or dates that cannot be read are an error, and
    a warning names any other column in which many values with digits became categories.

    Parameters
    ----------
    decimal : {".", ","}, default="."
        The decimal mark.
    thousands : {",", ".", " ", "'"}, default=None
        The mark between groups of digits, if there is one.
    dayfirst : bool, default=None
        Whether 01/02/2024 is in February. With None, the dates must settle the order.
    formats : dict, default=None
        For a column whose dates or times the reader cannot settle, its name and its
        format, such as ``{"month": "%b-%y"}``. The codes are those of
        ``datetime.strptime``, with ``%q`` for a quarter. A format without a year gives
        durations, and ``"category"`` keeps the values as names. An array's columns are
        named by their positions.

    See Also
    --------
    werm.learners.BoostedRegressor : Reads its table as this does by default.

    Examples
    --------
    >>> import pandas as pd
    >>> from werm.tables import ColumnReader
    >>> text = pd.DataFrame({"day": ["05.01.2023", "?"], "rent": ["1.460,5", "558"]})
    >>> ColumnReader(decimal=",", thousands=".", dayfirst=True).fit_transform(text)
             day    rent
    0 2023-01-05  1460.5
    1        NaT   558.0
    """

    def __init__(
        self,
        decimal: str = ".",
        thousands: str | None = None,
        dayfirst: bool | None = None,
        formats: dict[Any, str] | None = None,
    ) -> None:
        self.decimal = decimal
        self.thousands = thousands
        self.dayfirst = dayfirst
        self.formats = formats

    def fit(self, X: Table, y: Any = None) -> Self:
        """Learn what each column holds. ``y`` is ignored."""
        self._learn(X)
        return self

    def fit_transform(self, X: Table, y: Any = None) -> pd.DataFrame:
        """Learn what each column holds, and read it, in one pass."""
        return self._decoded(self._learn(X), X)

    def transform(self, X: Table) -> pd.DataFrame:
        """Read a table that has the columns of ``fit``. Its index is kept."""
        X = predict_table(self, X)
        return self._decoded(self._reader.codes(X), X)

    def _learn(self, X: Table) -> Array:
        X = as_table(X)
        locale = Locale(self.decimal, self.thousands, self.dayfirst)
        table = learn_table(X, locale=locale, formats=self.formats)
        record_columns(self, X)
        self._reader = table.reader
        return table.codes

    def _decoded(self, codes: Array, X: Table) -> pd.DataFrame:
        types = self._reader.types
        columns = {j: kind.decode(codes[:, j]) for j, kind in enumerate(types)}
        table = pd.DataFrame(columns, X.index if hasattr(X, "iloc") else None)
        table.columns = self.get_feature_names_out()
        return table

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags


class TableReader:
    """Reads tables into floats, by position, as their columns were learned."""

    def __init__(self, types: list[Ordered | Categories], is_plain: bool) -> None:
        self.types = types
        #: Whether every column was stored as numbers, so that any learner can take it.
        self.is_plain = is_plain
        kinds = np.array([getattr(each, "kind", CATEGORY) for each in types])
        self.is_category = kinds == CATEGORY
        self.is_time = ~np.isin(kinds, [CATEGORY, NUMBERS, NOTHING])
        self._all_numbers = bool(np.all(kinds == NUMBERS))

    def codes(self, X: Table) -> Array:
        """Return floats, with codes for categories. A gap or a new level is NaN."""
        if self._all_numbers and _is_numeric_array(X):
            values = X.astype(np.float64, copy=False).view()
            values.flags.writeable = False  # it may be the user's own array
            return values
        values = np.empty((X.shape[0], len(self.types)), order="F")
        for j, (kind, column) in enumerate(zip(self.types, columns_of(X), strict=True)):
            values[:, j] = kind.read(column)
        return values


def read_table(X: Table, reader: TableReader | None = None) -> ReadTable:
    """Read X as ``reader`` does, or else afresh. A read table stays as it is."""
    if isinstance(X, ReadTable):
        return X
    if reader is None:
        return learn_table(X)
    return ReadTable(reader.codes(X), reader.is_category, reader, column_names(X), X)


def learn_table(
    X: Table,
    parse_text: bool = True,
    locale: Locale = DEFAULT_LOCALE,
    formats: dict[Any, str] | None = None,
) -> ReadTable:
    """Learn what each column holds, and read it. Unparsed text is categories."""
    if X.shape[1:2] > (MOST_COLUMNS,):
        raise ValueError(
            f"X has {X.shape[1]:,} columns, past the limit of {MOST_COLUMNS:,} for "
            "ColumnReader and the default learners. Select columns first, or use a "
            "linear model as the learner and in the weight model."
        )
    if formats is None and _is_numeric_array(X) and not _has_long_codes(X):
        return read_table(X, TableReader([Ordered(NUMBERS, locale)] * X.shape[1], True))
    given = list(columns_of(X))
    names = [column.name for column in given]
    formats = _checked_formats(formats, names)
    codes = np.empty((X.shape[0], len(given)), order="F")
    learned = []
    for j, column in enumerate(given):
        each = learn_column(column, parse_text, locale, formats.get(column.name))
        codes[:, j] = each.values
        learned.append(replace(each, values=codes[:, j]))
    _warn_of_doubts(names, learned)
    types = [each.type for each in learned]
    is_plain = all(column.dtype.kind in "biuf" for column in given)
    is_plain &= not any(isinstance(each, Categories) for each in types)
    reader = TableReader(types, is_plain)
    return ReadTable(codes, reader.is_category, reader, column_names(X), X)


def _checked_formats(formats: Any, names: list[Any]) -> dict[Any, str]:
    formats = {} if formats is None else formats
    if not isinstance(formats, dict) or not all(
        each in (CATEGORY, ISO) or (isinstance(each, str) and "%" in each)
        for each in formats.values()
    ):
        raise ValueError(
            "formats must map columns to 'category' or to formats such as '%d-%b-%y'; "
            f"got {formats!r}."
        )
    if unknown := [name for name in formats if name not in names]:
        raise ValueError(f"formats names {unknown}, but the columns are {names}.")
    return formats


def _warn_of_doubts(names: list[Any], learned: list[Column]) -> None:
    pairs = list(zip(names, learned, strict=True))
    if unread := [f"{name!r} (as in {c.unread!r})" for name, c in pairs if c.unread]:
        warn(
            "Many distinct values with digits are read as categories, which have no "
            f"order, in {', '.join(unread)}. For dates or times, give the format to "
            "werm.tables.ColumnReader(formats=...). For numbers, remove the unit or "
            "mend the odd value. For names, use astype('category') or the format "
            "'category'."
        )
    points = [f"{name!r} (as in {c.open_point!r})" for name, c in pairs if c.open_point]
    # A table has one decimal mark, so any plain fraction in it settles the matter.
    numbers = (
        c.values
        for c in learned
        if getattr(c.type, "kind", "") == NUMBERS and not c.open_point
    )
    if points and not any((np.abs(each - each.round()) > 0).any() for each in numbers):
        warn(
            f"Every point has three digits after it in {', '.join(points)}, and is "
            "read as a decimal point. If it parts thousands, give "
            "werm.tables.ColumnReader decimal=',' and thousands='.'. If not, "
            "thousands=',' says so."
        )


def _is_numeric_array(X: Table) -> bool:
    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2 and X.size > 0
    return is_matrix and X.dtype.kind in "biuf"


def _has_long_codes(X: Array) -> bool:
    return X.dtype.kind in "iu" and max(int(X.max()), -int(X.min())) > LARGEST_EXACT
