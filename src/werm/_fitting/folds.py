"""Turning a ``cv`` argument into folds."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    check_cv,
)

from werm._fitting.repeats import warn_of_repeats
from werm._fitting.sample import Sample
from werm._inputs.arguments import check_count
from werm._inputs.types import Array, Estimator, Fold


def make_folds(cv: Any, sample: Sample, seed: int | None) -> list[Fold]:
    """Return (train, test) positions among the rows of ``sample.counted()``.

    An integer, or None for 5, means folds that are stratified for labels, grouped
    when there are groups, and shuffled unless ``seed`` is None.
    """
    counted = sample.counts > 0
    if is_count(cv):
        y, groups = (
            part[counted] if isinstance(part, np.ndarray) else None
            for part in (sample.y, sample.groups)
        )
        rows = np.arange(np.count_nonzero(counted))
        labels = None if sample.classes is None else y
        splitter = _splitter(fold_count(cv), len(rows), labels, groups, seed)
        folds = list(splitter.split(rows, labels, groups))
    else:
        # The user's splitter speaks of all rows, so it splits before any is dropped.
        position = counted.cumsum() - 1
        folds = [
            (position[train][counted[train]], position[test][counted[test]])
            for train, test in check_cv(cv).split(sample.X, sample.y, sample.groups)
        ]

    folds = [(train, test) for train, test in folds if len(test)]
    if not folds or not all(len(train) for train, _ in folds):
        raise ValueError(
            "cv gives no folds, or a fold with no training rows. If it is a generator, "
            "it may be used up: pass a splitter or a list."
        )
    return folds


def is_count(cv: Any) -> bool:
    """Tell whether ``cv`` is meant as a number of folds, and not as a splitter."""
    return cv is None or isinstance(cv, float | str | Integral)


def fold_count(cv: Any) -> int:
    if cv is None:
        return 5
    check_count(cv, "cv", 2)
    return cv


def _splitter(
    n_folds: int, n_rows: int, labels: Any, groups: Any, seed: int | None
) -> Any:
    n_units = n_rows if groups is None else len(np.unique(groups))
    if n_folds > n_units:
        unit = "n_samples" if groups is None else "n_groups"
        raise ValueError(
            f"Cannot make cv={n_folds} folds from {unit}={n_units}. "
            "Lower cv or supply more data."
        )
    # Leave-one-out and its like have more folds than any class has rows.
    stratify = (
        labels is not None and n_folds <= np.unique(labels, return_counts=True)[1].max()
    )
    if groups is None:
        kind = StratifiedKFold if stratify else KFold
    else:
        kind = StratifiedGroupKFold if stratify else GroupKFold
    return kind(n_folds, shuffle=seed is not None, random_state=seed)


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


def honest_folds(cv: Any, sample: Sample, seed: int) -> list[Fold]:
    """Make folds that give each row at most one prediction out of fold."""
    folds = make_folds(cv, sample, seed)
    if is_partition(folds):
        warn_of_repeats(sample.counted())
    elif not is_forward(folds):
        raise ValueError(
            "cv must partition the rows, as KFold and GroupKFold do, or predict each "
            "period once from an earlier period, as TimeSeriesSplit does. ShuffleSplit "
            "and repeated folds do neither."
        )
    return folds


def inner_cvs(estimator: Estimator) -> list[Any]:
    """Return every ``cv`` among the parameters, however deep, outermost first."""
    params = estimator.get_params()
    names = [name for name in params if name.split("__")[-1] == "cv"]
    cvs = [params[name] for name in sorted(names, key=lambda name: name.count("__"))]
    return [cv for cv in cvs if not isinstance(cv, str)]


def is_listed(cv: Any) -> bool:
    """Tell whether ``cv`` names rows of one particular table."""
    return not (is_count(cv) or hasattr(cv, "split"))


def check_refittable(estimator: Estimator) -> None:
    if any(map(is_listed, inner_cvs(estimator))):
        raise ValueError(
            "The model is refitted on parts of the rows, which a list of splits "
            "cannot follow. Give it a number of folds or a splitter as cv."
        )


def hides_forward_folds(estimator: Estimator, folds: list[Fold]) -> bool:
    """Tell whether these folds mix up rows that the estimator takes to be ordered."""
    forward = any(isinstance(cv, TimeSeriesSplit) for cv in inner_cvs(estimator))
    return forward and not is_forward(folds)


def trained_on(folds: list[Fold], usable: Array) -> list[Fold]:
    """Train on the usable rows only, and drop the folds that have none."""
    kept = [(train[usable[train]], test) for train, test in folds]
    kept = [(train, test) for train, test in kept if len(train)]
    if not kept:
        raise ValueError(
            "The first forward fold gives residuals, and only later ones can learn "
            "weights from them, so cv needs at least two."
        )
    return kept
