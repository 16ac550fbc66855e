"""Turning a coded table into the matrices that trees and linear models use."""

import numpy as np

from werm._inputs.bins import quantile_edges
from werm._inputs.tables import CodedTable
from werm._inputs.types import Array

# A level with fewer rows than this would give away its own rows' targets.
_COMMON = 20
_INNER_FOLDS = 4


def rounded(values: Array) -> Array:
    """Drop the last digits, by which a change of units would break trees' ties."""
    return values.round(5)


def unit_weights(weights: Array | None, n_rows: int) -> Array:
    """Return weights of mean 1, whose last digits do not depend on their scale."""
    if weights is None:
        return np.ones(n_rows)
    return (weights / weights.mean()).astype(np.float32).astype(np.float64)


class Numbers:
    """Make every column a finite number inside the range of the training rows.

    A category becomes its mean target, so that one split can part high from low, and
    a missing number becomes the median. scikit-learn's ``TargetEncoder`` is alike,
    but takes no weights.
    """

    def __init__(self, seed: int, smoothing: float = 5.0) -> None:
        self.seed, self.smoothing = seed, smoothing

    def fit_transform(self, table: CodedTable, y: Array, weights: Array) -> Array:
        X, finite = table.values, np.isfinite(table.values)
        low = X.min(axis=0, where=finite, initial=np.inf)
        high = X.max(axis=0, where=finite, initial=-np.inf)
        self.low, self.high = np.where(low <= high, [low, high], 0)
        self.median = np.array([_middle(X[rows, j]) for j, rows in enumerate(finite.T)])
        self.means: dict[int, Array] = {}
        numbers = self._filled(X)
        deviations = weights * (y - np.average(y, weights=weights))
        inner = np.random.default_rng(self.seed).integers(_INNER_FOLDS, size=len(y))
        for j in np.flatnonzero(table.is_category).tolist():
            self.means[j], numbers[:, j] = self._means(
                _places(X[:, j]), inner, deviations, weights
            )
        return numbers

    def transform(self, table: CodedTable) -> Array:
        numbers = self._filled(table.values)
        for j, means in self.means.items():
            numbers[:, j] = means.take(_places(table.values[:, j]), mode="clip")
        return numbers

    def _filled(self, X: Array) -> Array:
        numbers = X.clip(self.low, self.high)
        np.copyto(numbers, self.median, where=np.isnan(numbers))
        return numbers

    def _means(
        self, places: Array, inner: Array, deviations: Array, weights: Array
    ) -> tuple[Array, Array]:
        """Return the levels' means, and the rows'. A rare level's come from others."""
        # The last place is for levels that are not here.
        shape = _INNER_FOLDS, places.max() + 2
        sums, mass = (
            np.bincount(inner * shape[1] + places, each, np.prod(shape)).reshape(shape)
            for each in (deviations, weights)
        )
        total, total_mass = sums.sum(axis=0), mass.sum(axis=0) + self.smoothing
        means, of_others = total / total_mass, (total - sums) / (total_mass - mass)
        rare = np.bincount(places)[places] < _COMMON
        return means, np.where(rare, of_others[inner, places], means[places])


def _places(codes: Array) -> Array:
    """Count the levels from 1, with 0 for a missing one."""
    return np.fmax(codes + 1, 0).astype(np.intp)


def _middle(values: Array) -> float:
    half = len(values) // 2
    return np.partition(values, half)[half] if len(values) else 0.0


class Ranks(Numbers):
    """Go on to quantile bins, which suit trees and blunt outliers."""

    def fit_transform(self, table: CodedTable, y: Array, weights: Array) -> Array:
        numbers = super().fit_transform(table, y, weights)
        self.edges = [quantile_edges(column) for column in numbers.T]
        return self._binned(numbers)

    def transform(self, table: CodedTable) -> Array:
        return self._binned(super().transform(table))

    def _binned(self, numbers: Array) -> Array:
        codes = np.empty(numbers.shape, dtype=np.float32, order="F")
        for j, edges in enumerate(self.edges):
            codes[:, j] = edges.searchsorted(numbers[:, j])
        return codes
