"""The guard: the variance to add for a value unlike any that the training rows had."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from werm._fitting.cross_fit import OutOfFold
from werm._fitting.losses import one_hot
from werm._inputs.outliers import capped_sizes, capped_values
from werm._inputs.sample import Sample
from werm._inputs.tables import Header, predict_table
from werm._inputs.types import Array, Estimator, Fold, Table
from werm.estimators._importance import explained_variance
from werm.tables._reader import read_table
from werm.weights._contract import is_known

# In standard deviations. It keeps the cost of an infinite value, such as log 0, finite.
_FARTHEST = 1e6
# Each time a column has had this many gaps in training, the charge for a gap halves,
# since the weight model learns what gaps cost.
_GAPS_TO_LEARN = 10
_MOST_CLASSES = 10


@dataclass(frozen=True)
class _Novelty:
    """How new a value is. Each array has an entry for each column that matters."""

    columns: Array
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
        novelty = beyond.clip(0, _FARTHEST) ** 2
        gaps = np.isnan(codes)
        for j, levels in self.levels.items():
            gaps[:, j] = ~np.isin(codes[:, j], levels)
            novelty[:, j] = 0
        return np.where(gaps, self.gap, novelty)


class Guard:
    """What a trainer adds to the variance of a row that is unlike its training rows.

    A trainer makes its own, and keeps it as ``guard_``. Each column adds the
    variance that it explains, times how new the row's value in it is.

    A missing value or a new category is replaced by a usual value, which loses all that
    the column explains. Beyond the training range a fit may stay flat while y goes on,
    which loses that much times the squared distance in standard deviations. A value
    inside the range adds nothing, and nor does a column that y ignores. A classifier's
    guard watches categories only, and its variances are those of a class's chance.

    Attributes
    ----------
    explained_variance : Series
        For each column, the variance that it explains in y and in the size of the
        error. It is half the rise in a simple model's held-out squared error when the
        column is shuffled, shrunk to 0 if chance could explain that rise.

    See Also
    --------
    werm.WeightedERMRegressor : Adds the guard's variance to that of ``return_std``.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from werm import WeightedERMRegressor
    >>> rng = np.random.default_rng(0)
    >>> values = rng.uniform(0, 100, (300, 2))
    >>> X = pd.DataFrame(values, columns=["area", "door"])
    >>> model = WeightedERMRegressor(random_state=0)
    >>> guard = model.fit(X, X["area"] + rng.normal(size=300)).guard_
    >>> new = pd.DataFrame({"area": [50, 500, 50], "door": [50, 50, 500]})
    >>> guard.doubted_column(new).tolist()
    [None, 'area', None]
    """

    def __init__(self, sample: Sample, explained: Array, novelty: _Novelty) -> None:
        assert sample.table is not None
        self.explained_variance = pd.Series(explained, sample.table.columns)
        self._explained = explained[novelty.columns]
        self._novelty = novelty
        self._header = Header().fit(sample.X)
        self._reader = sample.reader

    def added_variance(self, X: Table) -> Array:
        """Return the variance that is added to each row, in the squared units of y."""
        return self._novelty_of(X) @ self._explained

    def variance_by_column(self, X: Table) -> pd.DataFrame:
        """Return what each column adds to each row, with the index and columns of X."""
        parts = self._novelty_of(X) * self._explained
        columns = self.explained_variance.index
        variances = np.zeros((len(parts), len(columns)))
        variances[:, self._novelty.columns] = parts
        return pd.DataFrame(variances, X.index if hasattr(X, "iloc") else None, columns)

    def doubted_column(self, X: Table) -> pd.Series:
        """Name the column that adds most to each row, or give None if none adds any."""
        variances = self.variance_by_column(X)
        names = variances.columns.to_numpy(object)[variances.to_numpy().argmax(axis=1)]
        names = np.where(variances.any(axis=1), names, np.array(None))
        return pd.Series(names, variances.index, object, "doubted column")

    def _novelty_of(self, X: Table) -> Array:
        table = read_table(predict_table(self._header, X), self._reader)
        return self._novelty(table.codes)


def learn_guard(
    model: Estimator, sample: Sample, plain: OutOfFold, folds: list[Fold], seed: int
) -> Guard | None:
    """Learn the guard. A known weight gets none, as it is trusted on every row."""
    if sample.table is None or is_known(model):
        return None
    residuals = plain.residuals(sample.y)
    sizes = capped_sizes(residuals)
    sizes[~plain.held_out] = sizes[plain.held_out].mean()
    targets = np.column_stack([capped_values(sample.y - np.median(sample.y)), sizes])
    # Errors on held-out groups already include what a new group's own name costs.
    # Forward folds hold out no whole group, so there the guard must charge for it.
    units = None if sample.ordered else sample.fold_units
    explained = explained_variance(sample.table, targets, units, seed)
    novelty = _learn_novelty(sample, np.flatnonzero(explained))
    if sample.ordered:
        codes = sample.table.codes
        novelty = _eased_by_forward_folds(novelty, explained, codes, residuals, folds)
    return Guard(sample, explained, novelty)


def learn_guard_of_classes(model: Estimator, sample: Sample, seed: int) -> Guard | None:
    """Learn a guard against new categories. Its variances are of a class's chance.

    A class's chance may well stay flat beyond the range of a number, so those are free.
    """
    table = sample.table
    if table is None or is_known(model) or not table.is_category.any():
        return None
    common = pd.Series(sample.y).value_counts().index[:_MOST_CLASSES].to_numpy()
    if len(common) < 2:
        return None
    targets = 1.0 * one_hot(sample.y, common)
    units = None if sample.ordered else sample.fold_units
    # What one class gains another loses, so the sum over classes counts it twice.
    explained = explained_variance(table, targets, units, seed) / 2
    novelty = _learn_novelty(sample, np.flatnonzero(explained * table.is_category))
    return Guard(sample, explained, novelty)


def _learn_novelty(sample: Sample, columns: Array) -> _Novelty:
    table = sample.table
    assert table is not None
    codes = table.codes[sample.window_start :, columns]
    ranges = np.tile([0.0, 0.0, 1.0], (len(columns), 1))
    for j, column in enumerate(codes.T):
        if len(values := column[np.isfinite(column)]):
            # A placeholder such as 99999 would stretch the range and hide stray values.
            values = capped_values(values)
            ranges[j] = values.min(), values.max(), values.std() or 1
    low, high, deviation = ranges.T
    gap = 0.5 ** (np.isnan(codes).sum(axis=0) / _GAPS_TO_LEARN)
    categories = np.flatnonzero(table.is_category[columns]).tolist()
    levels = {j: np.unique(codes[:, j]) for j in categories}
    return _Novelty(columns, gap, low, high, deviation, levels)


def _eased_by_forward_folds(
    novelty: _Novelty,
    explained: Array,
    codes: Array,
    residuals: Array,
    folds: list[Fold],
) -> _Novelty:
    """Charge less for distance, if the fit has kept up with rows beyond its range."""
    charged = np.zeros(len(codes))
    for train, test in folds:
        seen = codes[train][:, novelty.columns]
        low = np.fmin.reduce(seen)
        high = np.fmax.reduce(seen)
        then = replace(novelty, low=low, high=high, gap=0 * novelty.gap)
        charged[test] = np.nan_to_num(then(codes[test]) @ explained[novelty.columns])
    if not charged.any():
        return novelty
    share = np.clip(residuals**2 @ charged / (charged @ charged), 1e-4, 1)
    return replace(novelty, deviation=novelty.deviation / np.sqrt(share))
