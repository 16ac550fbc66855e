"""Reading a table into the numbers and category codes that the default learners use."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from werm._inputs.columns import Categories, learn_type
from werm._inputs.tables import CodedTable
from werm._inputs.types import Table


class TakesTables:
    """Base of the learners that see X only through a :class:`TableReader`."""


class TableReader:
    """Learn what each column holds, and hold later tables to that, by position."""

    def __init__(self, X: Table) -> None:
        coded = isinstance(X, CodedTable)
        self.types = [] if coded else [learn_type(each) for each in columns_of(X)]

    def __call__(self, X: Table) -> CodedTable:
        if isinstance(X, CodedTable):
            return X
        pairs = zip(self.types, columns_of(X), strict=True)
        values = np.empty((X.shape[0], len(self.types)), order="F")
        for j, (kind, column) in enumerate(pairs):
            values[:, j] = kind.read(column)
        is_category = [isinstance(kind, Categories) for kind in self.types]
        return CodedTable(values, np.array(is_category))


def columns_of(X: Table) -> Iterator[pd.Series]:
    """Yield the columns, in pandas' own types."""
    if isinstance(X, np.ndarray | pd.Series) and X.dtype.kind in "OU":
        X = pd.DataFrame(X) if any(isinstance(v, str) for v in np.ravel(X)) else X
    elif hasattr(X, "to_dict") and hasattr(X, "to_pandas") and not find_spec("pyarrow"):
        X = pd.DataFrame(X.to_dict(as_series=False))  # polars converts through pyarrow
    elif hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not (isinstance(X, pd.DataFrame) and X.shape[1]):
        X = pd.DataFrame(
            check_array(X, ensure_all_finite=False, input_name="X"), copy=False
        )
    for name, column in X.items():
        if isinstance(column.dtype, pd.ArrowDtype):
            column = column.array.__arrow_array__().to_pandas().rename(name)
        yield column
