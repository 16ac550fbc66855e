"""Ridge regression on the columns and on Gaussian bumps."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import RegressorMixin
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.tree import ExtraTreeRegressor

from werm._fitting.rollback import all_or_nothing
from werm._inputs.arguments import check_count, draw_seed
from werm._inputs.sample import check_rows
from werm._inputs.types import Array, ArrayLike, Seed, Table
from werm.learners._table_learner import TableLearner, TargetUnits, of_mean_one
from werm.learners._trend import drifting, sure_slopes
from werm.tables._encoding import Encoder

_MOST_LEVELS = 100
_CELLS_AT_ONCE = 1_000_000
_PENALTIES = np.logspace(-2, 3.5, 8)


class SmoothRidge(RegressorMixin, TableLearner):
    """Ridge regression on the columns, and on Gaussian bumps around some rows.

    Trees are steps, and this is smooth, so their errors differ and mix well. A value
    beyond the training range counts as the nearest inside it. Only if the rows are
    ``ordered`` in time does a line go on, along the columns that drift.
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
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        ordered: bool = False,
    ) -> Self:
        """Read the columns, and choose the penalty by leaving out each row."""
        check_count(self.n_components, "n_components")
        check_count(self.max_samples, "max_samples")
        given = check_rows(X, y, sample_weight, target="numbers")
        sample, table = self._read(given, ordered)
        seed = draw_seed(self.random_state)
        self._units = TargetUnits(sample)
        self._encoder = Encoder(n_bins=None)
        is_category = table.is_category
        self._is_category = is_category
        drifts = (drifting(table.codes) if ordered else 0) * ~is_category
        rows = np.random.default_rng(seed).permutation(len(table))[: self.max_samples]
        codes = table[rows].codes
        y = self._units.from_y(sample.y[rows])
        weights = of_mean_one(sample.weights)[rows]

        numbers = self._encoder.fit_transform(table[rows], y, weights, seed)
        self._mean = numbers.mean(axis=0)
        self._scale = numbers.std(axis=0)
        self._scale[np.ptp(numbers, axis=0) == 0] = 1
        numbers = (numbers - self._mean) / self._scale
        self._trend = drifts * (sure_slopes(numbers, y, weights) if drifts.any() else 0)
        y = y - numbers @ self._trend

        self._levels = {j: _commonest(codes[:, j]) for j in np.flatnonzero(is_category)}
        self._gappy = np.isnan(codes).any(axis=0)
        shares = np.sqrt(_importances(numbers, y, weights, seed))
        self._stretch = np.sqrt(shares / (shares.sum() or 1))
        # The penalty falls hardest on the columns that the trees had least use for.
        self._relevance = 0.05 + 10 * (shares / (shares.max() or 1)) ** 1.5
        self._centres = numbers[: self.n_components] * self._stretch
        # Nystroem's features, without its checks and with a cheaper root.
        values, vectors = np.linalg.eigh(self._bumps(self._centres))
        whitening = 6 * vectors / np.sqrt(values.clip(min=1e-8))
        plain, bumps = self._design(codes, numbers)
        design = np.hstack([plain, bumps @ whitening])
        ridge = RidgeCV(_PENALTIES) if len(y) > 1 else Ridge()
        ridge.fit(design, y, weights)
        own, of_bumps = np.split(ridge.coef_, [plain.shape[1]])
        self._slopes = np.append(own, whitening @ of_bumps)
        self._intercept = ridge.intercept_
        return self

    def predict(self, X: Table) -> Array:
        """Return the fitted value of each row."""
        codes = self._codes(X)
        numbers = (self._encoder.transform(codes) - self._mean) / self._scale
        size = 1 + _CELLS_AT_ONCE // len(self._slopes)
        smooth = np.empty(len(codes))
        for rows in (slice(at, at + size) for at in range(0, len(codes), size)):
            design = np.hstack(self._design(codes[rows], numbers[rows]))
            smooth[rows] = design @ self._slopes
        j = np.flatnonzero(self._trend)
        unclipped = ((codes[:, j] - self._mean[j]) / self._scale[j]).clip(-1e6, 1e6)
        line = np.where(np.isnan(unclipped), numbers[:, j], unclipped) @ self._trend[j]
        return self._units.to_y(self._intercept + smooth + line)

    def _design(self, codes: Array, numbers: Array) -> tuple[Array, Array]:
        plain = [
            (numbers * self._relevance)[:, ~self._is_category],
            np.isnan(codes[:, self._gappy]),
            *(codes[:, [j]] == levels for j, levels in self._levels.items()),
        ]
        return np.hstack(plain), self._bumps(numbers * self._stretch)

    def _bumps(self, points: Array) -> Array:
        return np.exp(-self.gamma * cdist(points, self._centres, "sqeuclidean"))


def _importances(numbers: Array, y: Array, weights: Array, seed: int) -> Array:
    """A column counts as much as a few small trees use it."""
    tree = ExtraTreeRegressor(
        max_leaf_nodes=60, max_features=1.0, random_state=np.random.RandomState(seed)
    )
    numbers = np.asfortranarray(numbers, np.float32)
    each = [tree.fit(numbers, y, weights, False).feature_importances_ for _ in range(3)]
    return np.mean(each, axis=0).clip(min=0)


def _commonest(codes: Array) -> Array:
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
