"""The stack's default learners, whose capacity grows with the rows.

The rules were chosen on the tables that the benchmarks list as tuned on.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils import Tags, gen_batches

from werm._fitting.capacity import for_rows
from werm._fitting.forest import Forest
from werm._fitting.rollback import all_or_nothing
from werm._fitting.sample import Sample, check_sample
from werm._fitting.threads import one_thread_if_small
from werm._inputs.arguments import check_count
from werm._inputs.encoding import Numbers, Ranks, rounded, unit_weights
from werm._inputs.reader import TableReader, TakesTables
from werm._inputs.seeds import draw_seed
from werm._inputs.tables import CodedTable, fit_table, predict_table
from werm._inputs.types import Array, Estimator, Seed, Table

_MOST_LEVELS = 100
_CELLS_AT_ONCE = 1_000_000
_PENALTIES = np.logspace(-2, 3.5, 8)
_BOOSTING = {
    "learning_rate": (0.12, 0.14, 0.1, 0.1, 0.2),
    "max_iter": (200, 200, 1000, 1000, 1000),
    "max_leaf_nodes": (6, 10, 48, 48, 128),
    "l2_regularization": (0.0, 0.0, 5.0, 5.0, 5.0),
    "max_features": (0.4, 0.4, 0.7, 0.7, 0.7),
    "n_iter_no_change": (6, 6, 20, 20, 10),
}
_TREES = {
    "n_estimators": (15, 12, 10, 10, 10),
    "max_features": (0.5, 0.5, 0.9, 0.9, 0.9),
}
# Beyond this many rows a tree's leaves grow, and its size does not.
_ROWS_FOR_FULL_DEPTH = 40_000


def stack_learners() -> list[tuple[str, Estimator]]:
    """Return the default learners of :class:`~werm.StackedERMRegressor`.

    Passing this list equals passing None. Each learner is an ordinary regressor that
    takes a table as it comes. A setting that is None grows smoothly with the rows.

    Returns
    -------
    list of (str, regressor)
        "boosting"
            Histogram boosting that stops early: on the held-out fold in a stack, and
            otherwise on a fifth of its rows, before it is refitted on all. It has
            scikit-learn's ``learning_rate``, ``max_iter``, ``max_leaf_nodes``,
            ``min_samples_leaf``, ``l2_regularization``, ``max_features`` and
            ``n_iter_no_change``.
        "extra trees"
            With ``n_estimators``, ``min_samples_split`` and ``max_features``. They
            take most of a saved stack's space, so raise the second to shrink it.
        "ridge"
            Ridge regression on the columns, and on ``n_components`` Gaussian bumps
            whose sharpness is ``gamma``. It draws at most ``max_samples`` rows.

    See Also
    --------
    werm.StackedERMRegressor : Mixes them by confidence.

    Examples
    --------
    Add a learner, and tune one of the defaults:

    >>> from sklearn.svm import SVR
    >>> from werm import StackedERMRegressor
    >>> from werm.learners import stack_learners
    >>> model = StackedERMRegressor([*stack_learners(), ("svr", SVR())])
    >>> model.set_params(boosting__max_iter=50).estimators[0]
    ('boosting', StoppedBooster(max_iter=50))
    """
    return [
        ("boosting", StoppedBooster()),
        ("extra trees", ExtraTrees()),
        ("ridge", SmoothRidge()),
    ]


class _Learner(TakesTables, RegressorMixin, BaseEstimator):
    """Reads the table, and scales y by its usual distance from the median."""

    random_state: Seed

    def _prepare(self, X: Table, y: ArrayLike, weights: ArrayLike | None) -> Sample:
        X = fit_table(self, X)
        sample = check_sample(X, y, weights, target="numbers").counted()
        self._reader, self._seed = TableReader(sample.X), draw_seed(self.random_state)
        self._centre = np.quantile(sample.y, 0.5, method="lower")
        apart = np.abs(sample.y - self._centre)
        self._unit = np.median(apart[apart > 0]) if apart.any() else 0.0
        return self._standard(sample)

    def _standard(self, sample: Sample) -> Sample:
        y = rounded((sample.y - self._centre) / (self._unit or 1))
        return Sample(self._reader(sample.X), y, unit_weights(sample.weights, len(y)))

    def _settings(self, n_rows: int, rules: dict[str, Any]) -> dict[str, Any]:
        given = {k: v for k, v in self.get_params().items() if v is not None}
        given.pop("random_state", None)
        return for_rows(n_rows, **rules) | given

    def _read(self, X: Table) -> CodedTable:
        X = predict_table(self, X)
        return self._reader(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class StoppedBooster(_Learner):
    """Boosting that stops when the loss on held-out rows, weighted alike, does."""

    def __init__(
        self,
        *,
        learning_rate: float | None = None,
        max_iter: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 4,
        l2_regularization: float | None = None,
        max_features: float | None = None,
        n_iter_no_change: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: Table = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Without ``X_val``, find the length on a fifth of the rows, and refit."""
        sample = self._prepare(X, y, sample_weight)
        if X_val is not None:
            X_val = predict_table(self, X_val)
            held = check_sample(X_val, y_val, sample_weight_val, target="numbers")
            return self._grow(sample, self._standard(held))
        if len(sample) < 5:
            return self._grow(sample, None, max_iter=1)
        # Runs of rows suit a series, and several runs suit a sorted table.
        aside = np.arange(len(sample)) * 20 // len(sample) % 5 == 4
        aside[-1] = True
        probe = self._grow(sample.where(~aside), sample.where(aside))
        return self._grow(sample, None, max_iter=probe.n_iter_)

    def predict(self, X: Table) -> Array:
        """Return the fitted value of each row."""
        codes = self._codes(self._read(X))
        with one_thread_if_small(codes):
            return self._centre + self._unit * self._model.predict(codes)

    def _grow(self, sample: Sample, held: Sample | None, **fixed: int) -> Self:
        settings = self._settings(len(sample), _BOOSTING) | fixed
        self._model = HistGradientBoostingRegressor(
            early_stopping=held is not None, tol=0, random_state=self._seed, **settings
        )
        self._ranks = Ranks(self._seed)
        codes = self._ranks.fit_transform(sample.X, sample.y, sample.counts)
        # Boosting can learn from which numbers are missing, unless all or none are.
        gaps = np.isnan(sample.X.values)
        self._gappy = gaps.any(axis=0) & ~gaps.all(axis=0) & ~sample.X.is_category
        codes[gaps & self._gappy] = np.nan
        watched: dict[str, Any] = {}
        if held is not None:
            watched = {
                "X_val": self._codes(held.X),
                "y_val": held.y,
                "sample_weight_val": held.weights,
            }
        weights = sample.weights if np.ptp(sample.counts) else None
        with one_thread_if_small(codes):
            self._model.fit(codes, sample.y, weights, **watched)
        self.n_iter_ = self._model.n_iter_
        return self

    def _codes(self, table: CodedTable) -> Array:
        codes = self._ranks.transform(table)
        codes[np.isnan(table.values) & self._gappy] = np.nan
        return codes


