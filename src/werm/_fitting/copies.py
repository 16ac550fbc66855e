"""Finding the copies of a row, which are the one thing that is read off the rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from werm._inputs.sample import Sample
from werm._inputs.types import Array

# Repeats in a smaller share of the rows move a 90% level by under a point.
_LEAST_SHARE = 0.02
# Fewer distinct rows than this are the cells of a design, which new rows will repeat.
_FEWEST_DISTINCT = 30
# This leaves room for a few rows that look alike by chance.
_AGREEMENT = 0.95


def find_copies(sample: Sample) -> Sample:
    """Number each set of copies, unless the user's groups say how rows belong together.

    Rows with the same features are copies if they nearly always have the same y, and so
    are rows with the same y if they nearly always have the same features. With sources,
    rows with the same features are one item if each source gave one answer about it.
    """
    if sample.groups is not None or np.ndim(sample.y) != 1 or 0 in sample.shape:
        return sample
    if sample.table is not None and sample.table.is_category.tolist() == [True]:
        return sample  # nothing but its own rows can tell of a category
    y = pd.factorize(np.asarray(sample.y))[0]
    if sample.sources is None and _n_repeats(y) < _LEAST_SHARE * len(y):
        return sample  # a copy repeats its y, so the features need not be compared
    rows = _number_rows(sample)
    for sets, other in (rows, y), (y, rows):
        if _often_repeats(sets) and _agree_within(sets, other):
            return replace(sample, copies=sets)
    if sample.sources is not None and _often_repeats(rows):
        answers = pd.factorize(rows * len(rows) + sample.sources)[0]
        if _n_repeats(answers) <= (1 - _AGREEMENT) * _n_repeats(rows):
            return replace(sample, copies=rows)
    return sample


def _number_rows(sample: Sample) -> Array:
    """Give rows with the same features the same number."""
    X = sample.X
    if sample.table is not None:
        cells = sample.table.codes
    elif issparse(X):  # sparse rows are alike if a random projection of them is
        cells = X @ np.random.default_rng(0).random((X.shape[1], 1))
    else:
        cells = np.asarray(X).reshape(X.shape[0], -1).astype(str)
    hashes = pd.util.hash_pandas_object(pd.DataFrame(cells, copy=False), index=False)
    return pd.factorize(hashes)[0]


def _n_repeats(codes: Array) -> int:
    return len(codes) - int(codes.max()) - 1


def _often_repeats(codes: Array) -> bool:
    varied = codes.max() + 1 >= _FEWEST_DISTINCT
    return varied and _n_repeats(codes) >= _LEAST_SHARE * len(codes)


def _agree_within(sets: Array, values: Array) -> bool:
    """Tell whether repeats agree, beyond the chance that a common value gives them."""
    counts = pd.Series(values).groupby([sets, values]).size()
    n_differing = len(sets) - counts.groupby(level=0).max().sum()
    by_chance = _n_repeats(sets) * (1 - np.bincount(values).max() / len(values))
    return bool(n_differing <= (1 - _AGREEMENT) * by_chance)
