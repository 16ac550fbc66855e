"""The stack's default learners, whose capacity grows with the rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingRegressor

from werm._fitting.forest import Forest
from werm._fitting.rollback import all_or_nothing
from werm._fitting.sample import Sample, check_sample
from werm._fitting.threads import one_thread_if_small
from werm._inputs.arguments import check_count
from werm._inputs.encoding import Ranks
from werm._inputs.tables import CodedTable, predict_table
from werm._inputs.types import Array, Estimator, Seed, Table
from werm.learners._smooth_ridge import SmoothRidge
from werm.learners._table_regressor import TableRegressor

_BOOSTING = {
    "learning_rate": (0.12, 0.12, 0.12, 0.1, 0.2),
    "max_iter": (200, 200, 700, 800, 800),
    "max_leaf_nodes": (6, 10, 48, 48, 128),
    "l2_regularization": (0.0, 0.0, 5.0, 5.0, 5.0),
    "max_features": (0.4, 0.4, 0.7, 0.7, 0.7),
    "n_iter_no_change": (7, 7, 12, 20, 10),
}
_TREES = {
    "n_estimators": (15, 14, 9, 9, 9),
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


class StoppedBooster(TableRegressor):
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


class ExtraTrees(TableRegressor):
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
