"""The guard: the variance to add for a value unlike any that the training rows had."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.tree import ExtraTreeRegressor

from werm._fitting.cross_fit import OutOfFold
from werm._inputs.sample import Sample, capped_sizes
from werm._inputs.tables import ReadTable
from werm._inputs.types import Array, Estimator, Fold
from werm.tables._encoding import Encoder
from werm.weights._contract import is_known

# In standard deviations. It keeps the cost of an infinite value, such as log 0, finite.
_FARTHEST = 1e6
# Each time a column has had this many gaps in training, the charge for a gap halves,
# since the weight model learns what gaps cost.
_GAPS_TO_LEARN = 10
# A column matters if shuffling it does harm by this many standard errors.
_SURE = 3
# The probes split the data by group if there are this many groups, and else by row.
_FEWEST_UNITS = 20
_ENOUGH_ROWS = 10_000
_PENALTIES = np.logspace(-2, 3, 6)


@dataclass(frozen=True)
class Guard:
    """The variance that each column explains, times how new a row's value in it is.

    A gap or a new level is filled with a usual value, which loses the variance that
    the column explains. Beyond the range a fit may stay flat while y goes on, which
    loses that much times the squared distance in standard deviations.
    """

    #: The columns that matter. The arrays below have an entry for each.
    columns: Array
    explained: Array
    #: How new a gap is, in [0, 1].
    gap: Array
    low: Array
    high: Array
    deviation: Array
    #: The codes of the levels that each category column had.
    levels: dict[int, Array]

    def __call__(self, codes: Array) -> Array:
        codes = codes[:, self.columns]
        beyond = np.maximum(self.low - codes, codes - self.high) / self.deviation
        newness = beyond.clip(0, _FARTHEST) ** 2
        gaps = np.isnan(codes)
        for j, levels in self.levels.items():
            gaps[:, j] = ~np.isin(codes[:, j], levels)
            newness[:, j] = 0
        return np.where(gaps, self.gap, newness) @ self.explained


def learn_guard(
    model: Estimator, sample: Sample, plain: OutOfFold, folds: list[Fold], seed: int
) -> Guard | None:
    """Learn the guard. A known weight gets none, as it is trusted on every row."""
    if sample.table is None or is_known(model):
        return None
    codes = sample.table.codes
    residuals = plain.residuals(sample.y)
    explained = _explained(sample, sample.table, plain, seed)
    columns = np.flatnonzero(explained)
    own = codes[:, columns]
    is_category = sample.table.is_category[columns]
    ranges = np.tile([0.0, 0.0, 1.0], (len(columns), 1))
    for j, column in enumerate(own.T):
        if len(values := column[np.isfinite(column)]):
            # Leave out any placeholder such as 99999, which would hide stray values.
            apart = np.abs(values - np.median(values))
            values = values[apart == capped_sizes(apart)]
            ranges[j] = values.min(), values.max(), values.std() or 1
    gap = 0.5 ** (np.isnan(own).sum(axis=0) / _GAPS_TO_LEARN)
    levels = {j: np.unique(own[:, j]) for j in np.flatnonzero(is_category).tolist()}
    low, high, deviation = ranges.T
    guard = Guard(columns, explained[columns], gap, low, high, deviation, levels)
    if not sample.ordered:
        return guard
    return _eased_by_forward_folds(guard, codes, residuals, folds)


def _eased_by_forward_folds(
    guard: Guard, codes: Array, residuals: Array, folds: list[Fold]
) -> Guard:
    """Charge less for distance, if the fit has kept up with rows beyond its range."""
    charged = np.zeros(len(codes))
    for train, test in folds:
        seen = codes[train][:, guard.columns]
        low = np.fmin.reduce(seen)
        high = np.fmax.reduce(seen)
        then = replace(guard, low=low, high=high, gap=0 * guard.gap)
        charged[test] = np.nan_to_num(then(codes[test]))
    if not charged.any():
        return guard
    share = np.clip(residuals**2 @ charged / (charged @ charged), 1e-4, 1)
    return replace(guard, deviation=guard.deviation / np.sqrt(share))


def _explained(sample: Sample, table: ReadTable, plain: OutOfFold, seed: int) -> Array:
    """Return the variance that each column explains, in y and in the size of the error.

    It is half the rise in a probe's squared error when the column is shuffled. One
    probe is a sum of cubics, which finds each of many small effects. The other is a
    few trees, which find interactions. They are fitted on each half of the rows, and
    judged on the other.
    """
    rng = np.random.default_rng(seed)
    centred = sample.y - np.median(sample.y)
    codes = table.codes
    sizes = capped_sizes(plain.residuals(sample.y))
    sizes[~plain.held_out] = sizes[plain.held_out].mean()
    targets = np.column_stack([np.sign(centred) * capped_sizes(centred), sizes])
    target_std = targets.std(axis=0)
    # Dropping the last digits keeps a change of units from breaking the trees' ties.
    targets = (targets / np.where(target_std > 0, target_std, 1)).round(5)
    rows = rng.permutation(len(codes))[:_ENOUGH_ROWS]
    if len(rows) < 6:
        return np.zeros(codes.shape[1])
    group = np.arange(len(rows))
    if sample.units is not None and len(np.unique(sample.units[rows])) >= _FEWEST_UNITS:
        group = pd.factorize(sample.units[rows])[0]

    # For each probe, column and target: the sum of the rises, and of their squares.
    sums = np.zeros((2, 2, codes.shape[1], 2))
    for half in group % 2 == 0, group % 2 == 1:
        train = rows[half]
        test = rows[~half]
        encoder = Encoder()
        ranks = encoder.fit_transform(table[train], targets[train, 0], None, seed)
        data = ranks, targets[train], encoder.transform(codes[test]), targets[test]
        sums += [_rises_of_cubics(*data), _rises_of_trees(*data, seed)]
    mean, square = sums.swapaxes(0, 1) / len(rows)
    error = np.sqrt((square - mean**2).clip(min=0) / len(rows))
    return np.where(mean > _SURE * error, mean / 2, 0).max(axis=0) @ target_std**2


def _rises_of_cubics(ranks: Array, targets: Array, new: Array, truth: Array) -> Array:
    top = ranks.max(axis=0).clip(min=1)
    # The bends are scaled down, so that the penalty holds them back more.
    terms, new_terms = (
        np.polynomial.legendre.legvander(2 * each / top - 1, 3)[..., 1:] * [1, 0.5, 0.5]
        for each in (ranks, new)
    )
    ridge = RidgeCV(_PENALTIES, alpha_per_target=True)
    ridge.fit(terms.reshape(len(terms), -1), targets)
    parts = np.einsum("ijk,tjk->ijt", new_terms, ridge.coef_.reshape(2, -1, 3))
    errors = (parts.sum(axis=1) + ridge.intercept_ - truth)[:, np.newaxis]
    # The rows are in random order, so rolling them shuffles.
    rises = (errors + np.roll(parts, 1, axis=0) - parts) ** 2 - errors**2
    return np.array([rises.sum(axis=0), np.square(rises).sum(axis=0)])


def _rises_of_trees(
    ranks: Array, targets: Array, new: Array, truth: Array, seed: int
) -> Array:
    rng = np.random.RandomState(seed)  # the trees share it, so that they differ
    settings = {"min_samples_leaf": 3, "max_features": 1.0, "random_state": rng}
    trees = [
        ExtraTreeRegressor(**settings).fit(ranks, targets, check_input=False)
        for _ in range(4)
    ]
    new, sums = np.array(new, order="C"), np.zeros((2, new.shape[1], 2))
    before = (np.mean([tree.predict(new, False) for tree in trees], 0) - truth) ** 2
    for j in np.flatnonzero(sum(tree.feature_importances_ for tree in trees)):
        column = new[:, j].copy()
        new[:, j] = np.roll(column, 1)
        after = (np.mean([tree.predict(new, False) for tree in trees], 0) - truth) ** 2
        sums[:, j] = (after - before).sum(axis=0), np.square(after - before).sum(axis=0)
        new[:, j] = column
    return sums
