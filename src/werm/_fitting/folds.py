"""Which rows are held out together: folds from a ``cv`` argument."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    check_cv,
)
from sklearn.utils.metadata_routing import get_routing_for_object

from werm._fitting.copies import find_copies
from werm._fitting.periods import runs_forward, window_start
from werm._inputs.arguments import check_count
from werm._inputs.sample import Sample
from werm._inputs.types import Array, Estimator, Fold

_MOST_FOLDS = 500
MOST_FOLDS_IN_A_SEARCH = 5_000


def split_sample(
    cv: Any,
    sample: Sample,
    seed: int,
    *,
    hold_out: bool = False,
    any_kind: bool = False,
) -> tuple[Sample, list[Fold]]:
    """Return the sample, which now knows its copies and its order, and the folds.

    A fold is a pair of (train, test) positions, and no row is in two folds' tests.
    An integer, or None for 5, means forward folds if there are times. If not, it means
    shuffled folds that are stratified for labels, and keep groups or copies whole.
    Some callers can do with a single ``hold_out``. A search may have ``any_kind`` of
    folds, and ten times as many.
    """
    sample = find_copies(sample)
    most = MOST_FOLDS_IN_A_SEARCH if any_kind else _MOST_FOLDS
    if isinstance(cv, Integral | float | str | None):
        n_folds: Any = 5 if cv is None else cv
        check_count(n_folds, "cv", 2, most)
        if sample.time is None:
            folds = _shuffled_folds(n_folds, sample, seed)
            return replace(sample, ordered=False), folds
        cv = TimeSeriesSplit(n_folds)
    folds = folds_of_splitter(cv, sample, most)
    forward = runs_forward(folds, sample)
    if sample.time is not None and not forward:
        raise ValueError(
            "With time, each fold must train on earlier periods only. Give cv a number "
            "of folds or a forward splitter, such as TimeSeriesSplit."
        )
    tested_once = np.bincount(np.concatenate([test for _, test in folds])).max() == 1
    is_lone = hold_out and len(folds) == 1 and not np.intersect1d(*folds[0]).size
    if not (any_kind or is_lone or is_partition(folds) or (forward and tested_once)):
        raise ValueError(
            "cv must partition the rows, as KFold and GroupKFold do, or predict each "
            "period once from an earlier period, as TimeSeriesSplit does, which needs "
            "at least two folds. ShuffleSplit and repeated folds do neither."
        )
    start = window_start(cv, folds, sample) if forward else 0
    return replace(sample, ordered=forward, window_start=start), folds


def _shuffled_folds(n_folds: int, sample: Sample, seed: int) -> list[Fold]:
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


def folds_of_splitter(cv: Any, sample: Sample, most: int) -> list[Fold]:
    """Return a splitter's folds, with whole groups unless they run forward."""
    folds = list(islice(_each_fold(cv, sample), most + 1))
    if len(folds) > most:
        raise ValueError(f"cv gives more folds than the limit of {most:,}.")
    # A list of splits is the user's own word on each row.
    units = sample.fold_units if hasattr(cv, "split") else None
    if units is not None and sample.time is None and not runs_forward(folds, sample):
        folds = _with_whole_groups(folds, units)
    if not folds or not all(len(train) for train, _ in folds):
        raise ValueError(
            "cv gives no folds, or a fold with no training rows. If it is a generator, "
            "it may be used up: pass a splitter or a list."
        )
    return folds


