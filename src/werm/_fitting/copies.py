"""Finding the copies of a row, which are the one thing that is read off the rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from werm._inputs.fading import fade_in
from werm._inputs.sample import Sample
from werm._inputs.types import Array

# Repeats in a smaller share of the rows move a 90% level by under a point.
_LEAST_SHARE = 0.02
# A few distinct rows are the cells of a design, which new rows will repeat. The belief
# that repeats are copies fades in between these numbers of distinct rows.
_DISTINCT_ROWS = 10, 30
# It also fades in between these shares of the repeats that agree. The upper one leaves
# room for a few rows that look alike by chance.
_AGREEMENT = 0.75, 0.95
# Up to this many copies are probably an accident. A row with more is a common one that
# will come again, so its further copies go to any fold, and every model learns it.
_MOST_IN_ONE_FOLD = 10


def find_copies(sample: Sample) -> Sample:
    """Number each set of copies, unless the user's groups say how rows belong together.

    Rows with the same features are copies if they nearly always have the same y, and so
    are rows with the same y if they nearly always have the same features. With sources,
    rows with the same features are one item if each source gave one answer about it.
    """
    if sample.groups is not None or np.ndim(sample.y) != 1 or 0 in sample.shape:
        return sample
    if sample.table is not None and sample.table.is_category.tolist() == [True]:
        # If a category's rows shared a fold, no model would have seen that category.
        return sample
    y = pd.factorize(np.asarray(sample.y))[0]
    if sample.sources is None and _n_repeats(y) < _LEAST_SHARE * len(y):
        return sample  # a copy repeats its y, so the features need not be compared
    rows = _number_rows(sample)
    by_features = _belief_in_copies(rows, y)
    by_y = _belief_in_copies(y, rows)
    as_items = _belief_in_items(rows, sample.sources)
    belief = max(by_features, by_y, as_items)
    if not belief:
        return sample
    sets = y if by_y > max(by_features, as_items) else rows
    # A partial belief is acted on in that share of the sets, chosen at random.
    believed = np.random.default_rng(0).random(sets.max() + 1) < belief
    copies = _split_off(sets, ~believed[sets])
    if as_items == belief:  # an item does not come again, however many have judged it
        return replace(sample, copies=copies, fold_mates=copies)
    n_earlier = pd.Series(copies).groupby(copies).cumcount().to_numpy()
    fold_mates = _split_off(copies, n_earlier >= _MOST_IN_ONE_FOLD)
    return replace(sample, copies=copies, fold_mates=fold_mates)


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


def _split_off(sets: Array, alone: Array) -> Array:
    """Give each marked row a set of its own."""
    return pd.factorize(np.where(alone, -1 - np.arange(len(sets)), sets))[0]


def _n_repeats(codes: Array) -> int:
    return len(codes) - int(codes.max()) - 1


def _belief_in_repeats(sets: Array) -> float:
    """Return 0 if repeats are too rare to matter, or are the cells of a design."""
    if _n_repeats(sets) < _LEAST_SHARE * len(sets):
        return 0.0
    return fade_in(sets.max() + 1, *_DISTINCT_ROWS)


def _belief_in_copies(sets: Array, values: Array) -> float:
    """Repeats are copies if their values agree, beyond what a common value explains."""
    if not (belief := _belief_in_repeats(sets)):
        return 0.0
    counts = pd.Series(values).groupby([sets, values]).size()
    n_differing = len(sets) - counts.groupby(level=0).max().sum()
    by_chance = _n_repeats(sets) * (1 - np.bincount(values).max() / len(values))
    return belief * fade_in(1 - n_differing / (by_chance or 1), *_AGREEMENT)


def _belief_in_items(rows: Array, sources: Array | None) -> float:
    """Repeats are answers about one item if they come from different sources."""
    if sources is None or not (belief := _belief_in_repeats(rows)):
        return 0.0
    answers = pd.factorize(rows * len(rows) + sources)[0]
    return belief * fade_in(1 - _n_repeats(answers) / _n_repeats(rows), *_AGREEMENT)
