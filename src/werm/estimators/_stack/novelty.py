"""The variance to add for a value unlike any that the training rows had."""

from dataclasses import dataclass

import numpy as np

from werm._fitting.forest import Forest
from werm._fitting.sample import Sample
from werm._fitting.statistics import capped_sizes, dwarfing
from werm._inputs.encoding import Ranks, rounded
from werm._inputs.tables import CodedTable
from werm._inputs.types import Array

# In standard deviations. It keeps an infinite value, such as log 0, in proportion.
_FARTHEST = 30
# With this many gaps in a column, the weight model has half learned what they cost.
_GAPS_TO_LEARN = 10
# A column matters if shuffling it does harm by this many standard errors.
_SURE = 3
_ENOUGH_ROWS = 10_000


@dataclass(frozen=True)
class Novelty:
    """Each column's share of the variance, times how new a row's value in it is.

    A gap or a new level is filled with a usual value, which loses the variance that
    the column explains. Beyond the range a fit stays flat, and if the trend goes on,
    it loses that much times the squared distance in standard deviations.
    """

    explained: Array
    #: How new a gap is, in [0, 1].
    gap: Array
    low: Array
    high: Array
    deviation: Array
    #: The codes of the levels that each category column had.
    levels: dict[int, Array]

    def __call__(self, table: CodedTable) -> Array:
        X = table.values
        beyond = np.maximum(self.low - X, X - self.high) / self.deviation
        newness, gaps = beyond.clip(0, _FARTHEST) ** 2, np.isnan(X)
        for j, levels in self.levels.items():
            gaps[:, j], newness[:, j] = ~np.isin(X[:, j], levels), 0
        return np.where(gaps, self.gap, newness) @ self.explained


def learn_novelty(sample: Sample, residuals: Array, rows: Array, seed: int) -> Novelty:
    """``rows`` marks those that have a residual."""
    table = sample.read_X
    explained = _explained(table[rows], sample.y[rows], residuals[rows], seed)
    gap = _GAPS_TO_LEARN / (_GAPS_TO_LEARN + np.isnan(table.values).sum(axis=0))
    low, high, deviation = np.transpose([_range(each) for each in table.values.T])
    levels = {
        j: np.unique(table.values[:, j])
        for j in np.flatnonzero(table.is_category & (explained > 0)).tolist()
    }
    return Novelty(explained, gap, low, high, deviation, levels)


def _range(column: Array) -> tuple[float, float, float]:
    """Leave out any placeholder such as 99999, which would hide every stray value."""
    values = column[np.isfinite(column)]
    if not len(values):
        return 0, 0, 1
    values = values[~dwarfing(np.abs(values - np.median(values)))]
    return values.min(), values.max(), values.std() or 1


def _explained(table: CodedTable, y: Array, residuals: Array, seed: int) -> Array:
    """Return the variance that each column explains, in y and in the size of the error.

    It is half the rise in the squared error of a few trees when the column is shuffled.
    They are fitted on each half of the rows, and judged on the other.
    """
    rng, centred = np.random.default_rng(seed), y - np.median(y)
    rows = rng.permutation(len(y))[:_ENOUGH_ROWS]
    targets = np.column_stack(
        [np.sign(centred) * capped_sizes(centred), capped_sizes(residuals)]
    )
    units = targets.std(axis=0)
    targets = rounded(targets / np.where(units > 0, units, 1))
    rises = np.zeros((2, table.shape[1], 2))  # their sums and sums of squares
    halves = np.array_split(rows, 2)
    for train, test in (halves, halves[::-1]) if len(rows) > 3 else ():
        ranks, ones = Ranks(seed), np.ones(len(train))
        codes = ranks.fit_transform(table[train], targets[train, 0], ones)
        forest = Forest(
            codes, targets[train], ones, 4, seed, min_samples_leaf=3, max_features=1.0
        )
        codes = np.ascontiguousarray(ranks.transform(table[test]))
        before = (forest.by_tree(codes).mean(axis=0) - targets[test]) ** 2
        for j in np.flatnonzero(forest.importances()):
            column = codes[:, j].copy()
            codes[:, j] = np.roll(column, 1)  # the rows are in random order
            rise = (forest.by_tree(codes).mean(axis=0) - targets[test]) ** 2 - before
            rises[:, j] += rise.sum(axis=0), np.square(rise).sum(axis=0)
            codes[:, j] = column
    mean, square = rises / len(rows)
    error = np.sqrt((square - mean**2).clip(min=0) / len(rows))
    return np.where(mean > _SURE * error, mean / 2, 0) @ units**2
