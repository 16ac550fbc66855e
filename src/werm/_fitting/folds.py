"""Which rows are held out together: folds from a ``cv`` argument, and copies."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    check_cv,
)

from werm._inputs.arguments import check_count
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Fold

MOST_FOLDS = 500
_BLIND_TO_GROUPS = KFold, LeaveOneOut, PredefinedSplit, StratifiedKFold, TimeSeriesSplit
# Copies in a smaller share of the rows move a 90% level by under a point.
_HARMFUL = 0.02
# Fewer distinct rows than this are the cells of a design, unless the table is tiny.
_FEWEST_DISTINCT = 30
# Measurements that repeat with their y are copies, if folds can be made of them.
_FEWEST_MEASURED = 10


def make_folds(
    cv: Any, sample: Sample, seed: int | None, *, any_kind: bool = False
) -> list[Fold]:
    """Return (train, test) positions, which give each row at most one prediction.

    An integer, or None for 5, means folds that are stratified for labels, grouped
    when there are groups, and shuffled unless ``seed`` is None. A search may have
    ``any_kind`` of folds, and ten times as many.
    """
    most = MOST_FOLDS * (10 if any_kind else 1)
    if cv is not None and not isinstance(cv, float | str | Integral):
        return _folds_of_splitter(cv, sample, most, any_kind)
    n_folds: Any = 5 if cv is None else cv
    check_count(n_folds, "cv", 2, most)
    n_rows, groups = sample.X.shape[0], sample.groups
    n_units = n_rows if groups is None else len(np.unique(groups))
    if n_folds > n_units:
        unit = "n_samples" if groups is None else "n_groups"
        raise ValueError(
            f"Cannot make cv={n_folds} folds from {unit}={n_units}. Lower cv or supply "
            "more data. Copies of a row count as one group."
        )
    labels = None if sample.classes is None else sample.y
    # Leave-one-out and its like have more folds than any class has rows.
    stratify = labels is not None and n_folds <= pd.Series(labels).value_counts().max()
    if groups is None:
        kind = StratifiedKFold if stratify else KFold
    else:
        kind = StratifiedGroupKFold if stratify else GroupKFold
    splitter = kind(n_folds, shuffle=seed is not None, random_state=seed)
    folds = splitter.split(np.arange(n_rows), labels, groups)
    return [(train, test) for train, test in folds if len(test)]


def _folds_of_splitter(
    cv: Any, sample: Sample, most: int, any_kind: bool
) -> list[Fold]:
    # It speaks of all the user's rows, so a neighbour stands in for one of weight 0.
    kept = np.ones(len(sample.counts), bool) if sample.kept is None else sample.kept
    position, folds = (kept.cumsum() - 1).clip(min=0), []
    given = sample if kept.all() else sample.take(position)
    groups = None if isinstance(cv, _BLIND_TO_GROUPS) else given.groups
    for train, test in check_cv(cv).split(given.X, given.y, groups):
        if kept[test].any():
            folds.append((position[train][kept[train]], position[test][kept[test]]))
        if len(folds) > most:
            raise ValueError(f"cv gives more folds than the limit of {most:,}.")
    partition = bool(folds) and is_partition(folds)
    # A list of splits is the user's own word on each row.
    if partition and sample.groups is not None and hasattr(cv, "split"):
        folds = _with_whole_groups(folds, sample.groups)
    if not folds or not all(len(train) for train, _ in folds):
        raise ValueError(
            "cv gives no folds, or a fold with no training rows. If it is a generator, "
            "it may be used up: pass a splitter or a list."
        )
    if not (any_kind or partition or is_forward(folds)):
        raise ValueError(
            "cv must partition the rows, as KFold and GroupKFold do, or predict each "
            "period once from an earlier period, as TimeSeriesSplit does. ShuffleSplit "
            "and repeated folds do neither."
        )
    return folds


def _with_whole_groups(folds: list[Fold], groups: Array) -> list[Fold]:
    """Move each group to the fold of one of its rows, picked at random."""
    rows = np.concatenate([test for _, test in folds])
    fold = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])
    shuffled = pd.Series(fold, rows).sample(frac=1, random_state=0)
    fold = shuffled.groupby(groups[shuffled.index]).transform("first").sort_index()
    return [
        (fold.index[fold != k].to_numpy(), fold.index[fold == k].to_numpy())
        for k in np.unique(fold)
    ]


def stopping_folds(sample: Sample) -> Iterator[Fold]:
    """Set each fifth of the rows aside, for a booster that has no fold to stop on."""
    groups = group_copies(sample).groups
    units = np.arange(len(sample.y)) if groups is None else pd.factorize(groups)[0]
    # Runs of rows suit a series, and several runs suit a sorted table.
    fifths = (units.max() - units) * 20 // (units.max() + 1) % 5
    for fifth in range(5):
        aside = fifths == fifth
        if sample.classes is not None:
            aside &= np.isin(sample.y, sample.y[~aside])
        if aside.any() and np.count_nonzero(~aside) > 1:
            yield np.flatnonzero(~aside), np.flatnonzero(aside)


def is_partition(folds: list[Fold]) -> bool:
    """Tell whether each row is held out once, and trained on in every other fold."""
    times_held_out = np.bincount(np.concatenate([test for _, test in folds]))
    n_rows = np.count_nonzero(times_held_out)
    return times_held_out.max() == 1 and all(
        len(train) + len(test) == n_rows
        and np.array_equal(np.bincount(np.concatenate([train, test])), times_held_out)
        for train, test in folds
    )


def is_forward(folds: list[Fold]) -> bool:
    """Tell whether each fold holds out new rows, all later than its training rows."""
    in_order = np.all(np.diff(np.concatenate([np.sort(test) for _, test in folds])) > 0)
    return bool(in_order) and all(train.max() < test.min() for train, test in folds)


def group_copies(sample: Sample) -> Sample:
    """Make each row and its copies a group, unless the user has given groups.

    A copy in the training folds would make a held-out row look easy. It repeats a
    row's y, and all its features or, after a join, some of them. Rows from several
    sources need only repeat the features: they are then answers about one item.
    """
    if sample.groups is not None or np.ndim(sample.y) != 1 or 0 in sample.X.shape:
        return sample
    items = None if sample.sources is None else _items(_features(sample))
    y = pd.factorize(np.asarray(sample.y))[0]
    repeats = len(y) - y.max() - 1 >= max(_HARMFUL * len(y), 5)
    copies = _copies(_features(sample), y) if repeats else None
    if items is None or copies is None:
        return replace(sample, groups=copies if items is None else items)
    links = coo_array((np.ones(len(y)), (items, copies + len(y))), (2 * len(y),) * 2)
    linked = connected_components(links, directed=False)[1]
    return replace(sample, groups=pd.factorize(linked[items])[0])


def one_of_each(sample: Sample) -> Array:
    """Return the rows that count in a guarantee: the first of each set of copies."""
    groups = group_copies(sample).groups
    rows = np.arange(len(sample.counts))
    return rows if groups is None else rows[~pd.Series(groups).duplicated()]


def _features(sample: Sample) -> Array:
    X = sample.X
    if sample.reader is not None:
        return sample.reader.codes(sample.X if sample.table is None else sample.table)
    if hasattr(X, "nnz"):  # sparse rows are alike if a random projection of them is
        return X @ np.random.default_rng(0).random((X.shape[1], 1))
    cells = pd.DataFrame(np.asarray(X).reshape(X.shape[0], -1))
    hashes = pd.util.hash_pandas_object(cells.astype(str), index=False)
    return pd.factorize(hashes)[0][:, np.newaxis] + 0.5


def _copies(features: Array, y: Array) -> Array | None:
    """Number the sets of copies. They agree in all columns, or in a join's."""
    rng = np.random.default_rng(0)
    columns = [pd.factorize(each, use_na_sentinel=False)[0] for each in features.T]
    shuffled = [rng.permutation(each) for each in columns]
    sets, joined = y, list[int]()
    for j in np.argsort([-each.max() for each in columns], kind="stable"):
        finer, by_chance = _crossed(sets, columns[j]), _crossed(sets, shuffled[j])
        # A column is one of them if it parts no sets, or far fewer than chance would.
        intact = _n_copies(finer) >= 0.98 * _n_copies(sets)
        if intact or _n_pairs(finer) > 2 * _n_pairs(by_chance) + _HARMFUL * len(y):
            sets, joined = finer, [*joined, j]

    for key in joined, range(len(columns)):
        own = _crossed(0 * y, *(columns[j] for j in key))
        sets = _crossed(own, y)
        n_copies, unrelated = _n_copies(sets), _crossed(own, rng.permutation(y))
        if n_copies < max(_HARMFUL * len(y), 5):
            continue
        # Columns of few values repeat by chance, and measurements do not.
        measured = any(np.nanmax(features[:, j] % 1, initial=0) > 0 for j in key)
        independent = _crossed(y, *(shuffled[j] for j in key))
        surprising = measured or n_copies > 4 * _n_copies(independent)
        # Rows that merely look alike have each their own y.
        fixes_y = 10 * (sets.max() - own.max()) < unrelated.max() - own.max()
        fixed_by_y = 10 * (sets.max() - y.max()) < independent.max() - y.max()
        whole = len(key) == len(columns) and n_copies > 4 * _n_copies(unrelated)
        fewest = _FEWEST_MEASURED if measured and whole else _FEWEST_DISTINCT
        enough = own.max() + 1 >= min(fewest, len(y) / 5)
        # A y that one column fixes is a price list, and new rows will repeat it.
        several = measured or len(key) > 1 or (whole and not fixes_y)
        if enough and several and surprising and (fixes_y or fixed_by_y or whole):
            return sets
    return None


def _items(features: Array) -> Array | None:
    """Number the distinct rows, if more repeat than columns of few values explain."""
    rng, one = np.random.default_rng(0), np.zeros(len(features), dtype=np.intp)
    columns = [pd.factorize(each, use_na_sentinel=False)[0] for each in features.T]
    items = _crossed(one, *columns)
    by_chance = _n_copies(_crossed(one, *map(rng.permutation, columns)))
    measured = np.nanmax(features % 1, initial=0) > 0
    surprising = _n_copies(items) > (0 if measured else 4 * by_chance)
    return items if surprising and items.max() >= _FEWEST_DISTINCT else None


def _crossed(sets: Array, *columns: Array) -> Array:
    """Number the sets of rows that agree in all these codes."""
    for column in columns:
        sets = pd.factorize(sets * len(sets) + column)[0]
    return sets


def _n_copies(sets: Array) -> int:
    return len(sets) - int(sets.max()) - 1


def _n_pairs(sets: Array) -> int:
    return int(np.square(np.bincount(sets)).sum() - len(sets)) // 2
