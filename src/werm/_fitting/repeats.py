"""Noticing rows that are copies, which would sit on both sides of a fold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from werm._fitting.sample import Sample
from werm._inputs.reader import columns_of
from werm._inputs.tables import CodedTable
from werm._inputs.types import Array
from werm._inputs.warning import warn

# Copies in this share of the rows take a few points off a 90% interval's level.
_HARMFUL = 0.1
_FEWEST_DISTINCT = 30


def warn_of_repeats(sample: Sample) -> None:
    has_columns = sample.X.shape[1:2] != (0,) and not sample.X.shape[2:]
    if sample.groups is not None or sparse.issparse(sample.X) or not has_columns:
        return
    n_rows, rng, most_values = len(sample), np.random.default_rng(0), 0
    rows, by_chance = np.zeros((2, n_rows), dtype=np.int64)
    for codes in _coded_columns(sample):
        rows = pd.factorize(rows * n_rows + codes)[0]
        if rows.max() >= (1 - _HARMFUL) * n_rows:
            return
        by_chance = pd.factorize(by_chance * n_rows + rng.permutation(codes))[0]
        most_values = max(most_values, codes.max() + 1)
    n_distinct = rows.max() + 1
    # Columns of few values repeat by chance, and more so if they move together.
    fine_enough = most_values >= max(n_distinct / 2, _FEWEST_DISTINCT)
    if fine_enough and n_rows - by_chance.max() < (n_rows - n_distinct) / 4:
        warn(
            f"{n_rows - n_distinct} of {n_rows} rows repeat another row exactly, as "
            "after a join. A copy in the training folds makes a held-out row look "
            "easy, so errors and intervals come out too small. Drop the copies, or "
            "pass groups that give a row and its copies one number."
        )


def _coded_columns(sample: Sample) -> Iterator[Array]:
    X = sample.X.values if isinstance(sample.X, CodedTable) else sample.X
    X = pd.DataFrame(X, copy=False) if isinstance(X, np.ndarray) else X
    yield pd.factorize(sample.y)[0]
    for column in [X] if isinstance(X, pd.Series) else columns_of(X):
        hashable = column.map(str) if column.dtype == object else column
        yield pd.factorize(hashable, use_na_sentinel=False)[0]
