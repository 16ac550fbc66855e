"""Rows in time: their order, folds of whole periods, and the window that is served.

A period is the rows that share a value of ``time``. Without ``time``, forward folds
take each row as a period.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from werm._inputs.sample import Sample
from werm._inputs.tables import columns_of
from werm._inputs.types import Array, Fold
from werm.tables._reader import learn_table


def in_order_of_time(sample: Sample, time: Any) -> Sample:
    """Sort the rows by ``time``, if there is one. A period's rows keep their order."""
    if time is None:
        return sample
    times = _read_times(time, sample.n_given)[sample.positions]
    if n_missing := np.count_nonzero(pd.isna(times)):
        raise ValueError(
            f"time is missing in {n_missing} of {len(times)} rows. Drop or fill those."
        )
    sample = replace(sample, time=times, ordered=True)
    is_sorted = np.all(times[1:] >= times[:-1])
    return sample if is_sorted else sample.select(np.argsort(times, kind="stable"))


def _read_times(time: Any, n_rows: int) -> Array:
    """Return values that sort as the times do. Text is read as a column of X is."""
    if np.shape(time) not in [(n_rows,), (n_rows, 1)]:
        raise ValueError(
            f"time must have a date or a number for each of the {n_rows} rows, such as "
            f"table['month']; got shape {np.shape(time)}."
        )
    is_pandas = isinstance(time, pd.DataFrame | pd.Series | pd.Index | pd.Categorical)
    frame = pd.DataFrame(time if is_pandas else np.asarray(time))
    (column,) = columns_of(frame.set_axis(["time"], axis=1))
    if getattr(column.dtype, "ordered", False):
        return np.where(column.isna(), np.nan, column.cat.codes)
    values = column.to_numpy()
    if values.dtype.kind in "iufmM":
        return values
    table = learn_table(pd.DataFrame({"time": values}))
    if table.is_category[0] or column.isna().all():
        raise ValueError(
            f"time must hold dates or numbers, but values such as {values[0]!r} have "
            "no order. Convert them, as with pandas.to_datetime(time, format=...)."
        )
    return table.codes[:, 0]


def runs_forward(folds: Iterable[Fold], sample: Sample) -> bool:
    """Tell whether each fold holds out only periods after those that it trains on.

    A lone hold-out may come last by chance, so it counts only if there are times.
    """
    periods = sample.periods
    n_folds = 0
    for train, test in folds:
        if periods[train].max(initial=-1) >= periods[test].min():
            return False
        n_folds += 1
    return n_folds > (sample.time is None)


def window_start(cv: Any, folds: list[Fold], sample: Sample) -> int:
    """Return where a fold would start to train, if it ended at the latest period."""
    periods = sample.periods
    n_periods = periods[-1] + 1
    spans = sorted((periods[train].max(), periods[train].min()) for train, _ in folds)
    last, first = spans[-1]
    if first > spans[0][1]:
        first += n_periods - 1 - last
    # A window can be longer than any fold's training rows, and still bind on them all.
    if length := getattr(cv, "max_train_size", None):
        first = n_periods - length
    return int(periods.searchsorted(first))
