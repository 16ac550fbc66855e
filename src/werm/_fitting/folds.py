"""Which rows are held out together: folds from a ``cv`` argument."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    check_cv,
)
from sklearn.utils.metadata_routing import get_routing_for_object

from werm._fitting.copies import find_copies
from werm._inputs.arguments import check_count
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator, Fold

_MOST_FOLDS = 500
# A search may have this many times as many.
_MORE_IN_A_SEARCH = 10


def split_sample(
    cv: Any, sample: Sample, seed: int, *, any_kind: bool = False
) -> tuple[Sample, list[Fold]]:
    """Return the sample, which now knows its copies and its order, and the folds.

    A fold is a pair of (train, test) positions, and no row is in two folds' tests.
    An integer, or None for 5, means shuffled folds that are stratified for labels, and
    keep groups or copies whole. A search may have ``any_kind`` of folds, and ten times
    as many.
    """
    sample = find_copies(sample)
    if isinstance(cv, Integral | float | str | None):
        folds = _shuffled_folds(5 if cv is None else cv, sample, seed, _most(any_kind))
    else:
        folds = folds_of_splitter(cv, sample, any_kind)
    return replace(sample, ordered=is_forward(folds)), folds


def _shuffled_folds(n_folds: Any, sample: Sample, seed: int, most: int) -> list[Fold]:
    check_count(n_folds, "cv", 2, most)
    n_rows = sample.n_rows
    groups = sample.fold_units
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
    splitter = kind(n_folds, shuffle=True, random_state=seed)
    folds = splitter.split(np.arange(n_rows), labels, groups)
    return [(train, test) for train, test in folds if len(test)]


def folds_of_splitter(cv: Any, sample: Sample, any_kind: bool) -> list[Fold]:
    """Return a splitter's folds, with whole groups unless they run forward."""
    most = _most(any_kind)
    # The splitter expects every row, so a neighbour fills each zero-weight row's place.
    kept = np.ones(sample.n_rows, bool) if sample.kept is None else sample.kept
    position = (kept.cumsum() - 1).clip(min=0)
    folds = []
    given = sample if kept.all() else sample.take(position)
    groups = given.fold_units if uses_groups(cv) else None
    X = given.table if given.X is None else given.X
    for train, test in check_cv(cv).split(X, given.y, groups):
        if kept[test].any():
            folds.append((position[train][kept[train]], position[test][kept[test]]))
        if len(folds) > most:
            raise ValueError(f"cv gives more folds than the limit of {most:,}.")
    # A list of splits is the user's own word on each row.
    units = sample.fold_units if hasattr(cv, "split") else None
    if units is not None and not _each_looks_ahead(folds):
        folds = _with_whole_groups(folds, units)
    if not folds or not all(len(train) for train, _ in folds):
        raise ValueError(
            "cv gives no folds, or a fold with no training rows. If it is a generator, "
            "it may be used up: pass a splitter or a list."
        )
    if not (any_kind or is_partition(folds) or is_forward(folds)):
        raise ValueError(
            "cv must partition the rows, as KFold and GroupKFold do, or predict each "
            "period once from an earlier period, as TimeSeriesSplit does. ShuffleSplit "
            "and repeated folds do neither."
        )
    return folds


def uses_groups(cv: Any) -> bool:
    """scikit-learn's splitters say so, and warn if not. Any other may use them."""
    is_theirs = type(cv).__module__.startswith("sklearn.")
    return not is_theirs or bool(
        get_routing_for_object(cv).consumes("split", ["groups"])
    )


def _most(any_kind: bool) -> int:
    return _MOST_FOLDS * (_MORE_IN_A_SEARCH if any_kind else 1)


def _with_whole_groups(folds: list[Fold], groups: Array) -> list[Fold]:
    """Send each group wherever one of its rows went. That row is picked at random."""
    codes = pd.factorize(groups)[0]
    shuffled = np.random.default_rng(0).permutation(len(codes))
    leader = shuffled[np.unique(codes[shuffled], return_index=True)[1]][codes]
    moved = [[np.flatnonzero(np.isin(leader, rows)) for rows in fold] for fold in folds]
    return [(train, test) for train, test in moved if len(test)]


def stopping_folds(sample: Sample, seed: int) -> list[Fold]:
    """Set fifths of the rows aside, for a booster that has no fold to stop on.

    They are drawn at random, by whole groups. Ordered rows give their latest fifth
    first, and only the rows before a fifth are trained on. If there are too few rows to
    set any aside, the one fold trains and stops on them all.
    """
    rows = np.arange(sample.n_rows)
    units = sample.fold_units
    folds = []
    if sample.ordered:
        fifths = rows[::-1] * 5 // len(rows)
    else:
        # A single group has no other to be judged on, so its rows have to serve.
        units = pd.factorize(rows if units is None or len({*units}) < 2 else units)[0]
        fifths = np.random.default_rng(seed).permutation(units.max() + 1)[units] % 5
    for fifth in range(5):
        train = fifths > fifth if sample.ordered else fifths != fifth
        if sample.classes is not None:
            # Some boosters refuse to train without every class.
            train |= ~np.isin(sample.y, sample.y[train])
        aside = (fifths == fifth) & ~train
        if sample.weights[aside].any() and np.count_nonzero(train) > 1:
            folds.append((rows[train], rows[aside]))
    return folds or [(rows, rows)]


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
    return bool(in_order) and _each_looks_ahead(folds)


def _each_looks_ahead(folds: list[Fold]) -> bool:
    return all(train.max(initial=-1) < test.min() for train, test in folds)


def check_refittable(estimator: Estimator) -> None:
    for cv in _inner_cvs(estimator):
        if not (isinstance(cv, Integral | float | str | None) or hasattr(cv, "split")):
            raise ValueError(
                "The model is refitted on parts of the rows, which a list of splits "
                "cannot follow. Give it a number of folds or a splitter as cv."
            )


def hides_forward_folds(estimator: Estimator, folds: list[Fold]) -> bool:
    """Tell whether these folds mix up rows that the estimator takes to be ordered."""
    forward = any(isinstance(cv, TimeSeriesSplit) for cv in _inner_cvs(estimator))
    return forward and not is_forward(folds)


def _inner_cvs(estimator: Estimator) -> list[Any]:
    params = estimator.get_params()
    return [params[name] for name in params if name.split("__")[-1] == "cv"]