def _each_fold(cv: Any, sample: Sample) -> Iterator[Fold]:
    """A splitter cuts the periods, if there are times. A list names the user's rows."""
    names_rows = not hasattr(cv, "split") or isinstance(cv, PredefinedSplit)
    if sample.time is not None and not names_rows:
        yield from _folds_of_periods(cv, sample.periods)
        return
    rows = np.arange(sample.n_rows)
    place = rows
    if sample.positions is not None:
        place = np.full(sample.n_given, -1)
        place[sample.positions] = rows
    # The splitter expects every row, so a neighbour fills each zero-weight row's place.
    is_whole = len(place) == len(rows)
    given = (
        sample if is_whole else sample.take(np.maximum.accumulate(place).clip(min=0))
    )
    groups = given.fold_units if uses_groups(cv) and not names_rows else None
    X = given.table if given.X is None else given.X
    for split in check_cv(cv).split(X, given.y, groups):
        train, test = (place[each][place[each] >= 0] for each in split)
        if len(test):
            in_order = sample.time is not None
            yield (np.sort(train), np.sort(test)) if in_order else (train, test)


def _folds_of_periods(cv: Any, periods: Array) -> Iterator[Fold]:
    distinct = np.unique(periods)
    groups = distinct if uses_groups(cv) else None
    try:
        for split in cv.split(distinct[:, np.newaxis], None, groups):
            train, test = (np.flatnonzero(np.isin(periods, each)) for each in split)
            yield train, test
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"{cv!r} cannot cut the {len(distinct)} periods of time into forward "
            "folds. Its sizes count periods, and inside another fold only the earlier "
            f"ones are there. Lower cv, or its gap or test_size. It said: {error}"
        ) from None


def is_forward_splitter(cv: Any, sample: Sample) -> bool:
    """Try a splitter on these rows. One that cannot cut them does not run forward."""
    try:
        return hasattr(cv, "split") and runs_forward(_each_fold(cv, sample), sample)
    except (ValueError, TypeError, IndexError):
        return False


def uses_groups(cv: Any) -> bool:
    """scikit-learn's splitters say so, and warn if not. Any other may use them."""
    is_theirs = type(cv).__module__.startswith("sklearn.")
    return not is_theirs or bool(
        get_routing_for_object(cv).consumes("split", ["groups"])
    )


def _with_whole_groups(folds: list[Fold], groups: Array) -> list[Fold]:
    """Send each group wherever one of its rows went. That row is picked at random."""
    codes = pd.factorize(groups)[0]
    shuffled = np.random.default_rng(0).permutation(len(codes))
    leader = shuffled[np.unique(codes[shuffled], return_index=True)[1]][codes]
    moved = [[np.flatnonzero(np.isin(leader, rows)) for rows in fold] for fold in folds]
    return [(train, test) for train, test in moved if len(test)]


def stopping_folds(sample: Sample, seed: int) -> list[Fold]:
    """Set fifths of the rows aside, for a booster that has no fold to stop on.

    They are drawn at random, by whole groups. Ordered rows give whole periods, the
    latest first, and only the rows before a fifth are trained on. If there are too few
    rows to set any aside, the one fold trains and stops on them all.
    """
    rows = np.arange(sample.n_rows)
    units = sample.fold_units
    folds = []
    if sample.ordered:
        # A period goes with its first row, and a lone period has to be cut.
        periods = sample.periods if sample.periods[-1] else rows
        fifths = (rows[::-1] * 5 // len(rows))[periods.searchsorted(periods)]
        fifths = fifths - fifths[-1]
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


def check_refittable(estimator: Estimator) -> None:
    for cv in _inner_cvs(estimator):
        if not (isinstance(cv, Integral | float | str | None) or hasattr(cv, "split")):
            raise ValueError(
                "The model is refitted on parts of the rows, which a list of splits "
                "cannot follow. Give it a number of folds or a splitter as cv."
            )


def hides_forward_folds(estimator: Estimator, sample: Sample) -> bool:
    """Tell whether a part takes the rows to be ordered, though their folds do not."""
    cvs = [] if sample.ordered else _inner_cvs(estimator)
    return any(is_forward_splitter(cv, sample) for cv in cvs)


def _inner_cvs(estimator: Estimator) -> list[Any]:
    params = estimator.get_params()
    return [params[name] for name in params if name.split("__")[-1] == "cv"]
