"""Turning a table's codes into the matrices that trees and linear models use."""

import numpy as np

from werm._inputs.fading import fade_in
from werm._inputs.tables import ReadTable
from werm._inputs.types import Array

_INNER_FOLDS = 4
# A level's mean would give a row's own y away, so it includes that y only gradually: as
# the level grows between these numbers of rows, or between these shares of signal.
_COMMON = 15, 25
_RELIABLE = 0.85, 0.95
# A level's mean is drawn to the overall one by at most this many rows' worth.
_MOST_SMOOTHING = 20


class Encoder:
    """Make every column a finite number inside the range of the training rows.

    A category becomes its mean target, so that one split can part high from low however
    many levels there are. scikit-learn's ``TargetEncoder`` is alike, but takes no
    weights. A missing number becomes the median or, with ``keep_gaps``, stays missing
    if some were in training.

    Unless ``n_bins`` is None, numbers go on to quantile bins, which blunt outliers.
    Boosting bins its input anyway, but with weights that takes it most of a fit.
    """

    def __init__(self, n_bins: int | None = 255, keep_gaps: bool = False) -> None:
        self._n_bins = n_bins
        self._keep_gaps = keep_gaps

    def fit_transform(
        self, table: ReadTable, targets: Array, weights: Array | None, seed: int
    ) -> Array:
        """Learn from the training rows. A category gets a column for each target."""
        self._means: list[tuple[int, Array | None]] = []
        codes = table.codes
        columns = []
        weights = np.ones(len(codes)) if weights is None else weights
        inner = np.random.default_rng(seed).integers(_INNER_FOLDS, size=len(codes))
        for j, column in enumerate(codes.T):
            if not table.is_category[j]:
                self._means.append((j, None))
                columns.append(column)
                continue
            for target in targets.reshape(len(codes), -1).T:
                means, of_rows = _level_means(_places(column), target, weights, inner)
                self._means.append((j, means))
                columns.append(of_rows)
        self._categories = [j for j, means in self._means if means is not None]
        summaries = [_summarise(c, self._n_bins, self._keep_gaps) for c in columns]
        self._low, self._median, self._high = np.transpose([s[0] for s in summaries])
        self._bins = [s[1] for s in summaries] if self._n_bins else None
        return self._matrix(columns)

    def transform(self, codes: Array) -> Array:
        places = iter(_places(codes[:, self._categories]).T)
        columns = [
            codes[:, j] if means is None else means.take(next(places), mode="clip")
            for j, means in self._means
        ]
        return self._matrix(columns)

    def _matrix(self, columns: list[Array]) -> Array:
        if self._bins is None:
            numbers = np.array(columns, np.float64).T
            filled = np.where(np.isnan(numbers), self._median, numbers)
            return filled.clip(self._low, self._high)
        matrix = np.empty((len(columns[0]), len(columns)), np.float32, order="F")
        for j, (edges, ranks) in enumerate(self._bins):
            matrix[:, j] = ranks[edges.searchsorted(columns[j])]
        return matrix


def _summarise(
    column: Array, n_bins: int | None, keep_gaps: bool
) -> tuple[Array, tuple[Array, Array]]:
    """Return the least, median and greatest value, and the bins' edges and ranks."""
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    if not len(values):
        return np.zeros(3), (values, np.zeros(1, np.float32))
    ends = counts.cumsum()
    below = np.arange(len(values) - 1)
    if n_bins and len(values) > n_bins:
        ranks = np.arange(1, n_bins) * ends[-1] / n_bins
        below = np.unique(ends.searchsorted(ranks).clip(max=below[-1]))
    median = values[ends.searchsorted(ends[-1] / 2)]
    # NaN sorts after infinity, so the gaps fall in one further bin of their own.
    edges = np.append(values[below] / 2 + values[below + 1] / 2, np.inf)
    stays_missing = keep_gaps and np.isnan(column).any()
    of_gaps = np.nan if stays_missing else edges.searchsorted(median)
    ranks = np.append(np.arange(len(edges)), of_gaps).astype(np.float32)
    return np.array([values[0], median, values[-1]]), (edges, ranks)


def _places(codes: Array) -> Array:
    """Count the levels from 1, with 0 for a missing one."""
    return np.fmax(codes + 1, 0).astype(np.intp)


def _level_means(
    places: Array, y: Array, weights: Array, inner: Array
) -> tuple[Array, Array]:
    """Return the levels' means, drawn towards 0 by empirical Bayes, and the rows'."""
    y = y - np.average(y, weights=weights)
    # The last place is for levels that are not here.
    shape = _INNER_FOLDS, places.max() + 2
    sums, mass = (
        np.bincount(inner * shape[1] + places, each, np.prod(shape)).reshape(shape)
        for each in (weights * y, weights)
    )
    total = sums.sum(axis=0)
    total_mass = mass.sum(axis=0)
    raw = total / total_mass.clip(min=1e-300)
    n_free = len(y) - np.count_nonzero(total_mass)
    within = weights @ (y - raw[places]) ** 2 / max(1, n_free)
    between = weights @ y**2 / len(y) - within
    # Levels are never drawn all the way in, so that a tree can still tell them apart.
    smoothing = _MOST_SMOOTHING
    if between > 0 and n_free >= _MOST_SMOOTHING:
        smoothing = np.clip(within / between, 0.01, _MOST_SMOOTHING)
    means = total / (total_mass + smoothing)
    of_others = (total - sums) / (total_mass + smoothing - mass)
    sizes = np.bincount(places)
    signal = sizes / (sizes + smoothing)
    own = np.maximum(fade_in(sizes, *_COMMON), fade_in(signal, *_RELIABLE))[places]
    return means, own * means[places] + (1 - own) * of_others[inner, places]
