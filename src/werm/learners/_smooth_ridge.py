"""Ridge regression on the columns and on Gaussian bumps."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import gen_batches

from werm._fitting.forest import Forest
from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count
from werm._inputs.encoding import Numbers
from werm._inputs.tables import CodedTable
from werm._inputs.types import Array, Seed, Table
from werm.learners._ridge import tuned_ridge
from werm.learners._table_regressor import TableRegressor

_MOST_LEVELS = 100
_CELLS_AT_ONCE = 1_000_000
_PENALTIES = np.logspace(-2, 3.5, 8)


class SmoothRidge(TableRegressor):
    """Ridge regression on the columns, and on Gaussian bumps around some rows.

    Trees are steps, and this is smooth, so their errors differ and mix well.
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        gamma: float = 0.3,
        max_samples: int = 5_000,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.max_samples = max_samples
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Read the columns, and choose the penalty by leaving out each row."""
        check_count(self.n_components, "n_components")
        check_count(self.max_samples, "max_samples")
        sample = self._prepare(X, y, sample_weight)
        rows = np.random.default_rng(self._seed).permutation(len(sample))
        sample = sample.take(rows[: self.max_samples])
        table, y, weights = sample.X, sample.y, sample.counts

        self._numbers = Numbers(self._seed)
        numbers = self._numbers.fit_transform(table, y, weights)
        self._mean, self._scale = numbers.mean(axis=0), numbers.std(axis=0)
        self._scale[np.ptp(numbers, axis=0) == 0] = 1
        numbers = (numbers - self._mean) / self._scale
        self._levels = {
            j: _commonest(table.values[:, j]) for j in np.flatnonzero(table.is_category)
        }
        self._gappy = np.isnan(table.values).any(axis=0)
        # A column counts as much as a few small trees use it.
        trees = Forest(
            numbers, y, weights, 3, self._seed, max_leaf_nodes=60, max_features=1.0
        )
        shares = np.sqrt(trees.importances())
        self._stretch = np.sqrt(shares / (shares.sum() or 1))
        # The penalty falls hardest on the columns that the trees had least use for.
        self._relevance = 0.05 + 10 * (shares / (shares.max() or 1)) ** 1.5
        self._centres = numbers[: self.n_components] * self._stretch
        # Nystroem's features, without its checks and with a cheaper root.
        values, vectors = np.linalg.eigh(self._bumps(self._centres))
        whitening = 6 * vectors / np.sqrt(values.clip(min=1e-8))
        plain, bumps = self._design(table, numbers)
        slopes, self._intercept = tuned_ridge(
            np.hstack([plain, bumps @ whitening]), y, weights, _PENALTIES
        )
        own, of_bumps = np.split(slopes, [plain.shape[1]])
        self._slopes = np.append(own, whitening @ of_bumps)
        return self

    def predict(self, X: Table) -> Array:
        """Return the fitted value of each row."""
        table = self._read(X)
        numbers = (self._numbers.transform(table) - self._mean) / self._scale
        chunks = gen_batches(len(numbers), 1 + _CELLS_AT_ONCE // len(self._slopes))
        parts = [
            np.hstack(self._design(table[c], numbers[c])) @ self._slopes for c in chunks
        ]
        return self._centre + self._unit * (np.concatenate(parts) + self._intercept)

    def _design(self, table: CodedTable, numbers: Array) -> tuple[Array, Array]:
        X = table.values
        plain = [
            (numbers * self._relevance)[:, ~table.is_category],
            np.isnan(X[:, self._gappy]),
            *(X[:, [j]] == levels for j, levels in self._levels.items()),
        ]
        return np.hstack(plain), self._bumps(numbers * self._stretch)

    def _bumps(self, points: Array) -> Array:
        return np.exp(-self.gamma * cdist(points, self._centres, "sqeuclidean"))


def _commonest(codes: Array) -> Array:
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