class ExtraTrees(_Learner):
    """Extra trees, whose spread also tells the confidence how unusual a row is."""

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        min_samples_split: int | None = None,
        max_features: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_split = min_samples_split
        self.max_features = max_features
        self.random_state = random_state

    @all_or_nothing
    def fit(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Read the columns, and grow the trees."""
        sample = self._prepare(X, y, sample_weight)
        split = max(2, round(3 * len(sample) / _ROWS_FOR_FULL_DEPTH) - 1)
        settings = {"min_samples_split": split} | self._settings(len(sample), _TREES)
        check_count(settings["n_estimators"], "n_estimators")
        self._ranks = Ranks(self._seed)
        self._forest = Forest(
            self._ranks.fit_transform(sample.X, sample.y, sample.counts),
            sample.y,
            sample.counts,
            seed=self._seed,
            **settings,
        )
        self._forest.forget_details()
        return self

    def predict(self, X: Table, return_std: bool = False) -> Any:
        """Return the mean of the trees, and if asked their standard deviation."""
        table = self._read(X)
        by_tree = (
            self._unit * self._forest.by_tree(self._ranks.transform(table))[..., 0]
        )
        mean = self._centre + by_tree.mean(axis=0)
        return (mean, by_tree.std(axis=0)) if return_std else mean


class SmoothRidge(_Learner):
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
        self._centres = numbers[: self.n_components] * self._stretch
        # Nystroem's features, without its checks and with a cheaper root.
        values, vectors = np.linalg.eigh(self._bumps(self._centres))
        whitening = 6 * vectors / np.sqrt(values.clip(min=1e-8))
        plain, bumps = self._design(table, numbers)
        slopes, self._intercept = _ridge(
            np.hstack([plain, bumps @ whitening]), y, weights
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
        # The penalty falls hardest on the columns that the trees had no use for.
        relevance = np.minimum(1, 0.05 + _R * self._stretch * np.sqrt(X.shape[1]))
        plain = [
            (numbers * relevance)[:, ~table.is_category],
            np.isnan(X[:, self._gappy]),
            *(X[:, [j]] == levels for j, levels in self._levels.items()),
        ]
        return np.hstack(plain), self._bumps(numbers * self._stretch)

    def _bumps(self, points: Array) -> Array:
        return np.exp(-self.gamma * cdist(points, self._centres, "sqeuclidean"))


_R = 1.0


def _ridge(design: Array, y: Array, weights: Array) -> tuple[Array, float]:
    """Return ``RidgeCV``'s slopes and intercept, in a fifth of its time."""
    root, total = np.sqrt(weights), weights.sum()
    x_mean, y_mean = weights @ design / total, weights @ y / total
    design, y = (design - x_mean) * root[:, np.newaxis], (y - y_mean) * root
    wide = design.shape[1] > len(y)
    if wide:
        scores, singular, vectors = np.linalg.svd(design, full_matrices=False)
        values, vectors, scores = singular**2, vectors.T, scores * singular
    else:
        values, vectors = np.linalg.eigh(design.T @ design)
        scores = design @ vectors
    shrink = 1 / (values.clip(min=0)[:, np.newaxis] + _PENALTIES)
    slopes = shrink * (y @ scores)[:, np.newaxis]
    leverage = scores**2 @ shrink + (weights / total)[:, np.newaxis]
    left_out = (y[:, np.newaxis] - scores @ slopes) / (1 - leverage).clip(min=1e-12)
    best = vectors @ slopes[:, np.square(left_out).sum(axis=0).argmin()]
    return best, y_mean - x_mean @ best


def _commonest(codes: Array) -> Array:
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
